package perf

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Abilities is how much of a Config this machine and user can have.
type Abilities struct {
	Events    []Event // those that are sampled
	Missing   []Event // those that the hardware lacks
	Kernel    bool    // whether samples are taken while the kernel works for a thread
	Frequency int

	cpus []int
	// counters holds, on a chip with two kinds of core, the number of each core's counter unit.
	counters map[int]uint64
}

var eventCodes = map[Event]struct {
	kind   uint32
	config uint64
}{
	Clock:        {unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_CPU_CLOCK},
	PageFaults:   {unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_PAGE_FAULTS},
	Cycles:       {unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CPU_CYCLES},
	Instructions: {unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_INSTRUCTIONS},
	CacheMisses:  {unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CACHE_MISSES},
	BranchMisses: {unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_BRANCH_MISSES},
}

// Probe finds out what Open would sample, without sampling. A PID of 0 is this process.
func Probe(config Config) (Abilities, error) {
	a := Abilities{Frequency: config.Frequency, cpus: readCPUs("/sys/devices/system/cpu/online"), counters: hybridCounters()}
	if len(a.cpus) == 0 {
		return a, errors.New("cannot list the processors: /sys is not mounted")
	}
	if limit, ok := setting("perf_event_max_sample_rate"); ok {
		a.Frequency = min(a.Frequency, limit)
	}
	if err := a.try(Clock, config); err != nil {
		return a, explain(err, min(config.PID, 0))
	}
	a.Kernel = true // for the attempt
	a.Kernel = a.try(Clock, config) == nil
	for _, event := range config.Events {
		if a.try(event, config) == nil {
			a.Events = append(a.Events, event)
		} else {
			a.Missing = append(a.Missing, event)
		}
	}
	if len(a.Events) == 0 {
		a.Events = []Event{Clock}
	}
	return a, nil
}

// try opens an event on the first and the last processor, which differ where there are two kinds. It opens it on
// this process, since the target's first thread may have ended.
func (a *Abilities) try(event Event, config Config) error {
	for _, cpu := range []int{a.cpus[0], a.cpus[len(a.cpus)-1]} {
		attr := a.samplingAttr(event, cpu, config)
		attr.Bits |= unix.PerfBitDisabled
		fd, err := openEvent(&attr, min(config.PID, 0), cpu)
		if err != nil {
			return err
		}
		unix.Close(fd)
	}
	return nil
}

func (a *Abilities) samplingAttr(event Event, cpu int, config Config) unix.PerfEventAttr {
	attr := baseAttr()
	attr.Type, attr.Config = eventCodes[event].kind, eventCodes[event].config
	if attr.Type == unix.PERF_TYPE_HARDWARE {
		attr.Config |= a.counters[cpu] << 32
	} else {
		attr.Bits |= unix.PerfBitExcludeIdle // some hardware refuses the flag
	}
	attr.Sample, attr.Sample_type = uint64(a.Frequency), sampleFields
	attr.Sample_regs_user, attr.Sample_stack_user = registerMask, uint32(config.StackBytes)
	attr.Bits |= unix.PerfBitFreq | unix.PerfBitExcludeCallchainKernel
	if a.Kernel {
		attr.Bits &^= unix.PerfBitExcludeKernel
	}
	return attr
}

func hybridCounters() map[int]uint64 {
	counters := map[int]uint64{}
	for _, unit := range []string{"cpu_core", "cpu_atom", "cpu_lowpower"} {
		folder := "/sys/bus/event_source/devices/" + unit
		number, _ := readNumber(folder + "/type")
		for _, cpu := range readCPUs(folder + "/cpus") {
			counters[cpu] = uint64(number)
		}
	}
	return counters
}

// readCPUs reads a list such as 0-3,8 from a file of the kernel. A missing file lists none.
func readCPUs(path string) []int {
	text, _ := os.ReadFile(path)
	var cpus []int
	for span := range strings.SplitSeq(string(text), ",") {
		first, last := 0, -1
		if n, _ := fmt.Sscanf(span, "%d-%d", &first, &last); n == 1 {
			last = first
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func readNumber(path string) (int, bool) {
	text, _ := os.ReadFile(path)
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return n, err == nil
}

// setting reads one of the kernel's settings. It is a variable so that tests can play another machine.
var setting = func(name string) (int, bool) { return readNumber("/proc/sys/kernel/" + name) }
