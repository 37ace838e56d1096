package trace

import (
	"database/sql"
	"errors"
	"fmt"
	"strconv"
)

// Writer builds a capture under a hidden name until Publish gives it its own. It is for one goroutine. The first
// failure sticks: later writes do nothing, and Err, Checkpoint, View and Publish report it.
type Writer struct {
	// Secrets are kept out of strings and notices. Whoever puts other text in a row conceals them first.
	Secrets Secrets

	texts
	store      *store
	strs       map[string]Str
	tables     []*schema
	buffers    []buffer // one for each table of events
	args       argLanes
	statements map[string]*sql.Stmt
	err        error
}

// Create starts a capture in the folder of output, the name it is expected to get. It fails if that cannot be written.
func Create(output string) (*Writer, error) {
	partial, err := createPartial(output)
	if err != nil {
		return nil, err
	}
	w, _, err := Resume(partial)
	if err != nil {
		RemovePartial(partial)
		return nil, err
	}
	for _, key := range []string{MetaWorkflow, MetaCommand, MetaStartUnixNS, MetaEmptyReason} {
		w.SetMeta(key, "")
	}
	w.SetMetaInt(MetaDropped, 0)
	return w, nil
}

// Resume reopens an unpublished capture as it was at its last Checkpoint, and returns the state given to that.
func Resume(partial string) (*Writer, []byte, error) {
	// Without fsync the journal still guards against the death of this process; Publish syncs the whole.
	s, err := openStore(partial, "mode=rw&_sync=OFF")
	if err != nil {
		return nil, nil, err
	}
	s.db.SetMaxOpenConns(1)
	w := &Writer{store: s, tables: allTables(), strs: map[string]Str{}, statements: map[string]*sql.Stmt{}}
	state, err := w.load()
	if err != nil {
		w.Close()
		return nil, nil, err
	}
	return w, state, nil
}

func (w *Writer) load() (state []byte, err error) {
	// Small pages keep a capture of one dispatch small, since every table takes at least one. Drafts that are
	// withdrawn would leave free pages.
	setup := "PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL; BEGIN;" + blockTables
	for _, table := range w.tables {
		if table.events {
			w.buffers = append(w.buffers, buffer{table: table, hasID: table.hasID()})
		} else {
			setup += "CREATE TABLE IF NOT EXISTS " + table.name + " (" + table.definition() + ");"
		}
	}
	if _, err := w.store.db.Exec(setup); err != nil {
		return nil, w.failed(err)
	}
	w.texts, err = readTexts(w.store)
	if err != nil {
		return nil, err
	}
	for s, text := range w.texts {
		if text != "" {
			w.strs[text] = Str(s)
		}
	}
	w.strs[""] = 0
	var table string
	var lastID ID
	stored := map[string]ID{}
	err = w.store.each("SELECT tbl, max(hi) FROM block_columns WHERE name = 'id' GROUP BY tbl", nil,
		[]any{&table, &lastID}, func() { stored[table] = lastID })
	w.SkipIDs(stored)
	return state, errors.Join(err, w.store.each("SELECT state FROM checkpoint", nil, []any{&state}, func() {}))
}

func (w *Writer) buffer(table *schema) *buffer {
	for i := range w.buffers {
		if w.buffers[i].table == table {
			return &w.buffers[i]
		}
	}
	w.refuse(table)
	return &buffer{table: table}
}

// refuse fails for a table that was declared and never listed.
func (w *Writer) refuse(table *schema) {
	_ = w.failed(fmt.Errorf("captures have no table %s: list it in its source's Tables", table.name)) // it sticks
}

func (w *Writer) failed(cause error) error {
	if w.err == nil && cause != nil {
		w.err = fmt.Errorf("cannot write %s: %w", w.store.path, cause)
	}
	return w.err
}

// exec runs a statement and returns the id of the row that it inserted.
func (w *Writer) exec(query string, args ...any) int64 {
	if w.err != nil {
		return 0
	}
	statement, ok := w.statements[query]
	if !ok {
		var err error
		statement, err = w.store.db.Prepare(query)
		if w.failed(err) != nil {
			return 0
		}
		w.statements[query] = statement
	}
	result, err := statement.Exec(args...)
	if w.failed(err) != nil {
		return 0
	}
	id, _ := result.LastInsertId() // SQLite always has one
	return id
}

// Err is the first failure to write, if any.
func (w *Writer) Err() error { return w.err }

// Path is the hidden name of the unpublished file.
func (w *Writer) Path() string { return w.store.path }

// SetMeta sets a value of the meta table, without its secrets.
func (w *Writer) SetMeta(key, value string) { Meta.Put(w, MetaEntry{key, RedactMeta(key, value)}) }

// SetMetaInt sets a whole number in the meta table.
func (w *Writer) SetMetaInt(key string, value int64) { w.SetMeta(key, strconv.FormatInt(value, 10)) }

// Notice tells the capture's reader of a gap or a limit. The same message is kept once.
func (w *Writer) Notice(message string) { Notices.Put(w, Notice{w.Secrets.Conceal(message)}) }

// Size returns the bytes stored so far, and the number of rows still waiting for their block to fill.
func (w *Writer) Size() (bytes int64, bufferedRows int) {
	for i := range w.buffers {
		bufferedRows += w.buffers[i].rows
	}
	if w.err == nil {
		_ = w.failed(w.store.db.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&bytes))
	}
	return bytes, bufferedRows
}

// Flush stores the rows that wait for their block to fill.
func (w *Writer) Flush() {
	for i := range w.buffers {
		w.buffers[i].flush(w)
	}
}

// Checkpoint makes all that was added survive this process, together with the caller's state for Resume.
func (w *Writer) Checkpoint(state []byte) error {
	w.draftAll()
	w.exec("INSERT OR REPLACE INTO checkpoint VALUES (1, ?)", state)
	w.exec("COMMIT")
	w.exec("BEGIN")
	return w.err
}

// View returns what has been added so far, for working out summaries before Publish. It shares the writer's
// connection: do not close it, do not Query it, and take a new one after adding events.
func (w *Writer) View() (*Trace, error) {
	w.Flush()
	if w.err != nil {
		return nil, w.err
	}
	return newTrace(w.store, w.texts)
}

// Close leaves the unpublished file as it was at the last Checkpoint.
func (w *Writer) Close() { w.store.db.Close() }

// Discard removes the unpublished file. It does nothing after a Publish that succeeded, so it can be deferred.
func (w *Writer) Discard() {
	w.Close()
	RemovePartial(w.store.path)
}

// LastIDs returns the highest id that each table of events has given out. Resume knows only of the rows that were
// stored, so a caller that holds reserved ids across a Checkpoint passes this to SkipIDs.
func (w *Writer) LastIDs() map[string]ID {
	last := map[string]ID{}
	for i := range w.buffers {
		last[w.buffers[i].table.name] = w.buffers[i].lastID
	}
	return last
}

// SkipIDs keeps the ids up to the given ones from being given out.
func (w *Writer) SkipIDs(last map[string]ID) {
	for i := range w.buffers {
		w.buffers[i].lastID = max(w.buffers[i].lastID, last[w.buffers[i].table.name])
	}
}

// lastID returns the highest id that a table has given out.
func (w *Writer) lastID(table *schema) (id ID) {
	if table.events {
		return w.buffer(table).lastID
	}
	_ = w.failed(w.store.db.QueryRow("SELECT ifnull(max(id), 0) FROM " + table.name).Scan(&id)) // it sticks
	return id
}
