package chrome

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"sort"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// A span may come as two events, and a file need not list them in the order of their times. So whichever half comes
// first waits for the other.

// half is a beginning or an end, detached from the window.
type half struct {
	event
	lane *lane
	ns   int64
	// label is a name that the other half must have too, if both have one.
	label trace.Str
}

func (h *half) bytes() int { return 4*ingest.EntryBytes + len(h.category) + len(h.name) + len(h.args) }

func (h *half) fits(label trace.Str) bool { return label == 0 || h.label == 0 || label == h.label }

// waiting holds the halves of one thread, or of one asynchronous id, each list by time.
type waiting struct{ beginnings, ends []*half }

// after returns the place of the first half that is later than a time.
func after(halves []*half, ns int64) int {
	return sort.Search(len(halves), func(i int) bool { return halves[i].ns > ns })
}

func (r *reader) keep(halves *[]*half, h half) {
	h.event = event{category: bytes.Clone(h.category), name: bytes.Clone(h.name), args: bytes.Clone(h.args)}
	r.b.Hold(h.bytes())
	*halves = slices.Insert(*halves, after(*halves, h.ns), &h)
}

func (r *reader) release(halves *[]*half, at int) *half {
	h := (*halves)[at]
	r.b.Hold(-h.bytes())
	*halves = slices.Delete(*halves, at, at+1)
	return h
}

// begin pairs a beginning with the first end after it.
func (r *reader) begin(w *waiting, h half) {
	for at := after(w.ends, h.ns); at < len(w.ends); at++ {
		if w.ends[at].fits(h.label) {
			r.unmatched--
			r.join(&h, r.release(&w.ends, at))
			return
		}
	}
	r.open++
	r.b.Within(r.open, "events open at once")
	r.keep(&w.beginnings, h)
}

// end pairs an end with the last beginning before it.
func (r *reader) end(w *waiting, h half) {
	for at := after(w.beginnings, h.ns) - 1; at >= 0; at-- {
		if w.beginnings[at].fits(h.label) {
			r.open--
			r.join(r.release(&w.beginnings, at), &h)
			return
		}
	}
	r.unmatched++
	if r.unmatched <= ingest.MaxLanes {
		r.keep(&w.ends, h)
	}
}

func (r *reader) join(beginning, end *half) {
	if beginning.args == nil {
		beginning.args = end.args
	}
	r.add(span{&beginning.event, beginning.lane, beginning.ns, end.ns})
}

// pairAsync takes a half whose partner may be on any thread.
func (r *reader) pairAsync(h half, pair func(*waiting, half)) {
	scope := h.lane.process.key
	if h.id.member("global") != nil {
		scope = ""
	}
	key := fmt.Sprintf("%s %s %s", scope, h.category, h.id.bare())
	w := r.async[key]
	if w == nil {
		w = new(waiting)
		r.async[key] = w
		r.b.Hold(len(key))
	}
	h.label = r.str(h.name)
	pair(w, h)
	if len(w.beginnings)+len(w.ends) == 0 {
		delete(r.async, key)
		r.b.Hold(-len(key))
	}
}

// closeSpans pairs what is left whatever its names, since some tracers name an end otherwise, and adds what never ended.
func (r *reader) closeSpans() {
	flush := func(w *waiting) {
		ends := w.ends
		w.ends = nil
		r.unmatched -= len(ends)
		for _, h := range ends {
			h.label = 0
			r.end(w, *h)
		}
		for _, h := range w.beginnings {
			r.add(span{&h.event, h.lane, h.ns, trace.Null})
		}
	}
	for _, l := range r.laneOrder {
		flush(&l.waiting)
	}
	for _, key := range slices.Sorted(maps.Keys(r.async)) {
		flush(r.async[key])
	}
	if r.unmatched > 0 {
		r.notice(fmt.Sprintf("has end events with no beginning, which were left out: %d.", r.unmatched))
	}
}
