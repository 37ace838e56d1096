package trace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Two tables such as a source may bring. Their names would mislead a merge that guessed from them.
type (
	region struct {
		ID       ID     `col:"id,gapless,key"`
		Owner    ID     `col:"owner,ref=processes"`
		Name     string `col:"name"`
		Opened   int64  `col:"opened,moment"`
		WaitedNS int64  `col:"waited_ns,duration"`
	}
	visit struct {
		Region  ID    `col:"stack_id,ref=regions"`
		Rank    int64 `col:"process_id"`
		Name    Str   `col:"name"`
		TotalNS int64 `col:"total_ns,moment,delta"`
	}
)

var (
	regions = NewTable[region]("regions", "A region")
	visits  = NewEvents[visit]("visits", "A visit to a region")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func useOwnTables(t *testing.T) {
	check(t, UseTables(regions, visits))
	t.Cleanup(func() { check(t, UseTables()) })
}

func newWriter(t *testing.T) *Writer {
	w, err := Create(filepath.Join(t.TempDir(), "a.tdk"))
	check(t, err)
	t.Cleanup(w.Discard)
	return w
}

func view(t *testing.T, w *Writer) *Trace {
	capture, err := w.View()
	check(t, err)
	return capture
}

// randomRow has the id n, and refers to ids up to rows. No two rows have a key in common.
func randomRow(random *rand.Rand, table *schema, n, rows int64) []any {
	row := make([]any, len(table.fields))
	for i, f := range table.fields {
		switch {
		case f.name == idColumn, f.key && f.ref != "":
			row[i] = n
		case table == Calls.schema && f.name == argsColumn:
		case !f.key && table != CPUEvents.schema && random.IntN(5) == 0:
		case f.typ == idField:
			row[i] = 1 + random.Int64N(rows)
		case f.typ == intField:
			row[i] = random.Int64N(1<<50) - 1<<49
		case f.typ == floatField:
			row[i] = random.NormFloat64()
		default:
			row[i] = fmt.Sprint("text", random.Uint64())
		}
	}
	return row
}

func writeRow(w *Writer, table *schema, row []any) {
	if !table.events {
		w.exec("INSERT INTO "+table.name+" VALUES (?"+strings.Repeat(",?", len(row)-1)+")", row...)
		return
	}
	cells := make([]int64, len(row))
	for i, cell := range row {
		switch cell := cell.(type) {
		case nil:
			cells[i] = table.fields[i].null()
		case int64:
			cells[i] = cell
		case float64:
			cells[i] = int64(math.Float64bits(cell))
		case string:
			cells[i] = int64(w.Str(cell))
		}
	}
	w.buffer(table).add(w, cells)
}

// readRows uses SQL, which has the private tables too.
func readRows(t *testing.T, capture *Trace, table *schema) (all [][]any) {
	rows, err := capture.Query(t.Context(), "SELECT * FROM "+table.name)
	check(t, err)
	for row, ok := rows.Next(); ok; row, ok = rows.Next() {
		cells := make([]any, len(row))
		for i, v := range row {
			cells[i] = []any{NullValue: nil, IntValue: v.Int, FloatValue: v.Float, TextValue: v.Text}[v.Type]
		}
		all = append(all, cells)
	}
	check(t, rows.Close())
	return all
}

func published(t *testing.T, w *Writer) *Trace {
	path, err := w.Publish(filepath.Join(filepath.Dir(w.Path()), "a.tdk"), true)
	check(t, err)
	capture, err := Open(path)
	check(t, err)
	t.Cleanup(func() { capture.Close() })
	return capture
}

// givenRow is a row as it went into a merge.
type givenRow struct {
	input   int
	shiftNS int64
	cells   []any
}

// rowKey names a row of an input or, with the input -1, of the merged capture.
type rowKey struct {
	table string
	input int
	id    any
}

// pairing checks that ids before and after a merge match one to one, wherever they stand.
type pairing map[rowKey]rowKey

func (p pairing) holds(before, after rowKey) bool {
	if _, seen := p[before]; !seen && p[after] == (rowKey{}) {
		p[before], p[after] = after, before
	}
	return p[before] == after && p[after] == before
}

func (p pairing) isRight(f *field, from givenRow, before, after any) bool {
	switch {
	case before == nil:
		return after == nil
	case f.moment:
		return after == before.(int64)+from.shiftNS
	case f.ref == anyTable: // it must fit whichever table is meant
		return p.holds(rowKey{Dispatches.name, from.input, before}, rowKey{Dispatches.name, -1, after}) &&
			p.holds(rowKey{Calls.name, from.input, before}, rowKey{Calls.name, -1, after})
	case f.ref != "":
		return p.holds(rowKey{f.ref, from.input, before}, rowKey{f.ref, -1, after})
	}
	return after == before
}

func TestEveryTableIsMerged(t *testing.T) {
	useOwnTables(t)
	tables := slices.DeleteFunc(slices.Clone(allTables()), isShared)
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		merged := newWriter(t)
		appender := NewAppender(merged)
		appender.BlockRows = random.IntN(4)
		given := map[*schema][]givenRow{}
		for input := range 3 {
			w, rows, shiftNS := newWriter(t), 1+random.Int64N(6), random.Int64N(1e12)
			for _, table := range tables {
				for n := range rows {
					row := randomRow(random, table, n+1, rows)
					writeRow(w, table, row)
					given[table] = append(given[table], givenRow{input, shiftNS, row})
				}
			}
			check(t, appender.Append(t.Context(), view(t, w), shiftNS))
		}
		capture, ids := published(t, merged), pairing{}
		for _, table := range tables {
			compareRows(t, table, given[table], readRows(t, capture, table), ids)
		}
	}
}

func compareRows(t *testing.T, table *schema, given []givenRow, merged [][]any, ids pairing) {
	if len(merged) != len(given) {
		t.Fatalf("%s has %d rows, want %d", table.name, len(merged), len(given))
	}
	for n, row := range merged {
		for i, after := range row {
			f, before := &table.fields[i], given[n].cells[i]
			if !ids.isRight(f, given[n], before, after) || f.gapless && after != int64(n+1) {
				t.Errorf("row %d of %s.%s was %v, and became %v", n, table.name, f.name, before, after)
			}
		}
	}
}

func TestChosenWorkJoinsACaptureThatHasRows(t *testing.T) {
	from, w := newWriter(t), newWriter(t)
	Processes.Put(from, Process{PID: 7})
	for n := range int64(3) {
		id := Dispatches.Add(from, &Dispatch{Process: 1, Index: n})
		Counters.Add(from, &Counter{Dispatch: id, Value: float64(n)})
		SavedDispatches.Put(from, SavedDispatch{Dispatch: id, Dimensions: n})
	}
	Processes.Put(w, Process{PID: 6})
	own := Processes.Put(w, Process{PID: 7})
	Dispatches.Add(w, &Dispatch{Process: 1, Index: 9})

	appender := NewAppender(w)
	appender.Process = func(Process) ID { return own }
	appender.KeepsDispatch = func(id ID) bool { return id == 2 }
	check(t, appender.Append(t.Context(), view(t, from), 0))

	capture := published(t, w)
	dispatches, err := Dispatches.All(capture)
	check(t, err)
	if want := []Dispatch{{ID: 1, Process: 1, Index: 9}, {ID: 3, Process: own, Index: 1}}; !slices.Equal(dispatches, want) {
		t.Errorf("the dispatches are %v", dispatches)
	}
	read := func(table Declaration) [][]any { return readRows(t, capture, table.declared()) }
	if got := fmt.Sprint(len(read(Processes)), read(Counters), read(SavedDispatches)); got != "2 [[3 <nil> 1]] [[3 1 <nil>]]" {
		t.Error(got)
	}
}

func TestASourcesTableExistsOnceItIsListed(t *testing.T) {
	older := published(t, newWriter(t))
	for _, write := range []func(*Writer){
		func(w *Writer) { regions.Put(w, region{}) },
		func(w *Writer) { visits.Add(w, &visit{}) },
	} {
		w := newWriter(t)
		write(w)
		if err := w.Err(); err == nil || !strings.Contains(err.Error(), "list it") {
			t.Errorf("writing a table that is not listed gave %v", err)
		}
	}
	useOwnTables(t)
	if readRows(t, older, regions.schema) != nil || readRows(t, older, visits.schema) != nil {
		t.Error("an older capture has rows")
	}
	check(t, NewAppender(newWriter(t)).Append(t.Context(), older, 0))
	if last := Tables()[len(Tables())-1]; last.Row != "A visit to a region" || last.References["stack_id"] != "regions" {
		t.Errorf("the last table is %+v", last)
	}
}

func TestMistakesInADeclarationAreNamed(t *testing.T) {
	type vague struct {
		WaitedNS int64 `col:"waited_ns"`
	}
	type loose struct {
		Owner ID `col:"owner"`
	}
	for want, mistake := range map[string]func(){
		`"moment" or "duration"`:  func() { NewTable[vague]("t", "") },
		"ref=TABLE":               func() { NewEvents[loose]("t", "") },
		"two tables named calls":  func() { panic(UseTables(NewTable[Notice]("calls", ""))) },
		"regions, which is no ta": func() { panic(UseTables(visits)) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s, want %s", got, want)
				}
			}()
			mistake()
		}()
	}
}
