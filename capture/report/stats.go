package report

import (
	"math"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

type stat = analysis.Stat

func statsView(name, about string, source analysis.Source, inSummary int) View {
	table := func(t *trace.Trace) (*tabular.Table, error) { return wholeStatsTable(t, source) }
	return View{Name: name, About: about, Table: table, Source: source, InSummary: inSummary}
}

// wholeStatsTable gives kernels a column for each counter too.
func wholeStatsTable(t *trace.Trace, source analysis.Source) (*tabular.Table, error) {
	stats, err := analysis.Stats(t, source)
	table := StatsTable(source, stats)
	if err != nil || source != analysis.Kernels {
		return table, err
	}
	names, kernels, err := analysis.Counters(t)
	means := analysis.ByKernel(kernels)
	for _, name := range names {
		addCounterColumn(table, name, func(row int) tabular.Cell { return tabular.Float(means[stats[row].Name].Mean(name)) })
	}
	return table, err
}

// StatsTable lays statistics out with the columns that suit their source.
func StatsTable(source analysis.Source, stats []stat) *tabular.Table {
	name := Field[stat]{Column: nameColumns[source], Cell: func(s *stat) tabular.Cell { return tabular.String(s.Name) }}
	return tabulate(slices.Concat([]Field[stat]{name}, StatFigures(source), statLabels(source, stats)), stats)
}

var nameColumns = map[analysis.Source]tabular.Column{
	analysis.Kernels:   {Key: "name", Title: "Kernel", Kind: tabular.Name},
	analysis.Calls:     {Key: "name", Title: "Call", Kind: tabular.Name},
	analysis.Markers:   {Key: "name", Title: "Marker", Kind: tabular.Name},
	analysis.Transfers: {Key: "kind", Title: "Transfer", Kind: tabular.Name},
}

// StatFigures lists the numbers that a source's statistics have.
func StatFigures(source analysis.Source) []Field[stat] {
	fields := []Field[stat]{
		intField("count", "Count", tabular.Count, func(s *stat) int64 { return s.Count }),
		intField("total_ns", "Total", tabular.Duration, func(s *stat) int64 { return s.TotalNS }),
		floatField("share", "Share", tabular.Percent, func(s *stat) float64 { return s.Share }).
			explained("Of the total time of all"),
		intField("min_ns", "Min", tabular.Duration, func(s *stat) int64 { return s.MinNS }),
		intField("median_ns", "Median", tabular.Duration, func(s *stat) int64 { return s.MedianNS }),
		intField("p95_ns", "P95", tabular.Duration, func(s *stat) int64 { return s.P95NS }).
			explained("95 in 100 took no longer than this"),
		intField("max_ns", "Max", tabular.Duration, func(s *stat) int64 { return s.MaxNS }),
	}
	if source == analysis.Transfers {
		fields = append(fields,
			intField("bytes", "Size", tabular.Bytes, func(s *stat) int64 { return s.Bytes }).
				explained("Of all together"),
			floatField("bytes_per_second", "Bandwidth", tabular.Rate, func(s *stat) float64 { return math.Round(s.Rate) }).
				explained("The size of the timed transfers over their time"))
	}
	untimed := intField("untimed", "Untimed", tabular.Count, func(s *stat) int64 { return s.Count - s.Timed }).sparse()
	failed := intField("failed", "Failed", tabular.Count, func(s *stat) int64 { return s.Failed }).sparse()
	if source == analysis.Markers {
		return append(fields, untimed)
	}
	return append(fields, untimed, failed)
}

// statLabels lists what else tells rows apart. Text shows each only where it does.
func statLabels(source analysis.Source, stats []stat) []Field[stat] {
	severalAPIs := slices.ContainsFunc(stats, func(s stat) bool { return s.API != stats[0].API })
	severalKinds := slices.ContainsFunc(stats, func(s stat) bool { return s.Kind != stats[0].Kind })
	unmeasured := slices.ContainsFunc(stats, func(s stat) bool { return !s.Measured() })
	api := textField("api", "API", tabular.Plain, func(s *stat) string { return s.API }).shownIf(severalAPIs)
	kind := textField("kind", "Kind", tabular.Plain, func(s *stat) string { return s.Kind }).shownIf(severalKinds)
	timing := textField("timing", "Timing", tabular.Plain, func(s *stat) string { return s.Timing }).shownIf(unmeasured)
	switch source {
	case analysis.Markers:
		return nil
	case analysis.Kernels:
		return []Field[stat]{api, kind, timing}
	}
	return []Field[stat]{api}
}
