package sql

import (
	"context"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/ui/grid"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
)

type table struct {
	trace.TableInfo
	empty bool
}

// listTables returns the tables by name, those with rows first. One that cannot be read says why when it is queried.
func listTables(ctx context.Context, t *trace.Trace) []table {
	all := trace.Tables()
	slices.SortFunc(all, func(a, b trace.TableInfo) int { return strings.Compare(a.Name, b.Name) })
	var tests []string
	for _, info := range all {
		tests = append(tests, "EXISTS (SELECT 1 FROM "+info.Name+")")
	}
	filled, err := run(ctx, t, "SELECT "+strings.Join(tests, ", "))
	var with, without []table
	for i, info := range all {
		if err == nil && filled.rows[0][i].Int == 0 {
			without = append(without, table{info, true})
		} else {
			with = append(with, table{info, false})
		}
	}
	return append(with, without...)
}

// tableList is a tree of the tables and their columns. A double click shows a table's rows, or types a column's name.
func (v *view) tableList(tables []table) *grid.Table {
	list := grid.New(grid.Column{
		Title: "Tables", Grow: true, Tip: "Double-click a table to see its rows. Those in grey are empty in this capture.",
	})
	expanded := map[string]bool{}
	var rows []grid.Row
	flatten := func() {
		rows = nil
		for _, table := range tables {
			head := grid.Row{Cells: []grid.Cell{{Text: table.Name}}, Branch: grid.Collapsed}
			if table.empty {
				head.Cells[0].Tone = theme.Quiet
			}
			if !expanded[table.Name] {
				rows = append(rows, head)
				continue
			}
			head.Branch = grid.Expanded
			rows = append(rows, head)
			for _, column := range table.Columns {
				rows = append(rows, grid.Row{Cells: []grid.Cell{{Text: column, Tone: theme.Quiet}}, Depth: 1, Branch: grid.Leaf})
			}
		}
		list.SetRows(len(rows), func(i int) grid.Row { return rows[i] })
	}
	list.OnToggle = func(i int) {
		expanded[rows[i].Cells[0].Text] = rows[i].Branch == grid.Collapsed
		flatten()
	}
	list.OnActivate = func(i int) {
		name := rows[i].Cells[0].Text
		if rows[i].Branch != grid.Leaf {
			v.ask("SELECT * FROM " + name + " LIMIT 1000")
			return
		}
		for _, char := range name {
			v.editor.TypedRune(char)
		}
		paint.Focus(v.editor)
	}
	flatten()
	return list
}
