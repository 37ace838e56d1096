package profile

import (
	"cmp"
	"slices"

	"tracedeck/capture/trace"
)

// Detail says which frames count. The cost of a frame that does not goes to its caller.
type Detail struct {
	FoldInlined, HideSystem bool
}

// Shows reports whether a frame at a depth of inlining counts.
func (d Detail) Shows(frame *Frame, depth int) bool {
	return (depth == 0 || !d.FoldInlined) && (!frame.System || !d.HideSystem)
}

// Node is a function as reached by one chain of callers.
type Node struct {
	Function FunctionID
	Parent   int32
	// The children are a run of Tree.order.
	firstChild, endChild int32
	Inlined              bool
	Self, Total          Cost
}

// Tree is the calls of a tally, from the top down. Node 0 is the root, and a parent comes before its children.
type Tree struct {
	*Tally
	Detail Detail
	Nodes  []Node
	order  []int32
}

// Tree merges the tally's stacks by function.
func (t *Tally) Tree(detail Detail) *Tree {
	tree := &Tree{Tally: t, Detail: detail, Nodes: []Node{{Function: Everything}}}
	children := map[[2]int32]int32{}
	child := func(parent int32, function FunctionID, inlined bool) int32 {
		key := [2]int32{parent, int32(function)}
		node, ok := children[key]
		if !ok {
			node = int32(len(tree.Nodes))
			children[key] = node
			tree.Nodes = append(tree.Nodes, Node{Function: function, Parent: parent, Inlined: inlined})
		}
		return node
	}
	nodeOf := make([]int32, len(t.stacks))
	for id, total := range t.totalsByStack() {
		if total.Samples == 0 {
			continue
		}
		node, frames := nodeOf[t.stacks[id].parent], t.Locations[t.stacks[id].location].Frames
		for depth := range frames {
			if detail.Shows(&frames[depth], depth) {
				node = child(node, frames[depth].Function, depth > 0)
			}
		}
		nodeOf[id] = node
		if t.byStack[id].Samples > 0 {
			if id > 0 && (node == 0 || t.Functions[tree.Nodes[node].Function].Module == trace.ModuleTruncated) {
				node = child(node, onlySystem, false)
			}
			tree.Nodes[node].Self.Add(t.byStack[id])
		}
	}
	tree.link()
	return tree
}

// link sums the totals and orders the children.
func (t *Tree) link() {
	for i := len(t.Nodes) - 1; i >= 0; i-- {
		n := &t.Nodes[i]
		n.Total.Add(n.Self)
		if i > 0 {
			t.Nodes[n.Parent].Total.Add(n.Total)
			t.order = append(t.order, int32(i))
		}
	}
	slices.SortFunc(t.order, func(i, j int32) int {
		a, b := &t.Nodes[i], &t.Nodes[j]
		if a.Parent != b.Parent {
			return cmp.Compare(a.Parent, b.Parent)
		}
		return cmp.Or(heavierFirst(a.Total, b.Total), cmp.Compare(i, j))
	})
	for at, i := range t.order {
		parent := &t.Nodes[t.Nodes[i].Parent]
		if parent.endChild == 0 {
			parent.firstChild = int32(at)
		}
		parent.endChild = int32(at + 1)
	}
}

// Children lists the children of a node, the costliest first.
func (t *Tree) Children(node int32) []int32 {
	return t.order[t.Nodes[node].firstChild:t.Nodes[node].endChild]
}

// Sum is the cost of a function, or of a module's functions.
type Sum struct {
	Function    FunctionID
	Self, Total Cost
}

// sumBy sums the nodes by a key, which is negative for a node that does not count. A sample counts once in a total,
// however often the key is on its stack. The sums are in the order of their keys.
func (t *Tree) sumBy(keys int, key func(*Node) int) []Sum {
	sums, onStack := make([]Sum, keys), make([]bool, keys)
	var visit func(node int32)
	visit = func(node int32) {
		n := &t.Nodes[node]
		k := key(n)
		outermost := k >= 0 && !onStack[k]
		if k >= 0 {
			sums[k].Function = n.Function
			sums[k].Self.Add(n.Self)
		}
		if outermost {
			sums[k].Total.Add(n.Total)
			onStack[k] = true
		}
		for _, child := range t.Children(node) {
			visit(child)
		}
		if outermost {
			onStack[k] = false
		}
	}
	for _, top := range t.Children(0) {
		visit(top)
	}
	return sums
}

func (p *Profile) ranked(sums []Sum, first func(*Sum) Cost) []Sum {
	sums = slices.DeleteFunc(sums, func(s Sum) bool { return s.Total.Samples == 0 })
	slices.SortFunc(sums, func(a, b Sum) int {
		if order := cmp.Or(heavierFirst(first(&a), first(&b)), heavierFirst(a.Total, b.Total)); order != 0 {
			return order
		}
		return cmp.Compare(p.Functions[a.Function].Name, p.Functions[b.Function].Name)
	})
	return sums
}

func bySelf(s *Sum) Cost  { return s.Self }
func byTotal(s *Sum) Cost { return s.Total }

// ByFunction lists the functions, the costliest in itself first.
func (t *Tree) ByFunction() []Sum {
	return t.ranked(t.sumBy(len(t.Functions), func(n *Node) int { return int(n.Function) }), bySelf)
}

// ByModule is like ByFunction for modules. Each sum names one of its module's functions.
func (t *Tree) ByModule() []Sum {
	modules := map[string]int{}
	for _, f := range t.Functions {
		if _, ok := modules[f.Module]; !ok {
			modules[f.Module] = len(modules)
		}
	}
	return t.ranked(t.sumBy(len(modules), func(n *Node) int { return modules[t.Functions[n.Function].Module] }), bySelf)
}

// Matching returns the cost of the samples that have any of the chosen functions on their stack.
func (t *Tree) Matching(chosen []bool) Cost {
	return t.sumBy(1, func(n *Node) int {
		if chosen[n.Function] {
			return 0
		}
		return -1
	})[0].Total
}

// Callers lists the direct callers of a function, with its cost when called by each.
func (t *Tree) Callers(function FunctionID) []Sum {
	sums := t.sumBy(len(t.Functions), func(n *Node) int {
		if n.Function != function || n.Parent == 0 {
			return -1
		}
		return int(t.Nodes[n.Parent].Function)
	})
	for caller := range sums {
		sums[caller].Function = FunctionID(caller)
	}
	return t.ranked(sums, byTotal)
}

// Callees lists what a function calls directly, with the cost of each when called by it.
func (t *Tree) Callees(function FunctionID) []Sum {
	return t.ranked(t.sumBy(len(t.Functions), func(n *Node) int {
		if t.Nodes[n.Parent].Function != function {
			return -1
		}
		return int(n.Function)
	}), byTotal)
}
