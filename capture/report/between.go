package report

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// SummaryBetween writes the summary of a range of time as text.
func SummaryBetween(out io.Writer, s *analysis.Summary) error {
	var lines overview
	lines.add("Range", units.Instant(s.FirstNS)+" to "+units.Instant(s.LastNS))
	lines.addFigures(s)
	var text bytes.Buffer
	writeLines(&text, lines)
	for _, view := range Views() {
		if view.Source == "" {
			continue
		}
		table := StatsTable(view.Source, s.Stats(view.Source))
		if err := view.quote(&text, table, view.Cut(table)); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(out)
	return err
}

// wholeColumns are those of the summary's row that say nothing of a range.
var wholeColumns = strings.Fields("unfinished in_flight findings unchecked")

// WriteBetween writes the view of a range of time.
func (v View) WriteBetween(ctx context.Context, out io.Writer, t *trace.Trace, fromNS, toNS int64, format tabular.Format) error {
	if v.Source != "" {
		stats, err := analysis.StatsBetween(ctx, t, v.Source, fromNS, toNS)
		if err != nil {
			return err
		}
		return StatsTable(v.Source, stats).Write(out, format)
	}
	if v.Name != summaryView {
		return fmt.Errorf("the %s view is about a whole capture; "+
			"a range has the views summary, kernels, transfers, calls and markers", v.Name)
	}
	s, err := analysis.SummarizeBetween(ctx, t, fromNS, toNS)
	if err != nil {
		return err
	}
	if format != tabular.CSV && format != tabular.JSON {
		return SummaryBetween(out, s)
	}
	facts, err := analysis.ReadFacts(t)
	if err != nil {
		return err
	}
	table := summaryRow(t, facts, s)
	for i, column := range table.Columns {
		if slices.Contains(wholeColumns, column.Key) {
			table.Rows[0][i] = tabular.Cell{}
		}
	}
	return table.Write(out, format)
}
