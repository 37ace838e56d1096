package hip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracedeck/capture/formats"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Selection chooses among each process's dispatches, as a trigger does. rocprofv3 traces every dispatch whatever it
// is told, so the choice is made afterwards.
type Selection struct {
	// First and End bound the indexes; End is excluded, and 0 for none.
	First, End  uint64
	Kernel      string
	Skip, Count uint64
}

// Target is the capture that a session's events join.
type Target struct {
	Writer *trace.Writer
	// Process returns the row of a process.
	Process func(pid int64) trace.ID
	// OriginNS is the capture's time 0 and LaunchNS the launch, both on the clock of Now.
	OriginNS, LaunchNS int64
	// Running is set when the program has not ended.
	Running  bool
	Progress func(share float64)
}

// Result counts what was added. EmptyReason is set when that includes no dispatch.
type Result struct {
	Dispatches, Calls, Transfers, Dropped int64
	EmptyReason                           string
}

// Collect adds what the tool wrote to a capture. Output that it cannot use is kept, and the result says where.
func (s *Session) Collect(target Target) (Result, error) {
	if target.Running {
		return Result{EmptyReason: fmt.Sprintf("rocprofv3 writes its results only when the program ends, and the capture ended first. "+
			`Once the program has, "tracedeck import %s -o FILE" reads them.`, s.dir)}, nil
	}
	if s.spansHosts {
		target.Writer.Notice("rocprofv3 follows only the ranks on this machine. For all of them, put \"tracedeck record\" after the " +
			"launcher's options, and merge the captures.")
	}
	imported := filepath.Join(s.dir, ".imported"+trace.Extension)
	err := formats.Import(context.Background(), []string{s.dir}, imported, target.Progress)
	if errors.Is(err, formats.ErrUnknown) && !hasResults(s.dir) {
		return Result{EmptyReason: "rocprofv3 wrote no results. It writes none when the program makes no HIP call, finds no AMD GPU " +
			"or is killed, which before ROCm 7 includes Ctrl+C; its messages are in the program's output."}, os.RemoveAll(s.dir)
	} else if err != nil {
		return Result{EmptyReason: fmt.Sprintf("rocprofv3's results cannot be read, and are kept in %s: %v", s.dir, err)}, nil
	}
	t, err := trace.Open(imported)
	if err != nil {
		return Result{}, err
	}
	defer t.Close()
	result, err := s.merge(t, target)
	if err != nil {
		return result, fmt.Errorf("cannot add rocprofv3's results, which are kept in %s: %w", s.dir, err)
	}
	if result.Dropped = max(t.MetaInt(trace.MetaDropped), 0); result.Dropped > 0 {
		target.Writer.Notice("rocprofv3's files, with the malformed events, are kept in " + s.dir + ".")
		return result, os.Remove(imported)
	}
	return result, os.RemoveAll(s.dir)
}

// hasResults reports whether the tool has written any file but its scratch files.
func hasResults(dir string) (found bool) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed holds none
		found = found || err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".")
		return nil
	})
	return found
}

func (s *Session) merge(t *trace.Trace, target Target) (Result, error) {
	chosen, made, err := s.choose(t)
	if err != nil {
		return Result{}, err
	}
	m := newMerger(t, target, chosen)
	if err := m.run(); err != nil {
		return Result{}, err
	}
	switch {
	case made == 0:
		m.EmptyReason = fmt.Sprintf("The program launched no kernel under rocprofv3, and made %s. Check its output for an error, "+
			"such as no AMD GPU being found.", units.Counted(m.Calls, "HIP call", "HIP calls"))
	case m.Dispatches == 0:
		m.EmptyReason = fmt.Sprintf("The trigger never fired: the program made %s, and it let none through.",
			units.Counted(made, "dispatch", "dispatches"))
	case m.Dispatches < made:
		target.Writer.Notice(fmt.Sprintf("The trigger chose %s of %s HIP dispatches. Calls and transfers are those of the whole run, "+
			"and idle time includes the other dispatches.", units.Count(m.Dispatches), units.Count(made)))
	}
	if len(s.Counters) > 0 && m.Dispatches > 0 {
		remarkOnCounters(target.Writer, s.Counters, m.counted)
	}
	return m.Result, nil
}

// choose returns the ids of the dispatches that the selection lets through, and the number of all.
func (s Selection) choose(t *trace.Trace) (chosen map[trace.ID]trace.ID, made int64, err error) {
	pattern, err := regexp.CompilePOSIX(s.Kernel)
	if err != nil {
		return nil, 0, err
	}
	type candidate struct {
		id, process trace.ID
		index       int64
	}
	var candidates []candidate
	matches := map[trace.Str]bool{}
	err = trace.Dispatches.Each(t, func(d *trace.Dispatch) {
		if _, known := matches[d.Name]; !known {
			matches[d.Name] = pattern.MatchString(t.Text(d.Name))
		}
		if made++; matches[d.Name] && uint64(d.Index) >= s.First && (s.End == 0 || uint64(d.Index) < s.End) {
			candidates = append(candidates, candidate{d.ID, d.Process, d.Index})
		}
	}, "id", "process_id", "idx", "name")
	slices.SortFunc(candidates, func(x, y candidate) int { return cmp.Compare(x.index, y.index) })
	chosen, passed := map[trace.ID]trace.ID{}, map[trace.ID]uint64{}
	for _, c := range candidates {
		if passed[c.process]++; passed[c.process] > s.Skip && (s.Count == 0 || passed[c.process]-s.Skip <= s.Count) {
			chosen[c.id] = 0
		}
	}
	return chosen, made, err
}
