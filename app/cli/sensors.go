package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/report"
	"tracedeck/capture/sources/sensors"
	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/internal/tabular"
)

type sensorsFlags struct {
	format          *tabular.Format
	pid, count      int
	every, from, to time.Duration
	energy, restore bool
}

func newSensors() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sensors [FILE]",
		Short: "Show power, clocks, temperature and load, now or in a capture",
		Args:  cobra.MaximumNArgs(1),
		Long:  "Show this machine's sensors. With a capture, sum up its sensors and its energy, in all or within a range.",
		Example: `  tracedeck sensors
  tracedeck sensors --every 1s --pid 4242 --format csv
  tracedeck sensors train.tdk --from 2s --to 3.5s`,
	}
	flags := sensorsFlags{format: addFormatFlag(cmd)}
	f := cmd.Flags()
	f.IntVar(&flags.pid, "pid", 0, "add the memory, CPU use and I/O of the process `PID`")
	f.DurationVar(&flags.every, "every", 0, "go on, with a reading every `TIME`, until interrupted")
	f.IntVar(&flags.count, "count", 0, "with --every, stop after `N` readings")
	f.DurationVar(&flags.from, "from", 0, "start the capture's range at `TIME`")
	f.DurationVar(&flags.to, "to", 0, "end the capture's range at `TIME`")
	f.BoolVar(&flags.energy, "energy", false, "show only the capture's energy")
	f.BoolVar(&flags.restore, "restore-clocks", false, "put back the clocks that a killed capture left stable")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		misplaced, why := []string{"from", "to", "energy"}, "needs a capture"
		if len(args) > 0 {
			misplaced, why = []string{"pid", "every", "count", "restore-clocks"}, "is for this machine, not for a capture"
		}
		if at := slices.IndexFunc(misplaced, f.Changed); at >= 0 {
			return fmt.Errorf("--%s %s", misplaced[at], why)
		}
		switch {
		case len(args) > 0:
			return flags.summarise(cmd, args[0])
		case flags.restore:
			return restoreClocks(a, cmd)
		}
		return flags.watch(a, cmd)
	})
	return cmd
}

func (f sensorsFlags) summarise(cmd *cobra.Command, path string) error {
	within := readings.All
	if cmd.Flags().Changed("from") {
		within.StartNS = int64(f.from)
	}
	if cmd.Flags().Changed("to") {
		within.EndNS = int64(f.to)
	}
	if within.EndNS <= within.StartNS {
		return errors.New("--to must be later than --from")
	}
	t, err := openCapture(cmd, path)
	if err != nil {
		return err
	}
	defer t.Close()
	if !f.energy {
		return report.WriteSensors(cmd.OutOrStdout(), t, within, *f.format)
	}
	set, err := readings.Read(t)
	if err != nil {
		return err
	}
	return report.EnergyTable(set, within).Write(cmd.OutOrStdout(), *f.format)
}

func restoreClocks(a *app.App, cmd *cobra.Command) error {
	restored := sensors.RestoreClocks(a.Machine())
	var failures []error
	for _, problem := range restored.Problems {
		failures = append(failures, errors.New(problem.Cause))
	}
	for _, change := range restored.Changes {
		fmt.Fprintln(cmd.OutOrStdout(), "Undone:", change)
	}
	if failures == nil && restored.Changes == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "No clocks were left stable.")
	}
	return errors.Join(failures...)
}

func (f sensorsFlags) watch(a *app.App, cmd *cobra.Command) error {
	const shortest = 10 * time.Millisecond
	switch goOn := cmd.Flags().Changed("every"); {
	case goOn && f.every < shortest:
		return fmt.Errorf("--every must be at least %v", shortest)
	case cmd.Flags().Changed("count") && (f.count < 1 || !goOn):
		return errors.New("--count needs --every, and must be at least 1")
	}
	if cmd.Flags().Changed("pid") {
		if _, err := program.Describe(f.pid); err != nil {
			return err
		}
	}
	if f.every == 0 {
		return f.print(cmd, meter.Glance(sensors.Watch(a.Machine(), f.pid, time.Hour)), true)
	}
	sampler := sensors.Watch(a.Machine(), f.pid, f.every)
	board := &meter.Board{Keep: 1}
	defer sampler.Stop()
	time.Sleep(f.every / 2) // so as to look midway between two readings
	ticks := time.Tick(f.every)
	for n := 0; f.count == 0 || n < f.count; n++ {
		<-ticks
		board.Update(sampler)
		if err := f.print(cmd, board, n == 0); err != nil {
			return err
		}
	}
	return nil
}

// print writes one reading of each sensor. CSV has one header in all, and JSON an array for each reading.
func (f sensorsFlags) print(cmd *cobra.Command, board *meter.Board, first bool) error {
	for _, problem := range board.Problems {
		note(cmd, "%v", problem)
	}
	board.Problems = nil
	table := tabular.Table{Columns: []tabular.Column{
		{Key: "device", Title: "Device"}, {Key: "name", Title: "Sensor"}, {Key: "unit", Hidden: true},
		{Key: "unix_ns", Hidden: true}, {Key: "value", Title: "Now", Kind: tabular.Quantity},
	}}
	now := tabular.Int(time.Now().UnixNano())
	for _, g := range board.Gauges {
		value := tabular.Float(g.Now())
		if *f.format == tabular.Text {
			value = tabular.String(report.SensorValue(g.Sensor, g.Now()))
		}
		table.Add(tabular.String(g.Device), tabular.String(g.Name), tabular.String(g.Unit), now, value)
	}
	var written strings.Builder
	if err := table.Write(&written, *f.format); err != nil {
		return err
	}
	text := written.String()
	switch {
	case first:
	case *f.format == tabular.CSV:
		_, text, _ = strings.Cut(text, "\n")
	case *f.format == tabular.Text:
		text = "\n" + text
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}
