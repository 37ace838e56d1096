package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// mostReports bounds a process's log to a few hundred megabytes. Oclgrind's own limit, a thousand, would let one
// fault hide all those after it.
const mostReports = 1_000_000

// linksKept is how many dispatches a finding points to.
const linksKept = 5

// Session checks one run of a program.
type Session struct{ dir string }

// Begin makes a recording's environment run on Oclgrind, whose own variables keep any value that they have. The logs
// go in the recording's folder, and are removed with it.
func Begin(env *source.Env, cache string) (*Session, error) {
	if err := Simulate(env, cache); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(env.Get(spool.RecordingVariable), "oclgrind-")
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"DATA_RACES": "1", "UNINITIALIZED": "1", "INST_COUNTS": "1", "MAX_ERRORS": strconv.Itoa(mostReports),
		"BUILD_OPTIONS": "-cl-opt-disable", // the optimiser merges lines, and removes some faults
	} {
		env.Set("OCLGRIND_"+name, cmp.Or(env.Get("OCLGRIND_"+name), value))
	}
	env.Set("OCLGRIND_LOG", filepath.Join(dir, strings.Repeat("0", spool.LogNameLength)))
	env.Set("PYOPENCL_NO_CACHE", "1") // or its second run builds from a binary, and the capture has no source
	env.Set(spool.SimulatedVariable, "1")
	return &Session{dir}, nil
}

// collection is a run's logs on their way into a capture.
type collection struct {
	w          *trace.Writer
	t          *trace.Trace
	dispatches map[trace.ID]trace.Dispatch
	ids        map[launchKey][]trace.ID // several if the process has run exec
	faults     faults
}

// Collect stores the findings and counters of the dispatches that w holds. It adds to those of earlier runs.
func (s *Session) Collect(w *trace.Writer) error {
	t, err := w.View()
	if err != nil {
		return err
	}
	c := collection{w: w, t: t, dispatches: map[trace.ID]trace.Dispatch{}, ids: map[launchKey][]trace.ID{}, faults: faults{}}
	if err := c.readDispatches(); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if log, ok := strings.CutSuffix(entry.Name(), spool.LaunchesSuffix); ok {
			err = errors.Join(err, c.readContext(filepath.Join(s.dir, log)))
		}
	}
	if err != nil {
		w.Notice(fmt.Sprintf("Oclgrind's reports could not all be read, so faults may be missing: %v.", err))
	}
	return c.storeFaults()
}

func (c *collection) readDispatches() error {
	processes, err := trace.Processes.All(c.t)
	if err != nil {
		return err
	}
	// Only the processes of the latest run are new.
	pids := map[trace.ID]int64{}
	run := int64(0)
	for _, p := range processes {
		if p.Run > run {
			run = p.Run
			pids = map[trace.ID]int64{}
		}
		pids[p.ID] = p.PID
	}
	return trace.Dispatches.Each(c.t, func(d *trace.Dispatch) {
		switch pid, ok := pids[d.Process]; {
		case d.Timing != trace.TimingSimulated:
			c.w.Notice("Only OpenCL kernels that run on Oclgrind are checked. Some dispatches, which did not, were not checked.")
		case ok:
			key := launchKey{pid, d.Index, c.t.Text(d.Name)}
			c.ids[key] = append(c.ids[key], d.ID)
			c.dispatches[d.ID] = *d
			c.w.SetMeta(trace.MetaStepped, "1")
			c.w.Notice("The kernels ran on Oclgrind. Their times are those of the simulation, " +
				"and say nothing of a real device; compare their counters.")
		}
	})
}

func (c *collection) readContext(logPath string) error {
	list, err := os.ReadFile(logPath + spool.LaunchesSuffix)
	if err != nil {
		return err
	}
	launches := readLaunches(string(list))
	ids := make([]trace.ID, len(launches))
	for i, l := range launches {
		if waiting := c.ids[l.launchKey]; len(waiting) > 0 {
			ids[i], c.ids[l.launchKey] = waiting[0], waiting[1:]
			c.storeCounts(ids[i], l)
		}
	}
	log, err := os.Open(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	return readLog(log, func(r *report) {
		if strings.Contains(r.heading, "suppressing further errors") {
			c.w.Notice("Oclgrind stopped reporting at its limit, so later faults are missing. " +
				"Mend these and check again, or use a smaller input.")
		}
		at := sort.Search(len(launches), func(i int) bool { return launches[i].offset > r.offset }) - 1
		for at >= 0 && launches[at].kernel != r.kernel { // one that had to wait runs after others have been listed
			at--
		}
		if at >= 0 && ids[at] != 0 {
			c.faults.add(r, ids[at], c.t.Text(c.dispatches[ids[at]].CodeHash))
		}
	})
}

func (c *collection) storeCounts(id trace.ID, l launch) {
	switch {
	case l.counts != nil:
		for i, name := range counterNames {
			trace.Counters.Add(c.w, &trace.Counter{Dispatch: id, Name: c.w.Str(name), Value: float64(l.counts[i])})
		}
	case c.dispatches[id].Status == trace.StatusUnfinished:
		c.w.Notice("A dispatch of " + l.kernel +
			" did not finish. Races are reported only at a dispatch's end, so it may have some.")
	default:
		c.w.Notice("A dispatch of " + l.kernel + " has no counters. " +
			"Those that wait for a user event, or are launched from a callback, get none.")
	}
}

func (c *collection) storeFaults() error {
	earlier, err := trace.KernelFaults.All(c.t)
	if err != nil {
		return err
	}
	for _, f := range c.faults.distinct() {
		codes, err := trace.Codes.Find(c.t, "hash", f.code)
		if err != nil {
			return err
		}
		var source string
		if len(codes) > 0 {
			source = codes[0].Source
		}
		finding := f.finding(source)
		isSame := func(k trace.KernelFault) bool { return k.Message == finding.Message && k.CodeHash == f.code }
		if !slices.ContainsFunc(earlier, isSame) {
			c.storeFault(f, finding)
		}
	}
	return c.w.Err()
}

func (c *collection) storeFault(f *fault, finding trace.Finding) {
	at := f.example.sites[0]
	trace.KernelFaults.Put(c.w, trace.KernelFault{
		Rule: f.rule, Kernel: f.kernel, CodeHash: f.code, Message: finding.Message,
		File: at.file, Line: cmp.Or(at.line, trace.Null), Column: cmp.Or(at.column, trace.Null),
		WorkItem: at.item, Dispatch: f.exampleOf,
	})
	id := trace.Findings.Put(c.w, finding)
	links := slices.Sorted(maps.Keys(f.dispatches))
	for _, link := range links[:min(len(links), linksKept)] {
		d := c.dispatches[link]
		trace.FindingEvents.Put(c.w, trace.FindingEvent{
			Finding: id, Table: trace.Dispatches.Name(), Event: link, Name: f.kernel, StartNS: d.StartNS, EndNS: d.EndNS,
		})
	}
}
