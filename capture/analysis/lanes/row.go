package lanes

import (
	"math"
	"sort"

	"tracedeck/capture/trace"
)

// Label is an event's name, as Index.Text reads it, with two flags.
type Label uint32

// The flags of a label.
const (
	Failed Label = 1 << (31 - iota)
	// Unfinished events run to the end of the capture if they started, and are an instant if they were only queued.
	Unfinished
	flags = Failed | Unfinished
)

// Name returns the label without its flags.
func (l Label) Name() Label { return l &^ flags }

// LabelOf returns the label for a string of the capture.
func LabelOf(s trace.Str) Label { return Label(s).Name() }

// Event is a span of a lane, in 24 bytes without a pointer.
type Event struct {
	StartNS, EndNS int64
	// ID is the event's id in its lane's table or, in a numbered lane, its number.
	ID    uint32
	Label Label
}

const chunkEvents = 1 << 12

// list holds events in chunks, so that it grows without copying and wastes at most part of one.
type list struct {
	chunks [][]Event
	count  int
}

func (l *list) add(e Event) {
	chunk := l.count / chunkEvents
	if chunk == len(l.chunks) {
		// Most lanes are short, so the first chunk grows as it is needed.
		l.chunks = append(l.chunks, make([]Event, 0, min(chunk, 1)*chunkEvents))
	}
	l.chunks[chunk] = append(l.chunks[chunk], e)
	l.count++
}

// Len returns the number of events.
func (l *list) Len() int { return l.count }

// At returns the event at an index.
func (l *list) At(index int) *Event {
	return &l.chunks[uint(index)/chunkEvents][uint(index)%chunkEvents]
}

// Row is one level of a lane: events in the order of time, none overlapping another.
//
// Above the events stands a pyramid of summaries. A node of the lowest level sums up leafEvents events, and one of
// each higher level fanOut nodes. Drawing descends only into nodes that are wider than a pixel, so a frame visits a
// few nodes for each pixel, however many events those cover.
type Row struct {
	list
	levels [][]node
}

const (
	leafShift  = 3
	fanShift   = 2
	leafEvents = 1 << leafShift
	fanOut     = 1 << fanShift
)

type node struct {
	startNS, endNS, busyNS int64
	// label is that of the weightiest event, which gives the node its colour.
	weight float32
	label  Label
}

// weight lets a long event prevail over a short one, and one that went wrong over both.
func (e *Event) weight() float32 {
	if e.Label&flags != 0 {
		return math.MaxFloat32
	}
	return float32(e.EndNS-e.StartNS) + 1
}

func (n *node) include(endNS, busyNS int64, weight float32, label Label) {
	n.endNS = endNS
	n.busyNS += busyNS
	if weight > n.weight {
		n.weight, n.label = weight, label
	}
}

func (r *Row) summarize() {
	level := make([]node, 0, (r.count+leafEvents-1)/leafEvents)
	for _, chunk := range r.chunks {
		for ; len(chunk) > 0; chunk = chunk[min(leafEvents, len(chunk)):] {
			var best uint64
			var busyNS int64
			for i := range min(leafEvents, len(chunk)) {
				e := &chunk[i]
				// Rank orders events as their weight does, with the place in its low bits. Taking the greatest needs no
				// branch, which lengths would make unpredictable.
				rank := min(uint64(e.EndNS-e.StartNS), 1<<56) | uint64(e.Label&flags)<<28
				best = max(best, rank<<leafShift|uint64(i))
				busyNS += e.EndNS - e.StartNS
			}
			notable := &chunk[best%leafEvents]
			n := node{chunk[0].StartNS, chunk[min(leafEvents, len(chunk))-1].EndNS, busyNS, notable.weight(), notable.Label}
			level = append(level, n)
		}
	}
	for r.levels = [][]node{level}; len(level) > 1; r.levels = append(r.levels, level) {
		below := level
		level = make([]node, (len(below)+fanOut-1)/fanOut)
		for i, child := range below {
			if i%fanOut == 0 {
				level[i/fanOut].startNS = child.startNS
			}
			level[i/fanOut].include(child.endNS, child.busyNS, child.weight, child.label)
		}
	}
}

// from returns the index of the first event that starts at or after a time.
func (r *Row) from(ns int64) int {
	return sort.Search(r.count, func(i int) bool { return r.At(i).StartNS >= ns })
}

// Nearest returns the index of the event at a time or else of the closest within a distance, or -1.
func (r *Row) Nearest(ns, withinNS int64) int {
	best, after := -1, r.from(ns+1)
	for i := min(after, r.count-1); i >= max(after-1, 0); i-- {
		if distance := max(r.At(i).StartNS-ns, ns-r.At(i).EndNS, 0); distance <= withinNS {
			best, withinNS = i, distance
		}
	}
	return best
}
