// Package store writes CPU profiles into a capture. It keeps each distinct address and stack once, and gathers rows
// in batches, so that samples can arrive on one goroutine while another owns the capture's writer.
package store

import (
	"cmp"
	"slices"

	"tracedeck/capture/trace"
)

// maxKnownStacks bounds the memory of a long recording. Past it, stacks that were seen before are stored again.
const maxKnownStacks = 1 << 18

// Location is an address as its module was linked.
type Location struct {
	Module  trace.ID
	Address uint64
}

type call struct{ parent, location uint32 }

// Recording numbers the modules, locations and stacks of one capture. The zero value is not usable; see New.
type Recording struct {
	// Batch holds the rows that are not yet written. Add samples, losses and threads to it directly.
	Batch

	lastModule, lastStack trace.ID
	locations             []Location
	locationIDs           map[Location]trace.ID
	stackIDs              map[call]uint32
}

// Batch is rows on their way to a capture.
type Batch struct {
	Samples []trace.CPUSample
	Losses  []trace.CPULoss
	Threads []trace.Thread

	runs      []run
	modules   []trace.CPUModule
	locations []trace.CPULocation
	stacks    []trace.CPUStack
}

type run struct {
	trace.CPURun
	why string
}

// AddRun adds a run that ended for one of the reasons that package trace lists.
func (b *Batch) AddRun(row trace.CPURun, why string) { b.runs = append(b.runs, run{row, why}) }

// New starts a recording.
func New() *Recording {
	return &Recording{locationIDs: map[Location]trace.ID{}, stackIDs: map[call]uint32{}}
}

// AddModule returns the id of a new module.
func (r *Recording) AddModule(module trace.CPUModule) trace.ID {
	r.lastModule++
	module.ID = r.lastModule
	r.modules = append(r.modules, module)
	return module.ID
}

// Location returns the id of a location, adding it when new.
func (r *Recording) Location(location Location) trace.ID {
	id, ok := r.locationIDs[location]
	if !ok {
		id = r.AddLocation(location)
		r.locationIDs[location] = id
	}
	return id
}

// AddLocation returns the id of a new location, for one that its address does not tell from others.
func (r *Recording) AddLocation(location Location) trace.ID {
	r.locations = append(r.locations, location)
	id := trace.ID(len(r.locations))
	r.Batch.locations = append(r.Batch.locations, trace.CPULocation{ID: id, Module: location.Module, Address: int64(location.Address)})
	return id
}

// Locations lists all locations. The first has the id 1.
func (r *Recording) Locations() []Location { return r.locations }

// Call returns the id of the stack that is parent, which may be 0, and one more location.
func (r *Recording) Call(parent, location trace.ID) trace.ID {
	key := call{uint32(parent), uint32(location)}
	if id, ok := r.stackIDs[key]; ok {
		return trace.ID(id)
	}
	if len(r.stackIDs) >= maxKnownStacks {
		clear(r.stackIDs)
	}
	r.lastStack++
	r.stackIDs[key] = uint32(r.lastStack)
	r.stacks = append(r.stacks, trace.CPUStack{ID: r.lastStack, Parent: parent, Location: location})
	return r.lastStack
}

// Swap returns the gathered rows, and goes on gathering in the memory of a batch that has been written.
func (r *Recording) Swap(written Batch) Batch {
	gathered := r.Batch
	r.Batch = Batch{
		Samples: written.Samples[:0], runs: written.runs[:0], Losses: written.Losses[:0], Threads: written.Threads[:0],
		modules: written.modules[:0], locations: written.locations[:0], stacks: written.stacks[:0],
	}
	return gathered
}

// Target is where a recording's rows go. A capture of repeated runs has a recording for each, whose ids follow those
// of the one before.
type Target struct {
	Writer *trace.Writer
	// Processes holds the capture's id for each number that a row has for its process. Without it they are the same.
	Processes []trace.ID

	modules, locations, stacks trace.ID
}

// NewTarget prepares to add a recording to a capture.
func NewTarget(w *trace.Writer) (*Target, error) {
	t, err := w.View()
	if err != nil {
		return nil, err
	}
	modules, err := trace.CPUModules.All(t)
	locations, err2 := trace.CPULocations.Count(t)
	stacks, err3 := trace.CPUStacks.Count(t)
	return &Target{Writer: w, modules: trace.ID(len(modules)), locations: trace.ID(locations), stacks: trace.ID(stacks)}, cmp.Or(err, err2, err3)
}

// Module turns the id of a recording's module into the capture's.
func (t *Target) Module(id trace.ID) trace.ID { return t.modules + id }

// Location turns the id of a recording's location into the capture's.
func (t *Target) Location(id trace.ID) trace.ID { return t.locations + id }

func (t *Target) stack(id trace.ID) trace.ID {
	if id == 0 {
		return 0
	}
	return t.stacks + id
}

func (t *Target) process(number trace.ID) trace.ID {
	if t.Processes == nil {
		return number
	}
	return t.Processes[number]
}

// Write stores the rows of a batch.
func (t *Target) Write(b *Batch) {
	w, process := t.Writer, t.process
	for _, module := range b.modules {
		module.ID = t.Module(module.ID)
		trace.CPUModules.Put(w, module)
	}
	for _, l := range b.locations {
		trace.CPULocations.Add(w, &trace.CPULocation{ID: t.Location(l.ID), Module: t.Module(l.Module), Address: l.Address})
	}
	for _, s := range b.stacks {
		trace.CPUStacks.Add(w, &trace.CPUStack{ID: t.stack(s.ID), Parent: t.stack(s.Parent), Location: t.Location(s.Location)})
	}
	for _, loss := range b.Losses {
		trace.CPULosses.Add(w, &loss)
	}
	for _, sample := range b.Samples {
		sample.Process, sample.Stack = process(sample.Process), t.stack(sample.Stack)
		trace.CPUSamples.Add(w, &sample)
	}
	for _, run := range b.runs {
		run.Process, run.EndedBy = process(run.Process), w.Str(run.why)
		trace.CPURuns.Add(w, &run.CPURun)
	}
	for _, thread := range b.Threads {
		thread.Process = process(thread.Process)
		trace.Threads.Put(w, thread)
	}
}

// Timed returns the rows of a batch that Hold would take.
func (b *Batch) Timed() *Batch { return &Batch{Samples: b.Samples, runs: b.runs, Losses: b.Losses} }

// Hold moves the samples, runs and losses of another batch into this one, and forgets those from before a time.
func (b *Batch) Hold(from *Batch, sinceNS int64) {
	b.Samples, from.Samples = keepFrom(append(b.Samples, from.Samples...), func(s trace.CPUSample) bool { return s.TimeNS >= sinceNS }), from.Samples[:0]
	b.runs, from.runs = keepFrom(append(b.runs, from.runs...), func(r run) bool { return r.EndNS >= sinceNS }), from.runs[:0]
	b.Losses, from.Losses = keepFrom(append(b.Losses, from.Losses...), func(l trace.CPULoss) bool { return l.TimeNS >= sinceNS }), from.Losses[:0]
}

func keepFrom[T any](rows []T, first func(T) bool) []T {
	if at := slices.IndexFunc(rows, first); at >= 0 {
		return rows[at:]
	}
	return nil
}
