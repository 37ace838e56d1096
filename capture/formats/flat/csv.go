package flat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// ExportCSV writes the job's table, or else the dispatches. Those get a column for each counter.
func ExportCSV(j *emit.Job) error {
	table, err := findTable(cmp.Or(j.Table, trace.Dispatches.Name()))
	if err != nil {
		return err
	}
	counters := new(analysis.DispatchCounters)
	if table.Name == trace.Dispatches.Name() {
		counters, err = analysis.ReadCounters(j.Trace)
		if err != nil {
			return err
		}
	}
	header := slices.Clone(table.Columns)
	for _, name := range counters.Names {
		header = append(header, analysis.CounterColumn(name, func(key string) bool { return slices.Contains(header, key) }))
	}
	rows, err := j.Trace.EventCount(table)
	j.Expect(rows)
	out := j.CSV()
	if err := errors.Join(err, out.Header(header)); err != nil {
		return err
	}
	var cells []trace.Value
	return j.Trace.Scan(j.Context, table, func(row []trace.Value) error {
		if counters.Names != nil {
			cells = append(cells[:0], row...)
			for _, name := range counters.Names {
				cells = append(cells, tabular.Float(counters.Value(trace.ID(row[0].Int), name)))
			}
			row = cells
		}
		return cmp.Or(out.Row(row), j.Advance(1))
	})
}

func findTable(name string) (trace.TableInfo, error) {
	var names []string
	for _, table := range trace.Tables() {
		if strings.EqualFold(table.Name, name) {
			return table, nil
		}
		names = append(names, table.Name)
	}
	return trace.TableInfo{}, fmt.Errorf("there is no table %q; the tables are %s", name, strings.Join(names, ", "))
}
