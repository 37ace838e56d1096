package cpu

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
	"tracedeck/internal/units"
)

// Collector samples one target. Drain empties the kernel's rings and unwinds, and so does a goroutine of its own
// when they fill up sooner, so that a slow write to the capture loses nothing.
type Collector struct {
	options Options
	session *perf.Session
	reader  sync.WaitGroup

	mu      sync.Mutex
	tracker *tracker

	output      *output
	spare       rows         // memory for the tracker to fill next
	held        rows         // with KeepLast, those that are written at the end
	window      trace.Window // what a recovery finds of held
	reported    counts
	everEnabled bool
}

// NewCollector returns a collector that has not been opened.
func NewCollector(options Options) *Collector { return &Collector{options: options} }

// Open starts sampling.
func (c *Collector) Open(target source.Target) (err error) {
	config := c.options.config(target.PID)
	if !target.Launched && config.PID > 0 {
		own := program.Family(os.Getpid()) // the target may be the shell that started us
		config.Descendants = slices.DeleteFunc(program.Family(target.PID)[1:], func(pid int) bool {
			return slices.Contains(own, pid) && !slices.Contains(own, target.PID)
		})
	}
	c.session, err = perf.Open(config)
	if err != nil {
		return err
	}
	c.tracker = newTracker(target.OriginNS, config.StackBytes)
	if target.Launched {
		c.tracker.awaited = target.PID
	} else if target.PID > 0 {
		c.tracker.process(target.PID)
	}
	for _, pid := range config.Descendants {
		c.tracker.process(pid)
	}
	c.reader.Go(func() {
		for c.session.Wait() {
			c.mu.Lock()
			c.session.Read(c.tracker)
			c.mu.Unlock()
		}
	})
	return nil
}

// Enable pauses or resumes.
func (c *Collector) Enable(on bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.everEnabled = c.everEnabled || on
	if on == c.tracker.enabled {
		return nil
	}
	c.session.Read(c.tracker)
	c.tracker.enabled = on
	c.tracker.gapNS = perf.Now()
	c.tracker.cutOff(-1, c.tracker.gapNS)
	return c.session.Enable(on)
}

// Drain writes the samples so far.
func (c *Collector) Drain(out source.Output) error {
	w := out.Writer()
	if c.output == nil {
		c.output = newOutput(w)
		c.describe(w)
	}
	c.mu.Lock()
	c.session.Read(c.tracker)
	gathered := c.tracker.rows
	lists := c.tracker.stacks.Lists
	processes := c.tracker.unannounced
	now := c.tracker.counts
	nowNS := c.tracker.nowNS()
	c.tracker.rows = c.spare
	c.tracker.unannounced = nil
	c.mu.Unlock()

	for _, p := range processes {
		c.output.processes = append(c.output.processes, out.Process(p.pid, p.name))
	}
	c.output.stacks.Save(lists)
	c.output.writeThreads(&gathered)
	if c.options.KeepLast > 0 {
		sinceNS := nowNS - c.options.KeepLast.Nanoseconds()
		c.window.Add(w, nowNS, func() { c.output.writeEvents(&gathered) })
		c.window.Forget(w, sinceNS)
		c.held.keepLast(&gathered, sinceNS)
	} else {
		c.output.writeEvents(&gathered)
	}
	c.spare = gathered.emptied()
	out.Collected(now.samples - c.reported.samples)
	out.Dropped(now.lost - c.reported.lost)
	c.reported = now
	return out.Writer().Err()
}

// describe says what is sampled, and what of the options could not be had.
func (c *Collector) describe(w *trace.Writer) {
	s := c.session
	for i, event := range s.Events {
		trace.CPUEvents.Put(w, trace.CPUEvent{ID: trace.ID(i + 1), Name: string(event), Unit: unitOf(event)})
	}
	w.SetMeta(trace.MetaCPUEvent, string(s.Events[0]))
	w.SetMetaInt(trace.MetaCPUFrequency, int64(s.Frequency))
	w.SetMetaInt(trace.MetaCPUKernel, 0)
	if s.Kernel {
		w.SetMetaInt(trace.MetaCPUKernel, 1)
	}
	if folders := c.options.SymbolFolders; folders != nil {
		w.SetMeta(trace.MetaCPUSymbols, strings.Join(folders, string(os.PathListSeparator)))
	}
	if len(s.Missing) > 0 && len(c.options.Events) > 0 {
		w.Notice(fmt.Sprintf("This machine has no counter for %s, as is usual in a virtual machine. The CPU samples are of %s.",
			perf.List(s.Missing), perf.List(s.Events)))
	}
	for _, pid := range s.Refused {
		w.Notice(fmt.Sprintf("The child process %d has no CPU samples: it is another user's, or has raised its privileges.", pid))
	}
	if s.Frequency < c.options.Frequency {
		w.Notice(fmt.Sprintf("The kernel limits sampling to %d Hz. "+
			"Raise that with: sudo sysctl kernel.perf_event_max_sample_rate=%d",
			s.Frequency, c.options.Frequency))
	}
}

// Close stops sampling, writes the last samples and translates their addresses.
func (c *Collector) Close(out source.Output, progress source.Progress) error {
	defer c.tracker.modules.close()
	c.session.EndWaiting()
	err := c.Enable(false)
	c.reader.Wait()
	c.session.Close()
	if err := cmp.Or(err, c.Drain(out)); err != nil {
		return err
	}
	c.window.Forget(out.Writer(), math.MaxInt64)
	c.output.writeEvents(&c.held)
	c.summarize(out.Writer())
	modules := c.tracker.modules.used
	for _, m := range modules {
		m.id = c.output.stacks.Module(m.number)
	}
	c.tracker.stacks = stacks.Store{}
	c.output = nil // translating reads them back from the capture
	t := translator{w: out.Writer(), folders: c.options.SymbolFolders, progress: progress}
	return t.translate(modules)
}

func (c *Collector) summarize(w *trace.Writer) {
	n := c.reported
	if n.tooDeep*100 > n.samples {
		advice := ""
		if c.options.StackBytes < maxStackBytes {
			advice = fmt.Sprintf(" The option cpu.stack-kb raises that to at most %d.", maxStackBytes>>10)
		}
		w.Notice(fmt.Sprintf("%s of the CPU samples have a stack deeper than the %d KiB that were copied; "+
			"they are shown under %s.%s",
			units.Percent(float64(n.tooDeep)/float64(n.samples)), min(c.options.StackBytes, maxStackBytes)>>10,
			trace.ModuleTruncated, advice))
	}
	if n.cutAtPage*20 > n.samples {
		w.Notice(fmt.Sprintf("In %s of the CPU samples the kernel's copy of the stack ended at a page that the program "+
			"had not used yet. They are shown under %s, with the callers that frame pointers give: build with "+
			"-fno-omit-frame-pointer for all.",
			units.Percent(float64(n.cutAtPage)/float64(n.samples)), trace.ModuleTruncated))
	}
	if n.lost > 0 {
		w.Notice(fmt.Sprintf("%s were lost because the recorder fell behind. Lower cpu.frequency or cpu.stack-kb.",
			units.Counted(n.lost, "CPU sample or context switch", "CPU samples and context switches")))
	}
	if n.throttled {
		w.Notice("The kernel skipped CPU samples because they took too long. Lower cpu.frequency.")
	}
}

// ExplainEmpty says why there are no samples.
func (c *Collector) ExplainEmpty() string {
	if c.reported.samples > 0 || !c.everEnabled {
		return ""
	}
	return fmt.Sprintf("No CPU sample was taken: no thread ran for %s while recording was on. "+
		"Raise --frequency for so short a run.",
		units.Duration(1e9/int64(c.session.Frequency)))
}

// Probe tells what would be sampled with the options, or why nothing can be.
func (o Options) Probe() (perf.Abilities, error) { return perf.Probe(o.config(0)) }
