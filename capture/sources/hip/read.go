package hip

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/rocprof"
	"tracedeck/capture/trace"
)

var (
	errNoResults = errors.New("rocprofv3 wrote no results")
	errNoTables  = errors.New("none of its files is a CSV table of a known kind")
)

// readResults imports the tables in the tool's folder into a scratch capture, which lasts until discard is called.
func readResults(dir string, progress func(share float64)) (t *trace.Trace, discard func(), err error) {
	tables, err := findTables(dir)
	if err != nil {
		return nil, nil, err
	}
	w, err := trace.Create(filepath.Join(dir, ".imported"+trace.Extension))
	if err != nil {
		return nil, nil, err
	}
	t, err = importTables(w, tables, progress)
	if err != nil {
		w.Discard()
		return nil, nil, err
	}
	return t, w.Discard, nil
}

// findTables passes over hidden files and folders, which are the tool's scratch space.
func findTables(dir string) (tables []*ingest.Source, err error) {
	files := 0
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || !entry.Type().IsRegular() {
			return nil
		}
		files++
		file, err := ingest.Examine(path)
		if err == nil && rocprof.Detect(file) {
			file.Forget()
			tables = append(tables, file)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case files == 0:
		return nil, errNoResults
	case tables == nil:
		return nil, errNoTables
	}
	return tables, nil
}

func importTables(w *trace.Writer, tables []*ingest.Source, progress func(share float64)) (*trace.Trace, error) {
	var totalBytes int64
	for _, table := range tables {
		totalBytes += table.Size
	}
	b := ingest.New(context.Background(), w, totalBytes, progress)
	defer b.Close()
	if err := rocprof.Import(b, tables); err != nil {
		return nil, err
	}
	if err := b.Finish(); err != nil {
		return nil, err
	}
	return w.View()
}
