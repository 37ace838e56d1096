package library

import (
	"path/filepath"
	"testing"

	"tracedeck/capture/trace"
)

func TestAFailedProgramIsAProblem(t *testing.T) {
	const ending = "This is how it ended."
	s := newShelf(t)
	for process, want := range map[trace.Process]string{
		{ExitCode: 0, Signal: trace.Null}:  "",
		{ExitCode: trace.Null, Signal: 15}: "",
		{ExitCode: 1, Signal: trace.Null}:  ending,
		{ExitCode: trace.Null, Signal: 11}: ending,
	} {
		path := filepath.Join(t.TempDir(), "lab.tdk")
		w, err := trace.Create(path)
		s.must(err)
		w.SetMeta(trace.MetaEnding, ending)
		trace.Processes.Put(w, process)
		_, err = w.Publish(path, true)
		s.must(err)
		if entry, err := describe(path); err != nil || entry.Problem != want {
			t.Errorf("%+v has the problem %q, %v", process, entry.Problem, err)
		}
	}
}
