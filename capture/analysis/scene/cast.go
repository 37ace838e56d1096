package scene

import "math"

// Ray starts at Origin. Distances along it are in lengths of Direction.
type Ray struct{ Origin, Direction Vec }

// Hit is the outcome of a ray.
type Hit struct {
	// Instance is -1 for a miss.
	Instance, Face int
	Distance       float32
	// Cost counts the boxes and primitives that were tested.
	Cost int
}

// probe is a ray prepared for tests against boxes.
type probe struct {
	Ray
	inverse Vec
}

func newProbe(r Ray) probe {
	return probe{r, Vec{1 / r.Direction.X, 1 / r.Direction.Y, 1 / r.Direction.Z}}
}

const never = math.MaxFloat32

// enters returns the distance at which the ray is first in the box, or never if that is not before limit. A ray that
// runs in one of the box's planes gives a NaN for that axis, which then has no say.
func (p *probe) enters(b *Box, limit float32) float32 {
	near, far := slab(b.Lo.X-p.Origin.X, b.Hi.X-p.Origin.X, p.inverse.X, 0, limit)
	near, far = slab(b.Lo.Y-p.Origin.Y, b.Hi.Y-p.Origin.Y, p.inverse.Y, near, far)
	near, far = slab(b.Lo.Z-p.Origin.Z, b.Hi.Z-p.Origin.Z, p.inverse.Z, near, far)
	if near > far*(1+1e-6) { // the margin is for rounding
		return never
	}
	return near
}

func slab(lo, hi, inverse, near, far float32) (float32, float32) {
	if inverse < 0 {
		lo, hi = hi, lo
	}
	return greater(lo*inverse, near), lesser(hi*inverse, far)
}

// meets returns the distance to a triangle from either side, or never. It is Möller and Trumbore's test, with a
// margin that closes the seams between neighbours.
func (r *Ray) meets(a, b, c Vec) float32 {
	const margin = 1e-5
	ab, ac, from := b.Sub(a), c.Sub(a), r.Origin.Sub(a)
	across, along := r.Direction.Cross(ac), from.Cross(ab)
	k := 1 / ab.Dot(across)
	u := from.Dot(across) * k
	v := r.Direction.Dot(along) * k
	distance := ac.Dot(along) * k
	if u >= -margin && v >= -margin && u+v <= 1+margin && distance > 0 {
		return distance
	}
	return never
}

// walk visits the leaves that a ray enters before its nearest hit so far, the nearer child first.
func (t *tree) walk(p *probe, hit *Hit, visit func(id uint32)) {
	var waiting [mostDepth]struct {
		at       uint32
		distance float32
	}
	hit.Cost++
	if len(t.nodes) == 0 || p.enters(&t.nodes[0].Box, hit.Distance) == never {
		return
	}
	for depth := 1; depth > 0; {
		depth--
		if waiting[depth].distance >= hit.Distance {
			continue
		}
		n := &t.nodes[waiting[depth].at]
		for n != nil && n.count == 0 {
			hit.Cost += 2
			near, far := n.first, n.first+1
			toNear := p.enters(&t.nodes[near].Box, hit.Distance)
			toFar := p.enters(&t.nodes[far].Box, hit.Distance)
			if toFar < toNear {
				near, far, toNear, toFar = far, near, toFar, toNear
			}
			if toFar != never {
				waiting[depth].at, waiting[depth].distance = far, toFar
				depth++
			}
			n = nil
			if toNear != never {
				n = &t.nodes[near]
			}
		}
		for i := uint32(0); n != nil && i < n.count; i++ {
			visit(t.order[n.first+i])
		}
	}
}

// Cast finds the nearest primitive along a ray, whatever the masks and facing. Boxes count as solid.
func (w *World) Cast(r Ray) Hit {
	hit, outer := Hit{Instance: -1, Distance: never}, newProbe(r)
	w.tree.walk(&outer, &hit, func(id uint32) {
		in := &w.Instances[id]
		mesh := in.Use.Mesh
		inner := newProbe(Ray{in.inverse.Apply(r.Origin), in.inverse.turn(r.Direction)})
		mesh.tree.walk(&inner, &hit, func(face uint32) {
			hit.Cost++
			if distance := mesh.meets(&inner, face); distance < hit.Distance {
				hit.Instance = int(id)
				hit.Face = int(face)
				hit.Distance = distance
			}
		})
	})
	return hit
}

func (m *Mesh) meets(p *probe, face uint32) float32 {
	a, b, c := m.corners(face)
	if !m.IsBoxes {
		return p.meets(a, b, c)
	}
	if distance := p.enters(&Box{a, b}, never); distance > 0 { // one around the eye would hide everything
		return distance
	}
	return never
}

// normalAt returns the normal of what a ray hit. Its length is the area of the triangle, or of the box's side.
func (w *World) normalAt(hit *Hit, point Vec) Vec {
	in := &w.Instances[hit.Instance]
	a, b, c := in.Use.Mesh.corners(uint32(hit.Face))
	normal := b.Sub(a).Cross(c.Sub(a)).Times(0.5)
	if in.Use.Mesh.IsBoxes {
		d, off := b.Sub(a), in.inverse.Apply(point).Sub(Box{a, b}.Centre())
		least := math.Inf(1)
		for axis, side := range [3]Vec{{X: d.Y * d.Z}, {Y: d.Z * d.X}, {Z: d.X * d.Y}} {
			if gap := math.Abs(math.Abs(float64(off.at(axis))) - float64(d.at(axis))/2); gap < least {
				least, normal = gap, side
			}
		}
	}
	cofactors := in.Transform.cofactors()
	return cofactors.turn(normal)
}

// boxesAt counts the instances whose boxes hold a point, up to most.
func (w *World) boxesAt(point Vec, most int) (count int) {
	w.tree.search(func(b Box) bool { return !b.within(Box{point, point}).Empty() }, func(uint32) bool {
		count++
		return count < most
	})
	return count
}
