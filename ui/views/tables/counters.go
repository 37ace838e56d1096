package tables

import (
	"context"
	"math"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/viewer"
)

// tally is what the table of groups shows.
type tally struct {
	stats []analysis.Stat
	means map[string]*analysis.KernelCounters
}

// withCounters returns the kind with a column for each of a capture's counters, if it is that of dispatches.
func (k *kind[T]) withCounters(t *trace.Trace) (*kind[T], error) {
	if k.table.Name() != trace.Dispatches.Name() {
		return k, nil
	}
	counters, err := analysis.ReadCounters(t)
	if err != nil || counters.Names == nil {
		return k, err
	}
	wider := *k
	wider.counters, wider.columns = counters, slices.Clone(k.columns)
	for _, name := range counters.Names {
		c := number("", 0, spellOrdered, func(row *T) int64 { return ordered(counters.Value(k.id(row), name)) })
		c.Column = counterColumn(name)
		wider.columns = append(wider.columns, c)
	}
	return &wider, nil
}

func (k *kind[T]) tally(ctx context.Context, t *trace.Trace, within viewer.Range) (y tally, err error) {
	y.stats, err = k.stats(ctx, t, within)
	if err != nil || k.counters == nil {
		return y, err
	}
	kernels, err := k.counters.Means(t, func(d *trace.Dispatch) bool {
		return (&traits{startNS: d.StartNS, endNS: d.EndNS}).touches(within)
	})
	y.means = analysis.ByKernel(kernels)
	return y, err
}

func (g *groups) counterFigures(counters *analysis.DispatchCounters) (all []figure) {
	if counters == nil {
		return nil
	}
	for _, name := range counters.Names {
		column := counterColumn(name)
		all = append(all, figure{
			Column: tabular.Column{Title: column.Title, Kind: tabular.Quantity},
			Tip:    column.Tip + ", as the mean of one launch",
			Cell:   func(s *analysis.Stat) tabular.Cell { return tabular.Float(g.means[s.Name].Mean(name)) },
		})
	}
	return all
}

const counterWidth = 116

func counterColumn(name string) grid.Column {
	const longest = 28
	return grid.Column{
		Title: units.Shorten(name, longest), Tip: "The counter " + units.Printable(name), Width: counterWidth, Numeric: true,
	}
}

// ordered packs a number into an integer that sorts as it does. NaN becomes trace.Null.
func ordered(value float64) int64 {
	if math.IsNaN(value) {
		return trace.Null
	}
	bits := int64(math.Float64bits(math.Abs(value)))
	if value < 0 {
		return -bits
	}
	return bits
}

func spellOrdered(n int64) string {
	if n == trace.Null {
		return units.Missing
	}
	return units.Quantity(math.Copysign(math.Float64frombits(uint64(max(n, -n))), float64(n)), "")
}
