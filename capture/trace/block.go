package trace

import (
	"math"
	"slices"
	"sync"
)

const (
	blockRows    = 1 << 14
	cachedBlocks = 16
)

type blockRef struct {
	id   int64
	rows int
}

// zone bounds one column of one block. It is empty (lo > hi) when the column is all NULL there.
type zone struct{ lo, hi int64 }

func (z zone) overlaps(lo, hi int64) bool { return max(z.lo, lo) <= min(z.hi, hi) }

var emptyZone = zone{math.MaxInt64, math.MinInt64}

// blocksOf lists a table's blocks in the order they were written.
func (t *Trace) blocksOf(table *schema) ([]blockRef, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	refs, ok := t.blocks[table.name]
	if ok {
		return refs, nil
	}
	var ref blockRef
	err := t.store.each("SELECT id, rows FROM blocks WHERE tbl = ? ORDER BY id", []any{table.name},
		[]any{&ref.id, &ref.rows}, func() { refs = append(refs, ref) })
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(refs, func(r blockRef) bool { return r.rows <= 0 || r.rows > blockRows }) {
		return nil, t.store.damaged(errColumn)
	}
	t.blocks[table.name] = refs
	return refs, nil
}

// zonesOf returns a column's bounds in each of refs, which are all of the table's blocks.
func (t *Trace) zonesOf(table *schema, refs []blockRef, name string) ([]zone, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := [2]string{table.name, name}
	if zones, ok := t.zones[key]; ok {
		return zones, nil
	}
	zones := slices.Repeat([]zone{emptyZone}, len(refs))
	var id int64
	var z zone
	err := t.store.each("SELECT block, lo, hi FROM block_columns WHERE tbl = ? AND name = ?", []any{table.name, name},
		[]any{&id, &z.lo, &z.hi}, func() {
			if i, ok := slices.BinarySearchFunc(refs, id, func(r blockRef, id int64) int { return int(r.id - id) }); ok {
				zones[i] = z
			}
		})
	if err == nil {
		t.zones[key] = zones
	}
	return zones, err
}

// block decodes the columns of one stored block as they are asked for.
type block struct {
	blockRef
	trace *Trace
	table *schema

	mu      sync.Mutex
	columns map[string][]int64
	sorted  map[string]bool
	args    [][]int64
	spare   [][]int64
}

func (t *Trace) newBlock(table *schema, ref blockRef) *block {
	return &block{blockRef: ref, trace: t, table: table, columns: map[string][]int64{}, sorted: map[string]bool{}}
}

// cachedBlock serves look-ups, which tend to return to the same few blocks.
func (t *Trace) cachedBlock(table *schema, ref blockRef) *block {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.IndexFunc(t.cache, func(b *block) bool { return b.id == ref.id })
	if at < 0 {
		t.cache = append(t.cache[:min(len(t.cache), cachedBlocks-1)], t.newBlock(table, ref))
		at = len(t.cache) - 1
	}
	b := t.cache[at]
	copy(t.cache[1:], t.cache[:at])
	t.cache[0] = b
	return b
}

// moveTo reuses the block's memory for another block of its table.
func (b *block) moveTo(ref blockRef) {
	for _, values := range b.columns {
		b.spare = append(b.spare, values)
	}
	clear(b.columns)
	clear(b.sorted)
	b.blockRef, b.args = ref, nil
}

// column returns a column's values, with Null for NULL whatever its type.
func (b *block) column(name string) ([]int64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.decode(name, len(b.table.fields))
}

// ascending reports whether a column that has been decoded can be searched by halving.
func (b *block) ascending(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	sorted, known := b.sorted[name]
	if !known {
		sorted = slices.IsSorted(b.columns[name])
		b.sorted[name] = sorted
	}
	return sorted
}

func (b *block) stored(name string) (c column, found bool, err error) {
	err = b.trace.store.each("SELECT lo, coding, base, data FROM block_columns WHERE tbl = ? AND name = ? AND block = ?",
		[]any{b.table.name, name, b.id}, []any{&c.lo, &c.coding, &c.base, &c.data}, func() { found = true })
	return c, found, err
}

// decode follows at most depth base columns, which stops a cycle in a damaged file.
func (b *block) decode(name string, depth int) ([]int64, error) {
	if values, ok := b.columns[name]; ok {
		return values, nil
	}
	c, found, err := b.stored(name)
	if err != nil {
		return nil, err
	}
	if !found {
		c = column{lo: Null, coding: codeConstant}
	}
	var values, base []int64
	if c.base != "" {
		if depth == 0 {
			return nil, b.trace.store.damaged(errColumn)
		}
		base, err = b.decode(c.base, depth-1)
		if err != nil {
			return nil, err
		}
	}
	if last := len(b.spare) - 1; last >= 0 {
		values, b.spare = b.spare[last][:0], b.spare[:last]
	}
	values = slices.Grow(values, b.rows)[:b.rows]
	if err := decodeColumn(&c, values, base); err != nil {
		return nil, b.trace.store.damaged(err)
	}
	b.columns[name] = values
	return values, nil
}

func (b *block) argsOf(row int) (Args, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	formats, err := b.decode(argsColumn, 0)
	if err != nil {
		return Args{}, err
	}
	if b.args == nil {
		c, _, err := b.stored(argValuesColumn)
		if err != nil {
			return Args{}, err
		}
		b.args, err = decodeArgs(c.data, formats)
		if err != nil {
			b.args = nil
			return Args{}, b.trace.store.damaged(err)
		}
	}
	return Args{b.trace.texts, b.trace.Text(Str(formats[row])), b.args[row]}, nil
}
