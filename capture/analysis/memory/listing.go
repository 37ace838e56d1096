package memory

// A Listing finds the items that are live at any moment, in a fixed order, without looking at the others.
//
// Give each item its place in that order. The items created by some moment are a prefix of the births, and those
// freed by then a prefix of the deaths, so the live items in any run of places are the difference of two counts over
// prefixes. A wavelet matrix of each sequence carries a prefix from a run down to its two halves in constant time.
// A search descends only into halves that hold a wanted item, and reads the runs at the bottom one by one.

import (
	"math/bits"
	"slices"
)

// leafBits sets the length of the runs at the bottom.
const leafBits = 3

// Listing is some of a model's items in one order.
type Listing struct {
	items          []*Item
	lives          [][2]int64 // of the items, side by side for the sake of the cache
	births, deaths matrix
}

// List orders the items that pass a test. It takes time; what is asked of the result does not.
func (m *Model) List(order func(a, b *Item) int, keep func(*Item) bool) *Listing {
	l := &Listing{items: slices.DeleteFunc(slices.Clone(m.Items), func(it *Item) bool { return !keep(it) })}
	slices.SortFunc(l.items, order)
	places := slices.Repeat([]int32{-1}, len(m.Items))
	for place, it := range l.items {
		places[it.index] = int32(place)
		l.lives = append(l.lives, [2]int64{it.FromNS, it.UntilNS})
	}
	depth := bits.Len(uint(len(l.items) >> leafBits))
	l.births = newMatrix(m.births, places, depth)
	l.deaths = newMatrix(m.deaths, places, depth)
	return l
}

// Live is a listing at one moment.
type Live struct {
	*Listing
	ns          int64
	born, freed span
}

// At returns the items that are live at a moment.
func (l *Listing) At(ns int64) Live {
	return Live{l, ns, span{0, upTo(l.births.changes, ns)}, span{0, upTo(l.deaths.changes, ns)}}
}

// Len is their number.
func (v Live) Len() int { return v.born.len() - v.freed.len() }

// Page returns at most count of them, from the one with an index on.
func (v Live) Page(first, count int) []*Item {
	p := pager{Live: v, skip: first, found: make([]*Item, 0, max(0, min(count, v.Len()-first)))}
	p.descend(0, 0, v.born, v.freed)
	return p.found
}

type pager struct {
	Live
	skip  int
	found []*Item
}

func (p *pager) descend(depth, run int, born, freed span) {
	if live := born.len() - freed.len(); live <= p.skip || len(p.found) == cap(p.found) {
		p.skip -= live
		return
	}
	if depth < len(p.births.levels) {
		bornLow, bornHigh := p.births.levels[depth].halves(born)
		freedLow, freedHigh := p.deaths.levels[depth].halves(freed)
		p.descend(depth+1, 2*run, bornLow, freedLow)
		p.descend(depth+1, 2*run+1, bornHigh, freedHigh)
		return
	}
	for place := run << leafBits; place < min((run+1)<<leafBits, len(p.items)) && len(p.found) < cap(p.found); place++ {
		if life := p.lives[place]; life[0] <= p.ns && p.ns < life[1] {
			p.skip--
			if p.skip < 0 {
				p.found = append(p.found, p.items[place])
				p.skip = 0
			}
		}
	}
}

type span struct{ first, end int }

func (s span) len() int { return s.end - s.first }

type matrix struct {
	changes []change // whose index is the item's run
	levels  []level
}

// level holds one bit of each run, after the runs have been stably sorted by each higher bit in turn.
type level struct {
	words []word
	zeros int
}

type word struct {
	bits       uint64
	onesBefore int
}

func newMatrix(changes []change, places []int32, depth int) matrix {
	var m matrix
	var runs, ones []int32
	for _, c := range changes {
		if place := places[c.index]; place >= 0 {
			m.changes = append(m.changes, change{c.ns, place >> leafBits})
			runs = append(runs, place>>leafBits)
		}
	}
	for bit := depth - 1; bit >= 0; bit-- {
		l := level{words: make([]word, len(runs)/64+1)}
		ones = ones[:0]
		for i, run := range runs {
			if run>>bit&1 == 1 {
				l.words[i/64].bits |= 1 << (i % 64)
				ones = append(ones, run)
			} else {
				runs[l.zeros] = run
				l.zeros++
			}
			if i%64 == 63 {
				l.words[i/64+1].onesBefore = len(ones)
			}
		}
		copy(runs[l.zeros:], ones)
		m.levels = append(m.levels, l)
	}
	return m
}

func (l *level) ones(end int) int {
	w := l.words[end>>6]
	return w.onesBefore + bits.OnesCount64(w.bits&(1<<(end&63)-1))
}

// halves returns where the members of a span with a 0 and with a 1 lie in the next level.
func (l *level) halves(s span) (low, high span) {
	first, end := l.ones(s.first), l.ones(s.end)
	return span{s.first - first, s.end - end}, span{l.zeros + first, l.zeros + end}
}
