package report

import (
	"bytes"

	"tracedeck/capture/analysis/compare"
	"tracedeck/internal/tabular"
)

// CounterChanges lays out how the counters of some rows changed.
func CounterChanges(rows []compare.Row) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "kernel", Title: "Kernel"}, {Key: "counter", Title: "Counter"}, {Key: "base", Title: "Base", Kind: tabular.Quantity},
		{Key: "new", Title: "New", Kind: tabular.Quantity}, {Key: "change", Title: "Change", Kind: tabular.Change},
	}}
	for _, r := range rows {
		for _, c := range r.Counters {
			table.Add(tabular.String(r.Title(pairedNameWidth)), tabular.String(c.Name), tabular.Float(c.Base),
				tabular.Float(c.New), tabular.Float(c.Change()))
		}
	}
	return table
}

func writeCounterChanges(text *bytes.Buffer, rows []compare.Row) error {
	table := CounterChanges(rows)
	if len(table.Rows) == 0 {
		return nil
	}
	text.WriteString("\n")
	err := table.Write(text, tabular.Text)
	text.WriteString("\nCounters are means of one launch.\n")
	return err
}
