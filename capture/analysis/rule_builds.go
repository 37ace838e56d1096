package analysis

import (
	"fmt"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
)

// repeatedBuilds finds a process building the same source with the same options more often than it has devices.
type repeatedBuilds struct {
	*scan
	sources map[object]int64 // of each program, by its handle
	built   map[build]int
	devices map[trace.ID]map[*device]bool
	repeats cases
	codes   map[[2]int64]bool
}

type build struct {
	process       trace.ID
	function      *function
	code, options int64
}

func watchBuilds(s *scan) watcher {
	r := &repeatedBuilds{
		scan: s, sources: map[object]int64{}, built: map[build]int{},
		devices: map[trace.ID]map[*device]bool{}, codes: map[[2]int64]bool{},
	}
	for _, q := range s.queues {
		if r.devices[q.Process] == nil {
			r.devices[q.Process] = map[*device]bool{}
		}
		r.devices[q.Process][q.device] = true
	}
	return watcher{calls: r.calls, findings: r.findings}
}

func (r *repeatedBuilds) calls(b *callBlock) {
	for i, f := range b.functions {
		c := &b.Rows[i]
		if f.code.name == "" || !b.succeeded(c) {
			continue
		}
		handle, _ := b.arg(i, &f.handle)
		program := object{process: c.Process, handle: handle}
		code, known := b.arg(i, &f.code)
		if known {
			r.sources[program] = code
		}
		code, known = r.sources[program]
		if !known || f.Role&api.Builds == 0 {
			continue
		}
		options, _ := b.arg(i, &f.options)
		key := build{c.Process, f, code, options}
		r.built[key]++
		if r.built[key] > max(1, len(r.devices[c.Process])) {
			r.repeats.add(callLink(c), c.EndNS-c.StartNS)
			r.codes[[2]int64{code, options}] = true
		}
	}
}

func (r *repeatedBuilds) findings() ([]Finding, error) {
	if r.repeats.count == 0 {
		return nil, nil
	}
	f := r.finding(trace.SeverityWarning, &r.repeats)
	f.Message = fmt.Sprintf("The program rebuilt code that it had already built, %s.", times(r.repeats.count))
	f.Evidence = fmt.Sprintf("%s was called again for %s with the same source and options. The slowest repeat took %s.",
		r.name(r.repeats.links[0].name), units.Counted(int64(len(r.codes)), "program", "programs"),
		units.Duration(r.repeats.links[0].costNS))
	f.Remedy = "Build once, and keep the program and its kernels for later launches."
	return []Finding{f}, nil
}
