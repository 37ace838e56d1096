package trace

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"unsafe"
)

// ErrNoRow is the error for an id that the table does not hold.
var ErrNoRow = errors.New("the capture has no such event")

// Events is a table stored as column blocks. Its rows are T: a struct of tagged ID, Str, int64 and float64 fields.
// Each of those is eight bytes, so a slice of rows is handled as a matrix of int64.
//
// Rows keep the order they were added in, except that a block of a table with ids is sorted by id. Neither ids nor
// times are sorted from one block to the next.
type Events[T any] struct {
	*schema
	blank T
}

// NewEvents is NewTable for rows that may be numerous.
func NewEvents[T any](name, row string) *Events[T] {
	e := &Events[T]{schema: declare[T](schema{name: name, row: row, events: true})}
	for i := range e.fields {
		e.cells(&e.blank, 1)[i] = e.fields[i].null()
	}
	return e
}

func (e *Events[T]) cells(first *T, rows int) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(first)), rows*len(e.fields))
}

// Blank returns a row with every field NULL.
func (e *Events[T]) Blank() T { return e.blank }

// Add stores a row. In a table with ids, a zero id is given the next free one; the id is returned and the row is
// left as it was. A call with arguments goes through Writer.AddCall.
func (e *Events[T]) Add(w *Writer, row *T) ID { return w.buffer(e.schema).add(w, e.cells(row, 1)) }

// NextID reserves an id for a row that will be added later.
func (e *Events[T]) NextID(w *Writer) ID { return w.buffer(e.schema).nextID() }

// Count returns the number of rows without reading them.
func (e *Events[T]) Count(t *Trace) (int64, error) {
	refs, err := t.blocksOf(e.schema)
	var rows int64
	for _, ref := range refs {
		rows += int64(ref.rows)
	}
	return rows, err
}

// Bounds returns the least and greatest value of an integer column without reading it, or Null twice.
func (e *Events[T]) Bounds(t *Trace, column string) (lo, hi int64, err error) {
	_, zones, err := e.zones(t, column)
	all := emptyZone
	for _, z := range zones {
		all = zone{min(all.lo, z.lo), max(all.hi, z.hi)}
	}
	if all == emptyZone {
		return Null, Null, err
	}
	return all.lo, all.hi, err
}

func (e *Events[T]) zones(t *Trace, column string) ([]blockRef, []zone, error) {
	refs, err := t.blocksOf(e.schema)
	if err != nil {
		return nil, nil, err
	}
	zones, err := t.zonesOf(e.schema, refs, column)
	return refs, zones, err
}

// Block is a run of rows. It is valid until the loop that received it moves on.
type Block[T any] struct {
	Rows  []T
	block *block
}

// Args returns the arguments of Rows[row] in a block of calls.
func (b Block[T]) Args(row int) (Args, error) { return b.block.argsOf(row) }

// Blocks reads the table a block at a time. Given column names it decodes only those, which is faster; the other
// fields are then NULL. An error ends the sequence.
func (e *Events[T]) Blocks(t *Trace, columns ...string) iter.Seq2[Block[T], error] {
	return func(yield func(Block[T], error) bool) {
		refs, err := t.blocksOf(e.schema)
		if err != nil {
			yield(Block[T]{}, err)
			return
		}
		read := e.PartReader(t, columns...)
		for _, ref := range refs {
			if b, err := read(Part{ref: ref}); !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// Each calls visit for every row, with the named columns or all of them. Visit must not change or keep the row.
func (e *Events[T]) Each(t *Trace, visit func(*T), columns ...string) error {
	for b, err := range e.Blocks(t, columns...) {
		if err != nil {
			return err
		}
		for i := range b.Rows {
			visit(&b.Rows[i])
		}
	}
	return nil
}

// All returns every row. It suits tables known to be small.
func (e *Events[T]) All(t *Trace) ([]T, error) {
	var rows []T
	err := e.Each(t, func(row *T) { rows = append(rows, *row) })
	return rows, err
}

// Get returns the row with an id. Recently used blocks stay decoded, so nearby ids are cheap.
func (e *Events[T]) Get(t *Trace, id ID) (T, error) {
	rows := []T{e.blank}
	b, at, err := e.find(t, id)
	if err == nil {
		err = e.fill(rows, b, at, nil)
	}
	return rows[0], err
}

// CallArgs returns the arguments of the call with an id.
func (t *Trace) CallArgs(id ID) (Args, error) {
	b, at, err := Calls.find(t, id)
	if err != nil {
		return Args{}, err
	}
	return b.argsOf(at)
}

func (e *Events[T]) find(t *Trace, id ID) (*block, int, error) {
	refs, zones, err := e.zones(t, "id")
	if err != nil {
		return nil, 0, err
	}
	for i, z := range zones {
		if !z.overlaps(int64(id), int64(id)) {
			continue
		}
		b := t.cachedBlock(e.schema, refs[i])
		ids, err := b.column("id")
		if at, ok := slices.BinarySearch(ids, int64(id)); ok || err != nil {
			return b, at, err
		}
	}
	return nil, 0, ErrNoRow
}

// fill copies the named columns, or all, from the block's rows starting at first.
func (e *Events[T]) fill(rows []T, b *block, first int, columns []string) error {
	for _, name := range columns {
		if e.index(name) < 0 {
			return fmt.Errorf("table %s has no column %s", e.name, name)
		}
	}
	cells, width := e.cells(&rows[0], len(rows)), len(e.fields)
	for i := range e.fields {
		f := &e.fields[i]
		if len(columns) > 0 && !slices.Contains(columns, f.name) {
			continue
		}
		values, err := b.column(f.name)
		if err != nil {
			return err
		}
		null, limit := f.null(), uint64(len(b.trace.texts))
		for row, v := range values[first : first+len(rows)] {
			if v == Null {
				v = null
			} else if f.typ == strField && uint64(v) >= limit {
				return b.trace.store.damaged(errStringGap)
			}
			cells[row*width+i] = v
		}
	}
	return nil
}
