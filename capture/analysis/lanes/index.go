// Package lanes indexes a capture for the timeline. It sorts events into lanes and nested rows, and sums each row up
// in a pyramid, so that a frame costs by its pixels and not by its events. An index never changes once it is built.
package lanes

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/trace"
)

// Index is a capture's timeline, from the top down.
type Index struct {
	Groups []*Group
	// Lanes lists the lanes of all groups, in the same order.
	Lanes []*Lane
	// StartNS and EndNS bound all that the lanes hold.
	StartNS, EndNS int64
	// Events counts what the rows hold, and Untimed the events that have no time and so no place.
	Events, Untimed int64
	// CutShort counts the events that are drawn shorter than they were, since their lane has MaxRows rows already.
	CutShort int64
	// Sensors has the samples behind the sensors' lanes.
	Sensors readings.Set

	trace *trace.Trace
	extra []string // the labels that are not strings of the capture
}

// Group is a process, or a device with sensors.
type Group struct {
	Title  string
	Tracks []*Track
}

// Track is a queue or a thread. Without a title it holds the lanes of the group as a whole.
type Track struct {
	Title string
	// Device is set for a queue.
	Device bool
	Lanes  []*Lane
}

// Lane holds either rows of events or a series.
type Lane struct {
	Title string
	// Table is the table whose ids the events have, if any.
	Table string
	// Numbered events are told apart by their number, as frames are.
	Numbered bool
	Rows     []*Row
	Series   *Series

	Group    *Group
	Track    *Track
	owner    Owner
	order    int
	cutShort int64
}

// Text returns a label's name.
func (x *Index) Text(label Label) string {
	if at := int(label.Name()) - x.trace.StrLimit(); at >= 0 {
		return x.extra[at]
	}
	return x.trace.Text(trace.Str(label.Name()))
}

// Labels is one more than the highest name of a label.
func (x *Index) Labels() int { return x.trace.StrLimit() + len(x.extra) }

// source adds lanes to an index. It runs in the background, beside the other sources.
type source func(*builder) error

// The sources are in the order that their lanes have within a track.
var (
	briefSources = []source{frames, markers, dispatches, transfers, barriers, calls, counters, sensorLanes}
	allSources   = slices.Concat(briefSources, []source{cpuLanes, memoryLanes})
)

// Build reads all of a capture that has a place in time.
func Build(ctx context.Context, t *trace.Trace) (*Index, error) { return build(ctx, t, allSources) }

// BuildBrief leaves out CPU samples, scheduling and allocations, for a picture that has little room.
func BuildBrief(ctx context.Context, t *trace.Trace) (*Index, error) {
	return build(ctx, t, briefSources)
}

func build(ctx context.Context, t *trace.Trace, sources []source) (*Index, error) {
	x := &Index{trace: t, StartNS: math.MaxInt64, EndNS: math.MinInt64}
	endNS, err := lastTime(t)
	if err != nil {
		return nil, err
	}
	names := &names{index: x, labels: map[string]Label{}}
	builders, errs := make([]builder, len(sources)), make([]error, len(sources))
	var running sync.WaitGroup
	for i, addLanes := range sources {
		builders[i] = builder{
			Context: ctx, Trace: t, endNS: endNS, names: names, spans: map[laneKey]*Spans{}, series: map[laneKey]*Series{},
		}
		running.Go(func() {
			errs[i] = addLanes(&builders[i])
			if errs[i] == nil {
				builders[i].finish()
			}
		})
	}
	running.Wait()
	if err := cmp.Or(cmp.Or(errs...), ctx.Err()); err != nil {
		return nil, err
	}
	for i := range builders {
		x.Lanes = append(x.Lanes, builders[i].lanes...)
		x.Untimed += builders[i].untimed
	}
	x.measure()
	return x, x.arrange()
}

func (x *Index) measure() {
	include := func(startNS, endNS int64) { x.StartNS, x.EndNS = min(x.StartNS, startNS), max(x.EndNS, endNS) }
	for _, lane := range x.Lanes {
		x.CutShort += lane.cutShort
		for _, row := range lane.Rows {
			include(row.At(0).StartNS, row.At(row.count-1).EndNS)
			x.Events += int64(row.count)
		}
		if lane.Series != nil {
			include(lane.Series.top().startNS, lane.Series.top().endNS)
		}
	}
	if len(x.Lanes) == 0 {
		x.StartNS, x.EndNS = 0, 0
	}
}

// arrange sorts the lanes into titled groups and tracks.
func (x *Index) arrange() error {
	titles, err := readTitles(x.trace)
	slices.SortStableFunc(x.Lanes, func(a, b *Lane) int { return a.owner.compare(b.owner) })
	var group *Group
	var track *Track
	for i, lane := range x.Lanes {
		if i == 0 || lane.owner.group() != x.Lanes[i-1].owner.group() {
			group = &Group{Title: titles.group(lane.owner)}
			x.Groups = append(x.Groups, group)
		}
		if i == 0 || lane.owner != x.Lanes[i-1].owner {
			track = &Track{Title: titles.track(lane.owner), Device: lane.owner.kind == queueOwner}
			group.Tracks = append(group.Tracks, track)
		}
		lane.Group = group
		lane.Track = track
		lane.order = i
		track.Lanes = append(track.Lanes, lane)
	}
	return err
}

// names hands out the labels that sources make up.
type names struct {
	mu     sync.Mutex
	index  *Index
	labels map[string]Label
}

type laneKey struct {
	owner Owner
	title string
}

// builder is what one source works with.
type builder struct {
	// Context ends when the index is no longer wanted.
	Context context.Context
	Trace   *trace.Trace

	endNS   int64
	untimed int64
	names   *names
	lanes   []*Lane
	spans   map[laneKey]*Spans
	series  map[laneKey]*Series
}

// Label returns the label for a name that is no string of the capture.
func (b *builder) Label(name string) Label {
	b.names.mu.Lock()
	defer b.names.mu.Unlock()
	label, ok := b.names.labels[name]
	if x := b.names.index; !ok {
		label = Label(x.Labels())
		x.extra = append(x.extra, name)
		b.names.labels[name] = label
	}
	return label
}

// Spans returns an owner's lane of events with a title, which is made on first use.
func (b *builder) Spans(owner Owner, title string) *Spans {
	key := laneKey{owner, title}
	if b.spans[key] == nil {
		b.spans[key] = newSpans(&Lane{Title: title, owner: owner})
		b.lanes = append(b.lanes, b.spans[key].lane)
	}
	return b.spans[key]
}

// Series returns an owner's counter lane with a title, which is made on first use.
func (b *builder) Series(owner Owner, title, unit string) *Series {
	key := laneKey{owner, title}
	if b.series[key] == nil {
		b.series[key] = &Series{Unit: unit, levels: make([][]reading, 1)}
		b.lanes = append(b.lanes, &Lane{Title: title, Series: b.series[key], owner: owner})
	}
	return b.series[key]
}

func (b *builder) finish() {
	for _, spans := range b.spans {
		if spans.ordered.count > 0 {
			spans.finish()
		}
	}
	for _, series := range b.series {
		series.finish(b.endNS)
	}
	b.lanes = slices.DeleteFunc(b.lanes, func(l *Lane) bool {
		return l.Rows == nil && (l.Series == nil || len(l.Series.levels[0]) == 0)
	})
}

func checkIDs[T any](t *trace.Trace, table *trace.Events[T]) error {
	_, lastID, err := table.Bounds(t, "id")
	if lastID > math.MaxUint32 {
		return fmt.Errorf("the timeline shows at most %d %s", uint32(math.MaxUint32), table.Name())
	}
	return err
}

// eachRow visits the rows of a table, with the named columns, until the builder's context ends.
func eachRow[T any](b *builder, table *trace.Events[T], visit func(*T), columns ...string) error {
	if err := checkIDs(b.Trace, table); err != nil {
		return err
	}
	for block, err := range table.Blocks(b.Trace, columns...) {
		err = cmp.Or(err, b.Context.Err())
		if err != nil {
			return err
		}
		for i := range block.Rows {
			visit(&block.Rows[i])
		}
	}
	return nil
}
