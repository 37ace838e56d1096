package scene

import (
	"encoding/binary"
	"image/color"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"tracedeck/capture/trace/accel"
)

func meshOf(corners []Vec) *Mesh {
	m := NewMesh()
	format, _ := accel.FindFormat("r32g32b32_sfloat")
	data, _ := binary.Append(nil, binary.LittleEndian, corners)
	m.Add(Input{Primitives: len(corners) / 3, Format: format, Elements: data})
	m.BuildTree()
	return m
}

func worldOf(m *Mesh, transforms ...Transform) *World {
	w := &World{Uses: []*Use{{Build: &Build{}, Mesh: m}}}
	for _, t := range transforms {
		w.Instances = append(w.Instances, Instance{Transform: t, Use: w.Uses[0]})
	}
	w.Arrange()
	return w
}

func TestTheTreeFindsWhatTestingEveryTriangleDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		point := func() Vec { return Vec{random.Float32() - 0.5, random.Float32() - 0.5, random.Float32() - 0.5} }
		var corners []Vec
		for range rapid.SampledFrom([]int{1, 4, 5, 60, 60, 60, 700, 700, taskItems + 99}).Draw(t, "triangles") {
			at := point().Times(3)
			corners = append(corners, at.Add(point()), at.Add(point()), at.Add(point()))
		}
		w := worldOf(meshOf(corners), Identity, Transform{Vec{Y: 2}, Vec{X: 1, Z: 1}, Vec{Z: -1}, point()})
		for range 4 {
			r, nearest := Ray{point().Times(9), point()}, float32(never)
			r.Direction = r.Direction.Sub(r.Origin)
			for _, in := range w.Instances {
				local := Ray{in.inverse.Apply(r.Origin), in.inverse.turn(r.Direction)}
				for i := 0; i < len(corners); i += 3 {
					nearest = min(nearest, local.meets(corners[i], corners[i+1], corners[i+2]))
				}
			}
			if hit := w.Cast(r); hit.Distance != nearest || (hit.Instance < 0) != (nearest == never) {
				t.Fatalf("%+v, but the nearest is at %v", hit, nearest)
			}
		}
	})
}

func TestCostGrowsWithTheLogarithm(t *testing.T) {
	cost := func(side int) int {
		var corners []Vec
		for i := range side * side {
			at := Vec{X: float32(i % side), Y: float32(i / side)}
			corners = append(corners, at, at.Add(Vec{X: 1}), at.Add(Vec{Y: 1}))
		}
		hit := worldOf(meshOf(corners), Identity).Cast(Ray{Vec{3.25, 5.25, 2}, Vec{Z: -1}})
		if hit.Face != 5*side+3 || hit.Distance != 2 {
			t.Errorf("%+v", hit)
		}
		return hit.Cost
	}
	if small, large := cost(16), cost(256); large <= small || large > small+20 {
		t.Errorf("%d tests among 256 triangles, and %d among 65,536", small, large)
	}
}

func TestAnyInputDoesNoHarm(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	number := rapid.OneOf(rapid.Float32Range(-2, 2), rapid.Float32(), rapid.SampledFrom([]float32{0, 1, nan, inf, -inf, 1e18, -1e18, 1e-40}))
	vec := rapid.Custom(func(t *rapid.T) Vec { return Vec{number.Draw(t, "x"), number.Draw(t, "y"), number.Draw(t, "z")} })
	rapid.Check(t, func(t *rapid.T) {
		in := Input{
			IsBoxes: rapid.Bool().Draw(t, "boxes"), Primitives: rapid.IntRange(0, 40).Draw(t, "primitives"), FirstIndex: rapid.Uint32Range(0, 2).Draw(t, "first"),
			IndexBytes: rapid.SampledFrom([]int{0, 1, 2, 4}).Draw(t, "width"), Indices: rapid.SliceOf(rapid.ByteRange(0, 9)).Draw(t, "indices"),
		}
		in.Format, _ = accel.FindFormat(rapid.SampledFrom([]string{"r32g32b32_sfloat", "r16g16_sfloat", "a2b10g10r10_snorm"}).Draw(t, "format"))
		in.Elements, _ = binary.Append(nil, binary.LittleEndian, rapid.SliceOfN(vec, 0, 60).Draw(t, "elements"))
		m := NewMesh()
		m.Add(in)
		m.BuildTree()
		w := worldOf(m, Identity, Transform{vec.Draw(t, "x"), vec.Draw(t, "y"), vec.Draw(t, "z"), vec.Draw(t, "origin")})
		if int64(len(m.Faces))+m.Inactive+m.Astray > int64(in.Primitives) || w.Bounds.Empty() != (len(m.Faces) == 0) || w.Active > 0 && !w.Bounds.Hi.usable() {
			t.Fatalf("%d faces and %+v of %d, within %v", len(m.Faces), m.Tally, in.Primitives, w.Bounds)
		}
		by := Colouring(rapid.IntRange(0, int(ByCost)).Draw(t, "colouring"))
		shot := Shot{Camera: NewCamera(), Width: 9, Height: 7, By: by, Scale: w.Scale(by), Boxes: true, Category: func(int) color.RGBA { return color.RGBA{} }}
		shot.Camera.Fit(w.Bounds, 1)
		if _, err := w.Render(t.Context(), shot); err != nil {
			t.Fatal(err)
		}
	})
}

// Sizes that double make the heuristic peel off one triangle at a time, and equal ones give it nothing to go by.
func TestLopsidedInputStaysShallow(t *testing.T) {
	var corners []Vec
	for i := range 3000 {
		x := float32(math.Pow(1.5, float64(min(i, 260)-160)))
		corners = append(corners, Vec{X: x}, Vec{X: x, Y: 1}, Vec{X: x, Z: 1})
	}
	if hit := worldOf(meshOf(corners), Identity).Cast(Ray{Vec{0, 0.25, 0.25}, Vec{X: 1}}); hit.Face != 0 {
		t.Errorf("%+v", hit)
	}
}

func TestWhatIsDrawnIsWhatAClickFinds(t *testing.T) {
	moved := Identity
	moved.Origin.X = 2
	w := worldOf(meshOf([]Vec{{}, {X: 1}, {Y: 1}}), Identity, moved)
	shot := Shot{Camera: NewCamera(), Width: 60, Height: 40, Category: func(i int) color.RGBA { return []color.RGBA{{R: 255}, {G: 255}}[i] }}
	shot.Camera.Fit(w.Bounds, 1.5)
	picture, _ := w.Render(t.Context(), shot)
	lens, seen := shot.Camera.Lens(), map[int]int{}
	for i := range 60 * 40 {
		x, y := i%60, i/60
		hit, ink := w.Cast(lens.Ray(float32(2*x+1-60)/80, float32(2*y+1-40)/80)), picture.RGBAAt(x, y)
		if seen[hit.Instance]++; ink.R > 0 != (hit.Instance == 0) || ink.G > 0 != (hit.Instance == 1) || hit.Instance == 0 && x > 30 {
			t.Fatalf("(%d, %d) is %v and hits %+v", x, y, ink, hit)
		}
	}
	if seen[0] < 50 || seen[1] < 50 {
		t.Errorf("pixels by instance: %v", seen)
	}
}

func TestZoomKeepsThePointUnderThePointer(t *testing.T) {
	c := NewCamera()
	under := func() Vec {
		lens := c.Lens()
		r := lens.Ray(0.3, -0.2)
		return r.Origin.Add(r.Direction.Times(float32(c.Distance)))
	}
	before := under()
	if c.Zoom(2.5, 0.3, -0.2); under().Sub(before).Length() > 1e-5 || c.Distance != 0.4 {
		t.Errorf("%v became %v", before, under())
	}
}
