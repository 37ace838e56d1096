package report

import (
	"math"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/compare"
	"tracedeck/internal/tabular"
)

// ComparedCounters names the counters that any of the rows compares.
func ComparedCounters(rows []compare.Row) (names []string) {
	for _, r := range rows {
		for _, c := range r.Counters {
			if !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// CounterOf returns one counter of a row, if the row compares it.
func CounterOf(r *compare.Row, name string) (compare.CounterChange, bool) {
	if at := slices.IndexFunc(r.Counters, func(c compare.CounterChange) bool { return c.Name == name }); at >= 0 {
		return r.Counters[at], true
	}
	return compare.CounterChange{}, false
}

// withCounters gives the data of a comparison two more columns for each counter. The kernels' rows come first in it.
func withCounters(table *tabular.Table, rows []compare.Row) *tabular.Table {
	for _, name := range ComparedCounters(rows) {
		changes := make([]compare.CounterChange, len(table.Rows))
		for row := range changes {
			changes[row] = compare.CounterChange{Base: math.NaN(), New: math.NaN()}
		}
		for row := range rows {
			if c, ok := CounterOf(&rows[row], name); ok {
				changes[row] = c
			}
		}
		addCounterColumn(table, "base_"+name, func(row int) tabular.Cell { return tabular.Float(changes[row].Base) })
		addCounterColumn(table, "new_"+name, func(row int) tabular.Cell { return tabular.Float(changes[row].New) })
	}
	return table
}

// addCounterColumn leaves the column out of text, which has no room for it.
func addCounterColumn(table *tabular.Table, key string, cell func(row int) tabular.Cell) {
	key = analysis.CounterColumn(key, func(key string) bool {
		return slices.ContainsFunc(table.Columns, func(c tabular.Column) bool { return c.Key == key })
	})
	table.Columns = append(table.Columns, tabular.Column{Key: key, Hidden: true})
	for i := range table.Rows {
		table.Rows[i] = append(table.Rows[i], cell(i))
	}
}
