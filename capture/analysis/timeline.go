package analysis

import (
	"cmp"
	"container/heap"
	"slices"
	"sort"

	"tracedeck/capture/trace"
)

// timeline puts the work of all queues in the order of its start. Blocks come in the order of their earliest event,
// so only work that starts after the next block does has to wait. Each block waits as a sorted run, and a heap merges
// the runs: a merged capture has hundreds at once.
type timeline struct {
	arrived, ready []work
	waiting        runHeap
	spare          [][]work
}

type workRun struct {
	all, left []work
	number    int // the earlier run wins a tie
}

type runHeap struct {
	runs  []*workRun
	added int
}

func (h *runHeap) Len() int      { return len(h.runs) }
func (h *runHeap) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runHeap) Push(run any)  { h.runs = append(h.runs, run.(*workRun)) }

func (h *runHeap) Less(i, j int) bool {
	a, b := h.runs[i], h.runs[j]
	return a.left[0].startNS < b.left[0].startNS || a.left[0].startNS == b.left[0].startNS && a.number < b.number
}

func (h *runHeap) Pop() any {
	last := h.runs[len(h.runs)-1]
	h.runs = h.runs[:len(h.runs)-1]
	return last
}

func (l *timeline) add(w work) {
	if trace.Duration(w.startNS, w.endNS) >= 0 {
		l.arrived = append(l.arrived, w)
	}
}

func byStart(a, b work) int { return cmp.Compare(a.startNS, b.startNS) }

func (l *timeline) closeRun() {
	if len(l.arrived) == 0 {
		return
	}
	if !slices.IsSortedFunc(l.arrived, byStart) {
		slices.SortFunc(l.arrived, byStart)
	}
	l.waiting.added++
	heap.Push(&l.waiting, &workRun{l.arrived, l.arrived, l.waiting.added})
	l.arrived = nil
	if len(l.spare) > 0 {
		l.arrived, l.spare = l.spare[len(l.spare)-1], l.spare[:len(l.spare)-1]
	}
}

// release passes on the work that starts no later than untilNS.
func (l *timeline) release(untilNS int64, to func([]work)) {
	const batch = 1 << 12
	l.closeRun()
	for h := &l.waiting; h.Len() > 0 && h.runs[0].left[0].startNS <= untilNS; {
		run, count := h.runs[0], 1
		if h.Len() == 1 {
			count = sort.Search(len(run.left), func(i int) bool { return run.left[i].startNS > untilNS })
		}
		l.ready = append(l.ready, run.left[:count]...)
		run.left = run.left[count:]
		if len(run.left) > 0 {
			heap.Fix(h, 0)
		} else {
			heap.Pop(h)
			l.spare = append(l.spare, run.all[:0])
		}
		if len(l.ready) >= batch {
			to(l.ready)
			l.ready = l.ready[:0]
		}
	}
	to(l.ready)
	l.ready = l.ready[:0]
}
