package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"go.uber.org/zap"

	"tracedeck/capture/library"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/settings"
)

// Library returns the catalogue of saved captures. Nothing is opened until it is used.
func (a *App) Library() *library.Library { return library.New(filepath.Join(a.Paths.Data, "library")) }

// SyncLibrary brings the catalogue in line with the disk, and reports whether that changed it.
func (a *App) SyncLibrary(ctx context.Context) (changed bool, err error) {
	return a.Library().Sync(ctx, a.CapturesDir())
}

// Catalogue lists a capture that was just saved or opened, then applies the retention settings to the others.
func (a *App) Catalogue(path string) { a.Replacing("")(path) }

// Replacing is called before output is written. It returns Catalogue for the capture that is then saved, which gets
// the pin, tags and notes of the file whose place it took. The capture is safe whatever becomes of its entry, so a
// failure is only logged.
func (a *App) Replacing(output string) (catalogue func(path string)) {
	add := a.Library().Rewriting(output)
	return func(path string) {
		ctx := context.Background()
		_, addErr := add(ctx, path)
		deleted, pruneErr := a.Prune(ctx, path)
		for _, e := range deleted {
			a.notice(fmt.Sprintf("retention deleted %s (%s)", units.Printable(e.Path), units.Bytes(e.Bytes)))
		}
		if err := errors.Join(addErr, pruneErr); err != nil {
			a.Log.Warn("cannot update the library", zap.String("capture", path), zap.Error(err))
		}
	}
}

// AddSnapshot stores a snapshot in a saved capture, which keeps its pin, tags and notes.
func (a *App) AddSnapshot(path, name string, timeNS int64) error {
	add := a.Library().Rewriting(path)
	if err := trace.AddSnapshot(path, name, timeNS); err != nil {
		return err
	}
	if _, err := add(context.Background(), path); err != nil {
		a.Log.Warn("cannot update the library", zap.String("capture", path), zap.Error(err))
	}
	return nil
}

// Hold keeps this process's retention away from captures that are in use, until release is called.
func (a *App) Hold(paths ...string) (release func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = append(a.held, paths...)
	return sync.OnceFunc(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, path := range paths {
			at := slices.Index(a.held, path)
			a.held = slices.Delete(a.held, at, at+1)
		}
	})
}

// RetentionOf returns the limits that the settings put on the captures folder.
func RetentionOf(s settings.Settings) library.Retention {
	return library.Retention{Days: s.KeepDays, Bytes: s.KeepBytes}
}

// Prune deletes the captures that the retention settings no longer keep, except for those that are held and the one
// at spare, which may be "".
func (a *App) Prune(ctx context.Context, spare string) ([]library.Entry, error) {
	s, err := a.settings.Load()
	if err != nil {
		return nil, err // a mistyped captures folder must not turn retention on another one
	}
	a.mu.Lock()
	spared := append([]string{spare}, a.held...)
	a.mu.Unlock()
	deleted, err := a.Library().Prune(ctx, s.CapturesDir(a.Paths), RetentionOf(s), spared...)
	for _, e := range deleted {
		a.Log.Info("retention deleted a capture", zap.String("path", e.Path))
	}
	return deleted, err
}

// OnLibraryChange calls changed, from another goroutine and until ctx ends, after any process has changed the
// catalogue, or a file directly in the captures folder.
func (a *App) OnLibraryChange(ctx context.Context, changed func()) {
	matters := func(path string) bool {
		name := filepath.Base(path)
		return name == library.FileName || filepath.Dir(path) != a.Library().Dir() && name[0] != '.'
	}
	a.onFileChange(ctx, []string{a.Library().Dir(), a.CapturesDir()}, matters, changed)
}
