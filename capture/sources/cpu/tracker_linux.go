package cpu

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/cpu/unwind"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

// tracker follows processes, threads and their memory through the kernel's records, and turns samples and context
// switches into rows. It implements perf.Handler.
type tracker struct {
	rows      rows
	stacks    stacks.Store
	modules   modules
	processes map[int]*process
	// unannounced lists the processes that were numbered since it was last emptied, in the order of their numbers.
	unannounced []image
	lastNumber  trace.ID

	originNS   int64
	stackBytes uint64
	// awaited is a launched process that has not yet run exec, and so is not yet the program.
	awaited int
	enabled bool
	// gapNS is the end of the last stretch for which context switches are missing.
	gapNS int64

	counts
	pcs []uint64
}

// image is what the capture's row for a process needs.
type image struct {
	pid  int
	name string
}

type counts struct {
	samples, lost int64
	// These count the stacks that were deeper than the copy, and those whose copy ended at a page never used.
	tooDeep, cutAtPage int64
	throttled          bool
}

func newTracker(originNS int64, stackBytes int) *tracker {
	return &tracker{
		modules:   modules{byKey: map[moduleKey]*module{}, since: time.Now()},
		processes: map[int]*process{}, originNS: originNS, stackBytes: uint64(stackBytes), enabled: true, gapNS: perf.Now(),
	}
}

// nowNS is the capture's time. It stands still while sampling is off.
func (t *tracker) nowNS() int64 {
	if t.enabled {
		return perf.Now() - t.originNS
	}
	return t.gapNS - t.originNS
}

// process returns a process, and looks up one that was there before sampling began.
func (t *tracker) process(pid int) *process {
	p := t.processes[pid]
	if p == nil {
		p = &process{pid: pid, name: readThreadName(pid, pid), threads: map[int]*thread{}}
		t.processes[pid] = p
		entries, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
		for _, entry := range entries {
			tid, _ := strconv.Atoi(entry.Name())
			p.threads[tid] = &thread{process: p, tid: tid, name: readThreadName(pid, tid), cpu: -1}
		}
		t.readRegions(p)
	}
	return p
}

// readRegions asks any thread that lives: once the first has ended, the process itself shows no memory.
func (t *tracker) readRegions(p *process) {
	p.stale = false
	for tid := range p.threads {
		mappings := readMappings(tid)
		for _, mapping := range mappings {
			t.addRegion(p, tid, mapping)
		}
		if mappings != nil {
			return
		}
	}
}

// commBytes is the length at which the kernel cuts a name.
const commBytes = 15

func (t *tracker) addRegion(p *process, tid int, mapping perf.Mapping) {
	m := t.modules.of(p.pid, tid, mapping)
	if m.perfMap != "" {
		mapping.Offset = mapping.Start // a perf map lists plain addresses
	}
	if name := path.Base(m.path); len(p.regions) == 0 && len(p.name) == commBytes && strings.HasPrefix(name, p.name) {
		p.name = name
	}
	p.add(region{mapping.Start, mapping.End, mapping.Offset, m})
}

// thread returns the thread that a record is of, or nil if the record is to be ignored. A process that is idle has
// the pid 0, and one that has been reaped a negative one.
func (t *tracker) thread(at perf.Origin) *thread {
	if !t.enabled || at.PID <= 0 || at.TID <= 0 || at.PID == t.awaited {
		return nil
	}
	p := t.process(at.PID)
	th := p.threads[at.TID]
	if th == nil {
		th = &thread{process: p, tid: at.TID, name: cmp.Or(readThreadName(at.PID, at.TID), p.name), cpu: -1, sinceNS: at.TimeNS}
		p.threads[at.TID] = th
	}
	return th
}

// rowOf returns the number of a thread's process, and sees to it that the capture will know both.
func (t *tracker) rowOf(th *thread) trace.ID {
	p := th.process
	if p.number == 0 {
		t.lastNumber++
		p.number = t.lastNumber
		t.unannounced = append(t.unannounced, image{p.pid, p.name})
	}
	if !th.stored {
		t.storeThread(th)
	}
	return p.number
}

func (t *tracker) storeThread(th *thread) {
	th.stored = true
	t.rows.threads = append(t.rows.threads, trace.Thread{Process: th.process.number, TID: int64(th.tid), Name: th.name})
}

func (t *tracker) Sampled(s *perf.Sample) {
	th := t.thread(s.Origin)
	if th == nil {
		return
	}
	t.seenRunning(th, s.Origin)
	t.samples++
	t.rows.samples = append(t.rows.samples, trace.CPUSample{
		Process: t.rowOf(th), TID: int64(s.TID), TimeNS: s.TimeNS - t.originNS, CPU: int64(s.CPU),
		Event: trace.ID(s.Event + 1), Stack: t.stackOf(th.process, s), Samples: 1, Weight: s.Period,
	})
}

func (t *tracker) stackOf(p *process, s *perf.Sample) (stack trace.ID) {
	call := func(m *module, address uint64) {
		location := t.stacks.Location(stacks.Location{Module: t.modules.numberOf(m, &t.stacks), Address: address})
		stack = t.stacks.Call(stack, location)
	}
	// A thread of the kernel has no other stack, nor has one in the midst of exec or exit.
	if !s.InKernel || len(s.Stack) > 0 {
		if complete := t.walk(p, s); !complete {
			call(t.modules.mark(trace.ModuleTruncated), 0)
		}
		for _, pc := range slices.Backward(t.pcs) {
			if m, linked := p.locate(pc); m != nil {
				call(m, linked)
			} else {
				call(t.modules.mark(trace.ModuleUnknown), pc)
			}
		}
	}
	if s.InKernel {
		call(t.modules.mark(trace.ModuleKernel), 0)
	}
	return stack
}

func (t *tracker) walk(p *process, s *perf.Sample) (complete bool) {
	var end unwind.Ending
	t.pcs, end = unwind.Walk(t.pcs[:0], &s.Registers, s.Stack, s.Callers, p)
	switch top := s.Registers[unwind.StackPointer]; {
	case end.Why != unwind.Complete && p.stale:
		t.readRegions(p)
		return t.walk(p, s)
	case end.Why != unwind.OutOfStack:
	case end.Needed > top+t.stackBytes:
		t.tooDeep++
	case end.Needed > top+uint64(len(s.Stack)):
		t.cutAtPage++
		touch(s.TID, top+uint64(len(s.Stack)), end.Needed)
	}
	return end.Why == unwind.Complete
}

func (t *tracker) Mapped(at perf.Origin, mapping perf.Mapping) {
	if at.PID > 0 && at.PID != t.awaited {
		t.addRegion(t.process(at.PID), at.TID, mapping)
	}
}

func (t *tracker) Named(at perf.Origin, name string, byExec bool) {
	p := t.processes[at.PID]
	if !byExec {
		if p != nil && p.threads[at.TID] != nil {
			t.rename(p.threads[at.TID], name)
		}
		return
	}
	if at.PID == t.awaited {
		t.awaited = 0
	}
	if p != nil && p.number != 0 { // a child that only lived from fork to exec is not worth a row
		for _, th := range p.threads {
			t.endRun(th, at.TimeNS, trace.RunExited)
		}
	}
	p = &process{pid: at.PID, name: name}
	p.threads = map[int]*thread{at.TID: {process: p, tid: at.TID, name: name, cpu: -1, sinceNS: at.TimeNS}}
	t.processes[at.PID] = p
}

func (t *tracker) rename(th *thread, name string) {
	if th.name == name {
		return
	}
	th.name = name
	if th.stored {
		t.storeThread(th)
	}
}

func (t *tracker) Forked(parent perf.Origin, pid, tid int) {
	if parent.PID <= 0 || pid <= 0 || parent.PID == t.awaited {
		return
	}
	p := t.process(parent.PID)
	name := p.name
	if th := p.threads[parent.TID]; th != nil {
		name = th.name
	}
	if pid != parent.PID {
		p = &process{pid: pid, name: p.name, regions: slices.Clone(p.regions), threads: map[int]*thread{}, stale: p.stale}
		t.processes[pid] = p
	}
	p.threads[tid] = &thread{process: p, tid: tid, name: name, cpu: -1, sinceNS: parent.TimeNS}
}

func (t *tracker) Exited(at perf.Origin) {
	p := t.processes[at.PID]
	if p == nil || p.threads[at.TID] == nil {
		return
	}
	if th := p.threads[at.TID]; t.enabled {
		t.seenRunning(th, at)
		t.endRun(th, at.TimeNS, trace.RunExited)
	}
	delete(p.threads, at.TID)
	if len(p.threads) > 0 {
		return
	}
	p.regions = nil
	p.stale = false
	// Sampling the whole system also sees the rest of the exit, which must not make a second row for the process.
	if p.number == 0 {
		delete(t.processes, at.PID)
	}
}

func (t *tracker) Lost(at perf.Origin, sinceNS, records int64) {
	t.lost += records
	t.rows.losses = append(t.rows.losses, trace.CPULoss{TimeNS: at.TimeNS - t.originNS, CPU: int64(at.CPU), Records: records})
	t.cutOff(at.CPU, sinceNS)
	t.gapNS = at.TimeNS
	for _, p := range t.processes {
		p.stale = true
	}
}

func (t *tracker) Throttled() { t.throttled = true }
