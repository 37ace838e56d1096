package ingest

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/mattn/go-sqlite3"

	"tracedeck/capture/trace"
)

// Database is another tool's SQLite file. Its columns are found by name, since they vary from version to version.
type Database struct {
	source *Source
	conn   *sqlite3.SQLiteConn
	ctx    context.Context
	// onRow reports progress, and may stop the reading.
	onRow func(Row) error
}

func openDatabase(ctx context.Context, s *Source) (*Database, error) {
	// An immutable database needs no lock, so it can lie in a read-only folder, but its write-ahead log is ignored.
	options := "mode=ro&immutable=1"
	if log, err := os.Stat(s.Path + "-wal"); err == nil && log.Size() > 0 {
		options = "mode=ro"
	}
	uri, err := trace.FileURI(s.Path, options)
	if err != nil {
		return nil, err
	}
	conn, err := new(sqlite3.SQLiteDriver).Open(uri)
	if err != nil {
		return nil, err
	}
	db := &Database{source: s, conn: conn.(*sqlite3.SQLiteConn), ctx: ctx, onRow: func(Row) error { return nil }}
	db.conn.SetLimit(sqlite3.SQLITE_LIMIT_LENGTH, MaxRecordBytes)
	db.conn.RegisterAuthorizer(refuseRecursion)
	return db, nil
}

// refuseRecursion keeps a view from making rows without end.
func refuseRecursion(action int, _, _, _ string) int {
	const recursive = 33 // SQLITE_RECURSIVE
	if action == recursive {
		return sqlite3.SQLITE_DENY
	}
	return sqlite3.SQLITE_OK
}

func (s *Source) listTables() error {
	s.Tables = map[string]bool{}
	db, err := openDatabase(context.Background(), s)
	if err == nil {
		defer db.conn.Close()
		err = db.query("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')", func(r Row) { s.Tables[r.Text(0)] = true })
	}
	if failure, ok := errors.AsType[sqlite3.Error](err); ok && failure.Code == sqlite3.ErrNotADB {
		return fmt.Errorf("%s is a compressed or damaged SQLite file; unpack it or copy it again", s.Path)
	}
	if err != nil {
		return fmt.Errorf("%s is a damaged or truncated SQLite file (%w); copy it again", s.Path, err)
	}
	return nil
}

// Database opens a SQLite file for read. Progress is estimated from the rows read and the file's size.
func (b *Builder) Database(s *Source, read func(*Database) error) error {
	const bytesPerRow, rowsPerReport = 100, 1024
	db, err := openDatabase(b.ctx, s)
	if err != nil {
		return b.blame(s, err)
	}
	defer db.conn.Close()
	rows, left := 0, float64(s.Size)
	// A view can repeat what the file stores once, but no real one does so without bounds.
	allowed := baseBytes + bytesPerFileByte*s.Size
	db.onRow = func(row Row) error {
		allowed -= row.bytes()
		if allowed < 0 {
			return errors.New("its views give far more than the file holds, which passes the limit for its size")
		}
		rows++
		if rows%rowsPerReport != 0 {
			return b.err
		}
		step := min(left, bytesPerRow*rowsPerReport)
		left -= step
		return b.advance(step)
	}
	err = read(db)
	return b.blame(s, errors.Join(err, b.advance(left)))
}

// Selection is a visit to the rows of a table or view.
type Selection struct {
	table   string
	columns []string
	visit   func(Row)
}

// From selects columns, with spaces between them. Each is a name, or several with "|" between them of which the
// first that exists is read. A column that the table lacks is NULL, and a table that the file lacks is empty.
func From(table, columns string, visit func(Row)) Selection {
	return Selection{table, strings.Fields(columns), visit}
}

// Read makes the visits in order.
func (db *Database) Read(selections ...Selection) error {
	for _, s := range selections {
		if !db.source.Tables[s.table] {
			continue
		}
		if err := db.read(s.table, s.columns, s.visit); err != nil {
			return fmt.Errorf("table %s: %w", s.table, err)
		}
	}
	return nil
}

func (db *Database) read(table string, columns []string, visit func(Row)) error {
	present := map[string]bool{}
	err := db.query(fmt.Sprintf("SELECT name FROM pragma_table_info('%s')", table), func(r Row) {
		present[strings.ToLower(r.Text(0))] = true
	})
	selection := make([]string, len(columns))
	for i, choices := range columns {
		selection[i] = "NULL"
		for name := range strings.SplitSeq(choices, "|") {
			if present[strings.ToLower(name)] {
				selection[i] = "`" + name + "`"
				break
			}
		}
	}
	if err != nil {
		return err
	}
	return db.query("SELECT "+strings.Join(selection, ", ")+" FROM "+table, visit)
}

func (db *Database) query(query string, visit func(Row)) error {
	rows, err := db.conn.QueryContext(db.ctx, query, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make(Row, len(rows.Columns()))
	for err == nil {
		err = rows.Next(row)
		if err == nil {
			visit(row)
			err = db.onRow(row)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Row is one row of a Database. The next overwrites it.
type Row []driver.Value

func (r Row) bytes() int64 {
	total := EntryBytes
	for _, cell := range r {
		switch v := cell.(type) {
		case string:
			total += len(v)
		case []byte:
			total += len(v)
		}
	}
	return int64(total)
}

// Int returns a cell as a whole number, or trace.Null.
func (r Row) Int(column int) int64 {
	switch v := r[column].(type) {
	case int64:
		return v
	case float64:
		if math.Abs(v) < 1<<63 {
			return int64(v)
		}
	}
	return trace.Null
}

// Dimensions returns three cells in a row as a size.
func (r Row) Dimensions(first int) [3]int64 {
	return [3]int64{r.Int(first), r.Int(first + 1), r.Int(first + 2)}
}

// Float returns a cell as a number, or NaN.
func (r Row) Float(column int) float64 {
	switch v := r[column].(type) {
	case int64:
		return float64(v)
	case float64:
		return v
	}
	return math.NaN()
}

// Text returns a cell that holds text, or "".
func (r Row) Text(column int) string {
	switch v := r[column].(type) {
	case string:
		return v
	case []byte:
		return string(v)
	}
	return ""
}
