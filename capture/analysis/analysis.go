// Package analysis explains a capture: statistics by name, how busy its devices were, and findings. Annotate works
// them out as the capture is written and stores them in small tables, so that reading them back costs the
// same however many events there are.
package analysis

import (
	"cmp"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
)

// Summary is all that the analysis knows about a capture.
type Summary struct {
	Totals
	// Devices lists the devices that were given timed work.
	Devices []Device
	// The statistics, each with the greatest total time first.
	Kernels, Calls, Transfers, Markers []Stat
	// InFlight lists the first few events of each table that never finished. Totals counts them all.
	InFlight []Unfinished
	Findings []Finding
}

type (
	// Totals is the first of the rows in which a summary is stored.
	Totals = trace.Totals
	// Unfinished is work that never ended.
	Unfinished = trace.Unfinished
	// Stat sums the events of one name.
	Stat = trace.Stat
	// Device sums a device's work.
	Device = trace.Device
)

// Finding is a finding with the events that it links to.
type Finding struct {
	trace.Finding
	Events []trace.FindingEvent
}

// Annotate analyses what has been written and stores the result. Call it just before Publish, when the meta table
// and the processes are final. It replaces what an earlier call stored, and keeps findings of rules not its own.
//
// The calls of an API mean what known says, or else what the capture does. The part of that which applies is stored too.
func Annotate(w *trace.Writer, known ...api.Calls) error {
	t, err := w.View()
	if err != nil {
		return err
	}
	apis, err := api.Read(t, known...)
	if err != nil {
		return err
	}
	s, err := analyse(t, apis)
	if err != nil {
		return err
	}
	apis.StoreUsed(w)
	replace(w, trace.SummaryTotals, []Totals{s.Totals})
	replace(w, trace.InFlight, s.InFlight)
	replace(w, trace.DeviceUsage, s.Devices)
	replace(w, trace.Statistics, slices.Concat(s.Kernels, s.Calls, s.Transfers, s.Markers))
	trace.Findings.Clear(w)
	trace.FindingEvents.Clear(w)
	for _, finding := range s.Findings {
		trace.Findings.Put(w, finding.Finding)
		for _, event := range finding.Events {
			trace.FindingEvents.Put(w, event)
		}
	}
	return w.Err()
}

func replace[T any](w *trace.Writer, table trace.Table[T], rows []T) {
	table.Clear(w)
	for _, row := range rows {
		table.Put(w, row)
	}
}

// Summarize returns the capture's summary. One that was saved without Annotate is analysed on the spot.
func Summarize(t *trace.Trace) (*Summary, error) {
	totals, err := trace.SummaryTotals.All(t)
	if err != nil {
		return nil, err
	}
	if len(totals) == 0 {
		apis, err := api.Read(t)
		if err != nil {
			return nil, err
		}
		return analyse(t, apis)
	}
	s := &Summary{Totals: totals[0]}
	s.InFlight, err = trace.InFlight.All(t)
	if err != nil {
		return nil, err
	}
	s.Devices, err = trace.DeviceUsage.All(t)
	if err != nil {
		return nil, err
	}
	stats, err := trace.Statistics.All(t)
	if err != nil {
		return nil, err
	}
	for _, stat := range stats {
		if list := s.stats(Source(stat.Table)); list != nil {
			*list = append(*list, stat)
		}
	}
	s.Findings, err = storedFindings(t)
	return s, err
}

// Stats returns the statistics of one source.
func (s *Summary) Stats(source Source) []Stat { return *s.stats(source) }

func (s *Summary) stats(source Source) *[]Stat {
	switch source {
	case Kernels:
		return &s.Kernels
	case Calls:
		return &s.Calls
	case Transfers:
		return &s.Transfers
	case Markers:
		return &s.Markers
	}
	return nil
}

func storedFindings(t *trace.Trace) ([]Finding, error) {
	rows, err := trace.Findings.All(t)
	if err != nil {
		return nil, err
	}
	events, err := trace.FindingEvents.All(t)
	var findings []Finding
	for _, row := range rows {
		findings = append(findings, Finding{Finding: row})
	}
	for _, event := range events {
		at, found := slices.BinarySearchFunc(rows, event.Finding, func(f trace.Finding, id trace.ID) int { return cmp.Compare(f.ID, id) })
		if found {
			findings[at].Events = append(findings[at].Events, event)
		}
	}
	return findings, err
}
