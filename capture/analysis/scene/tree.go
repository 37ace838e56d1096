package scene

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A tree is split from the top, each time where the surface area heuristic is least among a few evenly spaced planes
// across the longest spread of the items' centres. Items carry their boxes and are moved in place, so every pass reads
// memory in order.
const (
	bins = 16
	// Below this depth items are only halved, so no input makes a tree deeper than mostDepth.
	heuristicDepth = 60
	mostDepth      = heuristicDepth + 34
	// A subtree of at most this many items is the work of one goroutine.
	taskItems = 1 << 14
)

type tree struct {
	nodes []node // the root first
	order []uint32
}

// node is a leaf of count items from order[first], or without a count has its two children at nodes[first].
type node struct {
	Box
	first, count uint32
}

type item struct {
	Box
	id uint32
}

type builder struct {
	items    []item
	leafSize int
	nodes    []node
	// tasks lists the nodes whose subtrees are left for later. It is nil within a task.
	tasks *[]task
}

type task struct {
	at, from, to, depth int
	nodes               []node
}

func newTree(items []item, leafSize int) tree {
	if len(items) == 0 {
		return tree{}
	}
	bounds := NoBox
	for i := range items {
		bounds = bounds.Join(items[i].Box)
	}
	var tasks []task
	top := builder{items, leafSize, []node{{Box: bounds}}, &tasks}
	top.split(0, 0, len(items), 0)
	inParallel(len(tasks), func(i int) {
		t := &tasks[i]
		b := builder{items, leafSize, append(make([]node, 0, 3*(t.to-t.from)/leafSize+1), top.nodes[t.at]), nil}
		b.split(0, t.from, t.to, t.depth)
		t.nodes = b.nodes
	})
	t := tree{graft(top.nodes, tasks), make([]uint32, len(items))}
	for i := range items {
		t.order[i] = items[i].id
	}
	return t
}

func graft(top []node, tasks []task) []node {
	total := len(top)
	for _, t := range tasks {
		total += len(t.nodes) - 1
	}
	nodes := append(make([]node, 0, total), top...)
	for _, t := range tasks {
		for i := range t.nodes {
			if t.nodes[i].count == 0 {
				t.nodes[i].first += uint32(len(nodes) - 1)
			}
		}
		nodes[t.at] = t.nodes[0]
		nodes = append(nodes, t.nodes[1:]...)
	}
	return nodes
}

func (b *builder) split(at, from, to, depth int) {
	switch {
	case to-from <= b.leafSize:
		b.nodes[at].first, b.nodes[at].count = uint32(from), uint32(to-from)
		return
	case to-from <= taskItems && b.tasks != nil:
		*b.tasks = append(*b.tasks, task{at: at, from: from, to: to, depth: depth})
		return
	}
	middle, left, right := divide(b.items[from:to], depth)
	first := len(b.nodes)
	b.nodes[at].first = uint32(first)
	b.nodes = append(b.nodes, node{Box: left}, node{Box: right})
	b.split(first, from, from+middle, depth+1)
	b.split(first+1, from+middle, to, depth+1)
}

// binning sorts items by twice their centres.
type binning struct {
	axis         int
	start, scale float32
}

func (b *binning) of(it *item) int {
	return min(int((it.Lo.at(b.axis)+it.Hi.at(b.axis)-b.start)*b.scale), bins-1)
}

func chooseBinning(items []item) (b binning, ok bool) {
	centres := NoBox
	for i := range items {
		centre := items[i].Lo.Add(items[i].Hi)
		centres.Lo, centres.Hi = lowest(centres.Lo, centre), highest(centres.Hi, centre)
	}
	spread := centres.Hi.Sub(centres.Lo)
	for axis := range 3 {
		if spread.at(axis) > spread.at(b.axis) {
			b.axis = axis
		}
	}
	b.start, b.scale = centres.Lo.at(b.axis), bins/spread.at(b.axis)
	return b, spread.at(b.axis) > 1e-30
}

// divide moves the items of the left child to the front. Neither child is empty.
func divide(items []item, depth int) (middle int, left, right Box) {
	by, ok := chooseBinning(items)
	if !ok || depth >= heuristicDepth {
		return halve(items)
	}
	var counts [bins]int
	var boxes, after [bins]Box
	for i := range boxes {
		boxes[i] = NoBox
	}
	for i := range items {
		it := &items[i]
		bin := by.of(it)
		counts[bin]++
		boxes[bin].Lo, boxes[bin].Hi = lowest(boxes[bin].Lo, it.Lo), highest(boxes[bin].Hi, it.Hi)
	}
	after[bins-1] = NoBox
	for bin := bins - 1; bin > 0; bin-- {
		after[bin-1] = after[bin].Join(boxes[bin])
	}
	last := 0
	least := 0.0
	before := NoBox
	count := 0
	for bin := range bins - 1 {
		if counts[bin] == 0 {
			continue
		}
		before = before.Join(boxes[bin])
		count += counts[bin]
		cost := float64(before.area())*float64(count) + float64(after[bin].area())*float64(len(items)-count)
		if middle == 0 || cost < least {
			last = bin
			least = cost
			middle = count
			left = before
			right = after[bin]
		}
	}
	for i, j := 0, middle; i < middle; i++ {
		if by.of(&items[i]) > last {
			for by.of(&items[j]) > last {
				j++
			}
			items[i], items[j] = items[j], items[i]
		}
	}
	return middle, left, right
}

func halve(items []item) (middle int, left, right Box) {
	middle, left, right = len(items)/2, NoBox, NoBox
	for i := range items {
		if i < middle {
			left = left.Join(items[i].Box)
		} else {
			right = right.Join(items[i].Box)
		}
	}
	return middle, left, right
}

// search visits the items of every leaf that is reached through nodes that enter accepts, until visit returns false.
func (t *tree) search(enter func(Box) bool, visit func(id uint32) bool) {
	var stack [mostDepth + 1]uint32
	for depth := min(len(t.nodes), 1); depth > 0; {
		depth--
		switch n := &t.nodes[stack[depth]]; {
		case !enter(n.Box):
		case n.count == 0:
			stack[depth], stack[depth+1] = n.first, n.first+1
			depth += 2
		default:
			for _, id := range t.order[n.first:][:n.count] {
				if !visit(id) {
					return
				}
			}
		}
	}
}

// inParallel calls work for each index, on all cores.
func inParallel(count int, work func(int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
				work(i - 1)
			}
		})
	}
	workers.Wait()
}
