// Package pprof reads and writes the profiles of pprof, which Go and many other runtimes and profilers use.
package pprof

import (
	"cmp"
	"maps"
	"slices"

	pprof "github.com/google/pprof/profile"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
)

// The labels that say whose a sample is.
const (
	labelProcess = "process"
	labelThread  = "thread"
	labelPID     = "pid"
	labelTID     = "tid"
)

// countType is the sample type that holds the number of samples.
const countType = "samples"

type exporter struct {
	from      *profile.Profile
	to        *pprof.Profile
	functions map[sourceFunction]*pprof.Function
}

type sourceFunction struct {
	id   profile.FunctionID
	file trace.Str
}

type sampleKey struct {
	profile.ThreadID
	stack trace.ID
}

// Export writes a sample for each thread and stack. Its values are the number of samples of the first event, and
// then the weight of each event.
func Export(j *emit.Job) error {
	p, err := profile.LoadSampled(j.Trace)
	if err != nil {
		return err
	}
	e := exporter{from: p, functions: map[sourceFunction]*pprof.Function{}, to: &pprof.Profile{
		TimeNanos: max(j.Trace.MetaInt(trace.MetaStartUnixNS), 0), DurationNanos: max(j.Trace.MetaInt(trace.MetaDurationNS), 0),
	}}
	columns := e.addTypes()
	count, _ := trace.CPUSamples.Count(j.Trace) // reading them reports the error
	j.Expect(count)
	values := map[sampleKey][]int64{}
	err = emit.Each(j, trace.CPUSamples, func(s *trace.CPUSample) {
		key := sampleKey{profile.ThreadID{Process: s.Process, TID: s.TID}, s.Stack}
		if values[key] == nil {
			values[key] = make([]int64, len(e.to.SampleType))
		}
		values[key][columns[s.Event]] += s.Weight
		if columns[s.Event] == 1 {
			values[key][0] += s.Samples
		}
	})
	if err != nil {
		return err
	}
	e.addLocations()
	if err := e.addSamples(values); err != nil {
		return err
	}
	return e.to.Write(j.Out)
}

// addTypes returns the place of each event among a sample's values.
func (e *exporter) addTypes() map[trace.ID]int {
	columns := map[trace.ID]int{}
	e.to.SampleType = []*pprof.ValueType{{Type: countType, Unit: "count"}}
	for _, event := range e.from.Events {
		kind := &pprof.ValueType{Type: event.Name, Unit: event.Unit}
		if event.Name == "clock" {
			kind.Type = "cpu"
		} else if event.Unit != trace.UnitNanoseconds && event.Unit != "bytes" {
			kind.Unit = "count"
		}
		if len(columns) == 0 {
			e.to.DefaultSampleType, e.to.PeriodType = kind.Type, kind
		}
		columns[event.ID] = len(e.to.SampleType)
		e.to.SampleType = append(e.to.SampleType, kind)
	}
	return columns
}

func (e *exporter) addLocations() {
	for id, module := range e.from.Modules {
		// Saying that all is known keeps pprof from looking for the files.
		e.to.Mapping = append(e.to.Mapping, &pprof.Mapping{
			ID: uint64(id + 1), File: cmp.Or(module.Path, module.Name), BuildID: module.BuildID,
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		})
	}
	for id, location := range e.from.Locations[1:] {
		mapping := e.to.Mapping[location.Module]
		mapping.Limit = max(mapping.Limit, location.Address+1)
		l := &pprof.Location{ID: uint64(id + 1), Mapping: mapping, Address: location.Address}
		for _, frame := range slices.Backward(location.Frames) {
			l.Line = append(l.Line, pprof.Line{Function: e.function(frame), Line: int64(frame.Line)})
		}
		e.to.Location = append(e.to.Location, l)
	}
	// pprof takes the first mapping for the program.
	rank := func(m *pprof.Mapping) int64 {
		if m.Limit <= 1 {
			return 2
		}
		return e.from.Modules[m.ID-1].System
	}
	slices.SortStableFunc(e.to.Mapping, func(a, b *pprof.Mapping) int { return cmp.Compare(rank(a), rank(b)) })
}

func (e *exporter) function(frame profile.Frame) *pprof.Function {
	key := sourceFunction{frame.Function, frame.File}
	if e.functions[key] == nil {
		f := &pprof.Function{ID: uint64(len(e.functions) + 1), Name: e.from.Functions[key.id].Name, Filename: e.from.Trace.Text(key.file)}
		e.functions[key] = f
		e.to.Function = append(e.to.Function, f)
	}
	return e.functions[key]
}

func (e *exporter) addSamples(values map[sampleKey][]int64) error {
	threads := map[profile.ThreadID]*profile.Thread{}
	for key := range values {
		threads[key.ThreadID] = &profile.Thread{ThreadID: key.ThreadID}
	}
	if err := profile.NameThreads(e.from.Trace, threads); err != nil {
		return err
	}
	var stack []trace.ID
	for _, key := range slices.SortedFunc(maps.Keys(values), func(a, b sampleKey) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.TID, b.TID), cmp.Compare(a.stack, b.stack))
	}) {
		sample := &pprof.Sample{Value: values[key], Label: map[string][]string{}, NumLabel: map[string][]int64{}}
		stack = e.from.Stack(stack[:0], key.stack)
		for _, location := range stack {
			sample.Location = append(sample.Location, e.to.Location[location-1])
		}
		thread := threads[key.ThreadID]
		for label, text := range map[string]string{labelProcess: thread.ProcessName, labelThread: thread.Name} {
			if text != "" {
				sample.Label[label] = []string{text}
			}
		}
		for label, number := range map[string]int64{labelPID: thread.PID, labelTID: thread.TID} {
			if number > 0 {
				sample.NumLabel[label] = []int64{number}
			}
		}
		e.to.Sample = append(e.to.Sample, sample)
	}
	return nil
}
