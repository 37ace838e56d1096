package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/analysis/compare"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

const pairedNameWidth = 40

// Comparison lays out a comparison of captures.
type Comparison struct {
	*compare.Comparison
	// BySize gives each launch size a row, and NoDiff leaves the source out of the text.
	BySize, NoDiff bool
}

// Rows returns the rows to show.
func (c Comparison) Rows() []compare.Row {
	var rows []compare.Row
	for _, row := range c.Kernels {
		if !c.BySize || len(row.Sizes) == 0 {
			rows = append(rows, row)
			continue
		}
		for _, size := range row.Sizes {
			size.Code = row.Code
			rows = append(rows, size)
		}
	}
	return rows
}

// ComparedKernelFields lists the columns that people are shown of compared kernels, with names of a greatest length.
func ComparedKernelFields(nameWidth int) []Field[compare.Row] {
	type row = compare.Row
	const median = "The median time of one launch"
	return []Field[row]{
		textField("kernel", "Kernel", tabular.Plain, func(r *row) string { return r.Title(nameWidth) }),
		textField("size", "Size", tabular.Plain, (*row).Size).sparse().explained("Global size, in work-groups of the local size"),
		intField("base", "Base", tabular.Duration, func(r *row) int64 { return r.Base.MedianNS }).explained(median),
		intField("new", "New", tabular.Duration, func(r *row) int64 { return r.New.MedianNS }).explained(median),
		floatField("change", "Change", tabular.Change, func(r *row) float64 { return r.Change }),
		textField("range", "Range", tabular.Plain, (*row).Range).
			explained("Where the true change lies, from both medians' confidence intervals"),
		textField("samples", "Samples", tabular.Plain, (*row).Samples),
		textField("verdict", "Verdict", tabular.Plain, (*row).Outcome),
	}
}

// Write writes the comparison.
func (c Comparison) Write(out io.Writer, format tabular.Format) error {
	rows := c.Rows()
	if format == tabular.CSV || format == tabular.JSON {
		return withCounters(withFunctions(comparisonData(rows), c.Functions), rows).Write(out, format)
	}
	table := tabulate(ComparedKernelFields(pairedNameWidth), rows)
	var text bytes.Buffer
	if len(rows) > 0 {
		if err := table.Write(&text, tabular.Text); err != nil {
			return err
		}
		text.WriteString("\nTimes are medians of one launch.\n")
	}
	if err := errors.Join(writeCounterChanges(&text, c.Kernels), writeFunctions(&text, c.Functions)); err != nil {
		return err
	}
	for _, note := range shared(rows, func(r *compare.Row) string { return r.Note }) {
		text.WriteString(wrap(note.titles+": "+note.value, 0) + "\n")
	}
	for _, note := range c.Notes {
		text.WriteString(wrap(note, 0) + "\n")
	}
	for _, code := range shared(rows, func(r *compare.Row) *compare.CodeChange { return r.Code }) {
		subject := "The program that holds "
		if code.value.Functions {
			subject = "The source of "
		}
		text.WriteString("\n" + wrap(strings.TrimSpace(subject+code.titles+" differs. "+code.value.Remark), 0) + "\n")
		if !c.NoDiff {
			for line := range strings.Lines(code.value.Diff) {
				text.WriteString(DiffLine(line) + "\n")
			}
		}
	}
	_, err := text.WriteTo(out)
	return err
}

// DiffLine makes a line of a diff safe to show.
func DiffLine(line string) string {
	return units.Printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
}

type sharedValue[T any] struct {
	value  T
	titles string
}

// shared lists the distinct values that rows have, other than zero, each with the kernels that have it.
func shared[T comparable](rows []compare.Row, valueOf func(*compare.Row) T) []sharedValue[T] {
	const named = 3
	var values []sharedValue[T]
	titles := map[T][]string{}
	for i := range rows {
		value, title := valueOf(&rows[i]), rows[i].Title(pairedNameWidth)
		if value == *new(T) || slices.Contains(titles[value], title) {
			continue
		}
		titles[value] = append(titles[value], title)
		if len(titles[value]) == 1 {
			values = append(values, sharedValue[T]{value: value})
		}
	}
	for i := range values {
		all := titles[values[i].value]
		values[i].titles = strings.Join(all[:min(len(all), named)], ", ")
		if len(all) > named {
			values[i].titles += fmt.Sprintf(" and %d more", len(all)-named)
		}
	}
	return values
}

func comparisonData(rows []compare.Row) *tabular.Table {
	table := new(tabular.Table)
	for _, key := range strings.Fields(`base_name new_name verdict change change_low change_high p base_median_ns new_median_ns
		base_fastest_ns new_fastest_ns base_launches new_launches base_runs new_runs samples timing
		base_global_size new_global_size base_local_size new_local_size note code_note source_diff`) {
		table.Columns = append(table.Columns, tabular.Column{Key: key})
	}
	text, number := tabular.String, tabular.Int[int64]
	for _, r := range rows {
		base := r.Base
		next := r.New
		samples := ""
		code := compare.CodeChange{}
		if r.ByRuns {
			samples = "runs"
		} else if !math.IsNaN(r.P) {
			samples = "launches"
		}
		if r.Code != nil {
			code = *r.Code
		}
		table.Add(text(base.Name), text(next.Name), text(string(r.Verdict)),
			tabular.Float(r.Change), tabular.Float(r.Low), tabular.Float(r.High), tabular.Float(r.P),
			number(base.MedianNS), number(next.MedianNS), number(base.FastestNS), number(next.FastestNS),
			tabular.Int(base.Launches), tabular.Int(next.Launches), tabular.Int(base.Runs),
			tabular.Int(next.Runs), text(samples), text(r.Timing),
			text(base.GlobalSize), text(next.GlobalSize), text(base.LocalSize), text(next.LocalSize),
			text(r.Note), text(code.Remark), text(code.Diff))
	}
	return table
}
