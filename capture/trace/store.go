package trace

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/mattn/go-sqlite3"
)

const (
	applicationID = 0x54444b31 // "TDK1"
	// FormatVersion is the version of the files that this build writes, and the newest that it reads.
	FormatVersion = 1
)

const blockTables = `
CREATE TABLE IF NOT EXISTS blocks (id INTEGER PRIMARY KEY, tbl TEXT NOT NULL, rows INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS block_columns (
	block INTEGER NOT NULL, tbl TEXT NOT NULL, name TEXT NOT NULL, lo INTEGER, hi INTEGER,
	coding INTEGER NOT NULL, base TEXT NOT NULL, data BLOB);
CREATE UNIQUE INDEX IF NOT EXISTS block_ranges ON block_columns (tbl, name, block, lo, hi);
CREATE TABLE IF NOT EXISTS checkpoint (id INTEGER PRIMARY KEY, state BLOB);`

var errStringGap = errors.New("some of its strings are missing")

// store is the SQLite file under a Trace or a Writer.
type store struct {
	db   *sql.DB
	path string
}

// FileURI is the name by which SQLite opens a file, whatever characters its path holds.
func FileURI(path, options string) (string, error) {
	path, err := filepath.Abs(path)
	return uriOf(path, options), err
}

func openStore(path, options string) (*store, error) {
	uri, err := FileURI(path, options+"&_stmt_cache_size=32")
	if err != nil {
		return nil, err
	}
	return &store{sql.OpenDB(connector(uri)), path}, nil
}

// connector opens the file at a URI, with the function that store.selection calls.
type connector string

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.Driver().Open(string(c)) }

func (connector) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		return conn.RegisterFunc("redact_meta", RedactMeta, true)
	}}
}

func (s *store) damaged(cause error) error {
	return fmt.Errorf("%s is damaged: %w", s.path, cause)
}

// each scans every row of a query into cells and calls row, which must not use the database.
func (s *store) each(query string, args, cells []any, row func()) error {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return s.damaged(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return s.damaged(err)
		}
		row()
	}
	if err := rows.Err(); err != nil {
		return s.damaged(err)
	}
	return nil
}
