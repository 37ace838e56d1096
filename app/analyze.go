package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/compile"
)

// Analyze compiles what a request names. If saved is not nil, it is called from another goroutine, until following
// ends, whenever a source or one of its headers has changed since it was read, even while it was being compiled.
func (a *App) Analyze(
	ctx, following context.Context, m *compile.Machine, r analyze.Request, saved func(),
) ([]*analyze.Build, error) {
	return analyze.Run(ctx, m, r, func(paths []string) {
		if saved != nil && paths != nil {
			a.onSave(following, paths, saved)
		}
	})
}

// onSave follows the folders of files, since editors replace a file rather than write to it.
func (a *App) onSave(ctx context.Context, paths []string, changed func()) {
	matters := map[string]bool{}
	var dirs []string
	for _, path := range paths {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if info, _ := os.Stat(dir); err != nil || info == nil || !info.IsDir() {
			continue
		}
		matters[filepath.Join(dir, filepath.Base(path))] = true
		dirs = append(dirs, dir)
		if target, err := filepath.EvalSymlinks(path); err == nil {
			matters[target] = true
			dirs = append(dirs, filepath.Dir(target))
		}
	}
	slices.Sort(dirs)
	a.onFileChange(ctx, slices.Compact(dirs), func(path string) bool { return matters[path] }, changed)
}
