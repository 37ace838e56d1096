package perf

import (
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// play stands in for a kernel with a paranoia level that refuses some events. It opens the others.
func play(t *testing.T, level int, refuse func(attr *unix.PerfEventAttr, tid int) error) {
	realOpen, realSetting := openEvent, setting
	t.Cleanup(func() { openEvent, setting = realOpen, realSetting })
	setting = func(name string) (int, bool) {
		return map[string]int{"perf_event_paranoid": level}[name], name == "perf_event_paranoid"
	}
	openEvent = func(attr *unix.PerfEventAttr, tid, cpu int) (int, error) {
		if err := refuse(attr, tid); err != nil {
			return -1, err
		}
		return realOpen(attr, tid, cpu)
	}
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	for _, c := range []struct {
		level, pid int
		errno      error
		want       string
	}{
		{3, os.Getpid(), unix.EACCES, "kernel.perf_event_paranoid is 3; allow it with: sudo sysctl kernel.perf_event_paranoid=2"},
		{4, os.Getpid(), unix.EPERM, "sudo sysctl kernel.perf_event_paranoid=2"},
		{2, WholeSystem, unix.EACCES, "whole system because kernel.perf_event_paranoid is 2; allow it with: sudo sysctl kernel.perf_event_paranoid=0"},
		{2, os.Getpid(), unix.EACCES, "a security module"},
		{2, os.Getppid(), unix.EACCES, "another user's"},
		{2, os.Getpid(), unix.ENOSYS, "CONFIG_PERF_EVENTS"},
		{2, os.Getpid(), unix.EMFILE, "--nofile"},
	} {
		t.Run(c.want, func(t *testing.T) {
			play(t, c.level, func(_ *unix.PerfEventAttr, tid int) error {
				if c.pid == os.Getppid() && (tid == 0 || tid == os.Getpid()) {
					return nil
				}
				return c.errno
			})
			if _, err := Open(Config{PID: c.pid, Frequency: 1000, StackBytes: 8192}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// gVisor answers every call with ENODEV, and has none of the kernel's settings for perf events.
func TestASandboxIsNotTakenForAFilter(t *testing.T) {
	play(t, 0, func(*unix.PerfEventAttr, int) error { return unix.ENODEV })
	realOpen := openWithFlags
	t.Cleanup(func() { openWithFlags = realOpen })
	openWithFlags = func(int) error { return unix.ENODEV }
	setting = func(string) (int, bool) { return 0, false }
	if _, err := Probe(Config{Frequency: 1000}); err == nil || !strings.Contains(err.Error(), "sandbox has no perf events") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsRefusedIsLeftOut(t *testing.T) {
	play(t, 2, func(attr *unix.PerfEventAttr, _ int) error {
		if attr.Type == unix.PERF_TYPE_HARDWARE {
			return unix.ENOENT
		}
		if attr.Bits&unix.PerfBitExcludeKernel == 0 {
			return unix.EACCES
		}
		return nil
	})
	s, err := Open(Config{PID: os.Getpid(), Events: Counters, Frequency: 1000, StackBytes: 8192})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if s.Kernel || !slices.Equal(s.Events, []Event{Clock}) || !slices.Equal(s.Missing, Counters) {
		t.Errorf("got %+v", s.Abilities)
	}
}

// The clock stands in for each counter, so that this runs on a machine without them too.
func TestCountersAreAskedForByTheirCodes(t *testing.T) {
	var asked []uint64
	play(t, 2, func(attr *unix.PerfEventAttr, _ int) error {
		if attr.Type == unix.PERF_TYPE_HARDWARE {
			asked = append(asked, attr.Config&0xffffffff)
			attr.Type, attr.Config = unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_CPU_CLOCK
		}
		return nil
	})
	a, err := Probe(Config{Events: Counters, Frequency: 1000, StackBytes: 8192})
	if err != nil || !slices.Equal(a.Events, Counters) || !slices.Equal(slices.Compact(asked), []uint64{0, 1, 3, 5}) {
		t.Errorf("got %+v, %v after asking for %v", a, err, asked)
	}
}

type tally struct {
	Handler
	samples, lost, lastNS int64
	backwards             bool
}

func (h *tally) Sampled(s *Sample) {
	h.samples, h.backwards, h.lastNS = h.samples+1, h.backwards || s.TimeNS < h.lastNS, s.TimeNS
}
func (h *tally) Lost(_ Origin, _, records int64) { h.lost += records }
func (*tally) Switched(Origin, Switch)           {}
func (*tally) Mapped(Origin, Mapping)            {}
func (*tally) Forked(Origin, int, int)           {}
func (*tally) Exited(Origin)                     {}
func (*tally) Throttled()                        {}

func TestAFullRingCountsWhatItLoses(t *testing.T) {
	s, err := Open(Config{PID: os.Getpid(), Frequency: 2000, StackBytes: 63 << 10})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var h tally
	for round := 0; h.lost == 0; round++ {
		if round == 200 {
			t.Fatalf("nothing was lost in %d samples", h.samples)
		}
		for end := Now() + 100e6 + int64(round)*5e6; Now() < end; {
			continue
		}
		s.Read(&h)
	}
	if h.samples == 0 || h.backwards {
		t.Errorf("got %+v", h)
	}
}
