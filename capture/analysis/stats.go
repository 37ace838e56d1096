package analysis

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
)

// Source names the table of events that statistics are about.
type Source string

// The sources of statistics.
const (
	Kernels   Source = "dispatches"
	Calls     Source = "calls"
	Transfers Source = "transfers"
	Markers   Source = "markers"
)

// The columns that a tally reads.
var (
	dispatchColumns = []string{"id", "api", "kind", "name", "timing", "status", "start_ns", "end_ns"}
	transferColumns = []string{"id", "api", "kind", "bytes", "status", "start_ns", "end_ns"}
	callColumns     = []string{"id", "api", "name", "result", "start_ns", "end_ns"}
	markerColumns   = []string{"id", "name", "start_ns", "end_ns"}
)

type groupKey struct{ name, api, kind, timing trace.Str }

type group struct {
	groupKey
	durations
	count, failed       int64
	bytes               int64
	timedBytes, timedNS int64 // of the transfers that have both
	slowest             trace.ID
	sameName            *group
}

// tally gathers statistics. It finds an event's group by indexing with its name, which is much faster than hashing.
type tally struct {
	t      *trace.Trace
	byName []*group
	groups []*group
}

func newTally(t *trace.Trace) *tally { return &tally{t: t, byName: make([]*group, t.StrLimit())} }

func (y *tally) add(key groupKey, id trace.ID, startNS, endNS int64, failed bool) *group {
	g := y.byName[key.name]
	for g != nil && g.groupKey != key {
		g = g.sameName
	}
	if g == nil {
		g = &group{groupKey: key, bytes: trace.Null, slowest: id, sameName: y.byName[key.name]}
		y.byName[key.name] = g
		y.groups = append(y.groups, g)
	}
	g.count++
	if failed {
		g.failed++
	}
	if ns := trace.Duration(startNS, endNS); ns >= 0 {
		if ns > g.hi || g.n == 0 {
			g.slowest = id
		}
		g.add(ns)
	}
	return g
}

func (y *tally) dispatch(d *trace.Dispatch) {
	y.add(groupKey{d.Name, d.API, d.Kind, d.Timing}, d.ID, d.StartNS, d.EndNS, d.Status == trace.StatusFailed)
}

func (y *tally) call(c *trace.Call, apis *api.Set) {
	y.add(groupKey{name: c.Name, api: c.API}, c.ID, c.StartNS, c.EndNS, apis.Failed(c))
}

func (y *tally) marker(m *trace.Range) {
	y.add(groupKey{name: m.Name}, m.ID, m.StartNS, m.EndNS, false)
}

func (y *tally) transfer(x *trace.Transfer) {
	g := y.add(groupKey{name: x.Kind, api: x.API, kind: x.Kind}, x.ID, x.StartNS, x.EndNS, x.Status == trace.StatusFailed)
	if x.Bytes == trace.Null {
		return
	}
	g.bytes = max(g.bytes, 0) + x.Bytes
	if ns := trace.Duration(x.StartNS, x.EndNS); ns >= 0 && x.Kind != trace.KindMap {
		g.timedBytes += x.Bytes
		g.timedNS += ns
	}
}

func (y *tally) stats(source Source) []Stat {
	totalNS := map[trace.Str]int64{}
	for _, g := range y.groups {
		totalNS[g.timing] += g.totalNS
	}
	var stats []Stat
	for _, g := range y.groups {
		s := trace.Statistics.Blank()
		s.Table = string(source)
		s.API = y.t.Text(g.api)
		s.Kind = y.t.Text(g.kind)
		s.Name = y.t.Text(g.name)
		s.Timing = y.t.Text(g.timing)
		s.Count = g.count
		s.Timed = g.n
		s.Failed = g.failed
		s.Slowest = g.slowest
		s.Bytes, s.Rate = g.bytes, units.Bandwidth(g.timedBytes, g.timedNS)
		if g.n > 0 {
			s.TotalNS = g.totalNS
			s.MinNS = g.lo
			s.MaxNS = g.hi
			s.Share = float64(g.totalNS) / float64(totalNS[g.timing])
			s.MedianNS, s.P95NS = g.quantiles()
		}
		stats = append(stats, s)
	}
	slices.SortFunc(stats, func(a, b Stat) int {
		return cmp.Or(cmp.Compare(b.TotalNS, a.TotalNS), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Slowest, b.Slowest))
	})
	return stats
}

// Stats returns the statistics of the whole capture, the greatest total time first.
func Stats(t *trace.Trace, source Source) ([]Stat, error) {
	totals, err := trace.SummaryTotals.All(t)
	if err != nil {
		return nil, err
	}
	if len(totals) == 0 {
		return StatsBetween(context.Background(), t, source, trace.Null, math.MaxInt64)
	}
	return trace.Statistics.Find(t, "event_table", string(source))
}

// StatsBetween returns the statistics of the events that touch a span of time. Each counts in full.
func StatsBetween(ctx context.Context, t *trace.Trace, source Source, fromNS, toNS int64) ([]Stat, error) {
	y := newTally(t)
	within := span{fromNS, toNS}
	var err error
	switch source {
	case Kernels:
		err = visitRows(ctx, trace.Dispatches.BlocksBetween(t, fromNS, toNS, dispatchColumns...), func(d *trace.Dispatch) {
			if within.touches(d.StartNS, d.EndNS) {
				y.dispatch(d)
			}
		})
	case Calls:
		err = y.callsWithin(ctx, within)
	case Transfers:
		err = visitRows(ctx, trace.Transfers.BlocksBetween(t, fromNS, toNS, transferColumns...), func(x *trace.Transfer) {
			if within.touches(x.StartNS, x.EndNS) {
				y.transfer(x)
			}
		})
	case Markers:
		err = visitRows(ctx, trace.Markers.BlocksBetween(t, fromNS, toNS, markerColumns...), func(m *trace.Range) {
			if within.touches(m.StartNS, m.EndNS) {
				y.marker(m)
			}
		})
	default:
		err = fmt.Errorf("there are no statistics of %s", source)
	}
	if err != nil {
		return nil, err
	}
	return y.stats(source), nil
}

func (y *tally) callsWithin(ctx context.Context, within span) error {
	apis, err := api.Read(y.t)
	if err != nil {
		return err
	}
	return visitRows(ctx, trace.Calls.BlocksBetween(y.t, within.startNS, within.endNS, callColumns...), func(c *trace.Call) {
		if within.touches(c.StartNS, c.EndNS) {
			y.call(c, apis)
		}
	})
}

func visitRows[T any](ctx context.Context, blocks iter.Seq2[trace.Block[T], error], visit func(*T)) error {
	for b, err := range blocks {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return err
		}
		for i := range b.Rows {
			visit(&b.Rows[i])
		}
	}
	return nil
}

// Sum adds up the counts, the total times and the bytes of statistics. Replayed and simulated times are left out
// of the total, which is Null when no event was timed.
func Sum(stats []Stat) (count, totalNS, bytes int64) {
	totalNS, bytes = trace.Null, trace.Null
	for _, s := range stats {
		count += s.Count
		if s.TotalNS != trace.Null && s.Measured() {
			totalNS = max(totalNS, 0) + s.TotalNS
		}
		if s.Bytes != trace.Null {
			bytes = max(bytes, 0) + s.Bytes
		}
	}
	return count, totalNS, bytes
}
