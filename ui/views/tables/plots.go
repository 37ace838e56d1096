package tables

import (
	"context"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/charts"
	"tracedeck/ui/widgets"
)

// plots shows the durations of one group.
type plots struct {
	histogram *charts.Histogram
	sequence  *charts.Plot
	// subject is what is shown, or is being read.
	subject filter
	ids     []uint32
	reading widgets.Latest[plotted]
}

type plotted struct {
	ids    []uint32
	bins   charts.Bins
	points charts.Points
}

func newPlots(noun string) *plots {
	p := &plots{
		histogram: charts.NewHistogram("", units.Duration),
		sequence:  charts.NewPlot("Each "+noun+" in turn", strings.ToUpper(noun[:1])+noun[1:], units.Duration),
	}
	p.sequence.Number = func(index int) int64 { return int64(p.ids[index]) }
	return p
}

// plot shows the chosen group, or else that of the selected event, or else the one with the most time. It keeps to
// the names that the search finds, if there are any.
func (v *view[T]) plot() {
	p, stats := v.plots, v.groups.all
	at := find(stats, v.filter.group)
	if !v.filter.group.chosen {
		if found := matching(stats, v.filter.search); len(found) > 0 {
			stats = found
		}
		at = max(find(stats, v.picked.group), min(0, len(stats)-1))
	}
	if at < 0 {
		p.reading.Cancel()
		p.subject = filter{}
		p.show(plotted{}, "", trace.Null)
		return
	}
	stat, k, t := stats[at], v.kind, v.capture.Trace
	subject := filter{group: groupOf(&stat), within: v.statsRange}
	if subject == p.subject {
		v.markPlot()
		return
	}
	p.subject = subject
	p.reading.Run(func(ctx context.Context) (plotted, error) {
		q := k.query(t, subject)
		q.Columns = append(q.Columns, "start_ns", "end_ns")
		q.Key = func(row *T) int64 {
			g := k.traits(row)
			return trace.Duration(g.startNS, g.endNS)
		}
		l, err := q.Run(ctx, t)
		return plotted{l.IDs, charts.Bin(l.Keys), charts.Thin(l.Keys)}, err
	}, func(result plotted, err error) {
		v.report(err)
		p.show(result, stat.Name, stat.MedianNS)
		v.markPlot()
	})
}

func (p *plots) show(result plotted, name string, medianNS int64) {
	p.ids = result.ids
	p.histogram.Name = name
	p.sequence.Name = name
	p.histogram.Title = "Durations"
	if name != "" {
		p.histogram.Title += " of " + units.Shorten(name, 60)
	}
	p.histogram.Set(result.bins, medianNS)
	p.sequence.Set(result.points)
}

func (v *view[T]) markPlot() {
	if at, ok := slices.BinarySearch(v.plots.ids, uint32(v.picked.id)); ok {
		v.plots.sequence.Mark(at, v.picked.durationNS)
	} else {
		v.plots.sequence.Mark(0, trace.Null)
	}
}
