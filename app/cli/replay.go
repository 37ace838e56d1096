package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/kernel/replay"
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// exitDiffers is the status of a replay whose output is not the recorded one.
const exitDiffers = 1

// addEditFlags gives a command the flags that change a dispatch, and returns the function that applies them.
func addEditFlags(cmd *cobra.Command) func(*saved.Dispatch) (replay.Variant, error) {
	f := cmd.Flags()
	source := f.String("source", "", "build the source in `FILE` in place of the recorded one")
	options := f.String("options", "", "build with `OPTIONS` in place of the recorded ones")
	local := f.String("local-size", "", "use work-groups of `SIZE`, such as 64 or 16x16, or auto to let the driver choose")
	global := f.String("global-size", "", "launch `SIZE` work-items")
	return func(d *saved.Dispatch) (v replay.Variant, err error) {
		v = replay.Recorded(d)
		if f.Changed("options") {
			v.Options = *options
		}
		err = v.Resize(*global, *local)
		if err == nil && f.Changed("source") {
			v.IncludesFromDisk = true
			v.Source, err = replay.ReadSource(*source)
		}
		return v, err
	}
}

func newReplay() *cobra.Command {
	var request replay.Request
	cmd := &cobra.Command{
		Use:   "replay FILE --dispatch ID",
		Short: "Run a saved OpenCL dispatch again, check its output and time it",
		Long: `Run a dispatch that "record --save-buffers" saved again by itself, and check its output
against the recorded one. With a change, the original runs beside it, to show the gain.

The status is 1 if the output differs.`,
		Example: `  tracedeck replay sum.tdk --dispatch 1
  tracedeck replay sum.tdk --dispatch 1 --print-source > sum.cl
  tracedeck replay sum.tdk --dispatch 1 --source sum.cl --local-size 128`,
		Args: namedArgs("FILE"),
	}
	f := cmd.Flags()
	f.SortFlags = false
	id := f.Int64("dispatch", 0, "the dispatch with the id `ID`")
	edit := addEditFlags(cmd)
	kernel := f.String("kernel", "", "run the kernel `NAME`, which has the same parameters, in place of the recorded one")
	f.StringVar(&request.Device, "device", "", "run on the device or platform whose name holds `TEXT`, or on oclgrind")
	f.IntVar(&request.Runs, "runs", 0, "time `N` runs (default: 5 to 30)")
	f.Float64Var(&request.Tolerance, "tolerance", 0, "accept floating-point values that are off by this `FRACTION`, such as 1e-5")
	timeout := f.Duration("timeout", 5*time.Minute, "give up after this `TIME`")
	printSource := f.Bool("print-source", false, "print the recorded source, and run nothing")
	format := addFormatFlag(cmd)
	addYesFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		t, err := openCapture(cmd, args[0])
		if err != nil {
			return err
		}
		defer t.Close()
		d, err := chooseSaved(cmd, t, *id)
		if err == nil {
			request.Variant, err = edit(d)
		}
		if err != nil {
			return err
		}
		if *printSource {
			_, err = fmt.Fprint(cmd.OutOrStdout(), d.Code.Source)
			return err
		}
		if err := accept(cmd, a.Caution(t), "Replay its kernel?"); err != nil {
			return err
		}
		request.Kernel = cmp.Or(*kernel, request.Kernel)
		request.Cache = a.Paths.Cache
		ctx, stop := interruptible(cmd)
		defer stop()
		ctx, cancel := context.WithTimeoutCause(ctx, *timeout,
			errors.New("the replay had not ended after "+timeout.String()+"; --timeout allows more"))
		defer cancel()
		result, err := replay.Run(ctx, d, request)
		if err == nil {
			err = writeReplay(cmd, d, result, *format)
		}
		if err == nil && result.Asked().Match == replay.Differs {
			return exitError{status: exitDiffers}
		}
		return err
	})
	return cmd
}

func writeReplay(cmd *cobra.Command, d *saved.Dispatch, r *replay.Result, format tabular.Format) error {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "version", Title: "Version"},
		{Key: "kernel", Title: "Kernel", Kind: tabular.Name},
		{Key: "local_size", Title: "Group"},
		{Key: "median_ns", Title: "Median", Kind: tabular.Duration},
		{Key: "fastest_ns", Title: "Fastest", Kind: tabular.Duration},
		{Key: "runs", Title: "Runs", Kind: tabular.Count},
		{Key: "timing", Title: "Timing"},
		{Key: "output", Title: "Output"},
		{Key: "device", Hidden: true},
		{Key: "change", Hidden: true},
		{Key: "verdict", Hidden: true},
		{Key: "differences", Hidden: true},
	}}
	text := tabular.String
	none := tabular.Cell{}
	table.Add(text("recorded"), text(d.Kernel), text(replay.Recorded(d).Group()),
		tabular.Int(trace.Duration(d.StartNS, d.EndNS)), none,
		tabular.Int(1), text(d.Trace.Text(d.Timing)), none, text(d.Device), none, none, none)
	versions := []string{"original", "edited"}
	for i, o := range []*replay.Outcome{r.Original, r.Edited} {
		change := none
		verdict := none
		if i == 1 && r.Gain != nil {
			change = tabular.Float(r.Gain.Change)
			verdict = text(string(r.Gain.Verdict))
		}
		if o != nil {
			table.Add(text(versions[i]), text(o.Kernel),
				text(o.Group()), tabular.Int(o.MedianNS), tabular.Int(o.FastestNS),
				tabular.Int(o.Runs), text(r.Timing), text(string(o.Match)), text(r.Device),
				change, verdict, text(strings.Join(o.Differences, " ")))
		}
	}
	if err := table.Write(cmd.OutOrStdout(), format); err != nil || format != tabular.Text {
		return err
	}
	say(cmd, "\nReplayed on %s.", units.Printable(r.Device))
	if r.Gain != nil {
		say(cmd, "The edited version against the original: %s.", r.Verdict())
	}
	for _, sentence := range slices.Concat(r.Asked().Differences, r.Notes) {
		say(cmd, "%s", units.Printable(sentence))
	}
	return nil
}
