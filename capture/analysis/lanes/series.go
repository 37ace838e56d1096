package lanes

import (
	"cmp"
	"math"
	"slices"
)

// Extent is the least and the greatest of some values. It is empty when Min is above Max.
type Extent struct{ Min, Max float64 }

var noExtent = Extent{math.Inf(1), math.Inf(-1)}

// Empty reports whether there were no values.
func (e Extent) Empty() bool { return e.Min > e.Max }

func (e Extent) with(other Extent) Extent {
	return Extent{min(e.Min, other.Min), max(e.Max, other.Max)}
}

// reading is a value that held for a time or, higher in the pyramid, the extent of several.
type reading struct {
	startNS, endNS int64
	Extent
}

// Series is a value that varies over time. Like a Row it has a pyramid, whose lowest level is the values themselves.
type Series struct {
	Unit   string
	levels [][]reading
}

const (
	seriesFanOut = 8
	untilNext    = math.MinInt64
)

// Set takes a value that holds until the next, or else to the end of the capture, in any order. What is not a finite number starts a gap.
func (s *Series) Set(ns int64, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		s.levels[0] = append(s.levels[0], reading{ns, ns, noExtent})
	}
	s.Add(ns, untilNext, value)
}

// Add takes a value that holds for a span of time.
func (s *Series) Add(startNS, endNS int64, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		s.levels[0] = append(s.levels[0], reading{startNS, endNS, Extent{value, value}})
	}
}

func (s *Series) finish(endNS int64) {
	level := s.levels[0]
	slices.SortStableFunc(level, func(a, b reading) int { return cmp.Compare(a.startNS, b.startNS) })
	for i := range level {
		if level[i].endNS == untilNext && i+1 < len(level) {
			level[i].endNS = level[i+1].startNS
		} else if level[i].endNS == untilNext {
			level[i].endNS = endNS
		}
		level[i].endNS = max(level[i].startNS, level[i].endNS)
	}
	level = slices.DeleteFunc(level, reading.Empty)
	for s.levels[0] = level; len(level) > 1; s.levels = append(s.levels, level) {
		var above []reading
		for group := range slices.Chunk(level, seriesFanOut) {
			all := group[0]
			for _, r := range group {
				all.endNS, all.Extent = max(all.endNS, r.endNS), all.with(r.Extent)
			}
			above = append(above, all)
		}
		level = above
	}
}

func (s *Series) top() reading { return s.levels[len(s.levels)-1][0] }

// Extent returns that of all the values.
func (s *Series) Extent() Extent { return s.top().Extent }

// Scan returns the extent of the values in each column of a window, in the memory of reuse.
func (s *Series) Scan(w Window, reuse []Extent) []Extent {
	columns, p := slices.Grow(reuse[:0], w.Columns)[:w.Columns], w.projection()
	for x := range columns {
		columns[x] = noExtent
	}
	var visit func(level, first int)
	visit = func(level, first int) {
		readings := s.levels[level]
		for i := first; i < min(first+seriesFanOut, len(readings)); i++ {
			switch from, to := p.at(readings[i].startNS), p.at(readings[i].endNS); {
			case to < 0 || from >= p.width:
			case level > 0 && (to-from > 1 || from < 0 || to >= p.width):
				visit(level-1, i*seriesFanOut)
			default:
				for x, last := p.columns(from, to); x <= last; x++ {
					columns[x] = columns[x].with(readings[i].Extent)
				}
			}
		}
	}
	if w.Columns > 0 {
		visit(len(s.levels)-1, 0)
	}
	return columns
}
