package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// memoryTable starts with a row for all heaps together, whose peak is not the sum of theirs.
func memoryTable(t *trace.Trace) (*tabular.Table, error) {
	const mostHeaps = 64
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "heap", Title: "Heap"},
		{Key: "allocations", Title: "Allocations", Kind: tabular.Count},
		{Key: "allocated_bytes", Title: "Allocated", Kind: tabular.Bytes},
		{Key: "peak_bytes", Title: "Peak", Kind: tabular.Bytes},
		{Key: "peak_ns", Title: "Peak at", Kind: tabular.Duration},
		{Key: "leaked_bytes", Title: "Leaked", Kind: tabular.Bytes},
		{Key: "live_at_stop_bytes", Title: "Live at stop", Kind: tabular.Bytes, Sparse: true},
		{Key: "in_pool_bytes", Title: "In pools", Kind: tabular.Bytes, Sparse: true},
	}}
	m, err := memory.Load(t)
	if err != nil || len(m.Items) == 0 {
		return table, err
	}
	for _, s := range append([]*memory.Series{m.Total}, m.Split(memory.ByHeap, mostHeaps)...) {
		table.Add(tabular.String(cmp.Or(s.Name, "all")), tabular.Int(s.Blocks), tabular.Int(s.Allocated), tabular.Int(s.Peak),
			tabular.Int(s.PeakNS), tabular.Int(s.Leaked), tabular.Int(s.LiveAtStop), tabular.Int(s.InPool))
	}
	return table, nil
}

func leaksTable(t *trace.Trace) (*tabular.Table, error) {
	table := &tabular.Table{}
	for _, key := range strings.Fields("bytes count kind function file line resource_bytes stack") {
		table.Columns = append(table.Columns, tabular.Column{Key: key})
	}
	m, err := memory.Load(t)
	if err != nil {
		return nil, err
	}
	for _, o := range m.Leaks() {
		first := memory.Frame{Line: trace.Null}
		if o.Stack.Frames != nil {
			first = o.Stack.Frames[0]
		}
		table.Add(tabular.Int(o.Bytes), tabular.Int(int64(len(o.Items))), tabular.String(o.Kind), tabular.String(first.Function),
			tabular.String(first.File), tabular.Int(first.Line), tabular.Int(o.ResourceBytes), tabular.String(o.Stack.Text))
	}
	return table, nil
}

func leaksText(out io.Writer, t *trace.Trace) error {
	m, err := memory.Load(t)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintln(&text, wrap(m.Verdict(), 0))
	for _, o := range m.Leaks() {
		fmt.Fprintf(&text, "\n%s in %s × %s", units.Bytes(o.Bytes+o.ResourceBytes),
			units.Count(int64(len(o.Items))), units.Printable(o.Kind))
		if o.Bytes == 0 {
			text.WriteString(", with no memory of their own")
		}
		text.WriteString("\n")
		if o.Stack.Frames == nil {
			text.WriteString("    no call stack: allocated before the capture\n")
		}
		for _, f := range o.Stack.Frames {
			fmt.Fprintf(&text, "    %s  %s\n", units.Shorten(units.Printable(f.Name()), 100), units.Printable(f.Place()))
		}
	}
	_, err = io.WriteString(out, text.String())
	return err
}

// Resources lists the items that are live at a moment. Given an earlier one, it lists those that came and went.
func Resources(m *memory.Model, sinceNS, atNS int64) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "change", Title: "Change", Sparse: true},
		{Key: "id", Title: "Id"},
		{Key: "kind", Title: "Kind"},
		{Key: "name", Title: "Name", Kind: tabular.Name, Sparse: true},
		{Key: "bytes", Title: "Size", Kind: tabular.Bytes},
		{Key: "heap", Title: "Heap"},
		{Key: "parent_id", Title: "In", Sparse: true},
		{Key: "parent_offset", Title: "Offset", Kind: tabular.Count, Sparse: true},
		{Key: "created_ns", Title: "Created", Kind: tabular.Duration},
		{Key: "state", Title: "State"},
		{Key: "site", Title: "Made in", Kind: tabular.Name},
		{Key: "usage", Hidden: true},
	}}
	text := func(s trace.Str) tabular.Cell { return tabular.String(m.Trace.Text(s)) }
	added, removed := m.Difference(sinceNS, atNS)
	list := func(items []*memory.Item, changed string) {
		var change tabular.Cell
		if sinceNS != trace.Null {
			change = tabular.String(changed)
		}
		for _, it := range items {
			table.Add(change, tabular.Int(int64(it.ID)), text(it.Kind), text(it.Name), tabular.Int(it.Bytes), text(it.Heap),
				tabular.Int(cmp.Or(int64(it.Parent), trace.Null)), tabular.Int(it.Offset), tabular.Int(it.CreatedNS), text(it.State),
				tabular.String(it.Stack.Site), text(it.Usage))
		}
	}
	list(added, "added")
	list(removed, "removed")
	return table
}
