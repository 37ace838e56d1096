package hip

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/internal/option"
)

const apiName = "hip"

// Source is HIP.
var Source = source.Source{
	Title:     "HIP",
	Systems:   source.LinuxOnly,
	API:       apiName,
	Libraries: []string{"libamdhip64.so", "amdhip64"},
	Obstacle:  func(launch *source.Launch) string { return Advice(launch.Env) },
	Calls:     &Calls,
	Options:   []option.Option{when},
	Plan:      plan,
	Examine:   examine,
}

var when = option.Option{
	Name: "profiling.hip", Label: "HIP", Value: "WHEN", Default: "auto", Choices: []string{"auto", "on", "off"},
	Help: "Run the program under AMD's rocprofv3: auto does for one that loads the HIP runtime",
}

// plan runs a HIP program under rocprofv3. Without that tool the program runs as it is, and the engine explains the
// empty capture.
func plan(request *source.Request) (func() source.Collector, error) {
	forced := request.Options.Text(when) == "on"
	tool := toolOf(request)
	switch {
	case forced && runtime.GOOS == "windows":
		return nil, errors.New("HIP is unavailable on Windows: it is captured through AMD's rocprofv3, which runs only on Linux")
	case forced && tool == "" && request.Program != nil:
		return nil, fmt.Errorf("HIP is captured through AMD's rocprofv3, which was not found. %s", InstallAdvice)
	case tool == "":
		return nil, nil
	}
	for _, part := range request.TriggerParts {
		if !slices.Contains([]string{"dispatches", "kernel", "skip", "count"}, part) {
			return nil, fmt.Errorf("a HIP program runs under rocprofv3, which records the whole run, so its trigger can "+
				"have only "+
				`a dispatch range, a kernel filter, skip and count. Remove --%s, or leave HIP out with "--hip off"`, part)
		}
	}
	spoolDir, err := request.SpoolDir()
	p := request.Plan
	session := Session{
		Tool:      tool,
		Counters:  request.TakeCounters(),
		Parent:    filepath.Join(spoolDir, "rocprofv3"),
		Selection: Selection{First: p.FirstDispatch, End: p.EndDispatch, Kernel: p.Kernel, Skip: p.Skip, Count: p.Count},
	}
	return func() source.Collector { return &collector{Session: session} }, err
}

// toolOf returns the rocprofv3 that a request's program should run under, or "".
func toolOf(request *source.Request) string {
	choice := request.Options.Text(when)
	if request.Program == nil || choice == "off" {
		return ""
	}
	tool := ToolFor(*request.Program)
	switch {
	case tool == "", choice == "on", slices.Equal(request.APIs, []string{apiName}):
		return tool
	case request.Allows(apiName) && request.Has(source.Profiling) && Uses(*request.Program):
		return tool
	}
	return ""
}

// collector imports what rocprofv3 wrote, once the program has ended.
type collector struct {
	source.Idle
	Session
	pid                int
	originNS, launchNS int64
	result             Result
}

var _ interface {
	source.Wrapper
	source.Importer
} = (*collector)(nil)

func (c *collector) Open(target source.Target) error {
	c.pid = target.PID
	c.launchNS = Now()
	c.originNS = c.launchNS - (spool.Now() - target.OriginNS)
	return nil
}

func (c *collector) Enable(on bool) error {
	c.Session.Enable(on)
	return nil
}

func (c *collector) Close(out source.Output, progress source.Progress) (err error) {
	const steps = 1000
	_, gone := program.Describe(c.pid)
	c.result, err = c.Collect(Target{
		Writer: out.Writer(), OriginNS: c.originNS, LaunchNS: c.launchNS, Running: gone == nil,
		Progress: func(share float64) { progress("Importing rocprofv3's results", int(share*steps), steps) },
		Process: func(pid int64) trace.ID {
			if pid == trace.Null {
				return out.Process(c.pid, "")
			}
			return out.Process(int(pid), "")
		},
	})
	return err
}

func (c *collector) Imported() source.Imported { return source.Imported(c.result) }
