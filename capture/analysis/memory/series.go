package memory

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"tracedeck/capture/trace"
)

// Series is the use of memory over time by some of the blocks.
type Series struct {
	Name string
	// Blocks and Allocated count all that there ever were.
	Blocks, Allocated  int64
	Peak, PeakNS       int64
	Leaked, LiveAtStop int64
	InPool             int64
	// From each of Times on, Levels bytes are in use.
	Times, Levels []int64
}

// steps counts the changes at or before a moment.
func (s *Series) steps(ns int64) int {
	i, found := slices.BinarySearch(s.Times, ns)
	if found {
		i++
	}
	return i
}

// At returns the bytes in use at a moment.
func (s *Series) At(ns int64) int64 {
	if i := s.steps(ns); i > 0 {
		return s.Levels[i-1]
	}
	return 0
}

// Fullest returns the first moment of a stretch of time at which the most is in use.
func (s *Series) Fullest(fromNS, toNS int64) int64 {
	ns, most := fromNS, s.At(fromNS)
	for i := s.steps(fromNS); i < len(s.Times) && s.Times[i] < toNS; i++ {
		if s.Levels[i] > most {
			ns, most = s.Times[i], s.Levels[i]
		}
	}
	return ns
}

func (s *Series) add(ns, bytes int64) {
	last := len(s.Times) - 1
	switch {
	case last < 0:
		s.Times = append(s.Times, ns)
		s.Levels = append(s.Levels, bytes)
	case s.Times[last] == ns:
		s.Levels[last] += bytes
	default:
		s.Times = append(s.Times, ns)
		s.Levels = append(s.Levels, s.Levels[last]+bytes)
	}
}

// split deals the blocks out to a number of series.
func (m *Model) split(count int, groupOf func(*Item) int) []*Series {
	all := make([]*Series, count)
	for i := range all {
		all[i] = &Series{}
	}
	for births, deaths := m.births, m.deaths; len(births)+len(deaths) > 0; {
		if len(births) == 0 || len(deaths) > 0 && deaths[0].ns < births[0].ns {
			if it := m.Items[deaths[0].index]; it.IsBlock() {
				all[groupOf(it)].add(it.UntilNS, -it.Bytes)
			}
			deaths = deaths[1:]
			continue
		}
		if it := m.Items[births[0].index]; it.IsBlock() {
			all[groupOf(it)].count(it)
		}
		births = births[1:]
	}
	for _, s := range all {
		for i, level := range s.Levels {
			if level > s.Peak {
				s.Peak, s.PeakNS = level, s.Times[i]
			}
		}
	}
	return all
}

func (s *Series) count(it *Item) {
	s.add(it.FromNS, it.Bytes)
	s.Blocks++
	s.Allocated += it.Bytes
	switch it.State {
	case trace.StateLeaked:
		s.Leaked += it.Bytes
	case trace.StateLiveAtStop:
		s.LiveAtStop += it.Bytes
	case trace.StateInPool:
		s.InPool += it.Bytes
	}
}

// Grouping is a way to divide the use of memory.
type Grouping int

// The groupings.
const (
	ByHeap Grouping = iota
	ByKind
	ByName
)

// Other names the series of the groups that do not have their own.
const Other = "other"

// Group returns the name of an item's group.
func (m *Model) Group(it *Item, by Grouping) string {
	if by == ByName {
		return m.Label(it)
	}
	if by == ByKind {
		return m.Trace.Text(it.Kind)
	}
	return m.Trace.Text(it.Heap) + m.places[it.Process]
}

// Split returns a series for each group, the one with the highest peak first. Beyond a limit, those that allocated
// least share the last.
func (m *Model) Split(by Grouping, limit int) []*Series {
	allocated := map[string]int64{}
	for _, it := range m.Items {
		if it.IsBlock() {
			allocated[m.Group(it, by)] += it.Bytes
		}
	}
	names := slices.SortedFunc(maps.Keys(allocated), func(a, b string) int {
		return cmp.Or(cmp.Compare(allocated[b], allocated[a]), cmp.Compare(a, b))
	})
	places, own := map[string]int{}, len(names)
	for i, name := range names {
		places[name] = min(i, limit-1)
	}
	if len(names) > limit {
		names = append(names[:limit-1], Other)
		own = limit - 1
	}
	all := m.split(len(names), func(it *Item) int { return places[m.Group(it, by)] })
	for i, s := range all {
		s.Name = names[i]
	}
	slices.SortStableFunc(all[:own], func(a, b *Series) int { return cmp.Compare(b.Peak, a.Peak) })
	return all
}

// ByProcess yields each process with its use.
func (m *Model) ByProcess() iter.Seq2[trace.ID, *Series] {
	return func(yield func(trace.ID, *Series) bool) {
		var processes []trace.ID
		places := map[trace.ID]int{}
		for _, it := range m.Items {
			if _, known := places[it.Process]; !known {
				places[it.Process] = len(processes)
				processes = append(processes, it.Process)
			}
		}
		for i, s := range m.split(len(processes), func(it *Item) int { return places[it.Process] }) {
			if !yield(processes[i], s) {
				return
			}
		}
	}
}
