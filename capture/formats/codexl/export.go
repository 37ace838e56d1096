package codexl

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracedeck/capture/analysis"
	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// fileVersion is that of the last Radeon Compute Profiler, whose layout this follows.
const fileVersion = "5.6"

type launch struct {
	id, process, call   trace.ID
	index, durationNS   int64
	name, global, local trace.Str
}

// caller is where a call stands among those of its thread, from 1.
type caller struct{ tid, index int64 }

// Export writes the counter table: a row for each dispatch in the order of submission, and a column for each counter.
func Export(j *emit.Job) error {
	dispatches, dispatchErr := trace.Dispatches.Count(j.Trace)
	calls, callErr := trace.Calls.Count(j.Trace)
	counters, counterErr := analysis.ReadCounters(j.Trace)
	if err := errors.Join(dispatchErr, callErr, counterErr); err != nil {
		return err
	}
	j.Expect(2*dispatches + calls)
	launches, api, err := readLaunches(j)
	if err != nil {
		return err
	}
	callers, err := readCallers(j, launches)
	if err != nil {
		return err
	}
	writePreamble(j, api)
	names := []string{"Method", "ExecutionOrder", "ThreadID", "CallIndex", "GlobalWorkSize", "WorkGroupSize", "Time"}
	first := len(names)
	for _, name := range counters.Names {
		names = append(names, units.Printable(name))
	}
	out, row := j.CSV(), make([]tabular.Cell, len(names))
	err = out.Header(names)
	for i := 0; i < len(launches) && err == nil; i++ {
		clear(row)
		launches[i].fill(j.Trace, row, i+1, callers[launches[i].call])
		for at, name := range counters.Names {
			row[first+at] = tabular.Float(counters.Value(launches[i].id, name))
		}
		for c := range row {
			row[c] = cmp.Or(row[c], tabular.String("NA"))
		}
		err = cmp.Or(out.Row(row), j.Advance(1))
	}
	return err
}

func (l *launch) fill(t *trace.Trace, row []tabular.Cell, order int, from caller) {
	size := func(s trace.Str) tabular.Cell {
		if s == 0 {
			return tabular.String("NULL")
		}
		return tabular.String("{" + strings.ReplaceAll(t.Text(s), "x", " ") + "}")
	}
	row[0], row[1], row[4], row[5] = tabular.String(t.Text(l.name)), tabular.Int(order), size(l.global), size(l.local)
	if from.index > 0 {
		row[2], row[3] = tabular.Int(from.tid), tabular.Int(from.index)
	}
	if l.durationNS >= 0 {
		row[6] = tabular.String(fmt.Sprintf("%d.%06d", l.durationNS/1e6, l.durationNS%1e6))
	}
}

func readLaunches(j *emit.Job) (launches []launch, api trace.Str, err error) {
	err = emit.Each(j, trace.Dispatches, func(d *trace.Dispatch) {
		api = cmp.Or(api, d.API)
		launches = append(launches, launch{
			d.ID, d.Process, d.Call, d.Index, trace.Duration(d.StartNS, d.EndNS), d.Name, d.GlobalSize, d.LocalSize,
		})
	})
	slices.SortFunc(launches, func(x, y launch) int {
		return cmp.Or(cmp.Compare(x.process, y.process), cmp.Compare(x.index, y.index), cmp.Compare(x.id, y.id))
	})
	return launches, api, err
}

func readCallers(j *emit.Job, launches []launch) (map[trace.ID]caller, error) {
	callers, made := map[trace.ID]caller{}, map[[2]int64]int64{}
	for _, l := range launches {
		callers[l.call] = caller{}
	}
	return callers, emit.Each(j, trace.Calls, func(call *trace.Call) {
		thread := [2]int64{int64(call.Process), call.TID}
		made[thread]++
		if _, wanted := callers[call.ID]; wanted {
			callers[call.ID] = caller{call.TID, made[thread]}
		}
	}, "id", "process_id", "tid")
}

// cellStart finds where a spreadsheet would start a formula or a quotation within a header line, which has no quoting.
var cellStart = regexp.MustCompile(`([,;|])([=+\-@"])`)

func writePreamble(j *emit.Job, api trace.Str) {
	t := j.Trace
	line := func(name, value string) {
		fmt.Fprintf(j.Out, "#%s=%s\n", name, cellStart.ReplaceAllString(units.Printable(value), "$1 $2"))
	}
	program, args := t.Meta(trace.MetaApplication), ""
	if words, err := shellquote.Split(t.Meta(trace.MetaCommand)); err == nil && len(words) > 0 {
		program, args = words[0], shellquote.Join(words[1:]...)
	}
	line("ProfileFileVersion", fileVersion)
	line("ProfilerVersion", strings.TrimSpace("Tracedeck "+t.Meta(trace.MetaVersion)))
	titles := map[trace.Str]string{trace.APIOpenCL: "OpenCL", trace.APIVulkan: "Vulkan"}
	line("API", cmp.Or(titles[api], strings.ToUpper(t.Text(api))))
	line("Application", program)
	line("ApplicationArgs", args)
	line("WorkingDirectory", t.Meta(trace.MetaDirectory))
	variables, _ := shellquote.Split(t.Meta(trace.MetaEnvironment)) // it was joined by the same rules
	for _, variable := range variables {
		line("EnvVar", variable)
	}
	line("OS Version", "") // a capture does not hold it
	line("DisplayName", t.Meta(trace.MetaApplication))
	fmt.Fprintf(j.Out, "#ListSeparator=%c\n", cmp.Or(j.Separator, ','))
}
