package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/trace"
)

// runLong runs work that may take a while. An interrupt cancels it, so that it can remove what it has half written,
// and after a moment a terminal shows its progress.
func runLong(cmd *cobra.Command, title string, work func(ctx context.Context, progress func(share float64)) error) error {
	const steps, patience = 1000, 500 * time.Millisecond
	ctx, stop := interruptible(cmd)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	var bar *progressbar.ProgressBar
	visible := isTerminal(os.Stderr)
	started := time.Now()
	err := work(ctx, func(share float64) {
		if bar == nil && visible && time.Since(started) > patience {
			bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(title),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
				progressbar.OptionThrottle(100*time.Millisecond))
		}
		if bar != nil {
			_ = bar.Set(min(int(share*steps), steps-1)) // a bar that cannot be drawn stops nothing
		}
	})
	if bar != nil {
		_ = bar.Clear()
	}
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted; nothing was saved")
	}
	return err
}

// openCapture opens a capture, or any file that can be imported.
func openCapture(cmd *cobra.Command, path string) (t *trace.Trace, err error) {
	t, err = trace.Open(path)
	if !errors.Is(err, trace.ErrForeign) {
		return t, err
	}
	a := app.Open()
	defer a.Close()
	err = runLong(cmd, "Importing", func(ctx context.Context, progress func(float64)) error {
		t, err = a.OpenCapture(ctx, path, progress)
		return err
	})
	return t, err
}
