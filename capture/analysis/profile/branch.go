package profile

import (
	"cmp"
	"slices"
)

// Branch is a row of a call tree that is unfolded on demand. From the bottom up, a tree can have far more rows
// than from the top down, so it is never built whole.
type Branch struct {
	Sum
	Inlined bool

	tree *Tree
	node int32
	// From the bottom up, paths holds the stacks that pass through this row.
	paths []path
}

// path is the stack of a node with samples of its own, followed up to the node at.
type path struct{ leaf, at int32 }

// TopDown returns the root of the tree whose rows unfold into callees.
func (t *Tree) TopDown() Branch { return t.branchAt(0) }

func (t *Tree) branchAt(node int32) Branch {
	n := &t.Nodes[node]
	return Branch{Sum: Sum{n.Function, n.Self, n.Total}, Inlined: n.Inlined, tree: t, node: node}
}

// BottomUp returns the functions that have samples of their own. Each unfolds into its callers, with as their
// total the part of those samples that came through them.
func (t *Tree) BottomUp() []Branch {
	var paths []path
	for i := 1; i < len(t.Nodes); i++ {
		if t.Nodes[i].Self.Samples > 0 {
			paths = append(paths, path{int32(i), int32(i)})
		}
	}
	return t.group(paths)
}

func (t *Tree) group(paths []path) []Branch {
	var branches []Branch
	index := map[FunctionID]int{}
	for _, p := range paths {
		n := &t.Nodes[p.at]
		at, ok := index[n.Function]
		if !ok {
			at, index[n.Function] = len(branches), len(branches)
			branches = append(branches, Branch{Sum: Sum{Function: n.Function}, Inlined: n.Inlined, tree: t})
		}
		b := &branches[at]
		b.paths = append(b.paths, p)
		b.Total.Add(t.Nodes[p.leaf].Self)
		if p.leaf == p.at {
			b.Self.Add(n.Self)
		}
	}
	slices.SortFunc(branches, func(a, b Branch) int {
		return cmp.Or(heavierFirst(a.Total, b.Total), cmp.Compare(a.Function, b.Function))
	})
	return branches
}

// Unfolds reports whether the branch has children.
func (b *Branch) Unfolds() bool {
	if b.paths == nil {
		return len(b.tree.Children(b.node)) > 0
	}
	return slices.ContainsFunc(b.paths, func(p path) bool { return b.tree.Nodes[p.at].Parent != 0 })
}

// Children returns the rows below the branch, the costliest first.
func (b *Branch) Children() []Branch {
	if b.paths == nil {
		var children []Branch
		for _, child := range b.tree.Children(b.node) {
			children = append(children, b.tree.branchAt(child))
		}
		return children
	}
	var paths []path
	for _, p := range b.paths {
		if caller := b.tree.Nodes[p.at].Parent; caller != 0 {
			paths = append(paths, path{p.leaf, caller})
		}
	}
	return b.tree.group(paths)
}
