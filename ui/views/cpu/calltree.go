package cpu

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/profile"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// treeRow is a branch in a tree that has been flattened into rows.
type treeRow struct {
	profile.Branch
	depth int
	state grid.Branch
}

// callTree shows calls from the top down or from the bottom up.
type callTree struct {
	*view
	roots   func(*profile.Tree) []profile.Branch
	table   *table[treeRow]
	shown   *result
	found   []bool
	growing widgets.Latest[[]treeRow]
}

func topDown(tree *profile.Tree) []profile.Branch {
	root := tree.TopDown()
	return root.Children()
}

func newCallTree(v *view, title string, roots func(*profile.Tree) []profile.Branch) pane {
	c := &callTree{view: v, roots: roots}
	sum := func(row *treeRow) *profile.Sum { return &row.Sum }
	columns := append([]column[treeRow]{functionColumn(v, "Function", sum), moduleColumn(v, false, sum)}, costColumns(v, sum)...)
	for i := range columns {
		columns[i].compare = nil // the order is the tree's
	}
	c.table = newTable(columns...)
	c.table.OnToggle = c.toggle
	c.table.OnSelect = c.table.with(func(row *treeRow) { v.function = row.Function })
	c.table.Menu = func(row int) []*fyne.MenuItem { return v.menuFor(c.table.rows[row].Function) }
	return pane{title, widgets.Surface(c.table.Table), c.show}
}

func (c *callTree) show() {
	c.found = c.view.found()
	if r := c.result; r != c.shown {
		c.shown = r
		c.growing.Run(func(context.Context) ([]treeRow, error) { return flatten(c.roots(r.Tree), 0, r.Total), nil },
			func(rows []treeRow, _ error) {
				c.set(rows)
				c.table.Select(-1)
			})
	}
	c.set(c.table.rows)
	if at := slices.IndexFunc(c.table.rows, func(row treeRow) bool { return c.found != nil && c.found[row.Function] }); at >= 0 {
		c.table.Select(at)
	}
}

// flatten returns the rows of branches, unfolded along the hot path: wherever one has most of its parent's cost.
func flatten(branches []profile.Branch, depth int, parent profile.Cost) (rows []treeRow) {
	const deepest = 40
	for _, b := range branches {
		row := treeRow{b, depth, grid.Leaf}
		switch {
		case !b.Unfolds():
			rows = append(rows, row)
		case b.Total.Share(parent) > 0.5 && depth < deepest:
			row.state = grid.Expanded
			rows = append(append(rows, row), flatten(b.Children(), depth+1, b.Total)...)
		default:
			row.state = grid.Collapsed
			rows = append(rows, row)
		}
	}
	return rows
}

func (c *callTree) toggle(index int) {
	rows := c.table.rows
	row := &rows[index]
	switch row.state {
	case grid.Collapsed:
		row.state = grid.Expanded
		rows = slices.Insert(rows, index+1, flatten(row.Children(), row.depth+1, row.Total)...)
	case grid.Expanded:
		row.state = grid.Collapsed
		end := index + 1
		for end < len(rows) && rows[end].depth > row.depth {
			end++
		}
		rows = slices.Delete(rows, index+1, end)
	}
	c.set(rows)
}

func (c *callTree) set(rows []treeRow) {
	c.table.rows = rows
	c.table.SetRows(len(rows), func(index int) grid.Row {
		row := c.table.row(index)
		row.Depth, row.Branch = rows[index].depth, rows[index].state
		if rows[index].Inlined {
			row.Cells[0].Text += " (inlined)"
		}
		if c.found != nil && c.found[rows[index].Function] {
			row.Cells[0].Tone = theme.Accent
		}
		return row
	})
}
