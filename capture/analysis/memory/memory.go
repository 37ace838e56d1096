// Package memory answers questions about a capture's allocations: how much was in use when, what was live at a
// moment, how a block was laid out, what changed between two moments, and what leaked. Once a Model is loaded,
// looking at another moment costs the logarithm of the number of allocations.
package memory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/field"
)

// Item is an allocation, which is live from FromNS up to but not at UntilNS.
type Item struct {
	trace.Allocation
	FromNS, UntilNS int64
	// Block is the parent and Resources are the children, in the order of their ids.
	Block     *Item
	Resources []*Item
	Stack     *Stack // never nil

	index int32
}

// IsBlock reports whether the item has memory of its own. Only those count in totals.
func (it *Item) IsBlock() bool { return it.Parent == 0 && it.Bytes != trace.Null }

// Size is what the item takes, or what it asked for if it was never bound.
func (it *Item) Size() int64 { return max(0, it.Bytes, it.RequestedBytes) }

// LiveAt reports whether the item exists at a moment.
func (it *Item) LiveAt(ns int64) bool { return it.FromNS <= ns && ns < it.UntilNS }

// Model is the allocations of one capture. It does not change, so any goroutine may use it.
type Model struct {
	Trace *trace.Trace
	Items []*Item // in the order of their ids
	Total *Series
	// EndNS is a moment after every change.
	EndNS int64

	births, deaths []change
	places         map[trace.ID]string
}

type change struct {
	ns    int64
	index int32
}

// Load reads all the allocations.
func Load(t *trace.Trace) (*Model, error) {
	m := &Model{Trace: t}
	stacks, err := loadStacks(t)
	if err != nil {
		return nil, err
	}
	var lastNS int64
	for b, err := range trace.Allocations.Blocks(t) {
		if err != nil {
			return nil, err
		}
		items := make([]Item, len(b.Rows))
		for i, row := range b.Rows {
			items[i] = Item{Allocation: row, FromNS: max(0, row.CreatedNS), Stack: cmp.Or(stacks[row.Stack], noStack)}
			m.Items = append(m.Items, &items[i])
			lastNS = max(lastNS, row.CreatedNS, row.FreedNS, row.BoundNS)
		}
	}
	slices.SortFunc(m.Items, func(a, b *Item) int { return cmp.Compare(a.ID, b.ID) })
	m.EndNS = max(lastNS+1, t.MetaInt(trace.MetaDurationNS))
	m.link(lastNS)
	m.places, err = readPlaces(t, m.Items)
	if err != nil {
		return nil, err
	}
	m.Total = m.split(1, func(*Item) int { return 0 })[0]
	return m, nil
}

// link ends a leak with its process only if another process goes on, so that the last moment shows what was left.
func (m *Model) link(lastNS int64) {
	for i, it := range m.Items {
		it.index, it.UntilNS = int32(i), math.MaxInt64
		if end := max(it.FreedNS, it.ReclaimedNS); end != trace.Null && end <= lastNS {
			it.UntilNS = max(end, it.FromNS)
			m.deaths = append(m.deaths, change{it.UntilNS, it.index})
		}
		m.births = append(m.births, change{it.FromNS, it.index})
		if it.Parent == 0 {
			continue
		}
		it.Block = m.Find(it.Parent)
		if it.Block != nil {
			it.Block.Resources = append(it.Block.Resources, it)
		}
	}
	for _, changes := range [][]change{m.births, m.deaths} {
		slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.ns, b.ns) })
	}
}

// Find returns the item with an id, or nil.
func (m *Model) Find(id trace.ID) *Item {
	if i, ok := slices.BinarySearchFunc(m.Items, id, func(it *Item, id trace.ID) int { return cmp.Compare(it.ID, id) }); ok {
		return m.Items[i]
	}
	return nil
}

// upTo counts the changes at or before a moment.
func upTo(changes []change, ns int64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].ns > ns })
}

// Label is the program's name for an item, or else the place that made it, or else its kind.
func (m *Model) Label(it *Item) string {
	return cmp.Or(m.Trace.Text(it.Name), it.Stack.Site, m.Trace.Text(it.Kind))
}

// Difference returns what is live only at the second moment, and only at the first, the largest first.
func (m *Model) Difference(fromNS, toNS int64) (added, removed []*Item) {
	for _, it := range m.Items {
		switch before, after := it.LiveAt(fromNS), it.LiveAt(toNS); {
		case after && !before:
			added = append(added, it)
		case before && !after:
			removed = append(removed, it)
		}
	}
	slices.SortFunc(added, Largest)
	slices.SortFunc(removed, Largest)
	return added, removed
}

// Largest orders items by falling size, and then by age.
func Largest(a, b *Item) int { return cmp.Or(cmp.Compare(b.Size(), a.Size()), cmp.Compare(a.ID, b.ID)) }

// Bytes sums the blocks among the items.
func Bytes(items []*Item) (bytes int64) {
	for _, it := range items {
		if it.IsBlock() {
			bytes += it.Bytes
		}
	}
	return bytes
}

// Moments lists the start, the peak, the capture's snapshots and the end, in the order of time.
func (m *Model) Moments() ([]trace.MemorySnapshot, error) {
	stored, err := trace.MemorySnapshots.All(m.Trace)
	moments := append([]trace.MemorySnapshot{{Name: "Start"}, {Name: "Peak", TimeNS: m.Total.PeakNS}}, stored...)
	moments = append(moments, trace.MemorySnapshot{Name: "End", TimeNS: m.EndNS})
	slices.SortStableFunc(moments, func(a, b trace.MemorySnapshot) int { return cmp.Compare(a.TimeNS, b.TimeNS) })
	return moments, err
}

// Moment reads the name of one of the Moments, in any letter case, or a time from the capture's start. Of several
// with one name the last that was taken counts.
func (m *Model) Moment(text string) (ns int64, err error) {
	moments, err := m.Moments()
	if err != nil {
		return 0, err
	}
	var names []string
	found := trace.MemorySnapshot{ID: -1}
	for _, moment := range moments {
		names = append(names, fmt.Sprintf("%q", moment.Name))
		if strings.EqualFold(moment.Name, text) && moment.ID > found.ID {
			found = moment
		}
	}
	if found.ID >= 0 {
		return found.TimeNS, nil
	}
	if after, err := field.ParseDuration(text); err == nil && text != "" {
		return int64(after), nil
	}
	return 0, fmt.Errorf("%q is neither a time, such as 1.5s, nor one of %s", text, strings.Join(names, ", "))
}
