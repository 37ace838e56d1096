package lanes

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

type bitset []uint64

// next returns the first set bit from one index up to another, or -1.
func (b bitset) next(from, end int) int {
	for ; from < end; from = (from | 63) + 1 {
		if word := b[from/64] >> (from % 64); word != 0 {
			if at := from + bits.TrailingZeros64(word); at < end {
				return at
			}
		}
	}
	return -1
}

// previous returns the last set bit before an index, or -1.
func (b bitset) previous(end int) int {
	for at := end - 1; at >= 0; at = at&^63 - 1 {
		if word := b[at/64] << (63 - at%64); word != 0 {
			return at - bits.LeadingZeros64(word)
		}
	}
	return -1
}

// count returns the number of set bits before an index.
func (b bitset) count(end int) (n int) {
	for _, word := range b[:end/64] {
		n += bits.OnesCount64(word)
	}
	if end%64 != 0 {
		n += bits.OnesCount64(b[end/64] << (64 - end%64))
	}
	return n
}

// Place is where an event lies. The zero value is nowhere.
type Place struct {
	Lane         *Lane
	Depth, Index int
}

// Event returns the event at the place.
func (p Place) Event() *Event { return p.Lane.Rows[p.Depth].At(p.Index) }

// before orders places by time, and those of one time from the top down.
func (p Place) before(other Place) bool {
	a, b := p.Event().StartNS, other.Event().StartNS
	return a < b || a == b && p.above(other)
}

func (p Place) above(other Place) bool {
	return p.Lane.order < other.Lane.order || p.Lane == other.Lane && p.Depth < other.Depth
}

// Marks is a choice of events, such as a search's matches, at a bit for each event of the rows that it covers.
type Marks struct {
	Count int
	bits  map[*Row]bitset
	// rows holds a place in each row that has a mark, from the top down.
	rows []Place
}

func (m *Marks) of(r *Row) bitset {
	if m == nil {
		return nil
	}
	return m.bits[r]
}

// Covers reports whether the row's events were candidates. Nil marks cover nothing.
func (m *Marks) Covers(r *Row) bool { return m.of(r) != nil }

// Has reports whether the event at an index of a covered row is marked.
func (m *Marks) Has(r *Row, index int) bool { return m.bits[r].next(index, index+1) >= 0 }

// mark tests the events of a table's lanes, or of all lanes for "".
func (x *Index) mark(ctx context.Context, table string, match func(*Event) bool) (*Marks, error) {
	m := &Marks{bits: map[*Row]bitset{}}
	for _, lane := range x.Lanes {
		if table != "" && lane.Table != table {
			continue
		}
		for depth, row := range lane.Rows {
			set, before := make(bitset, row.count/64+1), m.Count
			for i := range row.count {
				if i%chunkEvents == 0 && ctx.Err() != nil {
					return nil, ctx.Err()
				}
				if match(row.At(i)) {
					set[i/64] |= 1 << (i % 64)
					m.Count++
				}
			}
			m.bits[row] = set
			if m.Count > before {
				m.rows = append(m.rows, Place{Lane: lane, Depth: depth})
			}
		}
	}
	return m, nil
}

func (x *Index) markNames(ctx context.Context, table string, match func(string) bool) (*Marks, error) {
	matches := make([]bool, x.Labels())
	for label := range matches {
		matches[label] = match(x.Text(Label(label)))
	}
	return x.mark(ctx, table, func(e *Event) bool { return matches[e.Label.Name()] })
}

// Search marks the events whose name contains a text, in any letter case.
func (x *Index) Search(ctx context.Context, text string) (*Marks, error) {
	text = strings.ToLower(text)
	return x.markNames(ctx, "", func(name string) bool { return strings.Contains(strings.ToLower(name), text) })
}

// MarkName marks a table's events that have a name.
func (x *Index) MarkName(ctx context.Context, table, name string) (*Marks, error) {
	return x.markNames(ctx, table, func(other string) bool { return other == name })
}

// MarkIDs marks a table's events that have one of the ids.
func (x *Index) MarkIDs(ctx context.Context, table string, ids ...trace.ID) (*Marks, error) {
	ids = slices.Sorted(slices.Values(ids))
	return x.mark(ctx, table, func(e *Event) bool {
		id := trace.ID(e.ID)
		if len(ids) == 0 || id < ids[0] || id > ids[len(ids)-1] {
			return false
		}
		_, found := slices.BinarySearch(ids, id)
		return found
	})
}

// split returns how many events of a row come before a place, and how many do not come after it.
func split(row, at Place) (before, through int) {
	r, ns := row.Lane.Rows[row.Depth], at.Event().StartNS
	switch {
	case row.Lane == at.Lane && row.Depth == at.Depth:
		return at.Index, at.Index + 1
	case row.above(at):
		ns++
	}
	before = r.from(ns)
	return before, before
}

// Step returns the marked event that comes next in time after a place, or before it. It starts over at the ends,
// and from nowhere it gives the first or the last. It returns nowhere if nothing is marked.
func (m *Marks) Step(from Place, forward bool) (best Place) {
	for _, candidate := range m.rows {
		row := candidate.Lane.Rows[candidate.Depth]
		before, through := row.count, 0
		if from.Lane != nil {
			before, through = split(candidate, from)
		}
		candidate.Index = m.bits[row].previous(before)
		if forward {
			candidate.Index = m.bits[row].next(through, row.count)
		}
		if candidate.Index >= 0 && (best.Lane == nil || candidate.before(best) == forward) {
			best = candidate
		}
	}
	if best.Lane == nil && from.Lane != nil {
		return m.Step(Place{}, forward)
	}
	return best
}

// Rank returns a place's number among the marked events, from 1, or 0 if it is not one of them.
func (m *Marks) Rank(at Place) (rank int) {
	if at.Lane == nil || !m.Covers(at.Lane.Rows[at.Depth]) || !m.Has(at.Lane.Rows[at.Depth], at.Index) {
		return 0
	}
	for _, row := range m.rows {
		_, through := split(row, at)
		rank += m.bits[row.Lane.Rows[row.Depth]].count(through)
	}
	return rank
}
