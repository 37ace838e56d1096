//go:build sqlite_vtable

package trace

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-sqlite3"
)

func registerEvents(conn *sqlite3.SQLiteConn, t *Trace) error {
	return conn.CreateModule("events", eventModule{t})
}

// eventModule shows event tables to SQLite. Comparisons on integer columns are decided here, so blocks whose bounds
// rule them out are never read.
type eventModule struct{ trace *Trace }

func (m eventModule) Create(conn *sqlite3.SQLiteConn, args []string) (sqlite3.VTab, error) {
	table := findTable(allTables(), args[2])
	if table == nil || !table.events {
		return nil, fmt.Errorf("no such table: %s", args[2])
	}
	return eventTable{m.trace, table}, conn.DeclareVTab("CREATE TABLE x (" + table.definition() + ")")
}

func (m eventModule) Connect(conn *sqlite3.SQLiteConn, args []string) (sqlite3.VTab, error) {
	return m.Create(conn, args)
}

func (eventModule) DestroyModule() {}

type eventTable struct {
	trace *Trace
	table *schema
}

func (eventTable) Disconnect() error { return nil }
func (eventTable) Destroy() error    { return nil }

func (e eventTable) Open() (sqlite3.VTabCursor, error) {
	refs, err := e.trace.blocksOf(e.table)
	return &cursor{eventTable: e, refs: refs, columns: make([][]int64, len(e.table.fields))}, err
}

// BestIndex passes each comparison to Filter as two letters: the column and the operator.
func (e eventTable) BestIndex(constraints []sqlite3.InfoConstraint, _ []sqlite3.InfoOrderBy) (*sqlite3.IndexResult, error) {
	refs, err := e.trace.blocksOf(e.table)
	rows := float64(len(refs)+1) * blockRows
	plan := &sqlite3.IndexResult{Used: make([]bool, len(constraints)), EstimatedCost: rows, EstimatedRows: rows}
	for i, c := range constraints {
		if !c.Usable || c.Column < 0 || c.Op > sqlite3.OpGE || e.table.fields[c.Column].typ > idField {
			continue
		}
		plan.Used[i] = true
		plan.IdxStr += string([]byte{'A' + byte(c.Column), 'A' + byte(c.Op)})
		switch {
		case c.Op != sqlite3.OpEQ:
			plan.EstimatedCost, plan.EstimatedRows = plan.EstimatedCost/2, plan.EstimatedRows/2
		case c.Column == 0 && e.table.hasID():
			plan.EstimatedCost, plan.EstimatedRows = 1, 1
		default:
			plan.EstimatedCost, plan.EstimatedRows = plan.EstimatedCost/16, plan.EstimatedRows/16
		}
	}
	return plan, err
}

// bound is a comparison, as the range of values that pass it.
type bound struct {
	zone
	column int
	zones  []zone
	values []int64
}

// passing converts a comparison the way SQLite's integer affinity would.
func passing(op sqlite3.Op, operand any) zone {
	floor, ceil, ok := integersAround(operand)
	switch {
	case !ok:
		return emptyZone
	case op == sqlite3.OpEQ:
		return zone{max(ceil, Null+1), floor}
	case op == sqlite3.OpGE:
		return zone{max(ceil, Null+1), math.MaxInt64}
	case op == sqlite3.OpLE:
		return zone{Null + 1, floor}
	case op == sqlite3.OpGT && floor < math.MaxInt64:
		return zone{floor + 1, math.MaxInt64}
	case op == sqlite3.OpLT && ceil > Null:
		return zone{Null + 1, ceil - 1}
	}
	return emptyZone
}

func integersAround(operand any) (floor, ceil int64, ok bool) {
	switch v := operand.(type) {
	case nil:
		return 0, 0, false
	case int64:
		return v, v, true
	case float64:
		if v < -(1 << 63) {
			return Null, Null, true
		}
		if v < 1<<63 {
			return int64(math.Floor(v)), int64(math.Ceil(v)), true
		}
	case string:
		v = strings.TrimSpace(v)
		if n, err := strconv.ParseInt(v, 10, 64); err == nil {
			return n, n, true
		}
		if f, err := strconv.ParseFloat(v, 64); err == nil && !strings.ContainsAny(v, "nNxX") {
			return integersAround(f)
		}
	}
	// Text and blobs sort after every number.
	return math.MaxInt64 - 1, math.MaxInt64, true
}

type cursor struct {
	eventTable
	refs     []blockRef
	bounds   []bound
	at       int // index into refs
	block    *block
	row, end int
	columns  [][]int64
}

func (c *cursor) Filter(_ int, plan string, operands []any) error {
	c.bounds = c.bounds[:0]
	for i, operand := range operands {
		b := bound{zone: passing(sqlite3.Op(plan[2*i+1]-'A'), operand), column: int(plan[2*i] - 'A')}
		var err error
		b.zones, err = c.trace.zonesOf(c.table, c.refs, c.table.fields[b.column].name)
		if err != nil {
			return err
		}
		c.bounds = append(c.bounds, b)
	}
	c.at, c.row, c.end = -1, 0, 0
	return c.Next()
}

func (c *cursor) Next() error {
	for c.row++; ; {
		for ; c.row < c.end; c.row++ {
			if c.rowPasses() {
				return nil
			}
		}
		for c.at++; !c.EOF() && !c.blockMayPass(); {
			c.at++
		}
		if c.EOF() {
			return nil
		}
		if err := c.enterBlock(); err != nil {
			return err
		}
	}
}

func (c *cursor) rowPasses() bool {
	for i := range c.bounds {
		if b := &c.bounds[i]; b.values[c.row] < b.lo || b.values[c.row] > b.hi {
			return false
		}
	}
	return true
}

func (c *cursor) blockMayPass() bool {
	for i := range c.bounds {
		if b := &c.bounds[i]; !b.zones[c.at].overlaps(b.lo, b.hi) {
			return false
		}
	}
	return true
}

func (c *cursor) enterBlock() (err error) {
	c.block = c.trace.cachedBlock(c.table, c.refs[c.at])
	c.row, c.end = 0, c.block.rows
	clear(c.columns)
	for i := range c.bounds {
		b := &c.bounds[i]
		name := c.table.fields[b.column].name
		b.values, err = c.block.column(name)
		if err != nil {
			return err
		}
		if c.block.ascending(name) {
			first, _ := slices.BinarySearch(b.values, b.lo)
			end, _ := slices.BinarySearch(b.values, min(b.hi, math.MaxInt64-1)+1)
			c.row = max(c.row, first)
			if b.hi < math.MaxInt64 {
				c.end = min(c.end, end)
			}
		}
	}
	return nil
}

func (c *cursor) EOF() bool    { return c.at >= len(c.refs) }
func (c *cursor) Close() error { return nil }

func (c *cursor) Rowid() (int64, error) { return int64(c.at*blockRows + c.row + 1), nil }

func (c *cursor) Column(result *sqlite3.SQLiteContext, column int) (err error) {
	f := &c.table.fields[column]
	if c.columns[column] == nil {
		c.columns[column], err = c.block.column(f.name)
		if err != nil {
			return err
		}
	}
	switch v := c.columns[column][c.row]; {
	case v == Null:
		result.ResultNull()
	case c.table == Calls.schema && f.name == argsColumn:
		args, err := c.block.argsOf(c.row)
		result.ResultText(args.String())
		return err
	case f.typ == strField:
		result.ResultText(c.trace.Text(Str(v)))
	case f.typ == floatField:
		result.ResultDouble(math.Float64frombits(uint64(v)))
	default:
		result.ResultInt64(v)
	}
	return nil
}
