package cli

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/field"
	"tracedeck/internal/tabular"
)

type buffersFlags struct {
	dispatch                         int64
	argument, typeName, only, output string
	before                           bool
	width                            int
	format                           *tabular.Format
}

func newBuffers() *cobra.Command {
	var flags buffersFlags
	cmd := &cobra.Command{
		Use:   "buffers FILE",
		Short: "Show or export the buffers that were saved with dispatches",
		Long: `List the dispatches that "record --save-buffers" saved, the arguments of one, or an
argument's values before and after it. With -o, write them as a NumPy array or an image.`,
		Example: `  tracedeck buffers sum.tdk --dispatch 1
  tracedeck buffers sum.tdk --dispatch 1 --arg sums --only changed
  tracedeck buffers sum.tdk --dispatch 1 --arg in --before -o in.npy`,
		Args: namedArgs("FILE"),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.Int64Var(&flags.dispatch, "dispatch", 0, "the dispatch with the id `ID`")
	f.StringVar(&flags.argument, "arg", "", "its argument with this `NAME` or index")
	f.StringVar(&flags.typeName, "type", "", "read the bytes as `TYPE`, such as float or uchar4 (default: as declared)")
	f.StringVar(&flags.only, "only", string(saved.All), "list only the elements that are `WHICH`: changed or nan")
	f.StringVarP(&flags.output, "output", "o", "", "write the values after the dispatch to `FILE`, which ends in .npy or .png")
	f.BoolVar(&flags.before, "before", false, "write the values before it instead")
	f.IntVar(&flags.width, "width", 0, "write them in rows of `N` elements")
	flags.format = addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, name := range []string{"type", "only", "output", "before", "width"} {
			if f.Changed(name) && flags.argument == "" {
				return fmt.Errorf("--%s needs --arg", name)
			}
		}
		t, err := openCapture(cmd, args[0])
		if err != nil {
			return err
		}
		defer t.Close()
		return flags.run(cmd, t)
	}
	return cmd
}

func savedEntries(t *trace.Trace) ([]saved.Entry, error) {
	entries, err := saved.List(t)
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s has no saved buffers. %s", t.Path(), saved.Why(t, ""))
	}
	return entries, err
}

// chooseSaved loads the dispatch that --dispatch names, or without that the only one that was saved.
func chooseSaved(cmd *cobra.Command, t *trace.Trace, id int64) (*saved.Dispatch, error) {
	if cmd.Flags().Changed("dispatch") {
		return saved.Load(t, trace.ID(id))
	}
	entries, err := savedEntries(t)
	if err != nil {
		return nil, err
	}
	if len(entries) > 1 {
		return nil, fmt.Errorf(`choose one of the %d saved dispatches, as with --dispatch %d; `+
			`"tracedeck buffers FILE" lists them`, len(entries), entries[0].ID)
	}
	return saved.Load(t, entries[0].ID)
}

func (f *buffersFlags) run(cmd *cobra.Command, t *trace.Trace) error {
	if !cmd.Flags().Changed("dispatch") && f.argument == "" {
		entries, err := savedEntries(t)
		if err != nil {
			return err
		}
		return report.SavedDispatches(t, entries).Write(cmd.OutOrStdout(), *f.format)
	}
	d, err := chooseSaved(cmd, t, f.dispatch)
	if err != nil {
		return err
	}
	if f.argument == "" {
		table, err := report.SavedArguments(d)
		if err != nil {
			return err
		}
		return table.Write(cmd.OutOrStdout(), *f.format)
	}
	c, err := f.read(d)
	switch {
	case err != nil:
		return err
	case f.output == "":
		return f.list(cmd.OutOrStdout(), c)
	}
	err = d.Export(f.output, c, f.before)
	if err == nil {
		say(cmd, "saved %s", f.output)
	}
	return err
}

func (f *buffersFlags) read(d *saved.Dispatch) (c saved.Contents, err error) {
	argument, err := d.Find(f.argument)
	if err != nil {
		return c, err
	}
	layout := argument.Layout()
	if f.typeName != "" {
		layout, err = saved.ParseType(f.typeName)
		if err != nil {
			return c, fmt.Errorf("--type: %w", err)
		}
	}
	if f.width < 0 {
		return c, errors.New("--width must be at least 1")
	} else if f.width > 0 {
		layout.Width = f.width
	}
	c, err = d.Read(argument)
	return c.As(layout), err
}

// list gives a vector's lanes a row each, so that every cell is a number.
func (f *buffersFlags) list(out io.Writer, c saved.Contents) error {
	filter, err := field.ParseChoice(f.only, []string{string(saved.All), string(saved.Changed), string(saved.NaNs)})
	if err != nil {
		return fmt.Errorf("--only: %w", err)
	}
	w := tabular.NewWriter(out, *f.format, []tabular.Column{
		{Key: "idx", Title: "Index"},
		{Key: "lane", Title: "Lane", Hidden: c.Before.Lanes == 1},
		{Key: "before", Title: "Before"},
		{Key: "after", Title: "After"},
	})
	for i := range c.Before.Elements() {
		for lane := 0; lane < c.Before.Lanes && c.Keeps(saved.Filter(filter), i); lane++ {
			at := i*c.Before.Lanes + lane
			row := []tabular.Cell{tabular.Int(i), tabular.Int(lane), scalarCell(c.Before, at), scalarCell(c.After, at)}
			if err := w.Row(row); err != nil {
				return err
			}
		}
	}
	return w.Close()
}

// scalarCell uses text for what a table's numbers cannot hold.
func scalarCell(a saved.Array, at int) tabular.Cell {
	if a.Data == nil {
		return tabular.Cell{}
	}
	text := a.Text(at)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n != trace.Null {
		return tabular.Int(n)
	}
	if v, err := strconv.ParseFloat(text, 64); err == nil && a.Class == 'f' && !math.IsNaN(v) && !math.IsInf(v, 0) {
		return tabular.Float(v)
	}
	return tabular.String(text)
}
