package lanes

import (
	"cmp"
	"math"
	"slices"
)

// MaxRows is the greatest depth of a lane. An event that would lie deeper cuts short the one before it in the last row.
const MaxRows = 128

// Spans gathers the events of one lane, in any order.
type Spans struct {
	lane *Lane
	// Nearly all events come in order and stay where they are put. Only the late ones have to be sorted.
	ordered  list
	late     []Event
	last     Event
	overlaps bool
}

// Add takes an event. One that ends before it starts counts as an instant.
func (s *Spans) Add(e Event) {
	e.EndNS = max(e.StartNS, e.EndNS)
	if e.StartNS < s.last.EndNS {
		s.overlaps = true
		if outerFirst(e, s.last) < 0 {
			s.late = append(s.late, e)
			return
		}
	}
	s.ordered.add(e)
	s.last = e
}

func newSpans(lane *Lane) *Spans {
	return &Spans{lane: lane, last: Event{StartNS: math.MinInt64, EndNS: math.MinInt64}}
}

// outerFirst orders events by time, and one that encloses another before it. An instant encloses nothing and hinders
// nothing, so it goes before whatever starts with it.
func outerFirst(a, b Event) int {
	switch {
	case a.StartNS != b.StartNS:
		return cmp.Compare(a.StartNS, b.StartNS)
	case a.EndNS == a.StartNS || b.EndNS == b.StartNS:
		return cmp.Compare(a.EndNS, b.EndNS)
	}
	return cmp.Compare(b.EndNS, a.EndNS)
}

// finish deals the events into rows and sums those up.
func (s *Spans) finish() {
	if !s.overlaps {
		s.lane.Rows = []*Row{{list: s.ordered}}
	} else {
		s.deal()
	}
	for _, row := range s.lane.Rows {
		row.summarize()
	}
}

// deal puts each event, in order, in the first row that is free at its start. That nests events which nest.
func (s *Spans) deal() {
	var ends []int64
	place := func(e Event) {
		depth := 0
		for depth < len(ends) && ends[depth] > e.StartNS {
			depth++
		}
		if depth == MaxRows {
			depth--
			row := s.lane.Rows[depth]
			row.At(row.count - 1).EndNS = e.StartNS
			s.lane.cutShort++
		} else if depth == len(ends) {
			ends = append(ends, 0)
			s.lane.Rows = append(s.lane.Rows, &Row{})
		}
		ends[depth] = e.EndNS
		s.lane.Rows[depth].add(e)
	}
	late := s.late
	slices.SortFunc(late, outerFirst)
	for i, chunk := range s.ordered.chunks {
		s.ordered.chunks[i] = nil // frees the memory while the rows take theirs
		for _, e := range chunk {
			for ; len(late) > 0 && outerFirst(late[0], e) < 0; late = late[1:] {
				place(late[0])
			}
			place(e)
		}
	}
	s.late = nil // each was before some event that came in order, so none is left
}
