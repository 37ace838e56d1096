package trace

import (
	"cmp"
	"math"
	"slices"
)

// buffer gathers the rows of a table's next block.
type buffer struct {
	table   *schema
	hasID   bool
	lastID  ID
	rows    int
	cells   []int64 // row after row
	columns [][]int64
	// The first drafted rows are in drafts. With onlyDrafts, so is whatever is flushed.
	drafts     []draft
	drafted    int
	onlyDrafts bool
}

func (b *buffer) nextID() ID {
	b.lastID++
	return b.lastID
}

func (b *buffer) add(w *Writer, row []int64) (id ID) {
	at := len(b.cells)
	b.cells = append(b.cells, row...)
	if b.hasID {
		id = ID(row[0])
		if id == 0 {
			id = b.nextID()
			b.cells[at] = int64(id)
		}
		b.lastID = max(b.lastID, id)
	}
	b.rows++
	if b.rows == blockRows {
		b.flush(w)
	}
	return id
}

func (b *buffer) flush(w *Writer) {
	if b.rows == 0 {
		return
	}
	if b.onlyDrafts {
		b.draft(w)
	} else {
		b.dropDrafts(w)
		b.store(w, 0)
	}
	if b.table == Calls.schema {
		w.args = argLanes{}
	}
	b.cells, b.rows, b.drafted = b.cells[:0], 0, 0
}

// store writes the rows from one on as a block.
func (b *buffer) store(w *Writer, from int) (stored draft) {
	b.transpose(from)
	stored.block = w.exec("INSERT INTO blocks (tbl, rows) VALUES (?, ?)", b.table.name, b.rows-from)
	store := func(name string, c column) {
		stored.lastColumn = w.exec("INSERT INTO block_columns VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			stored.block, b.table.name, name, c.lo, c.hi, c.coding, c.base, c.data)
		stored.firstColumn = cmp.Or(stored.firstColumn, stored.lastColumn)
	}
	for i := range b.table.fields {
		f := &b.table.fields[i]
		var base []int64
		if f.base != "" {
			base = b.columns[b.table.index(f.base)]
		}
		if c, ok := encodeColumn(f, b.columns[i], base); ok {
			store(f.name, c)
		}
	}
	if b.table == Calls.schema {
		store(argValuesColumn, column{data: w.args.encode()})
	}
	return stored
}

// transpose turns the rows into columns, in the order of their ids and with Null for every kind of NULL.
func (b *buffer) transpose(from int) {
	width := len(b.table.fields)
	starts := make([]int, b.rows-from)
	for row := range starts {
		starts[row] = (from + row) * width
	}
	if b.hasID {
		slices.SortFunc(starts, func(x, y int) int { return cmp.Compare(b.cells[x], b.cells[y]) })
	}
	if b.columns == nil {
		b.columns = make([][]int64, width)
	}
	for i := range b.table.fields {
		f := &b.table.fields[i]
		null := f.null()
		values := slices.Grow(b.columns[i][:0], len(starts))[:len(starts)]
		for row, start := range starts {
			v := b.cells[start+i]
			switch {
			case v == null, f.typ == floatField && math.IsNaN(math.Float64frombits(uint64(v))):
				v = Null
			case v == Null: // negative zero has Null's bits
				v = 0
			}
			values[row] = v
		}
		b.columns[i] = values
	}
}
