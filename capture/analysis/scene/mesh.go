package scene

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"sync"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/accel"
)

// ThinRatio is how many times longer than wide a thin triangle is, at least.
const ThinRatio = 50

// Mesh is the content of a bottom-level structure, with its geometries' transforms applied.
type Mesh struct {
	Vertices []Vec
	// Faces are the primitives that a ray can hit. For boxes, each has its low corner and then its high one twice.
	Faces   [][3]uint32
	IsBoxes bool
	Parts   []Part // one for each geometry
	Tally

	// area is half of what a ray from outside can hit, and moments sums the faces' area × normal × normalᵀ.
	area    float64
	moments [3][3]float64

	once sync.Once
	tree tree
}

// Part is one geometry of a mesh.
type Part struct {
	Tally
	// Missing says why the capture lacks its data.
	Missing string
	end     int // of its faces
}

// Tally describes some primitives.
type Tally struct {
	Bounds Box
	// Inactive ones have a coordinate that is NaN or beyond 1e18, and Astray ones an index past their vertices. Neither
	// are among the faces. Degenerate ones have no area.
	Inactive, Astray, Degenerate, Thin int64
}

// Input is a geometry with its arrays, as trace.AccelGeometry describes them.
type Input struct {
	IsBoxes                      bool
	Primitives                   int
	Format                       accel.Format
	IndexBytes                   int
	FirstIndex                   uint32
	Elements, Indices, Transform []byte
}

const (
	boxBytes       = 24
	transformBytes = 48
	instanceBytes  = 64
	// missingDropped is for data that the agent wrote and the capture still lacks.
	missingDropped = "dropped"
)

// arrays returns a geometry's elements, indices and transform, or why the capture lacks them.
func (m *Model) arrays(g *trace.AccelGeometry) (arrays [3][]byte, missing string, err error) {
	if g.Missing != 0 {
		return arrays, m.Trace.Text(g.Missing), nil
	}
	for i, hash := range []int64{g.Elements, g.Indices, g.Transform} {
		arrays[i], err = m.Trace.Array(hash)
		if errors.Is(err, trace.ErrNoArray) {
			return arrays, missingDropped, nil
		} else if err != nil {
			return arrays, "", err
		}
	}
	return arrays, "", nil
}

// Mesh decodes the geometries of a bottom-level build.
func (m *Model) Mesh(b *Build) (*Mesh, error) {
	mesh := NewMesh()
	for i := range b.Geometries {
		g := &b.Geometries[i]
		arrays, missing, err := m.arrays(g)
		if err != nil {
			return nil, err
		}
		in := Input{
			IsBoxes: m.Trace.Text(g.Kind) == trace.GeometryBoxes, IndexBytes: int(max(g.IndexBytes, 0)), FirstIndex: uint32(g.FirstIndex),
			Elements: arrays[0], Indices: arrays[1], Transform: arrays[2],
		}
		var known bool
		in.Format, known = accel.FindFormat(m.Trace.Text(g.Format))
		if missing == "" && (known || in.IsBoxes) {
			in.Primitives = int(g.Primitives)
		}
		mesh.Add(in)
		mesh.Parts[i].Missing = missing
	}
	return mesh, nil
}

// NewMesh returns a mesh without geometries.
func NewMesh() *Mesh { return &Mesh{Tally: Tally{Bounds: NoBox}} }

func floatAt(data []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
}

// readTransform reads three rows of four.
func readTransform(data []byte) Transform {
	column := func(i int) Vec { return Vec{floatAt(data, i), floatAt(data, 4+i), floatAt(data, 8+i)} }
	return Transform{column(0), column(1), column(2), column(3)}
}

// Add appends a geometry. Primitives that its arrays are too short for are left out.
func (m *Mesh) Add(in Input) {
	part := Part{Tally: Tally{Bounds: NoBox}}
	m.IsBoxes = m.IsBoxes || in.IsBoxes
	switch {
	case in.Primitives <= 0:
	case in.IsBoxes:
		m.addBoxes(in, &part)
	default:
		m.addTriangles(in, &part)
	}
	part.end = len(m.Faces)
	m.Parts = append(m.Parts, part)
	m.Tally = Tally{
		m.Bounds.Join(part.Bounds), m.Inactive + part.Inactive, m.Astray + part.Astray, m.Degenerate + part.Degenerate, m.Thin + part.Thin,
	}
}

func (m *Mesh) addBoxes(in Input, part *Part) {
	for i := range min(in.Primitives, len(in.Elements)/boxBytes) {
		data := in.Elements[i*boxBytes:]
		box := Box{Vec{floatAt(data, 0), floatAt(data, 1), floatAt(data, 2)}, Vec{floatAt(data, 3), floatAt(data, 4), floatAt(data, 5)}}
		if !box.Lo.usable() || !box.Hi.usable() || box.Empty() {
			part.Inactive++
			continue
		}
		first, d := uint32(len(m.Vertices)), box.Hi.Sub(box.Lo)
		m.Vertices = append(m.Vertices, box.Lo, box.Hi)
		m.Faces = append(m.Faces, [3]uint32{first, first + 1, first + 1})
		part.Bounds = part.Bounds.Join(box)
		for _, side := range []Vec{{X: d.Y * d.Z}, {Y: d.Z * d.X}, {Z: d.X * d.Y}} {
			m.addArea(side)
		}
	}
}

// addArea takes a normal whose length is the area.
func (m *Mesh) addArea(normal Vec) float64 {
	area := normal.Length()
	if area > 0 {
		m.area += area
		n := [3]float64{float64(normal.X), float64(normal.Y), float64(normal.Z)}
		for i := range n {
			k := n[i] / area
			for j := range n {
				m.moments[i][j] += k * n[j]
			}
		}
	}
	return area
}

// index is past all vertices for one below FirstIndex.
func (in *Input) index(corner int) uint32 {
	switch in.IndexBytes {
	case 0:
		return uint32(corner)
	case 2:
		return uint32(binary.LittleEndian.Uint16(in.Indices[2*corner:])) - in.FirstIndex
	case 4:
		return binary.LittleEndian.Uint32(in.Indices[4*corner:]) - in.FirstIndex
	}
	return uint32(in.Indices[corner]) - in.FirstIndex
}

func (m *Mesh) addTriangles(in Input, part *Part) {
	base, size := uint32(len(m.Vertices)), in.Format.Bytes()
	count := len(in.Elements) / size
	m.Vertices = slices.Grow(m.Vertices, count)
	for i := range count {
		p := in.Format.Position(in.Elements[i*size:])
		m.Vertices = append(m.Vertices, Vec{p[0], p[1], p[2]})
	}
	vertices := m.Vertices[base:]
	if len(in.Transform) == transformBytes {
		transform := readTransform(in.Transform)
		for i, p := range vertices {
			vertices[i] = transform.Apply(p)
		}
	}
	triangles := min(in.Primitives, count/3)
	if in.IndexBytes > 0 {
		triangles = min(in.Primitives, len(in.Indices)/in.IndexBytes/3)
	}
	m.Faces = slices.Grow(m.Faces, triangles)
	for i := range triangles {
		a, b, c := in.index(3*i), in.index(3*i+1), in.index(3*i+2)
		switch {
		case int(max(a, b, c)) >= count:
			part.Astray++
		case !vertices[a].usable() || !vertices[b].usable() || !vertices[c].usable():
			part.Inactive++
		default:
			m.Faces = append(m.Faces, [3]uint32{base + a, base + b, base + c})
			m.measure(vertices[a], vertices[b], vertices[c], part)
		}
	}
}

func (m *Mesh) measure(a, b, c Vec, part *Part) {
	part.Bounds = part.Bounds.Join(boxOf(a, b, c))
	ab, ac, bc := b.Sub(a), c.Sub(a), c.Sub(b)
	if area := m.addArea(ab.Cross(ac).Times(0.5)); area == 0 {
		part.Degenerate++
	} else if longestSquared := greater(ab.Dot(ab), greater(ac.Dot(ac), bc.Dot(bc))); float64(longestSquared) > ThinRatio*2*area {
		part.Thin++
	}
}

func boxOf(a, b, c Vec) Box { return Box{lowest(a, lowest(b, c)), highest(a, highest(b, c))} }

func (m *Mesh) corners(face uint32) (a, b, c Vec) {
	f := &m.Faces[face]
	return m.Vertices[f[0]], m.Vertices[f[1]], m.Vertices[f[2]]
}

// PartOf returns the index of the geometry that a face belongs to.
func (m *Mesh) PartOf(face int) int {
	at, _ := slices.BinarySearchFunc(m.Parts, face, func(p Part, face int) int { return 2*(p.end-face) - 1 })
	return at
}

// FacesOf returns the faces of one geometry.
func (m *Mesh) FacesOf(part int) [][3]uint32 {
	if part == 0 {
		return m.Faces[:m.Parts[0].end]
	}
	return m.Faces[m.Parts[part-1].end:m.Parts[part].end]
}

// areaUnder bounds the area after a transform from above, by Cauchy and Schwarz. It is exact unless that distorts.
func (m *Mesh) areaUnder(t *Transform) float64 {
	c := t.cofactors()
	var sum float64
	for i, a := range []Vec{c.X, c.Y, c.Z} {
		for j, b := range []Vec{c.X, c.Y, c.Z} {
			sum += m.moments[i][j] * (float64(a.X)*float64(b.X) + float64(a.Y)*float64(b.Y) + float64(a.Z)*float64(b.Z))
		}
	}
	return math.Sqrt(m.area * max(sum, 0))
}

// BuildTree builds the mesh's tree, unless it has one.
func (m *Mesh) BuildTree() {
	m.once.Do(func() {
		items := make([]item, len(m.Faces))
		for i := range items {
			items[i] = item{boxOf(m.corners(uint32(i))), uint32(i)}
		}
		m.tree = newTree(items, 4)
	})
}
