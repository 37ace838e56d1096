package report

import (
	"math"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

func init() {
	for _, view := range []View{
		{Name: "kernels", About: "device time by kernel", Source: analysis.Kernels, InSummary: 10, Order: 10},
		{Name: "transfers", About: "device time and bandwidth by kind", Source: analysis.Transfers, InSummary: 5, Order: 20},
		{Name: "calls", About: "host time by API function", Source: analysis.Calls, InSummary: 5, Order: 30},
		{Name: "markers", About: "time by marker name", Source: analysis.Markers, InSummary: 5, Order: 40},
	} {
		view.Table = statsTable(view.Source)
		register(view)
	}
}

func statsTable(source analysis.Source) func(*trace.Trace) (*tabular.Table, error) {
	return func(t *trace.Trace) (*tabular.Table, error) {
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
}

// StatsTable lays statistics out with the columns that suit their source.
func StatsTable(source analysis.Source, stats []analysis.Stat) *tabular.Table {
	table := &tabular.Table{Rows: make([][]tabular.Cell, len(stats))}
	add := func(column tabular.Column, cell func(*analysis.Stat) tabular.Cell) {
		table.Columns = append(table.Columns, column)
		for i := range stats {
			table.Rows[i] = append(table.Rows[i], cell(&stats[i]))
		}
	}
	number := func(key, title string, kind tabular.Kind, value func(*analysis.Stat) int64) {
		add(tabular.Column{Key: key, Title: title, Kind: kind}, func(s *analysis.Stat) tabular.Cell { return tabular.Int(value(s)) })
	}
	add(nameColumns[source], func(s *analysis.Stat) tabular.Cell { return tabular.String(s.Name) })
	number("count", "Count", tabular.Count, func(s *analysis.Stat) int64 { return s.Count })
	number("total_ns", "Total", tabular.Duration, func(s *analysis.Stat) int64 { return s.TotalNS })
	add(tabular.Column{Key: "share", Title: "Share", Kind: tabular.Percent}, func(s *analysis.Stat) tabular.Cell { return tabular.Float(s.Share) })
	number("min_ns", "Min", tabular.Duration, func(s *analysis.Stat) int64 { return s.MinNS })
	number("median_ns", "Median", tabular.Duration, func(s *analysis.Stat) int64 { return s.MedianNS })
	number("p95_ns", "P95", tabular.Duration, func(s *analysis.Stat) int64 { return s.P95NS })
	number("max_ns", "Max", tabular.Duration, func(s *analysis.Stat) int64 { return s.MaxNS })
	if source == analysis.Transfers {
		number("bytes", "Size", tabular.Bytes, func(s *analysis.Stat) int64 { return s.Bytes })
		add(tabular.Column{Key: "bytes_per_second", Title: "Bandwidth", Kind: tabular.Rate},
			func(s *analysis.Stat) tabular.Cell { return tabular.Float(math.Round(s.Rate)) })
	}
	add(tabular.Column{Key: "untimed", Title: "Untimed", Kind: tabular.Count, Sparse: true},
		func(s *analysis.Stat) tabular.Cell { return tabular.Int(s.Count - s.Timed) })
	if source == analysis.Markers {
		return table
	}
	add(tabular.Column{Key: "failed", Title: "Failed", Kind: tabular.Count, Sparse: true},
		func(s *analysis.Stat) tabular.Cell { return tabular.Int(s.Failed) })
	severalAPIs := slices.ContainsFunc(stats, func(s analysis.Stat) bool { return s.API != stats[0].API })
	add(tabular.Column{Key: "api", Title: "API", Hidden: !severalAPIs}, func(s *analysis.Stat) tabular.Cell { return tabular.String(s.API) })
	if source == analysis.Kernels {
		severalKinds := slices.ContainsFunc(stats, func(s analysis.Stat) bool { return s.Kind != stats[0].Kind })
		unmeasured := slices.ContainsFunc(stats, func(s analysis.Stat) bool { return !s.Measured() })
		add(tabular.Column{Key: "kind", Title: "Kind", Hidden: !severalKinds}, func(s *analysis.Stat) tabular.Cell { return tabular.String(s.Kind) })
		add(tabular.Column{Key: "timing", Title: "Timing", Hidden: !unmeasured}, func(s *analysis.Stat) tabular.Cell { return tabular.String(s.Timing) })
	}
	return table
}

var nameColumns = map[analysis.Source]tabular.Column{
	analysis.Kernels:   {Key: "name", Title: "Kernel", Kind: tabular.Name},
	analysis.Calls:     {Key: "name", Title: "Call", Kind: tabular.Name},
	analysis.Markers:   {Key: "name", Title: "Marker", Kind: tabular.Name},
	analysis.Transfers: {Key: "kind", Title: "Transfer", Kind: tabular.Name},
}
