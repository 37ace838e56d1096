package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
)

const (
	objectsTracked = 100_000 // once this many are live, later objects are only counted
	manyLeaks      = 100     // in one run; fewer objects without memory are only untidy
)

type object struct {
	process trace.ID
	kind    *api.Object
	handle  int64
}

type balance struct {
	references, bytes int64
	// origin is the latest call that made a reference to the object when it had none.
	origin link
}

// leaks adds up each handle's references. A sum does not depend on the order in which the threads' calls were
// stored, nor on the driver giving a released handle to another object.
type leaks struct {
	*scan
	live      map[object]balance
	untracked map[object]int64 // by process and kind
	// cutShort has the processes that made calls and did not reach a successful exit.
	cutShort map[trace.ID]bool
	watching bool
}

func watchLeaks(s *scan) watcher {
	l := &leaks{scan: s, live: map[object]balance{}, untracked: map[object]int64{}, cutShort: map[trace.ID]bool{}}
	w := watcher{findings: l.findings}
	if s.t.Meta(trace.MetaWholeRun) == "1" && s.t.MetaInt(trace.MetaDropped) <= 0 {
		w.calls, l.watching = l.calls, true
	}
	return w
}

func (l *leaks) calls(b *callBlock) {
	for i, f := range b.functions {
		c := &b.Rows[i]
		first := i == 0 || c.Process != b.Rows[i-1].Process
		if c.EndNS == trace.Null || first && l.process(c.Process).ExitCode != 0 {
			l.cutShort[c.Process] = true
		}
		if f.References == 0 || !b.succeeded(c) {
			continue
		}
		handle, _ := b.arg(i, &f.handle)
		if handle == 0 {
			continue
		}
		key := object{c.Process, f.object, handle}
		now, tracked := l.live[key]
		if !tracked && (len(l.live) >= objectsTracked || len(l.untracked) > 0) {
			l.untracked[object{process: c.Process, kind: f.object}] += f.References
			continue
		}
		if now.references == 0 && f.References > 0 {
			now.origin = callLink(c)
			now.bytes, _ = b.arg(i, &f.bytes)
		}
		now.references += f.References
		if now.references == 0 {
			delete(l.live, key)
		} else {
			l.live[key] = now
		}
	}
}

func (l *leaks) findings() ([]Finding, error) {
	switch {
	case !l.watching && len(l.Calls) > 0:
		l.skip("Leaks were not looked for, which takes every call from the program's start to its exit.")
	case len(l.cutShort) > 0:
		l.skip("Leaks were not looked for in " + units.Counted(int64(len(l.cutShort)), "process", "processes") +
			" that did not reach a successful exit.")
	}
	if l.Allocations > 0 { // memory_leak knows better what was really freed
		maps.DeleteFunc(l.live, func(key object, _ balance) bool { return key.kind.Memory })
	}
	var all cases
	var bytes int64
	counts, origins := map[*api.Object]int64{}, map[trace.Str]int64{}
	byAge := func(a, b object) int { return cmp.Compare(l.live[a].origin.id, l.live[b].origin.id) }
	for _, key := range slices.SortedFunc(maps.Keys(l.live), byAge) {
		if left := l.live[key]; left.references > 0 && !l.cutShort[key.process] {
			counts[key.kind]++
			origins[left.origin.name]++
			bytes += left.bytes
			left.origin.costNS = left.bytes // links go to the largest
			all.keep(left.origin)
		}
	}
	for key, references := range l.untracked {
		if counts[key.kind] > 0 && !l.cutShort[key.process] {
			counts[key.kind] += references
		}
	}
	severity := trace.SeverityInfo
	var what, releases []string
	for _, kind := range slices.SortedFunc(maps.Keys(counts), func(a, b *api.Object) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.One, b.One))
	}) {
		if counts[kind] <= 0 {
			continue
		}
		all.count += counts[kind]
		what = append(what, units.Counted(counts[kind], kind.One, kind.Many))
		releases = append(releases, kind.Release)
		if kind.Memory || counts[kind] >= manyLeaks*l.runs {
			severity = trace.SeverityWarning
		}
	}
	if all.count == 0 {
		return nil, nil
	}
	f := l.finding(severity, &all)
	f.Message = "The program leaked " + units.Together(what) + "."
	f.Evidence = "References that were never released came from " + l.commonest(origins) + "."
	if bytes > 0 {
		f.Evidence += fmt.Sprintf(" The buffers hold %s.", units.Bytes(bytes))
	}
	f.Remedy = "Release each reference when done with it, with " + units.Together(releases) +
		". The system frees them at exit, but a program that runs on keeps growing."
	return []Finding{f}, nil
}
