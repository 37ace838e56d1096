package memory

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/memory"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// column is one fact about an item.
type column struct {
	grid.Column
	cell  func(*memory.Item) grid.Cell
	order func(a, b *memory.Item) int
}

func textColumn(shape grid.Column, text func(*memory.Item) string) column {
	return column{
		shape, func(it *memory.Item) grid.Cell { return grid.Cell{Text: units.Printable(text(it))} },
		func(a, b *memory.Item) int { return strings.Compare(text(a), text(b)) },
	}
}

func numberColumn(shape grid.Column, format func(int64) string, value func(*memory.Item) int64) column {
	shape.Numeric = true
	return column{
		shape, func(it *memory.Item) grid.Cell { return grid.Cell{Text: format(value(it))} },
		func(a, b *memory.Item) int { return cmp.Compare(value(a), value(b)) },
	}
}

func identifier(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}

const sizeColumn = 3

func (v *view) columns() []column {
	t := v.Trace
	fate := textColumn(grid.Column{Title: "Fate", Width: 130, Tip: "What became of it by the end of the capture"},
		func(it *memory.Item) string {
			text := strings.ReplaceAll(t.Text(it.State), "_", " ")
			if it.Used == 0 {
				text += ", never used"
			}
			return text
		})
	plain := fate.cell
	fate.cell = func(it *memory.Item) grid.Cell {
		cell := plain(it)
		if it.State == trace.StateLeaked {
			cell.Tone = theme.Warning
		}
		return cell
	}
	return []column{
		numberColumn(grid.Column{Title: "Id", Width: 60}, identifier, func(it *memory.Item) int64 { return int64(it.ID) }),
		textColumn(grid.Column{
			Title: "Name", Width: 150, Grow: true, Tip: "The program's name for it, or else where it was made",
		}, v.Label),
		textColumn(grid.Column{Title: "Kind", Width: 112}, func(it *memory.Item) string { return t.Text(it.Kind) }),
		numberColumn(grid.Column{Title: "Size", Width: 80}, units.Bytes, (*memory.Item).Size),
		textColumn(grid.Column{Title: "Heap", Width: 104}, func(it *memory.Item) string {
			return cmp.Or(t.Text(it.Heap), "not bound")
		}),
		numberColumn(grid.Column{Title: "In", Width: 52, Tip: "The id of the block whose memory it uses"}, identifier,
			func(it *memory.Item) int64 { return int64(it.Parent) }),
		numberColumn(grid.Column{Title: "Created", Width: 80}, units.Duration, func(it *memory.Item) int64 {
			return it.CreatedNS
		}),
		fate,
	}
}

func shapes(columns []column) (all []grid.Column) {
	for _, c := range columns {
		all = append(all, c.Column)
	}
	return all
}

func rowOf(columns []column, it *memory.Item) (row grid.Row) {
	for _, c := range columns {
		row.Cells = append(row.Cells, c.cell(it))
	}
	return row
}

// besideDetails puts a table next to the facts and the call stack of its selected item.
func (v *view) besideDetails(table *grid.Table, itemAt func(row int) *memory.Item) (fyne.CanvasObject, *details) {
	d := newDetails(v)
	table.OnSelect = func(row int) {
		if it := itemAt(row); it != nil {
			v.chosen = it
			d.showItem(it)
		}
	}
	table.OnActivate = func(row int) {
		if it := itemAt(row); it != nil {
			v.inspect(it)
		}
	}
	return widgets.SplitColumns(0.72, widgets.Surface(table), widgets.Surface(d.Table)), d
}

// newResources lists what is live at the moment. Another order or search needs a new listing, made in the background.
func newResources(v *view) pane {
	columns, listing := v.columns(), v.all
	table := grid.New(shapes(columns)...)
	table.Order = grid.Order{Column: sizeColumn, Descending: true}
	table.Empty = "Nothing is allocated at this moment, or nothing matches the search."
	var live memory.Live
	itemAt := func(row int) *memory.Item {
		if row < 0 || row >= live.Len() {
			return nil
		}
		return live.Page(row, 1)[0]
	}
	object, d := v.besideDetails(table, itemAt)
	show := func() {
		live = listing.At(v.ns)
		table.SetRows(live.Len(), func(row int) grid.Row { return rowOf(columns, itemAt(row)) })
		if itemAt(table.Selected()) != v.chosen {
			table.Select(-1)
		}
		d.showItem(itemAt(table.Selected()))
	}
	var listed widgets.Latest[*memory.Listing]
	relist := func() {
		order, search := table.Order, v.search.Text
		listed.Run(func(context.Context) (*memory.Listing, error) {
			return v.list(columns[order.Column], order.Descending, search), nil
		},
			func(l *memory.Listing, _ error) {
				listing = l
				show()
			})
	}
	table.OnSort = func(grid.Order) { relist() }
	v.search = widgets.SearchEntry("Find by name, kind, heap or usage", func(string) { relist() })
	return pane{
		resourcesTitle, widgets.Rows(theme.Padding, 1, widgets.Columns(0, -1, widgets.Sized(300, 0, v.search)), object), show,
	}
}

func (v *view) list(by column, descending bool, search string) *memory.Listing {
	t := v.Trace
	return v.List(func(a, b *memory.Item) int {
		if descending {
			return cmp.Or(by.order(b, a), cmp.Compare(a.ID, b.ID))
		}
		return cmp.Or(by.order(a, b), cmp.Compare(a.ID, b.ID))
	}, func(it *memory.Item) bool {
		return search == "" || widgets.Matches(strings.Join([]string{
			v.Label(it), t.Text(it.Kind), t.Text(it.Heap), t.Text(it.Usage),
		}, " "), search)
	})
}
