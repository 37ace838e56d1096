package app

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/hip"
	"tracedeck/capture/trace"
	"tracedeck/settings"
	"tracedeck/workflows"
)

// The workflow's options for HIP.
const (
	OptionHIP      = "profiling.hip"
	OptionCounters = "profiling.counters"
)

func init() { collectorMakers = append(collectorMakers, hipCollectorFor) }

// hipCollectorFor runs a HIP program under rocprofv3. Without that tool the program runs as it is, and the engine
// explains the empty capture.
func hipCollectorFor(a *App, request Request) (func() engine.Collector, error) {
	counters, err := hip.ParseCounters(request.Workflow.Option(OptionCounters))
	if err != nil {
		return nil, err
	}
	tool, forced := hipTool(request), request.Workflow.Option(OptionHIP) == "on"
	switch {
	case tool == "" && forced && request.PID == 0 && !request.watched:
		return nil, fmt.Errorf("HIP is captured through AMD's rocprofv3, which was not found. %s", hip.InstallAdvice)
	case tool == "" && len(counters) > 0 && !HasCUDA():
		return func() engine.Collector { return noCounters{} }, nil
	case tool == "":
		return nil, nil
	}
	t := request.Workflow.Trigger
	if rest := (workflows.Trigger{Dispatches: t.Dispatches, Kernel: t.Kernel, Skip: t.Skip, Count: t.Count}); rest != t {
		return nil, fmt.Errorf("a HIP program runs under rocprofv3, which records the whole run, so its trigger can have only a dispatch "+
			`range, a kernel filter, skip and count. Remove %s, or leave HIP out with "--hip off"`, t.Flags(rest)[0])
	}
	spoolDir, err := a.Paths.SpoolDir()
	session := hip.Session{
		Tool: tool, Counters: counters, Parent: filepath.Join(spoolDir, "rocprofv3"),
		Selection: hip.Selection{First: t.Dispatches.Start, End: t.Dispatches.End, Kernel: t.Kernel, Skip: t.Skip, Count: t.Count},
	}
	return func() engine.Collector { return &hipCollector{Session: session} }, err
}

// hipTool returns the rocprofv3 that a request's program should run under, or "".
func hipTool(request Request) string {
	entry, choice := request.Application, request.Workflow.Option(OptionHIP)
	p := program.Program{Args: append([]string{entry.Program}, entry.Args...), Env: append(os.Environ(), entry.Env...)}
	if entry.Dir != "" {
		p.Dir = settings.Absolute(entry.Dir)
	}
	p.Path, _ = program.Find(settings.ExpandHome(entry.Program), p.Dir) // the launch has found it already
	tool := hip.ToolFor(p)
	switch {
	case tool == "", request.PID != 0, request.watched, choice == "off":
		return ""
	case choice == "on", slices.Equal(entry.APIs, []string{"hip"}):
		return tool
	case !entry.Captures("hip") || !request.Workflow.Has(workflows.ModuleProfiling) || !hip.Uses(p):
		return ""
	}
	return tool
}

// atClose is the part of a collector that has nothing to do while the program runs.
type atClose struct{}

func (atClose) Open(engine.Target) error  { return nil }
func (atClose) Enable(bool) error         { return nil }
func (atClose) Drain(engine.Output) error { return nil }

// noCounters tells the capture's reader why the counters that were asked for are missing.
type noCounters struct{ atClose }

func (noCounters) Close(out engine.Output, _ func(string, int, int)) error {
	out.Writer().Notice("Counters are unavailable: they are read only from CUDA programs, and from HIP programs that run under AMD's rocprofv3. " +
		"For Vulkan there is --counters pipeline.")
	return nil
}

type hipCollector struct {
	atClose
	hip.Session
	pid                int
	originNS, launchNS int64
	result             hip.Result
}

func (c *hipCollector) Open(target engine.Target) error {
	c.pid, c.launchNS = target.PID, hip.Now()
	c.originNS = c.launchNS - (spool.Now() - target.OriginNS)
	return nil
}

func (c *hipCollector) Enable(on bool) error {
	c.Session.Enable(on)
	return nil
}

func (c *hipCollector) Close(out engine.Output, progress func(what string, done, total int)) error {
	const steps = 1000
	_, gone := program.Describe(c.pid)
	result, err := c.Collect(hip.Target{
		Writer: out.Writer(), OriginNS: c.originNS, LaunchNS: c.launchNS, Running: gone == nil,
		Progress: func(share float64) { progress("Importing rocprofv3's results", int(share*steps), steps) },
		Process: func(pid int64) trace.ID {
			if pid == trace.Null {
				return out.Process(c.pid, "")
			}
			return out.Process(int(pid), "")
		},
	})
	c.result = result
	return err
}

var _ engine.Wrapper = (*hipCollector)(nil)

func (c *hipCollector) Imported() (engine.Status, string) {
	r := c.result
	return engine.Status{Dispatches: r.Dispatches, Calls: r.Calls, Transfers: r.Transfers, Dropped: r.Dropped}, r.EmptyReason
}
