package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/formats"
	"tracedeck/capture/sources"
	"tracedeck/capture/trace"
)

// Imports stay in the cache until they have gone unused for importLife, or newer ones fill importCacheBytes.
const (
	importLife       = 30 * 24 * time.Hour
	importCacheBytes = 4 << 30
)

// OpenCapture opens a capture, or any file or folder that can be imported. That is imported into the cache the first
// time, and again when it has changed, so the trace's Path is not always path. Progress may be nil.
func (a *App) OpenCapture(ctx context.Context, path string, progress func(share float64)) (*trace.Trace, error) {
	t, err := trace.Open(path)
	if !errors.Is(err, trace.ErrForeign) {
		return t, err
	}
	files, err := formats.Find([]string{path})
	if err != nil {
		return nil, err
	}
	cache, err := a.importCache()
	if err != nil {
		return nil, fmt.Errorf("there is no cache to import %s into: %w", path, err)
	}
	cached := filepath.Join(cache, fingerprint(files.Paths())+trace.Extension)
	if t, err := trace.Open(cached); err == nil {
		_ = os.Chtimes(cached, time.Time{}, time.Now()) // at worst it is imported again sooner
		return t, nil
	}
	a.pruneImports(cache)
	a.Log.Info("importing", zap.String("file", path))
	if err := formats.Import(ctx, []string{path}, cached, progress, sources.All.Calls()...); err != nil {
		return nil, err
	}
	return trace.Open(cached)
}

// Import reads other tools' files and folders into the capture output, and lists that in the library.
// Progress may be nil.
func (a *App) Import(ctx context.Context, inputs []string, output string, progress func(share float64)) error {
	if err := cmp.Or(formats.RefuseOverwrite(output, inputs...), trace.CheckReplace(output)); err != nil {
		return err
	}
	catalogue := a.Replacing(output)
	if err := formats.Import(ctx, inputs, output, progress, sources.All.Calls()...); err != nil {
		return err
	}
	catalogue(output)
	return nil
}

// Export writes the file at path, which is anything that OpenCapture opens, to output in another format.
func (a *App) Export(ctx context.Context, path string, export formats.Export, output string) error {
	if err := formats.RefuseOverwrite(output, path); err != nil {
		return err
	}
	t, err := a.OpenCapture(ctx, path, export.Progress)
	if err != nil {
		return err
	}
	defer t.Close()
	export.Notice = a.notice
	return export.ToFile(ctx, t, output)
}

// importCache creates the folder for imports, on the spool's disk if the home folder is read-only.
func (a *App) importCache() (string, error) {
	cache := filepath.Join(a.Paths.Cache, "imports")
	if os.MkdirAll(cache, 0o700) == nil {
		return cache, nil
	}
	spool, err := a.Paths.SpoolDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(spool, "imports")
	return cache, os.MkdirAll(cache, 0o700)
}

// fingerprint changes when one of the files does, or the program that imports them.
func fingerprint(paths []string) string {
	hash := sha256.New()
	self, _ := os.Executable() // without it the version still counts
	fmt.Fprintln(hash, Version)
	for _, path := range append(paths, self) {
		if info, err := os.Stat(path); err == nil {
			absolute, _ := filepath.Abs(path)
			fmt.Fprintf(hash, "%q %d %d\n", absolute, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

func (a *App) pruneImports(cache string) {
	entries, _ := os.ReadDir(cache) // the import that follows reports what is wrong with the folder
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(x, y os.FileInfo) int { return y.ModTime().Compare(x.ModTime()) })
	var keptBytes int64
	for _, info := range files {
		// What was used today may be open in a panel.
		age := time.Since(info.ModTime())
		keptBytes += info.Size()
		if age > importLife || keptBytes > importCacheBytes && age > 24*time.Hour {
			err := os.Remove(filepath.Join(cache, info.Name()))
			a.Log.Debug("removing a cached import", zap.String("file", info.Name()), zap.Error(err))
		}
	}
}
