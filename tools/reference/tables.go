package main

import (
	"fmt"
	"strings"

	"tracedeck/capture/trace"
)

func writeTables(p *page) {
	p.block("# Tables")
	p.block("[`query`](report.md#query) offers these tables for every capture. A value that was not measured is NULL.\n" +
		"Times are nanoseconds from `start_unix_ns` in `meta`, and launch sizes are `XxYxZ` in work-items.")
	p.table("Table", "A row is")
	for _, table := range trace.Tables() {
		p.row(fmt.Sprintf("[%s](#%s)", code(table.Name), table.Name), table.Row)
	}
	for _, table := range trace.Tables() {
		p.block("## " + table.Name)
		p.block(code(table.Columns...))
		if notes := columnNotes(table); notes != nil {
			p.block(strings.Join(notes, "\n"))
		}
	}
}

// columnNotes returns a list item for each column that has a note or refers to a table.
func columnNotes(table trace.TableInfo) (items []string) {
	for _, column := range table.Columns {
		var sentences []string
		if note := table.Notes[column]; note != "" {
			sentences = append(sentences, note)
		}
		if other := table.References[column]; other != "" {
			sentences = append(sentences, fmt.Sprintf("Refers to [%s](#%s)", code(other), other))
		}
		if sentences != nil {
			items = append(items, fmt.Sprintf("- %s: %s.", code(column), strings.Join(sentences, ". ")))
		}
	}
	return items
}
