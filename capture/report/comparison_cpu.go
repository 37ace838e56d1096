package report

import (
	"bytes"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/analysis/profile"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// functionCost spells one side of a compared function: "1.50 s (75.0%)".
func functionCost(side compare.FunctionSide, unit string) string {
	if side.Samples == 0 {
		return units.Missing
	}
	return profile.Amount(side.Weight, unit) + " (" + units.Percent(side.Share) + ")"
}

// ComparedFunctionFields is ComparedKernelFields for functions.
func ComparedFunctionFields(nameWidth int) []Field[compare.FunctionRow] {
	type row = compare.FunctionRow
	const cost = "The cost of its own code in one run, with all that was inlined into it, and its share of the samples"
	return []Field[row]{
		textField("function", "Function", tabular.Plain, func(r *row) string { return r.Title(nameWidth) }),
		textField("base", "Base", tabular.Plain, func(r *row) string { return functionCost(r.Base, r.Unit) }).explained(cost),
		textField("new", "New", tabular.Plain, func(r *row) string { return functionCost(r.New, r.Unit) }).explained(cost),
		floatField("change", "Change", tabular.Change, func(r *row) float64 { return r.Change }),
		textField("range", "Range", tabular.Plain, (*row).Range).explained("Where the true change lies, given the chance in sampling"),
		textField("samples", "Samples", tabular.Plain, (*row).Samples),
		textField("verdict", "Verdict", tabular.Plain, (*row).Outcome),
	}
}

func writeFunctions(text *bytes.Buffer, rows []compare.FunctionRow) error {
	if len(rows) == 0 {
		return nil
	}
	if text.Len() > 0 {
		text.WriteString("\n")
	}
	err := tabulate(ComparedFunctionFields(pairedNameWidth), rows).Write(text, tabular.Text)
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
