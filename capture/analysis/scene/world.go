package scene

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"tracedeck/capture/trace"
)

// World is what a build held. That of a bottom-level build is one instance of it.
type World struct {
	Build     *Build
	Instances []Instance
	// Uses lists the builds that instances refer to, in the order of their first use.
	Uses []*Use
	// Bounds is the least box around every primitive of the active instances.
	Bounds Box
	// Active counts the instances in that state, and Triangles and Boxes the primitives that they were built with.
	Active, Triangles, Boxes int64

	lacksInstances bool
	tree           tree
}

// Use is a bottom-level build within a world.
type Use struct {
	*Build
	Mesh      *Mesh
	Instances int64
	// Older says that the build stands in for a later one, whose data is missing.
	Older bool
}

// The states of an instance.
const (
	Active       = "active"
	Inactive     = "inactive"          // it refers to no structure
	Unknown      = "unknown_structure" // or to one that the capture lacks
	NoData       = "no_data"           // its structure is empty, or its data is missing
	BadTransform = "bad_transform"     // that is not finite or has no inverse
)

// Instance places a structure in a world.
type Instance struct {
	Transform              Transform
	CustomIndex, HitOffset uint32
	Mask, Flags            uint8
	State                  string
	Use                    *Use // nil if Inactive or Unknown
	// Box is the one that a driver would take: that around the structure's transformed box.
	Box Box
	// Fill is the greatest share that can hit anything, of rays that cross the box from all sides.
	Fill float64
	// Overlaps counts the instances whose boxes share half of the larger one's surface with its own, up to MostOverlaps.
	Overlaps int

	inverse Transform
}

// MostOverlaps bounds the count of an instance's overlaps.
const MostOverlaps = 99

// World decodes a build. Call BuildTrees before casting rays into it.
func (m *Model) World(ctx context.Context, b *Build) (*World, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	w := &World{Build: b}
	if b.Structure.Level != trace.LevelTop {
		w.Uses = []*Use{{Build: b}}
		w.Instances = []Instance{{Transform: Identity, Mask: 0xff, Use: w.Uses[0]}}
	} else if err := m.readInstances(w); err != nil {
		return nil, err
	}
	meshes := map[string]*Mesh{}
	for _, use := range w.Uses {
		content := use.Content()
		use.Mesh = cmp.Or(meshes[content], m.meshes[content])
		if use.Mesh == nil {
			var err error
			use.Mesh, err = m.Mesh(use.Build)
			if err != nil || ctx.Err() != nil {
				return nil, cmp.Or(err, ctx.Err())
			}
		}
		meshes[content] = use.Mesh
	}
	m.meshes = meshes
	w.Arrange()
	return w, nil
}

func (m *Model) readInstances(w *World) error {
	uses := map[int64]*Use{}
	w.lacksInstances = !w.Build.Whole()
	for i := range w.Build.Geometries {
		arrays, missing, err := m.arrays(&w.Build.Geometries[i])
		if err != nil {
			return err
		}
		w.lacksInstances = w.lacksInstances || missing != ""
		w.Instances = slices.Grow(w.Instances, len(arrays[0])/instanceBytes)
		for data := arrays[0]; len(data) >= instanceBytes; data = data[instanceBytes:] {
			first := binary.LittleEndian.Uint32(data[48:])
			second := binary.LittleEndian.Uint32(data[52:])
			in := Instance{
				Transform: readTransform(data), State: Inactive,
				CustomIndex: first & 0xffffff, Mask: uint8(first >> 24), HitOffset: second & 0xffffff, Flags: uint8(second >> 24),
			}
			if address := int64(binary.LittleEndian.Uint64(data[56:])); address != 0 {
				if _, seen := uses[address]; !seen {
					uses[address] = w.use(m.resolve(w.Build, address))
				}
				in.Use, in.State = uses[address], Unknown
			}
			w.Instances = append(w.Instances, in)
		}
	}
	return nil
}

// use takes a structure's builds so far.
func (w *World) use(builds []*Build) *Use {
	if builds == nil {
		return nil
	}
	b := lastWhole(builds)
	w.Uses = append(w.Uses, &Use{Build: b, Older: b != builds[len(builds)-1]})
	return w.Uses[len(w.Uses)-1]
}

// Whole reports whether the capture has all of its data.
func (u *Use) Whole() bool {
	return u.Build.Whole() && !slices.ContainsFunc(u.Mesh.Parts, func(p Part) bool { return p.Missing != "" })
}

// Arrange works out all that follows from the instances' transforms and uses.
func (w *World) Arrange() {
	var items []item
	for i := range w.Instances {
		in := &w.Instances[i]
		in.Box, in.Fill = NoBox, math.NaN()
		if in.Use != nil {
			in.Use.Instances++
			in.place()
		}
		if in.State != Active {
			continue
		}
		items = append(items, item{in.Box, uint32(i)})
		if in.Use.Mesh.IsBoxes {
			w.Boxes += in.Use.Primitives
		} else {
			w.Triangles += in.Use.Primitives
		}
	}
	w.Active, w.tree = int64(len(items)), newTree(items, 1)
	inParallel(len(items), func(i int) { w.countOverlaps(items[i].id) })
	w.findBounds(items)
}

func (in *Instance) place() {
	mesh := in.Use.Mesh
	inverse, invertible := in.Transform.inverse()
	switch box, usable := in.Transform.around(mesh.Bounds); {
	case len(mesh.Faces) == 0:
		in.State = NoData
	case !usable || !invertible:
		in.State = BadTransform
	default:
		in.State, in.Box, in.inverse = Active, box, inverse
		// A surface's mean shadow is half its area, and a box's a quarter of its own.
		in.Fill = min(2*mesh.areaUnder(&in.Transform)/float64(box.area()), 1)
	}
}

func (w *World) countOverlaps(id uint32) {
	in := &w.Instances[id]
	own := in.Box.area()
	w.tree.search(func(b Box) bool { return own > 0 && 2*b.within(in.Box).area() >= own }, func(other uint32) bool {
		if box := w.Instances[other].Box; other != id && 2*box.within(in.Box).area() >= box.area() {
			in.Overlaps++
		}
		return in.Overlaps < MostOverlaps
	})
}

// findBounds looks at the vertices of an instance only if its box reaches past the bounds so far. It starts with the
// outermost in each direction, which usually leaves no others.
func (w *World) findBounds(items []item) {
	w.Bounds = NoBox
	if len(items) == 0 {
		return
	}
	for axis := range 3 {
		w.include(slices.MinFunc(items, func(a, b item) int { return cmp.Compare(a.Lo.at(axis), b.Lo.at(axis)) }).id)
		w.include(slices.MaxFunc(items, func(a, b item) int { return cmp.Compare(a.Hi.at(axis), b.Hi.at(axis)) }).id)
	}
	for _, it := range items {
		w.include(it.id)
	}
}

func (w *World) include(id uint32) {
	in := &w.Instances[id]
	mesh := in.Use.Mesh
	if w.Bounds.Join(in.Box) == w.Bounds {
		return
	}
	for face := range mesh.Faces {
		a, b, c := mesh.corners(uint32(face))
		box := boxOf(in.Transform.Apply(a), in.Transform.Apply(b), in.Transform.Apply(c))
		if mesh.IsBoxes {
			box, _ = in.Transform.around(Box{a, b})
		}
		w.Bounds = w.Bounds.Join(box)
	}
}

// Share is the part of the rays through the world's box that also cross an instance's.
func (w *World) Share(in *Instance) float64 {
	return min(float64(in.Box.area())/float64(w.Bounds.area()), 1)
}

// BuildTrees builds those of the meshes that lack one, on all cores.
func (w *World) BuildTrees(ctx context.Context) error {
	inParallel(len(w.Uses), func(i int) {
		if ctx.Err() == nil {
			w.Uses[i].Mesh.BuildTree()
		}
	})
	return ctx.Err()
}
