package report

import (
	"bytes"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/analysis/profile"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// FunctionCost spells one side of a compared function: "1.50 s (75.0%)".
func FunctionCost(side compare.FunctionSide, unit string) string {
	if side.Samples == 0 {
		return units.Missing
	}
	return profile.Amount(side.Weight, unit) + " (" + units.Percent(side.Share) + ")"
}

func writeFunctions(text *bytes.Buffer, rows []compare.FunctionRow) error {
	if len(rows) == 0 {
		return nil
	}
	table := tabular.Table{Columns: []tabular.Column{
		{Key: "Function"}, {Key: "Base"}, {Key: "New"}, {Key: "Change", Kind: tabular.Change}, {Key: "Range"}, {Key: "Samples"}, {Key: "Verdict"},
	}}
	for _, r := range rows {
		table.Add(tabular.String(r.Title(pairedNameWidth)), tabular.String(FunctionCost(r.Base, r.Unit)), tabular.String(FunctionCost(r.New, r.Unit)),
			tabular.Float(r.Change), tabular.String(r.Range()), tabular.String(r.Samples()), tabular.String(r.Outcome()))
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	err := table.Write(text, tabular.Text)
	text.WriteString("\nA function's cost is that of its own code in one run, with all that was inlined into it.\n")
	return err
}

// withFunctions adds functions to the data of compared kernels. The column "kind" tells the two apart, and each has
// NULL in the columns of the other.
func withFunctions(table *tabular.Table, rows []compare.FunctionRow) *tabular.Table {
	added := []string{"kind", "base_samples", "new_samples", "base_weight", "new_weight", "unit"}
	for _, key := range added {
		table.Columns = append(table.Columns, tabular.Column{Key: key})
	}
	for i, row := range table.Rows {
		table.Rows[i] = append(append(row, tabular.String("kernel")), make([]tabular.Cell, len(added)-1)...)
	}
	for _, r := range rows {
		cells := map[string]tabular.Cell{
			"kind": tabular.String("function"), "base_name": tabular.String(r.Base.Name), "new_name": tabular.String(r.New.Name),
			"verdict": tabular.String(string(r.Verdict)), "unit": tabular.String(r.Unit),
			"change": tabular.Float(r.Change), "change_low": tabular.Float(r.Low), "change_high": tabular.Float(r.High),
			"base_samples": tabular.Int(r.Base.Samples), "new_samples": tabular.Int(r.New.Samples),
			"base_weight": tabular.Int(r.Base.Weight), "new_weight": tabular.Int(r.New.Weight),
		}
		row := make([]tabular.Cell, len(table.Columns))
		for i, column := range table.Columns {
			row[i] = cells[column.Key]
		}
		table.Add(row...)
	}
	return table
}
