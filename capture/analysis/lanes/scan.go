package lanes

import "slices"

// Window is a stretch of time cut into columns, usually of one pixel each.
type Window struct {
	StartNS, EndNS float64
	Columns        int
}

// projection turns times into positions among a window's columns.
type projection struct {
	startNS, perNS, width float64
}

func (w Window) projection() projection {
	return projection{w.StartNS, float64(w.Columns) / (w.EndNS - w.StartNS), float64(w.Columns)}
}

func (p *projection) at(ns int64) float64 { return (float64(ns) - p.startNS) * p.perNS }

// columns returns the first and the last column that a visible span touches.
func (p *projection) columns(from, to float64) (first, last int) {
	const sliver = 1e-6 // a span that ends on a column's edge is not in that column
	first = int(max(from, 0))
	return first, max(first, int(min(to, p.width)-sliver))
}

// Column is what a row holds in one column of a window.
type Column struct {
	// Busy is the share of the column's time that events cover.
	Busy float32
	// Label is that of the most notable event. A marked one comes before all others.
	Label  Label
	Marked bool

	weight float32
}

// Empty reports whether no event, however short, touches the column.
func (c Column) Empty() bool { return c.weight == 0 }

// Picture is a row as seen through a window. Scan reuses its memory.
type Picture struct {
	Columns []Column
	// Wide lists the indexes of the events that are wider than WideColumns.
	Wide []int
}

// WideColumns is the width from which an event is worth drawing as a shape of its own.
const WideColumns = 3

type scan struct {
	projection
	*Picture
	row   *Row
	marks bitset
}

// Scan fills a picture. Marks may be nil.
func (r *Row) Scan(w Window, marks *Marks, into *Picture) {
	into.Columns = slices.Grow(into.Columns[:0], w.Columns)[:w.Columns]
	into.Wide = into.Wide[:0]
	clear(into.Columns)
	if s := (scan{w.projection(), into, r, marks.of(r)}); w.Columns > 0 {
		s.nodes(len(r.levels)-1, 0)
	}
}

// nodes visits up to fanOut nodes of a level.
func (s *scan) nodes(level, first int) {
	nodes := s.row.levels[level]
	for i := first; i < min(first+fanOut, len(nodes)); i++ {
		n, shift := &nodes[i], leafShift+level*fanShift
		switch from, to := s.at(n.startNS), s.at(n.endNS); {
		case to < 0 || from >= s.width:
		case to-from <= 1 && from >= 0 && to < s.width:
			s.spread(from, to, float64(n.busyNS)*s.perNS, s.notable(Column{Label: n.label, weight: n.weight}, i<<shift, (i+1)<<shift))
		case level > 0:
			s.nodes(level-1, i*fanOut)
		default:
			s.events(i * leafEvents)
		}
	}
}

func (s *scan) events(first int) {
	for i := first; i < min(first+leafEvents, s.row.count); i++ {
		e := s.row.At(i)
		from, to := s.at(e.StartNS), s.at(e.EndNS)
		if to < 0 || from >= s.width {
			continue
		}
		if to-from > WideColumns {
			s.Wide = append(s.Wide, i)
		}
		s.spread(from, to, to-from, s.notable(Column{Label: e.Label, weight: e.weight()}, i, i+1))
	}
}

// notable lets the first marked event from one index up to another stand for them all.
func (s *scan) notable(c Column, first, end int) Column {
	if s.marks != nil {
		if at := s.marks.next(first, min(end, s.row.count)); at >= 0 {
			c.Label, c.Marked = s.row.At(at).Label, true
		}
	}
	return c
}

// spread shares out a span's busy time evenly among the columns that it touches.
func (s *scan) spread(from, to, busy float64, c Column) {
	first, last := s.columns(from, to)
	for x := first; x <= last; x++ {
		into, share := &s.Columns[x], busy
		if from < float64(x) || to > float64(x+1) {
			share *= (min(to, float64(x+1)) - max(from, float64(x))) / (to - from)
		}
		into.Busy += float32(share)
		if c.Marked == into.Marked && c.weight > into.weight || c.Marked && !into.Marked {
			into.Label = c.Label
			into.Marked = c.Marked
			into.weight = c.weight
		}
	}
}
