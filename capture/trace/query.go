package trace

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mattn/go-sqlite3"
)

// ValueType is the type of one cell of a query's result.
type ValueType int

// The types of SQLite.
const (
	NullValue ValueType = iota
	IntValue
	FloatValue
	TextValue
	BlobValue
)

// Value is one cell of a query's result. Text also holds a blob's bytes.
type Value struct {
	Type  ValueType
	Int   int64
	Float float64
	Text  string
}

// Rows is the result of a query, read a row at a time.
type Rows struct {
	conn  *sqlite3.SQLiteConn
	rows  driver.Rows
	cells []driver.Value
	row   []Value
	err   error
}

// Query runs one read-only SQL statement over all the tables that Tables lists. Cancelling ctx interrupts it.
func (t *Trace) Query(ctx context.Context, query string) (*Rows, error) {
	query, err := onlyStatement(query)
	if err != nil {
		return nil, err
	}
	conn, err := t.connect()
	if err != nil {
		return nil, err
	}
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		conn.Close()
		return nil, explain(err)
	}
	width := len(rows.Columns())
	return &Rows{conn: conn, rows: rows, cells: make([]driver.Value, width), row: make([]Value, width)}, nil
}

// Columns names the result's columns.
func (r *Rows) Columns() []string { return r.rows.Columns() }

// Next returns the next row, which the following call overwrites, or false at the end or on an error.
func (r *Rows) Next() ([]Value, bool) {
	if err := r.rows.Next(r.cells); err != nil {
		if !errors.Is(err, io.EOF) {
			r.err = explain(err)
		}
		return nil, false
	}
	for i, cell := range r.cells {
		switch cell := cell.(type) {
		case int64:
			r.row[i] = Value{Type: IntValue, Int: cell}
		case float64:
			r.row[i] = Value{Type: FloatValue, Float: cell}
		case string:
			r.row[i] = Value{Type: TextValue, Text: cell}
		case []byte:
			r.row[i] = Value{Type: BlobValue, Text: string(cell)}
		default:
			r.row[i] = Value{}
		}
	}
	return r.row, true
}

// Close ends the query and returns the error that cut it short, if any.
func (r *Rows) Close() error { return errors.Join(r.err, r.rows.Close(), r.conn.Close()) }

func explain(err error) error {
	var failure sqlite3.Error
	switch {
	case !errors.As(err, &failure):
		return err
	case failure.Code == sqlite3.ErrAuth, failure.Code == sqlite3.ErrReadonly,
		strings.Contains(err.Error(), "may not be modified"), strings.HasPrefix(err.Error(), "cannot modify"):
		return errors.New("a capture is read-only: only SELECT and other statements that read can be run")
	case failure.Code == sqlite3.ErrFull:
		return fmt.Errorf("the folder for temporary files has no room for this query's sorting: "+
			"free some space, or point TMPDIR (TMP on Windows) at another disk (%w)", err)
	case strings.HasPrefix(err.Error(), "no such table"):
		var names []string
		for _, table := range Tables() {
			names = append(names, table.Name)
		}
		return fmt.Errorf("%w; the tables are %s", err, strings.Join(names, ", "))
	}
	return err
}

// sqlToken matches a comment, a quoted name or string, or one other character.
var sqlToken = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?(?:\\*/|$)|'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|\\S")

// onlyStatement cuts a statement at its semicolon. The driver would silently skip all but the last of several.
func onlyStatement(query string) (string, error) {
	start, end := -1, len(query)
	for _, span := range sqlToken.FindAllStringIndex(query, -1) {
		switch token := query[span[0]:span[1]]; {
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case token == ";":
			if start >= 0 {
				end = min(end, span[0])
			}
		case end < len(query):
			return "", errors.New("give one SQL statement at a time")
		case start < 0:
			start = span[0]
		}
	}
	if start < 0 {
		return "", errors.New("the query is empty; try SELECT * FROM dispatches LIMIT 10")
	}
	return query[start:end], nil
}

// connect opens a connection that offers every declared table and can change nothing, in this file or any other.
func (t *Trace) connect() (*sqlite3.SQLiteConn, error) {
	opened, err := t.store.connector.Connect(context.Background())
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", t.store.path, err)
	}
	conn := opened.(*sqlite3.SQLiteConn)
	if err := t.offerTables(conn); err != nil {
		conn.Close()
		return nil, err
	}
	conn.SetLimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	conn.RegisterAuthorizer(func(action int, _, _, _ string) int {
		if action == sqlite3.SQLITE_ATTACH {
			return sqlite3.SQLITE_DENY
		}
		return sqlite3.SQLITE_OK
	})
	return conn, nil
}

func (t *Trace) offerTables(conn *sqlite3.SQLiteConn) error {
	if err := registerEvents(conn, t); err != nil {
		return err
	}
	var setup strings.Builder
	for _, table := range allTables() {
		if table.events {
			fmt.Fprintf(&setup, "CREATE VIRTUAL TABLE temp.%s USING events;", table.name)
			continue
		}
		selection, exists, err := t.store.selection(table)
		if err != nil {
			return err
		}
		if !exists || strings.Contains(selection, " AS ") {
			fmt.Fprintf(&setup, "CREATE TEMP VIEW %s AS %s;", table.name, selection)
		}
	}
	_, err := conn.Exec(setup.String()+"PRAGMA query_only = ON", nil)
	return err
}
