package cpu

import (
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sys/unix"

	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/cpu/unwind"
	"tracedeck/capture/trace"
)

// region is executable memory. Offset is where start lies in the module.
type region struct {
	start, end, offset uint64
	module             *module
}

// process is one process image: it ends with an exec.
type process struct {
	pid     int
	name    string
	number  trace.ID // zero until a row refers to it
	regions []region // sorted and disjoint
	threads map[int]*thread
	// stale is set when records were lost, which may have told of new regions.
	stale bool
}

type thread struct {
	process *process
	tid     int
	name    string
	stored  bool // whether the capture has the name
	// While the thread is on a processor, cpu is that and sinceNS when it got there. Otherwise cpu is negative, and
	// sinceNS is the last time that anything is known of the thread.
	cpu     int
	sinceNS int64
}

// add maps a region over whatever was there.
func (p *process) add(r region) {
	first := sort.Search(len(p.regions), func(i int) bool { return p.regions[i].end > r.start })
	end := sort.Search(len(p.regions), func(i int) bool { return p.regions[i].start >= r.end })
	pieces := []region{r}
	if first < end {
		if before := p.regions[first]; before.start < r.start {
			before.end = r.start
			pieces = slices.Insert(pieces, 0, before)
		}
		if after := p.regions[end-1]; after.end > r.end {
			after.offset += r.end - after.start
			after.start = r.end
			pieces = append(pieces, after)
		}
	}
	p.regions = slices.Replace(p.regions, first, end, pieces...)
}

// locate returns the module at an address, or nil, and the address as that module was linked.
func (p *process) locate(pc uint64) (*module, uint64) {
	at := sort.Search(len(p.regions), func(i int) bool { return p.regions[i].end > pc })
	if at == len(p.regions) || pc < p.regions[at].start {
		return nil, pc
	}
	r := &p.regions[at]
	r.module.parse()
	return r.module, r.module.linked(pc - r.start + r.offset)
}

// TableAt implements unwind.Code.
func (p *process) TableAt(pc uint64) (*unwind.Table, uint64, bool) {
	m, linked := p.locate(pc)
	if m == nil {
		return nil, pc, false
	}
	return m.table, linked, true
}

// readMappings lists a thread's executable memory, or none if it has ended or is another user's.
func readMappings(tid int) []perf.Mapping {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", tid))
	var mappings []perf.Mapping
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 6)
		if len(fields) < 6 || !strings.Contains(fields[1], "x") {
			continue
		}
		m := perf.Mapping{Path: strings.TrimLeft(fields[5], " ")}
		numbers := fields[0] + " " + fields[2] + " " + fields[4]
		if _, err := fmt.Sscanf(numbers, "%x-%x %x %d", &m.Start, &m.End, &m.Offset, &m.Inode); err == nil {
			mappings = append(mappings, m)
		}
	}
	return mappings
}

// touch reads a stretch of a thread's stack. The kernel's copy of a stack ends at a page that was never used. Once
// read, such a page is the shared page of zeros, which takes no memory and lets later copies through.
func touch(tid int, start, end uint64) {
	into := make([]byte, end-start)
	local := []unix.Iovec{{Base: &into[0], Len: end - start}}
	remote := []unix.RemoteIovec{{Base: uintptr(start), Len: len(into)}}
	_, _ = unix.ProcessVMReadv(tid, local, remote, 0) // stacks that stay cut are counted
}

func readThreadName(pid, tid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/comm", pid, tid)) // an ended thread stays nameless
	return strings.TrimSuffix(string(name), "\n")
}
