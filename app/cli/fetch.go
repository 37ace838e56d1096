package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/machine"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/settings"
)

func newFetch() *cobra.Command {
	var folder string
	var list, discard bool
	cmd := addHostFlag(&cobra.Command{
		Use:   "fetch --host HOST [JOB...]",
		Short: "Bring home the captures that a lost link left on a host",
		Long:  "Move the captures that wait on a host into the library, and print their paths. Without arguments, all are moved.",
	})
	format := addFormatFlag(cmd)
	cmd.Flags().StringVarP(&folder, "output", "o", "", "save them in `DIR` (default: the captures folder)")
	cmd.Flags().BoolVar(&list, "list", false, "only list them")
	cmd.Flags().BoolVar(&discard, "discard", false, "delete them from the host without fetching them")
	cmd.MarkFlagsMutuallyExclusive("output", "list", "discard")
	_ = cmd.MarkFlagRequired("host") // the flag exists
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, jobs []string) error {
		remote, err := connect(a, cmd, hostOf(cmd))
		if err != nil {
			return err
		}
		defer remote.Close()
		waiting, err := chooseWaiting(remote, jobs)
		switch {
		case err != nil:
			return err
		case list:
			return waitingTable(waiting).Write(cmd.OutOrStdout(), *format)
		case len(waiting) == 0:
			note(cmd, "no capture is waiting on %s", remote.Name())
		case folder != "":
			folder = settings.Absolute(folder)
		}
		ready := slices.DeleteFunc(slices.Clone(waiting), func(w machine.Waiting) bool { return !w.Ready })
		if busy := int64(len(waiting) - len(ready)); busy > 0 {
			note(cmd, `%s still in progress: fetch again later, or after "tracedeck ctl stop --host %s"`,
				units.Counted(busy, "capture is", "captures are"), remote.Name())
		}
		for _, w := range ready {
			if discard {
				err = errors.Join(err, remote.Discard(w))
			} else if err := fetch(a, cmd, remote, w, folder); err != nil {
				return err
			}
		}
		return err
	})
	return cmd
}

func fetch(a *app.App, cmd *cobra.Command, remote *machine.Remote, w machine.Waiting, folder string) error {
	return runLong(cmd, "Fetching "+w.Name, func(ctx context.Context, progress func(float64)) error {
		path, err := remote.Fetch(ctx, w, folder, progress)
		if err == nil {
			a.Hold(path) // until the command ends
			say(cmd, "%s", path)
		}
		return err
	})
}

func chooseWaiting(remote *machine.Remote, jobs []string) ([]machine.Waiting, error) {
	all, err := remote.Waiting()
	if err != nil || len(jobs) == 0 {
		return all, err
	}
	for _, job := range jobs {
		if !slices.ContainsFunc(all, func(w machine.Waiting) bool { return w.Job == job }) {
			return nil, fmt.Errorf(`%s has no job %s; "tracedeck fetch --host %[1]s --list" shows them`, remote.Name(), job)
		}
	}
	return slices.DeleteFunc(all, func(w machine.Waiting) bool { return !slices.Contains(jobs, w.Job) }), nil
}

func waitingTable(waiting []machine.Waiting) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "job", Title: "Job"},
		{Key: "state", Title: "State"},
		{Key: "name", Title: "Capture"},
		{Key: "bytes", Title: "Size", Kind: tabular.Bytes},
	}}
	for _, w := range waiting {
		state := "in progress"
		size := tabular.Cell{}
		if w.Ready {
			state = "ready"
			size = tabular.Int(w.Bytes)
		}
		table.Add(tabular.String(w.Job), tabular.String(state), tabular.String(w.Name), size)
	}
	return table
}
