package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/prometheus/procfs"

	"tracedeck/app"
	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
	"tracedeck/workflows"
)

func (b bench) memory() error {
	var peaks []int64
	for _, rounds := range []string{"200", "2000"} {
		used, err := benchkit.Run(tracedeck, "record", "-w", "cpu", "-o", b.path("a.tdk"), "--", *python, "testdata/cpu/work.py", rounds)
		if err != nil {
			return err
		}
		peaks = append(peaks, used.PeakBytes)
	}
	fmt.Printf("  peak of a run ten times as long: %.2f× (%s and %s)\n",
		float64(peaks[1])/float64(peaks[0]), units.Bytes(peaks[1]), units.Bytes(peaks[0]))

	a := app.Open()
	defer a.Close()
	var resident []int64
	for range 10 {
		if err := b.captureAndRead(a); err != nil {
			return err
		}
		debug.FreeOSMemory()
		self, err := procfs.NewProc(os.Getpid())
		stat, err2 := self.Stat()
		err = cmp.Or(err, err2)
		if err != nil {
			return err
		}
		resident = append(resident, int64(stat.ResidentMemory()))
	}
	fmt.Printf("  one process after ten captures:  %.2f× that after one (%s and %s)\n",
		float64(resident[9])/float64(resident[0]), units.Bytes(resident[9]), units.Bytes(resident[0]))
	return nil
}

// captureAndRead does what the panel does for a capture, without the window.
func (b bench) captureAndRead(a *app.App) error {
	workflow, err := a.Store.Workflow("CPU")
	if err != nil {
		return err
	}
	capture, err := a.Start(app.Request{
		Application: workflows.Application{Program: *python, Args: []string{"testdata/cpu/work.py", "50"}}, Workflow: workflow,
	})
	if err != nil {
		return err
	}
	outcome := capture.Wait()
	if outcome.Err != nil {
		return outcome.Err
	}
	t, err := trace.Open(outcome.Path)
	if err != nil {
		return err
	}
	defer t.Close()
	tally, err := profile.TallyAll(context.Background(), t)
	if err == nil && len(tally.Tree(profile.Detail{}).ByFunction()) == 0 {
		return profile.ErrNoSamples
	}
	return err
}
