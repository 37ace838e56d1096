package trace_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"tracedeck/capture/trace"
)

// run describes a capture that lasted 10 ns.
type run struct {
	rank, exitCode, signal, startNS int64
	empty                           string
}

func (r run) save(t *testing.T, output string) trace.Placed {
	w, err := trace.Create(output)
	if err != nil {
		t.Error(err)
		return trace.Placed{}
	}
	w.SetMetaInt(trace.MetaStartUnixNS, r.startNS)
	w.SetMetaInt(trace.MetaDurationNS, 10)
	w.SetMeta(trace.MetaEmptyReason, r.empty)
	trace.Processes.Put(w, trace.Process{Rank: r.rank, ExitCode: r.exitCode, Signal: r.signal})
	placed, err := w.PublishRun(output, true)
	if err != nil {
		t.Error(err)
	}
	return placed
}

func TestWhichRunReplacesWhich(t *testing.T) {
	const null = trace.Null
	good, failed := run{null, 0, null, 100, ""}, run{null, 1, null, 100, ""}
	killed := run{null, null, 15, 100, ""}
	for name, c := range map[string]struct {
		old, next run
		want      string
		failed    bool
	}{
		"good over good":      {good, run{null, 0, null, 200, ""}, "x.tdk", false},
		"stopped by Ctrl+C":   {good, run{null, null, 2, 200, ""}, "x.tdk", false},
		"and under a shell":   {good, run{null, 130, null, 200, ""}, "x.tdk", false},
		"out of memory":       {good, run{null, null, 9, 200, ""}, "x-2.tdk", true},
		"killed in a shell":   {good, run{null, 137, null, 200, ""}, "x-2.tdk", true},
		"ended by mpirun":     {run{0, 0, null, 100, ""}, run{0, null, 15, 200, ""}, "x-2.tdk", true},
		"killed over killed":  {killed, run{null, null, 15, 200, ""}, "x.tdk", false},
		"killed over failed":  {failed, run{null, null, 15, 200, ""}, "x.tdk", false},
		"failed over killed":  {killed, run{null, 1, null, 200, ""}, "x-2.tdk", true},
		"failed over good":    {good, run{null, 1, null, 200, ""}, "x-2.tdk", true},
		"crashed over good":   {good, run{null, null, 11, 200, ""}, "x-2.tdk", true},
		"empty over good":     {good, run{null, 0, null, 200, "No GPU."}, "x-2.tdk", true},
		"failed over failed":  {failed, run{null, 2, null, 200, ""}, "x.tdk", false},
		"empty over failed":   {failed, run{null, 1, null, 200, "No GPU."}, "x-2.tdk", true},
		"two at once":         {good, run{null, 0, null, 105, ""}, "x-2.tdk", false},
		"another rank":        {run{0, 0, null, 100, ""}, run{3, 0, null, 200, ""}, "x.rank3.tdk", false},
		"the same rank again": {run{3, 0, null, 100, ""}, run{3, 0, null, 200, ""}, "x.tdk", false},
	} {
		output := filepath.Join(t.TempDir(), "x.tdk")
		c.old.save(t, output)
		placed := c.next.save(t, output)
		if filepath.Base(placed.Path) != c.want || placed.Failed != c.failed || (placed.Why == "") != (c.want == "x.tdk") {
			t.Errorf("%s: %+v", name, placed)
		}
	}
}

func TestRanksThatSaveAtOnceAllKeepTheirCaptures(t *testing.T) {
	dir := t.TempDir()
	run{trace.Null, 0, trace.Null, 1, ""}.save(t, filepath.Join(dir, "x.tdk"))
	for job := range int64(2) {
		var savers sync.WaitGroup
		for rank := range int64(6) {
			savers.Go(func() { run{rank, 0, trace.Null, 100 * (job + 1), ""}.save(t, filepath.Join(dir, "x.tdk")) })
		}
		savers.Wait()
		files, _ := os.ReadDir(dir)
		var ranks []int64
		for _, file := range files {
			if origin := trace.OriginOf(filepath.Join(dir, file.Name())); origin.StartNS == 100*(job+1) {
				ranks = append(ranks, origin.Rank)
			}
		}
		if slices.Sort(ranks); len(files) != 6 || !slices.Equal(ranks, []int64{0, 1, 2, 3, 4, 5}) {
			t.Errorf("job %d left ranks %v in %v", job, ranks, files)
		}
	}
}

func TestOnlyACaptureIsReplacedAndItsModeStays(t *testing.T) {
	output, good := filepath.Join(t.TempDir(), "x.tdk"), run{trace.Null, 0, trace.Null, 100, ""}
	must(t, os.WriteFile(output, []byte("my notes"), 0o600))
	w, err := trace.Create(output)
	must(t, err)
	defer w.Discard()
	_, err = w.Publish(output, true)
	placed := good.save(t, output)
	if kept, _ := os.ReadFile(output); err == nil || string(kept) != "my notes" || filepath.Base(placed.Path) != "x-2.tdk" {
		t.Errorf("got %v, %q, %+v", err, kept, placed)
	}
	for _, mode := range []os.FileMode{0o600, 0o666, 0o440} {
		must(t, os.Chmod(placed.Path, mode))
		good.startNS += 100
		again := good.save(t, placed.Path)
		if info, err := os.Stat(placed.Path); err != nil || info.Mode() != mode || again.Path != placed.Path {
			t.Errorf("mode %v became %v, %v, in %s", mode, info.Mode(), err, again.Path)
		}
	}
}
