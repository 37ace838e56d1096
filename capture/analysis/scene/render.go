package scene

import (
	"context"
	"image"
	"image/color"
	"math"
	"slices"
)

// Colouring is what a picture's colours stand for.
type Colouring int

// The colourings. The last three follow a Scale.
const (
	ByInstance Colouring = iota
	ByStructure
	ByFlags
	ByDensity
	ByOverlap
	ByCost
)

// Scale is the range of a value that Heat's colours span. It is logarithmic.
type Scale struct{ Low, High float64 }

// Scale returns the range of triangles in a square unit, of overlapping boxes, or of tests for a ray. Densities
// are spread around those of the instances.
func (w *World) Scale(by Colouring) Scale {
	switch by {
	case ByOverlap:
		return Scale{1, 8}
	case ByCost:
		return Scale{8, 256}
	}
	low, high := math.Inf(1), 0.0
	for i := range w.Instances {
		if in := &w.Instances[i]; in.State == Active && in.Fill > 0 {
			density := float64(len(in.Use.Mesh.Faces)) / in.Use.Mesh.areaUnder(&in.Transform)
			low, high = min(low, density), max(high, density)
		}
	}
	if high == 0 {
		return Scale{1, 100}
	}
	return Scale{math.Pow(10, math.Floor(math.Log10(low/2))), math.Pow(10, math.Ceil(math.Log10(high*2)))}
}

func (s Scale) colour(value float64) color.RGBA {
	return Heat(math.Log(value/s.Low) / math.Log(s.High/s.Low))
}

// Heat returns a colour for a share from 0 to 1. It grows steadily lighter, so it reads without colour vision.
func Heat(share float64) color.RGBA {
	stops := [...]color.RGBA{
		{0x2a, 0x33, 0x82, 0xff}, {0x7b, 0x3f, 0xa6, 0xff}, {0xd2, 0x55, 0x7c, 0xff}, {0xf7, 0x95, 0x45, 0xff}, {0xf6, 0xee, 0x6a, 0xff},
	}
	at := lesser(greater(float32(share), 0), 0.9999) * float32(len(stops)-1)
	return blend(stops[int(at)], stops[int(at)+1], at-float32(int(at)))
}

func blend(from, to color.RGBA, share float32) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(float32(a) + (float32(b)-float32(a))*share + 0.5) }
	return color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff}
}

// Shot says how to draw a world.
type Shot struct {
	Camera        Camera
	Width, Height int
	// Coarseness is the side of the square of pixels that one ray stands for.
	Coarseness int
	// Smooth casts more rays where there are edges.
	Smooth bool
	By     Colouring
	Scale  Scale
	// Category gives an instance's colour in the colourings without a scale.
	Category func(instance int) color.RGBA
	// Selected, if set, says which instances stand out: the others fade, and these have their boxes drawn.
	Selected func(instance int) bool
	Boxes    bool

	Background, Line, SelectedLine color.RGBA
}

// mostBoxes bounds the lines of a picture, for each coarseness of 1.
const mostBoxes = 20_000

// Render draws the world on all cores.
func (w *World) Render(ctx context.Context, s Shot) (*image.RGBA, error) {
	picture := image.NewRGBA(image.Rect(0, 0, s.Width, s.Height))
	lens := s.Camera.Lens()
	step := max(s.Coarseness, 1)
	inParallel((s.Height+step-1)/step, func(band int) {
		if ctx.Err() != nil {
			return
		}
		top, height := band*step, float32(s.Height)
		line := picture.Pix[top*picture.Stride:][:picture.Stride]
		for left := 0; left < s.Width; left += step {
			ink := w.shade(&s, lens.Ray(float32(2*left+step-s.Width)/2/height, float32(2*top+step-s.Height)/2/height))
			for x := left; x < min(left+step, s.Width); x++ {
				line[4*x] = ink.R
				line[4*x+1] = ink.G
				line[4*x+2] = ink.B
				line[4*x+3] = 0xff
			}
		}
		for y := top + 1; y < min(top+step, s.Height); y++ {
			copy(picture.Pix[y*picture.Stride:], line)
		}
	})
	if s.Smooth {
		w.smooth(ctx, &s, &lens, picture)
	}
	for i, left := 0, mostBoxes/step; i < len(w.Instances) && left > 0 && ctx.Err() == nil; i++ {
		switch in := &w.Instances[i]; {
		case in.State != Active:
		case s.Selected != nil && s.Selected(i):
			outline(picture, &lens, in.Box, s.SelectedLine, 1)
		case s.Boxes:
			outline(picture, &lens, in.Box, s.Line, 0.5)
			left--
		}
	}
	return picture, ctx.Err()
}

// smooth mixes four more rays into each pixel that differs much from a neighbour.
func (w *World) smooth(ctx context.Context, s *Shot, lens *Lens, picture *image.RGBA) {
	const contrast = 48
	sharp, height := slices.Clone(picture.Pix), float32(s.Height)
	differ := func(a, b int) bool {
		var sum uint
		for i := range 3 {
			sum += uint(max(sharp[a+i], sharp[b+i]) - min(sharp[a+i], sharp[b+i]))
		}
		return sum > contrast
	}
	inParallel(s.Height-2, func(row int) {
		for x, y := 1, row+1; x < s.Width-1 && ctx.Err() == nil; x++ {
			at := picture.PixOffset(x, y)
			if !differ(at, at-4) && !differ(at, at+4) && !differ(at, at-picture.Stride) && !differ(at, at+picture.Stride) {
				continue
			}
			ink := picture.RGBAAt(x, y)
			for i, off := range [4][2]float32{{0.375, 0.125}, {0.875, 0.375}, {0.625, 0.875}, {0.125, 0.625}} {
				ray := lens.Ray((float32(x)+off[0]-float32(s.Width)/2)/height, (float32(y)+off[1])/height-0.5)
				ink = blend(ink, w.shade(s, ray), 1/float32(i+2))
			}
			picture.SetRGBA(x, y, ink)
		}
	})
}

func (w *World) shade(s *Shot, r Ray) color.RGBA {
	hit := w.Cast(r)
	if hit.Instance < 0 {
		if s.By == ByCost && hit.Cost > 1 { // a ray that misses everything may still have cost much
			return blend(s.Background, s.Scale.colour(float64(hit.Cost)), 0.45)
		}
		return s.Background
	}
	point := r.Origin.Add(r.Direction.Times(hit.Distance))
	normal, depth := w.normalAt(&hit, point), float32(0.25)
	var ink color.RGBA
	switch s.By {
	case ByDensity:
		ink = s.Scale.colour(1 / normal.Length())
	case ByOverlap:
		ink = s.Scale.colour(float64(max(w.boxesAt(point, int(s.Scale.High)), 1+w.Instances[hit.Instance].Overlaps)))
	case ByCost:
		ink, depth = s.Scale.colour(float64(hit.Cost)), 0
	default:
		ink, depth = s.Category(hit.Instance), 0.65
	}
	light := r.Direction.Unit().Sub(s.Camera.Up.Times(0.6)).Unit() // from above the eye
	facing := greater(float32(math.Abs(float64(normal.Unit().Dot(light)))), 0)
	ink = blend(ink, color.RGBA{}, depth*(1-lesser(facing, 1)))
	if s.Selected != nil && !s.Selected(hit.Instance) {
		return blend(ink, s.Background, 0.5)
	}
	return ink
}

func outline(picture *image.RGBA, lens *Lens, b Box, ink color.RGBA, opacity float32) {
	for n := range 8 {
		for side := 1; side < 8; side *= 2 {
			if n&side != 0 {
				continue
			}
			if from, to, ok := lens.project(b.Corner(n), b.Corner(n|side)); ok {
				drawLine(picture, from, to, ink, opacity)
			}
		}
	}
}

// drawLine cuts the line to the picture, and shares each step's ink between the two nearest pixels across it.
func drawLine(picture *image.RGBA, from, to [2]float64, ink color.RGBA, opacity float32) {
	size := [2]float64{float64(picture.Rect.Dx()), float64(picture.Rect.Dy())}
	var along [2]float64
	first, last := 0.0, 1.0
	for i := range from {
		from[i], along[i] = from[i]*size[1]+size[i]/2-0.5, (to[i]-from[i])*size[1]
		enter, leave := -from[i]/along[i], (size[i]-from[i])/along[i]
		first, last = max(first, min(enter, leave)), min(last, max(enter, leave))
	}
	across := 0
	if math.Abs(along[0]) > math.Abs(along[1]) {
		across = 1
	}
	steps := math.Abs(along[1-across]) * (last - first)
	for i := 0.0; i < min(steps, size[0]+size[1]); i++ {
		share := first + (last-first)*i/steps
		at := [2]float64{from[0] + along[0]*share, from[1] + along[1]*share}
		whole, fraction := math.Modf(at[across])
		for side, weight := range [2]float64{1 - fraction, fraction} {
			at[across] = whole + float64(side)
			x, y := int(at[0]+0.5), int(at[1]+0.5)
			picture.SetRGBA(x, y, blend(picture.RGBAAt(x, y), ink, opacity*float32(weight)))
		}
	}
}
