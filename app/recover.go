package app

import (
	"path/filepath"

	"tracedeck/capture/engine"
	"tracedeck/capture/trace"
)

// Leftovers lists the spools of captures whose recorder did not finish.
func (a *App) Leftovers() ([]engine.Leftover, error) {
	dir, err := a.Paths.SpoolDir()
	if err != nil {
		return nil, err
	}
	all, err := engine.Leftovers(dir)
	for i, left := range all {
		if left.Output == "" { // its manifest is damaged
			all[i].Output = filepath.Join(a.CapturesDir(), "recovered-"+filepath.Base(left.Dir)+trace.Extension)
		}
	}
	return all, err
}

// Recover turns a leftover into a capture, at output or else where it was to be saved.
func (a *App) Recover(left engine.Leftover, output string) engine.Result {
	config, err := a.engine()
	if err == nil && output != "" {
		config.Saved = a.Replacing(output)
		err = trace.CheckReplace(output)
	}
	if err != nil {
		return engine.Result{Err: err}
	}
	config.Saved = a.marking(config.Saved)
	return left.Recover(config, output)
}
