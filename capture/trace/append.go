package trace

import (
	"context"
	"maps"
	"regexp"
	"strings"
)

// Appending works from the declarations alone, so a new table needs no code here. It never asks what an id refers to:
// all the ids of a capture, in every table, move up by one amount, which keeps every reference true and leaves gaps.
// The exceptions are the few tables whose ids people read or that must have no gaps. Each has a series of its own.

// ownSeries gives the table that a column refers to, for those tables. A column is listed by its name, or else as
// "table.column".
var ownSeries = map[string]string{
	"processes.id": "processes", "process_id": "processes", "first_process_id": "processes", "last_process_id": "processes",
	"queues.id": "queues", "queue_id": "queues",
	"cpu_events.id": "cpu_events", "cpu_samples.event_id": "cpu_events",
	"cpu_modules.id": "cpu_modules", "cpu_locations.module_id": "cpu_modules", "cpu_code.module_id": "cpu_modules",
	"cpu_lines.module_id": "cpu_modules", "cpu_labels.module_id": "cpu_modules",
	"cpu_locations.id": "cpu_locations", "cpu_stacks.location_id": "cpu_locations", "cpu_frames.location_id": "cpu_locations",
	"cpu_stacks.id": "cpu_stacks", "cpu_stacks.parent_id": "cpu_stacks", "cpu_samples.stack_id": "cpu_stacks",
}

// lengthOfTime matches the columns in nanoseconds that hold no moment. Every other one that ends in "_ns" does.
var lengthOfTime = regexp.MustCompile(`(^|_)(duration|stake|total|self|min|max|mean|median|p95|busy|idle|wall|period|interval|uncertainty)_ns$`)

// Appender adds whole captures to the one that a Writer builds. It holds one block of events at a time.
type Appender struct {
	// BlockRows, if set, makes blocks smaller. A reader that goes through time holds a block of every capture at once.
	BlockRows int
	// Progress, if set, hears of each block's rows.
	Progress func(rows int)

	w         *Writer
	highest   map[string]int64 // by series; "" is the common one
	cpuEvents map[CPUEvent]ID  // by name and unit
}

// NewAppender prepares to fill a writer that has no rows yet.
func NewAppender(w *Writer) *Appender {
	return &Appender{w: w, highest: map[string]int64{}, cpuEvents: map[CPUEvent]ID{}}
}

// LastProcess is the highest id of a process so far.
func (a *Appender) LastProcess() ID { return ID(a.highest[Processes.name]) }

// appending is one capture on its way in.
type appending struct {
	*Appender
	shiftNS  int64
	from     *Trace
	offsets  map[string]int64
	strs     []Str
	eventIDs map[int64]ID
	textArgs map[int64][]int // for each format, the positions of its %s verbs
}

// Append adds every row of a capture with new ids, and with shiftNS added to every moment. It leaves meta and sensors,
// which captures share, to the caller. Tables that sum others up, such as statistics, must be worked out again afterwards.
func (a *Appender) Append(ctx context.Context, from *Trace, shiftNS int64) error {
	p := &appending{
		Appender: a, from: from, shiftNS: shiftNS, offsets: maps.Clone(a.highest),
		eventIDs: map[int64]ID{}, textArgs: map[int64][]int{},
	}
	for _, text := range from.texts {
		p.strs = append(p.strs, a.w.Str(text))
	}
	err := p.shareCPUEvents()
	for slot, table := range schemas {
		switch {
		case err != nil, table == Meta.schema, table == Sensors.schema, table == storedStrings.schema, table == CPUEvents.schema:
		case table.events:
			err = p.copyEvents(ctx, &a.w.buffers[slot])
		default:
			err = p.copyPlain(table)
		}
	}
	if err != nil {
		return err
	}
	return a.w.err
}

// shareCPUEvents stores an event once, so that the samples of all captures add up.
func (p *appending) shareCPUEvents() error {
	events, err := CPUEvents.All(p.from)
	for _, event := range events {
		key := CPUEvent{Name: event.Name, Unit: event.Unit}
		if p.cpuEvents[key] == 0 {
			p.cpuEvents[key] = CPUEvents.Put(p.w, key)
		}
		p.eventIDs[int64(event.ID)] = p.cpuEvents[key]
	}
	return err
}

// translator returns what changes a column's values, in which Null is NULL, into the merged capture's.
func (p *appending) translator(table *schema, f *field) func(values []int64) {
	series, own := ownSeries[table.name+"."+f.name]
	if !own {
		series = ownSeries[f.name]
	}
	switch {
	case f.typ == strField:
		return eachValue(func(v int64) int64 { return int64(p.str(v)) })
	case series == CPUEvents.name:
		return eachValue(func(v int64) int64 { return int64(p.eventIDs[v]) })
	case f.typ == idField:
		offset := p.offsets[series]
		return func(values []int64) {
			highest := p.highest[series]
			for i, v := range values {
				if v != Null {
					values[i], highest = v+offset, max(highest, v+offset)
				}
			}
			p.highest[series] = highest
		}
	case f.typ == intField && strings.HasSuffix(f.name, "_ns") && !lengthOfTime.MatchString(f.name):
		return eachValue(func(v int64) int64 { return v + p.shiftNS })
	}
	return func([]int64) {}
}

func eachValue(change func(int64) int64) func([]int64) {
	return func(values []int64) {
		for i, v := range values {
			if v != Null {
				values[i] = change(v)
			}
		}
	}
}

func (p *appending) str(v int64) Str {
	if uint64(v) >= uint64(len(p.strs)) {
		return 0
	}
	return p.strs[v]
}

func (p *appending) copyPlain(table *schema) error {
	selection, exists, err := p.from.store.selection(table)
	if err != nil || !exists {
		return err
	}
	row, cells := make([]any, len(table.fields)), make([]any, len(table.fields))
	translators := make([]func([]int64), len(table.fields))
	for i := range table.fields {
		cells[i], translators[i] = &row[i], p.translator(table, &table.fields[i])
	}
	insert := "INSERT OR IGNORE INTO " + table.name + " VALUES (?" + strings.Repeat(",?", len(row)-1) + ")"
	return p.from.store.each(selection+" ORDER BY rowid", nil, cells, func() {
		for i, cell := range row {
			if number, ok := cell.(int64); ok {
				values := []int64{number}
				translators[i](values)
				row[i] = values[0]
			}
		}
		p.w.exec(insert, row...)
	})
}

func (p *appending) copyEvents(ctx context.Context, to *buffer) error {
	refs, err := p.from.blocksOf(to.table)
	b := p.from.newBlock(to.table, blockRef{})
	for i := 0; i < len(refs) && err == nil; i++ {
		b.moveTo(refs[i])
		if err = ctx.Err(); err == nil {
			err = p.copyBlock(b, to)
		}
	}
	to.flush(p.w) // a block that held two captures would span the time of both
	to.cells, to.columns = nil, nil
	return err
}

func (p *appending) copyBlock(b *block, to *buffer) (err error) {
	fields := b.table.fields
	columns := make([][]int64, len(fields))
	for i := range fields {
		if columns[i], err = b.checkedColumn(fields[i].name); err != nil {
			return err
		}
	}
	if b.table == Calls.schema {
		if err := p.translateArgs(b); err != nil {
			return err
		}
	}
	// Only now, since a column is decoded from others.
	for i := range fields {
		p.translator(b.table, &fields[i])(columns[i])
	}
	if to.hasID && to.rows > 0 && ID(columns[0][0]) < to.lastID {
		to.flush(p.w) // arguments are stored in the order of the ids
	}
	row, nulls, formats := make([]int64, len(fields)), make([]int64, len(fields)), b.table.index(argsColumn)
	for i := range fields {
		nulls[i] = fields[i].null()
	}
	for at := range b.rows {
		for i, column := range columns {
			if row[i] = column[at]; row[i] == Null {
				row[i] = nulls[i]
			}
		}
		if b.args != nil && row[formats] != 0 {
			p.w.args.add(Str(row[formats]), b.args[at])
		}
		if to.add(p.w, row); to.rows == p.BlockRows {
			to.flush(p.w)
		}
	}
	if p.Progress != nil {
		p.Progress(b.rows)
	}
	return p.w.err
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
