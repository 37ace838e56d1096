package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

type difference struct{ added, removed []*memory.Item }

func (d *difference) item(row int) *memory.Item {
	switch {
	case row < 0 || row >= len(d.added)+len(d.removed):
		return nil
	case row < len(d.added):
		return d.added[row]
	}
	return d.removed[row-len(d.added)]
}

func (d *difference) sentence() string {
	part := func(items []*memory.Item) string {
		return units.Count(int64(len(items))) + " (" + units.Bytes(memory.Bytes(items)) + ")"
	}
	net, sign := memory.Bytes(d.added)-memory.Bytes(d.removed), "+"
	if net < 0 {
		net, sign = -net, "−"
	}
	return fmt.Sprintf("to the selected moment: %s added, %s removed, %s%s in all",
		part(d.added), part(d.removed), sign, units.Bytes(net))
}

// newDifference compares the moment with a snapshot: at first the earliest that the user took, or else the start.
func newDifference(v *view) pane {
	var now difference
	var comparing widgets.Latest[difference]
	columns := v.columns()
	heads := append([]grid.Column{{Title: "Change", Width: 72}}, shapes(columns)...)
	for i := range heads {
		heads[i].Unsorted = true
	}
	table, sum := grid.New(heads...), widgets.Muted("").Truncated()
	table.Empty = "The same allocations are live at both moments."
	object, d := v.besideDetails(table, now.item)
	row := func(i int) grid.Row {
		change := grid.Cell{Text: "added", Tone: theme.Warning}
		if i >= len(now.added) {
			change = grid.Cell{Text: "removed", Tone: theme.Good}
		}
		return grid.Row{Cells: append([]grid.Cell{change}, rowOf(columns, now.item(i)).Cells...)}
	}
	base := widget.NewSelect(v.momentLabels(), nil)
	base.SetSelectedIndex(max(0, slices.IndexFunc(v.moments, func(m trace.MemorySnapshot) bool { return m.ID != 0 })))
	show := func() {
		base.Options = v.momentLabels()
		fromNS, toNS := v.moments[max(0, base.SelectedIndex())].TimeNS, v.ns
		comparing.Run(func(context.Context) (result difference, _ error) {
			result.added, result.removed = v.Difference(fromNS, toNS)
			return result, nil
		}, func(result difference, _ error) {
			now = result
			sum.SetText(now.sentence())
			table.SetRows(len(now.added)+len(now.removed), row)
			d.showItem(now.item(table.Selected()))
		})
	}
	base.OnChanged = func(string) { show() }
	bar := widgets.Columns(theme.Padding, 2, widgets.Muted("From"), widgets.Sized(240, 0, base), sum)
	return pane{"Difference", widgets.Rows(theme.Padding, 1, bar, object), show}
}

// newLeaks does not follow the moment.
func newLeaks(v *view) pane {
	if len(v.leaks) == 0 { // the verdict tells a program that freed everything from one that was not followed to its end
		return pane{"Leaks", widgets.Surface(widgets.EmptyState(theme.IconMemory, "Leaks", v.verdict)), func() {}}
	}
	table := grid.New(
		grid.Column{Title: "Made in", Width: 200, Grow: true, Unsorted: true},
		grid.Column{Title: "Kind", Width: 112, Unsorted: true},
		grid.Column{Title: "Count", Width: 70, Numeric: true, Unsorted: true},
		grid.Column{
			Title: "Leaked", Width: 130, Numeric: true, Unsorted: true,
			Tip: "A resource has no memory of its own: its block counts instead",
		},
	)
	table.SetRows(len(v.leaks), func(i int) grid.Row {
		o := v.leaks[i]
		return grid.Row{Cells: []grid.Cell{
			{Text: cmp.Or(units.Printable(o.Stack.Site), "before the capture")},
			{Text: units.Printable(o.Kind)},
			{Text: units.Count(int64(len(o.Items)))},
			{Text: units.Bytes(o.Bytes), Bar: float64(o.Bytes) / float64(max(1, v.Total.Leaked))},
		}}
	})
	d := newDetails(v)
	table.OnSelect = func(row int) {
		if row >= 0 {
			d.set(stackRows(v.leaks[row].Stack))
		}
	}
	table.OnActivate = func(row int) { v.inspect(v.leaks[row].Items[0]) }
	table.Select(0)
	table.OnSelect(0)
	split := widgets.SplitColumns(0.6, widgets.Surface(table), widgets.Surface(d.Table))
	return pane{"Leaks", widgets.Rows(theme.Padding, 1, widgets.Note(v.verdict), split), func() {}}
}
