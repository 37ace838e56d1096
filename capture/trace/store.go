package trace

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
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

var (
	errStringGap = errors.New("some of its strings are missing")
	errReplaced  = errors.New("it has been replaced since it was opened; open it again")
	errGone      = errors.New("it has been moved or deleted")
)

// store is the SQLite file under a Trace or a Writer.
type store struct {
	db        *sql.DB
	path      string
	connector connector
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
	absolute, _ := filepath.Abs(path) // FileURI could
	file, _ := os.Stat(path)          // connecting tells of a missing file
	c := connector{uri, absolute, file}
	return &store{sql.OpenDB(c), path, c}, nil
}

// connector opens one file, with the function that store.selection calls.
type connector struct {
	uri, path string
	file      os.FileInfo
}

// Connect refuses a file that has taken the first one's name, whose rows would be mixed with those already read.
func (c connector) Connect(context.Context) (driver.Conn, error) {
	now, err := os.Stat(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errGone
	}
	if err == nil && !os.SameFile(now, c.file) {
		return nil, errReplaced
	}
	return c.Driver().Open(c.uri)
}

func (connector) Driver() driver.Driver {
	return &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		return conn.RegisterFunc("redact_meta", RedactMeta, true)
	}}
}

func (s *store) damaged(cause error) error {
	if errors.Is(cause, errReplaced) || errors.Is(cause, errGone) {
		return fmt.Errorf("cannot read %s: %w", s.path, cause)
	}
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
