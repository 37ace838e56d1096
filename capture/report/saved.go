package report

import (
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// SavedDispatches lists the dispatches whose buffers were saved.
func SavedDispatches(t *trace.Trace, entries []saved.Entry) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "dispatch_id", Title: "Dispatch"}, {Key: "name", Title: "Kernel", Kind: tabular.Name}, {Key: "global_size", Title: "Global"},
		{Key: "local_size", Title: "Group"}, {Key: "duration_ns", Title: "Time", Kind: tabular.Duration}, {Key: "timing", Title: "Timing"},
	}}
	for _, e := range entries {
		table.Add(tabular.Int(e.ID), tabular.String(e.Kernel), tabular.String(t.Text(e.GlobalSize)), tabular.String(t.Text(e.LocalSize)),
			tabular.Int(trace.Duration(e.StartNS, e.EndNS)), tabular.String(t.Text(e.Timing)))
	}
	return table
}

// SavedArguments lists a dispatch's arguments, with what it did to each.
func SavedArguments(d *saved.Dispatch) (*tabular.Table, error) {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "idx", Title: "Index"}, {Key: "name", Title: "Argument"}, {Key: "type", Title: "Type"}, {Key: "kind", Title: "Kind"},
		{Key: "bytes", Title: "Size", Kind: tabular.Bytes}, {Key: "value", Title: "Value", Kind: tabular.Name, Sparse: true},
		{Key: "elements", Title: "Elements", Kind: tabular.Count}, {Key: "changed", Title: "Changed", Kind: tabular.Count},
		{Key: "nans", Title: "NaN", Kind: tabular.Count}, {Key: "min", Title: "Least", Kind: tabular.Quantity},
		{Key: "max", Title: "Greatest", Kind: tabular.Quantity},
	}}
	for _, a := range d.Arguments {
		contents, err := contentCells(d, &a)
		if err != nil {
			return nil, err
		}
		declared := []tabular.Cell{
			tabular.Int(a.Index), tabular.String(a.Name), tabular.String(a.Type), tabular.String(a.Kind), tabular.Int(a.Bytes),
		}
		table.Add(append(declared, contents...)...)
	}
	return table, nil
}

// contentCells gives the columns from "value" on.
func contentCells(d *saved.Dispatch, a *saved.Argument) ([]tabular.Cell, error) {
	var null tabular.Cell
	if a.Before == "" {
		return []tabular.Cell{null, null, null, null, null, null}, nil
	}
	c, err := d.Read(a)
	if err != nil {
		return nil, err
	}
	if !a.IsMemory() {
		return []tabular.Cell{tabular.String(c.Before.Whole()), null, null, null, null, null}, nil
	}
	changed := null
	if c.After.Data != nil {
		changed = tabular.Int(c.Count(saved.Changed))
	}
	least, most, nans := c.Latest().Span()
	return []tabular.Cell{
		null, tabular.Int(c.Before.Elements()), changed, tabular.Int(nans), tabular.Float(least), tabular.Float(most),
	}, nil
}
