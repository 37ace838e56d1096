package tables

import (
	"context"
	"slices"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/analysis/listing"
	"tracedeck/capture/trace"
	"tracedeck/ui/grid"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// group is the events of one name and, if that is given, of one timing: replayed times are not mixed with measured.
type group struct {
	chosen       bool
	name, timing string
}

func groupOf(s *analysis.Stat) group { return group{true, s.Name, s.Timing} }

// filter says which events are wanted. It is a value, so background work can keep it.
type filter struct {
	group      group
	search     string
	onlyFaulty bool
	within     viewer.Range
	set        *viewer.Set
}

// query reads no more columns than the filter needs, so that a table without one opens at once.
func (k *kind[T]) query(t *trace.Trace, f filter) listing.Query[T] {
	q := listing.Query[T]{Table: k.table, ID: k.id}
	if f == (filter{}) {
		return q
	}
	q.Columns = append([]string{k.nameColumn}, k.traitColumns...)
	if f.onlyFaulty || !f.within.Empty() {
		q.Columns = append(q.Columns, "start_ns", "end_ns")
	}
	named := listing.ByText(t, func(text string) bool { return !f.group.chosen || text == f.group.name })
	timed := listing.ByText(t, func(text string) bool { return f.group.timing == "" || text == f.group.timing })
	found := listing.ByText(t, func(text string) bool { return f.search == "" || widgets.Matches(text, f.search) })
	var members []trace.ID
	if f.set != nil {
		members = slices.Sorted(slices.Values(f.set.IDs))
	}
	q.Keep = func(row *T) bool {
		g := k.traits(row)
		keep := named[g.name] && timed[g.timing] && (found[g.name] || found[g.other]) &&
			(g.faulty || !f.onlyFaulty) && g.touches(f.within)
		if keep && f.set != nil {
			_, keep = slices.BinarySearch(members, k.id(row))
		}
		return keep
	}
	return q
}

// touches agrees with analysis.StatsBetween, so that the two tables count the same events.
func (g *traits) touches(r viewer.Range) bool {
	return r.Empty() || g.startNS != trace.Null && g.startNS <= r.EndNS && max(g.startNS, g.endNS) >= r.StartNS
}

// list returns the ids of the wanted events in an order.
func (k *kind[T]) list(ctx context.Context, t *trace.Trace, f filter, order grid.Order) ([]uint32, error) {
	q := k.query(t, f)
	if order.Column >= 0 {
		by := k.columns[order.Column]
		q.Key = by.key(t)
		q.Columns = append(q.Columns, by.needs...)
	}
	l, err := q.Run(ctx, t)
	if err == nil && q.Key != nil {
		err = l.Sort(ctx, order.Descending)
	}
	return l.IDs, err
}

// rows supplies the table with the events that have some ids.
func (k *kind[T]) rows(t *trace.Trace, ids []uint32) grid.Fetch {
	return func(ctx context.Context, first, count int) ([]grid.Row, error) {
		queues, err := trace.Queues.All(t)
		if err != nil {
			return nil, err
		}
		from, rows := source{t, k.apis, map[trace.ID]string{}}, make([]grid.Row, count)
		for _, q := range queues {
			from.queueNames[q.ID] = lanes.QueueLabel(q)
		}
		return rows, listing.Visit(ctx, t, k.table, ids[first:first+count], func(index int, event *T) error {
			for _, c := range k.columns {
				cell, err := c.cell(from, event)
				if err != nil {
					return err
				}
				rows[index].Cells = append(rows[index].Cells, cell)
			}
			return nil
		})
	}
}

func (k *kind[T]) stats(ctx context.Context, t *trace.Trace, within viewer.Range) ([]analysis.Stat, error) {
	table := analysis.Source(k.table.Name())
	if within.Empty() {
		return analysis.Stats(t, table)
	}
	return analysis.StatsBetween(ctx, t, table, within.StartNS, within.EndNS)
}
