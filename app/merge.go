package app

import (
	"context"

	"tracedeck/capture/analysis/merge"
	"tracedeck/capture/sources"
	"tracedeck/capture/trace"
)

// Merge joins captures, or any files that OpenCapture opens, into one, and lists that in the library.
func (a *App) Merge(ctx context.Context, job merge.Job) error {
	job.Open = func(path string) (*trace.Trace, error) { return a.OpenCapture(ctx, path, nil) }
	job.APIs = sources.All.Calls()
	if err := trace.CheckReplace(job.Output); err != nil {
		return err
	}
	defer a.Hold(job.Inputs...)()
	catalogue := a.Replacing(job.Output)
	if err := job.Run(ctx); err != nil {
		return err
	}
	catalogue(job.Output)
	return nil
}
