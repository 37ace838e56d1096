// Package analysis explains a capture: statistics by name, how busy its devices were, and findings. Annotate works
// them out as the capture is written and stores them in small tables, so that reading them back costs the
// same however many events there are.
package analysis

import (
	"cmp"
	"slices"

	"tracedeck/capture/trace"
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

// Totals describes the events as a whole.
type Totals struct {
	// FirstNS and LastNS bound the calls, dispatches, transfers and markers. They are Null when none has a time.
	FirstNS int64 `col:"first_ns"`
	LastNS  int64 `col:"last_ns"`
	// WallNS is the length of the recording or, where that is not known, of the events.
	WallNS int64 `col:"wall_ns"`
	// Unfinished counts the calls, dispatches and transfers that never finished.
	Unfinished int64 `col:"unfinished"`
	// Unrecorded counts the dispatches that ran between recorded ones but were left out, as a kernel filter does.
	Unrecorded int64 `col:"unrecorded"`
	// Unchecked has a sentence on each rule that the capture lacks the evidence for.
	Unchecked string `col:"unchecked"`
	// Allocations counts those that the rules examined.
	Allocations int64 `col:"allocations"`
}

// Unfinished is an event that had begun, or was waiting to, when the recording ended.
type Unfinished struct {
	Table   string   `col:"event_table"`
	Event   trace.ID `col:"event_id"`
	Process trace.ID `col:"process_id"`
	Name    string   `col:"name"`
	// SinceNS is when it was called or queued.
	SinceNS int64 `col:"since_ns"`
}

// Finding is a finding with the events that it links to.
type Finding struct {
	trace.Finding
	Events []trace.FindingEvent
}

var (
	totalsTable   = trace.NewPrivateTable[Totals]("totals")
	inFlightTable = trace.NewPrivateTable[Unfinished]("in_flight")
)

// Annotate analyses what has been written and stores the result. Call it just before Publish, when the meta table
// and the processes are final. It replaces what an earlier call stored, and keeps findings of rules not its own.
func Annotate(w *trace.Writer) error {
	t, err := w.View()
	if err != nil {
		return err
	}
	s, err := analyse(t)
	if err != nil {
		return err
	}
	replace(w, totalsTable, []Totals{s.Totals})
	replace(w, inFlightTable, s.InFlight)
	replace(w, deviceTable, s.Devices)
	replace(w, statTable, slices.Concat(s.Kernels, s.Calls, s.Transfers, s.Markers))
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
	totals, err := totalsTable.All(t)
	if err != nil {
		return nil, err
	}
	if len(totals) == 0 {
		return analyse(t)
	}
	s := &Summary{Totals: totals[0]}
	if s.InFlight, err = inFlightTable.All(t); err != nil {
		return nil, err
	}
	if s.Devices, err = deviceTable.All(t); err != nil {
		return nil, err
	}
	stats, err := statTable.All(t)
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
	return map[Source]*[]Stat{Kernels: &s.Kernels, Calls: &s.Calls, Transfers: &s.Transfers, Markers: &s.Markers}[source]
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
