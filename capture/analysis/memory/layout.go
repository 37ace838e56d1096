package memory

import (
	"cmp"
	"slices"
)

// Piece is a resource within a block, or a gap, which has no Item.
type Piece struct {
	Item          *Item
	Offset, Bytes int64
	// Aliased says that another resource shares some of its bytes. Lane is then one in which it overlaps none.
	Aliased bool
	Lane    int
}

// Layout is the inside of a block at a moment.
type Layout struct {
	Pieces []Piece // by offset
	Lanes  int
	// Bytes that no resource covers, and that more than one does.
	GapBytes, AliasedBytes int64
}

// mostLanes bounds the search for a lane; deeper aliasing shares the last.
const mostLanes = 16

// LayoutAt lays out the resources that are bound to the item at a moment.
func (it *Item) LayoutAt(ns int64) Layout {
	bound := slices.DeleteFunc(slices.Clone(it.Resources), func(r *Item) bool { return !r.LiveAt(ns) || r.BoundNS > ns })
	slices.SortFunc(bound, func(a, b *Item) int { return cmp.Or(cmp.Compare(a.Offset, b.Offset), Largest(a, b)) })
	var l Layout
	var covered, shared int64 // where what one resource covers ends so far, and what two do
	var furthest int          // the piece that ends at covered
	var laneEnds []int64
	gapUpTo := func(offset int64) {
		if offset > covered {
			l.Pieces = append(l.Pieces, Piece{Offset: covered, Bytes: offset - covered})
			l.GapBytes += offset - covered
		}
	}
	for _, r := range bound {
		gapUpTo(r.Offset)
		p, end := Piece{Item: r, Offset: r.Offset, Bytes: r.Bytes}, r.Offset+r.Bytes
		if r.Offset < covered && r.Bytes > 0 {
			p.Aliased, l.Pieces[furthest].Aliased = true, true
			l.AliasedBytes += max(0, min(end, covered)-max(r.Offset, shared))
			shared = max(shared, min(end, covered))
		}
		p.Lane = slices.IndexFunc(laneEnds, func(e int64) bool { return e <= r.Offset })
		if p.Lane < 0 {
			if len(laneEnds) < mostLanes {
				laneEnds = append(laneEnds, 0)
			}
			p.Lane = len(laneEnds) - 1
		}
		laneEnds[p.Lane] = end
		if end > covered {
			covered, furthest = end, len(l.Pieces)
		}
		l.Pieces = append(l.Pieces, p)
	}
	if len(bound) > 0 {
		gapUpTo(it.Size())
	}
	l.Lanes = len(laneEnds)
	return l
}
