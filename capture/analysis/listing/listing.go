// Package listing filters and sorts a table of events of any length. A listing is just the events' ids, four bytes
// each; the rows themselves are read when they come on show.
package listing

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"tracedeck/capture/trace"
)

// Query chooses events of a table that has ids.
type Query[T any] struct {
	Table *trace.Events[T]
	// Columns names what the functions read.
	Columns []string
	ID      func(*T) trace.ID
	// Keep, if set, is the filter.
	Keep func(*T) bool
	// Key, if set, gives each event a value, which may be trace.Null.
	Key func(*T) int64
}

// Listing is the chosen events, with their keys if the query had any.
type Listing struct {
	IDs  []uint32
	Keys []int64
}

// Run returns the chosen events in the order of their ids.
func (q Query[T]) Run(ctx context.Context, t *trace.Trace) (l Listing, err error) {
	if _, lastID, err := q.Table.Bounds(t, "id"); err != nil || lastID > math.MaxUint32 {
		return l, cmp.Or(err, fmt.Errorf("a table shows at most %d %s", uint32(math.MaxUint32), q.Table.Name()))
	}
	if count, _ := q.Table.Count(t); q.Keep == nil { // Bounds has reported any error
		l.IDs = make([]uint32, 0, count)
		if q.Key != nil {
			l.Keys = make([]int64, 0, count)
		}
	}
	for block, err := range q.Table.Blocks(t, append([]string{"id"}, q.Columns...)...) {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return Listing{}, err
		}
		for i := range block.Rows {
			if row := &block.Rows[i]; q.Keep == nil || q.Keep(row) {
				l.IDs = append(l.IDs, uint32(q.ID(row)))
				if q.Key != nil {
					l.Keys = append(l.Keys, q.Key(row))
				}
			}
		}
	}
	if !slices.IsSorted(l.IDs) {
		err = l.radixSort(ctx, func(id uint32, _ int64) uint64 { return uint64(id) })
	}
	return l, err
}

// Sort orders the events by their keys. Equal ones keep their order, and NULLs go last either way.
func (l *Listing) Sort(ctx context.Context, descending bool) error {
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for _, key := range l.Keys {
		if key != trace.Null {
			lo, hi = min(lo, key), max(hi, key)
		}
	}
	// Counting from the first key leaves the high digits zero, and so saves their passes.
	return l.radixSort(ctx, func(_ uint32, key int64) uint64 {
		switch {
		case key == trace.Null:
			return uint64(hi-lo) + 1
		case descending:
			return uint64(hi - key)
		}
		return uint64(key - lo)
	})
}

// radixSort is stable, takes a pass for each eleven bits that are in use, and can stop between passes.
func (l *Listing) radixSort(ctx context.Context, rank func(id uint32, key int64) uint64) error {
	const bits = 11
	keyAt := func(i int) int64 {
		if l.Keys == nil {
			return 0
		}
		return l.Keys[i]
	}
	var used uint64
	for i, id := range l.IDs {
		used |= rank(id, keyAt(i))
	}
	spare := Listing{slices.Clone(l.IDs), slices.Clone(l.Keys)}
	for shift := 0; used>>shift != 0 && ctx.Err() == nil; shift += bits {
		var next [1<<bits + 1]int
		for i, id := range l.IDs {
			next[rank(id, keyAt(i))>>shift%(1<<bits)+1]++
		}
		for digit := range 1 << bits {
			next[digit+1] += next[digit]
		}
		for i, id := range l.IDs {
			at := &next[rank(id, keyAt(i))>>shift%(1<<bits)]
			spare.IDs[*at] = id
			if l.Keys != nil {
				spare.Keys[*at] = l.Keys[i]
			}
			*at++
		}
		*l, spare = spare, *l
	}
	return ctx.Err()
}

// Visit reads the events with some ids and hands each over with its index among them. It goes by id, so that each
// block is decoded once however the ids are ordered.
func Visit[T any](ctx context.Context, t *trace.Trace, table *trace.Events[T], ids []uint32, visit func(index int, row *T) error) error {
	order := make([]int, len(ids))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ids[a], ids[b]) })
	for _, index := range order {
		row, err := table.Get(t, trace.ID(ids[index]))
		err = cmp.Or(err, ctx.Err())
		if err == nil {
			err = visit(index, &row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ByText works something out once for each string of a capture. Index the result with a trace.Str.
func ByText[V any](t *trace.Trace, value func(string) V) []V {
	values := make([]V, t.StrLimit())
	for s := range values {
		values[s] = value(t.Text(trace.Str(s)))
	}
	return values
}
