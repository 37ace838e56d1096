// Package library is the catalogue of saved captures. The catalogue is a SQLite index that can always be rebuilt:
// what a capture holds comes from its file, and what the user added (tags, notes, a pin, a place outside the
// captures folder) comes from a small card that is kept beside the catalogue.
package library

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"

	"tracedeck/capture/trace"
	"tracedeck/internal/tomlfile"
)

// FileName is the catalogue's file within the library's folder.
const FileName = "catalogue.sqlite"

const (
	schemaVersion = 2
	schema        = `
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS captures (
	path TEXT PRIMARY KEY, type TEXT NOT NULL, application TEXT NOT NULL, workflow TEXT NOT NULL, command TEXT NOT NULL,
	problem TEXT NOT NULL, taken_ns INTEGER NOT NULL, duration_ns INTEGER NOT NULL, dispatches INTEGER NOT NULL,
	bytes INTEGER NOT NULL, modified_ns INTEGER NOT NULL, fingerprint TEXT NOT NULL,
	tags TEXT NOT NULL, notes TEXT NOT NULL, pinned INTEGER NOT NULL,
	folded_name TEXT NOT NULL, folded_tags TEXT NOT NULL, folded_text TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS by_time ON captures (taken_ns);
PRAGMA user_version = %d;
COMMIT;`
	// Version 1 holds commands with their secrets. Its entries stay, and a date that no file has makes Sync read them again.
	// VACUUM removes the commands of entries that were deleted before.
	fromVersion1 = `
PRAGMA secure_delete = ON;
BEGIN IMMEDIATE;
UPDATE captures SET command = '', folded_text = folded_name, modified_ns = 0;
PRAGMA user_version = %d;
COMMIT;
VACUUM;`
)

var errOtherSchema = errors.New("the catalogue is from another release")

// Library is a catalogue and its cards. It holds nothing open between calls, so any number of goroutines and
// processes may use one folder at once, and a catalogue that is deleted meanwhile is simply made again.
type Library struct{ dir string }

// New returns the library in dir, an absolute path that is created when first used.
func New(dir string) *Library { return &Library{dir} }

// Dir returns the folder that holds the catalogue.
func (l *Library) Dir() string { return l.dir }

// read runs use on the catalogue. One that cannot be read is set aside, and the next Sync fills its successor.
func (l *Library) read(ctx context.Context, use func(*sql.DB) error) error {
	path := filepath.Join(l.dir, FileName)
	err := l.connect(ctx, path, use)
	failure, _ := errors.AsType[sqlite3.Error](err)
	if failure.Code == sqlite3.ErrCorrupt || failure.Code == sqlite3.ErrNotADB || errors.Is(err, errOtherSchema) {
		_ = os.Rename(path, path+".damaged") // another process may have been first
		err = l.connect(ctx, path, use)
	}
	if _, fromSQLite := errors.AsType[sqlite3.Error](err); fromSQLite {
		return fmt.Errorf("catalogue %s: %w", path, err)
	}
	return err
}

func (l *Library) connect(ctx context.Context, path string, use func(*sql.DB) error) error {
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	// No write-ahead log: home folders are often on NFS, where it does not work.
	uri, err := trace.FileURI(path, "_busy_timeout=60000&_txlock=immediate")
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite3", uri)
	if err != nil {
		return err
	}
	defer db.Close()
	var version int
	err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version)
	switch {
	case err != nil:
	case version == 0:
		_, err = db.ExecContext(ctx, fmt.Sprintf(schema, schemaVersion))
	case version == 1:
		_, err = db.ExecContext(ctx, fmt.Sprintf(fromVersion1, schemaVersion))
	case version != schemaVersion:
		err = errOtherSchema
	}
	if err != nil {
		return err
	}
	return use(db)
}

// edit runs change in one transaction, while nobody else changes the catalogue or the cards.
func (l *Library) edit(ctx context.Context, change func(*editor) error) error {
	return tomlfile.Edit(l.dir, func() error {
		return l.read(ctx, func(db *sql.DB) error {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			defer tx.Rollback() //nolint:errcheck // it has no effect after Commit
			if err := change(&editor{tx: tx, cards: l.cards()}); err != nil {
				return err
			}
			return tx.Commit()
		})
	})
}
