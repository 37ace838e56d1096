package app

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
	"go.uber.org/zap"
)

// settleTime gathers the several file events of one edit into one report.
const settleTime = 100 * time.Millisecond

// OnStoreChange calls changed, from another goroutine and until ctx ends, after any process has edited the settings,
// a workflow, an application or the watch rules.
func (a *App) OnStoreChange(ctx context.Context, changed func()) {
	a.onFileChange(ctx, a.Store.Dirs(), func(path string) bool { return filepath.Ext(path) == ".toml" }, changed)
}

// onFileChange reports changes to the files in dirs that matter. Where the system cannot tell of them, pages still
// reload when they are shown, so a failure is only logged.
func (a *App) onFileChange(ctx context.Context, dirs []string, matters func(path string) bool, changed func()) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		a.Log.Warn("cannot follow changes to files", zap.Error(err))
		return
	}
	for _, dir := range dirs {
		err = os.MkdirAll(dir, 0o700)
		if err == nil {
			err = watcher.Add(dir)
		}
		if err != nil {
			a.Log.Warn("cannot follow changes to a folder", zap.String("folder", dir), zap.Error(err))
		}
	}
	go func() {
		defer watcher.Close()
		var settled <-chan time.Time
		for {
			select {
			case event := <-watcher.Events:
				if settled == nil && event.Op != fsnotify.Chmod && matters(event.Name) {
					settled = time.After(settleTime)
				}
			case <-watcher.Errors: // events were lost
				settled = time.After(settleTime)
			case <-settled:
				settled = nil
				changed()
			case <-ctx.Done():
				return
			}
		}
	}()
}
