package scene

import (
	"slices"
	"strings"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
)

func newDetails() *grid.Table {
	return grid.New(grid.Column{Title: "Details", Width: 98, Unsorted: true}, grid.Column{Width: 120, Grow: true, Unsorted: true})
}

// facts describes the chosen instance or structure, or else the one on the stage.
func (v *view) facts() []grid.Row {
	const structures, instances = 0, 1
	if v.chosen.instance >= 0 {
		return factsOf(v.stage.listings[instances], v.chosen.instance)
	}
	return factsOf(v.stage.listings[structures], slices.IndexFunc(v.Structures, func(s *scene.Structure) bool {
		return s == v.chosen.structure || v.chosen.structure == nil && s == v.stage.Build.Structure
	}))
}

// factsOf turns a row on its side. A transform takes a line for each of its rows, and a box for each corner.
func factsOf(listing report.Listing, index int) (rows []grid.Row) {
	lines := strings.NewReplacer("; ", "\n", ") to (", ")\nto (")
	for i, cell := range listing.Row(index) {
		column := listing.Columns[i]
		if cell.Type == trace.NullValue || column.Title == "" {
			continue
		}
		name, text := column.Title, column.Show(cell)
		if column.Key == "transform" || column.Key == "bounds" {
			text = lines.Replace(text)
		}
		for line := range strings.SplitSeq(text, "\n") {
			rows = append(rows, grid.Row{Cells: []grid.Cell{{Text: name, Tone: theme.Quiet}, {Text: line}}})
			name = ""
		}
	}
	return rows
}
