package trace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
)

// Appending works from the declarations alone, so a new table needs no code here. Moments move by the capture's shift
// in time. Ids move up past those in use, by one amount for each series. A gapless table has a series of its own. All
// others share one, which leaves gaps, and keeps a reference true even where it does not say to which table (ref=*).

// commonSeries names the shared series. Any other has the name of its table.
const commonSeries = ""

// Appender copies whole captures into the one that a Writer builds. It holds one block of events at a time.
type Appender struct {
	// BlockRows, if set, makes blocks smaller. A reader that goes through time holds a block of every capture at once.
	BlockRows int
	// Progress, if set, hears of each block's rows.
	Progress func(rows int)
	// Process, if set, returns the writer's own row for a process, which is then not copied.
	Process func(Process) ID
	// KeepsDispatch, if set, chooses the dispatches. The others are left out, with the rows that refer to them.
	KeepsDispatch func(ID) bool

	w         *Writer
	highest   map[string]int64 // by series
	cpuEvents map[CPUEvent]ID  // by name and unit
}

// NewAppender prepares to add to a writer. Nothing else may give out ids until the last Append.
func NewAppender(w *Writer) *Appender {
	a := &Appender{w: w, highest: map[string]int64{}, cpuEvents: map[CPUEvent]ID{}}
	for _, table := range w.tables {
		if table.hasID() && !isShared(table) {
			series := a.seriesOf(table.name)
			a.highest[series] = max(a.highest[series], int64(w.lastID(table)))
		}
	}
	return a
}

// isShared reports whether captures have the table's rows in common, so that copying each one's would be wrong.
func isShared(table *schema) bool {
	return table == Meta.schema || table == Sensors.schema || table == storedStrings.schema
}

func (a *Appender) seriesOf(name string) string {
	if table := findTable(a.w.tables, name); table != nil && table.fields[0].gapless {
		return name
	}
	return commonSeries
}

// LastProcess is the highest id of a process so far.
func (a *Appender) LastProcess() ID { return ID(a.highest[Processes.name]) }

// appending is one capture on its way in.
type appending struct {
	*Appender
	shiftNS int64
	from    *Trace
	offsets map[string]int64 // by series
	strs    []Str
	// matched has, for a table that is not copied, the writer's id of each of its rows.
	matched  map[string]map[ID]ID
	textArgs map[int64][]int // for each format, the positions of its %s verbs
}

// Append adds every row of a capture with new ids, and with shiftNS added to every moment. It leaves meta and sensors,
// which captures share, to the caller. Tables that sum others up, such as statistics, must be worked out again afterwards.
func (a *Appender) Append(ctx context.Context, from *Trace, shiftNS int64) error {
	p := &appending{
		Appender: a, from: from, shiftNS: shiftNS, offsets: maps.Clone(a.highest),
		matched: map[string]map[ID]ID{}, textArgs: map[int64][]int{},
	}
	for _, text := range from.texts {
		p.strs = append(p.strs, a.w.Str(text))
	}
	if err := cmp.Or(p.matchCPUEvents(), p.matchProcesses()); err != nil {
		return err
	}
	for _, table := range a.w.tables {
		if err := p.copyTable(ctx, table); err != nil {
			return err
		}
	}
	return a.w.err
}

// matchCPUEvents stores an event once, so that the samples of all captures add up.
func (p *appending) matchCPUEvents() error {
	events, err := CPUEvents.All(p.from)
	ids := map[ID]ID{}
	for _, event := range events {
		key := CPUEvent{Name: event.Name, Unit: event.Unit}
		if p.cpuEvents[key] == 0 {
			p.cpuEvents[key] = CPUEvents.Put(p.w, key)
		}
		ids[event.ID] = p.cpuEvents[key]
	}
	p.matched[CPUEvents.name] = ids
	return err
}

func (p *appending) matchProcesses() error {
	if p.Process == nil {
		return nil
	}
	processes, err := Processes.All(p.from)
	ids := map[ID]ID{}
	for _, process := range processes {
		ids[process.ID] = p.Process(process)
	}
	p.matched[Processes.name] = ids
	return err
}

func (p *appending) copyTable(ctx context.Context, table *schema) error {
	switch {
	case isShared(table), p.matched[table.name] != nil:
		return nil
	case table.events:
		return p.copyEvents(ctx, p.w.buffer(table))
	}
	return p.copyPlain(table)
}

// translate changes a column's values, in which Null is NULL, into the writer's.
func (p *appending) translate(f *field, values []int64) {
	switch {
	case f.typ == strField:
		changeEach(values, func(v int64) int64 { return int64(p.str(v)) })
	case f.moment:
		changeEach(values, func(v int64) int64 { return v + p.shiftNS })
	case p.matched[f.ref] != nil:
		ids := p.matched[f.ref]
		changeEach(values, func(v int64) int64 { return int64(ids[ID(v)]) })
	case f.ref != "":
		series := p.seriesOf(f.ref)
		offset := p.offsets[series]
		changeEach(values, func(v int64) int64 { return v + offset })
		p.highest[series] = max(p.highest[series], slices.Max(values))
	}
}

func changeEach(values []int64, change func(int64) int64) {
	for i, v := range values {
		if v != Null {
			values[i] = change(v)
		}
	}
}

func (p *appending) str(v int64) Str {
	if uint64(v) >= uint64(len(p.strs)) {
		return 0
	}
	return p.strs[v]
}

// choosesBy reports whether a column can leave its row out.
func (p *appending) choosesBy(f *field) bool {
	return p.KeepsDispatch != nil && f.ref == Dispatches.name
}

func (p *appending) copyPlain(table *schema) error {
	selection, exists, err := p.from.store.selection(table)
	if err != nil || !exists {
		return err
	}
	row := make([]any, len(table.fields))
	cells := make([]any, len(row))
	for i := range row {
		cells[i] = &row[i]
	}
	insert := "INSERT OR IGNORE INTO " + table.name + " VALUES (?" + strings.Repeat(",?", len(row)-1) + ")"
	return p.from.store.each(selection+" ORDER BY rowid", nil, cells, func() {
		for i, cell := range row {
			number, isNumber := cell.(int64)
			if !isNumber {
				continue
			}
			if p.choosesBy(&table.fields[i]) && !p.KeepsDispatch(ID(number)) {
				return
			}
			values := []int64{number}
			p.translate(&table.fields[i], values)
			row[i] = values[0]
		}
		p.w.exec(insert, row...)
	})
}

func (p *appending) copyEvents(ctx context.Context, to *buffer) error {
	refs, err := p.from.blocksOf(to.table)
	if err != nil || refs == nil {
		return err
	}
	b := p.from.newBlock(to.table, blockRef{})
	for _, ref := range refs {
		b.moveTo(ref)
		if err := cmp.Or(ctx.Err(), p.copyBlock(b, to)); err != nil {
			return err
		}
	}
	to.flush(p.w) // a block that held two captures would span the time of both
	to.cells, to.columns = nil, nil
	return nil
}

func (p *appending) copyBlock(b *block, to *buffer) error {
	columns, leftOut, err := p.readBlock(b)
	if err != nil {
		return err
	}
	if to.hasID && ID(columns[0][0]) < to.lastID {
		to.flush(p.w) // arguments are stored in the order of the ids
	}
	row := make([]int64, len(columns))
	nulls := make([]int64, len(columns))
	for i := range nulls {
		nulls[i] = b.table.fields[i].null()
	}
	formats := b.table.index(argsColumn)
	for at := range b.rows {
		if leftOut[at] {
			continue
		}
		for i, column := range columns {
			row[i] = column[at]
			if row[i] == Null {
				row[i] = nulls[i]
			}
		}
		if b.args != nil && row[formats] != 0 {
			p.w.args.add(Str(row[formats]), b.args[at])
		}
		to.add(p.w, row)
		if to.rows == p.BlockRows {
			to.flush(p.w)
		}
	}
	if p.Progress != nil {
		p.Progress(b.rows)
	}
	return p.w.err
}

// readBlock returns a block's columns as the writer needs them, and which of its rows were not chosen.
func (p *appending) readBlock(b *block) (columns [][]int64, leftOut []bool, err error) {
	fields := b.table.fields
	columns = make([][]int64, len(fields))
	for i := range fields {
		columns[i], err = b.checkedColumn(fields[i].name)
		if err != nil {
			return nil, nil, err
		}
	}
	if b.table == Calls.schema {
		if err := p.translateArgs(b); err != nil {
			return nil, nil, err
		}
	}
	// No column changes until all are decoded, since one is decoded from another.
	leftOut = make([]bool, b.rows)
	for i := range fields {
		if p.choosesBy(&fields[i]) {
			for at, id := range columns[i] {
				leftOut[at] = leftOut[at] || id != Null && !p.KeepsDispatch(ID(id))
			}
		}
		p.translate(&fields[i], columns[i])
	}
	return columns, leftOut, nil
}

// translateArgs decodes the arguments of a block of calls, and renumbers those that are strings.
func (p *appending) translateArgs(b *block) error {
	if _, err := b.argsOf(0); err != nil {
		return err
	}
	for row, format := range b.columns[argsColumn] {
		positions, known := p.textArgs[format]
		if !known {
			positions = textVerbs(p.from.Text(Str(format)))
			p.textArgs[format] = positions
		}
		for _, at := range positions {
			if values := b.args[row]; at < len(values) {
				values[at] = int64(p.str(values[at]))
			}
		}
	}
	return nil
}

func textVerbs(format string) (positions []int) {
	for i, rest := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if strings.HasPrefix(rest, "s") {
			positions = append(positions, i)
		}
	}
	return positions
}

// EventRows returns the number of rows in all of the capture's event tables, without reading them.
func (t *Trace) EventRows() (rows int64, err error) {
	err = t.store.each("SELECT coalesce(sum(rows), 0) FROM blocks", nil, []any{&rows}, func() {})
	return rows, err
}
