package scene

import "math"

// Camera looks at a target from a distance. Points of its picture are measured from the middle, rightwards and
// downwards, in heights of the picture.
type Camera struct {
	Target               Vec
	Distance, Yaw, Pitch float64
	Up                   Vec // an axis
}

// focalLength is in heights of the picture.
const focalLength = 1.4

// NewCamera looks from a little above and aside, with y up.
func NewCamera() Camera { return Camera{Distance: 1, Yaw: 0.45, Pitch: 0.55, Up: Vec{Y: 1}} }

// Fit aims at a box from as near as shows it all, in a picture that is aspect times as wide as high.
func (c *Camera) Fit(b Box, aspect float64) {
	if b.Empty() {
		return
	}
	const margin = 1.06
	c.Target = b.Centre()
	// Perspective pushes the near corners out further, so the picture is centred and measured again.
	for round := range 4 {
		l := c.Lens()
		if round > 0 {
			top, bottom := math.Inf(1), math.Inf(-1)
			for n := range 8 {
				at, _, _ := l.project(b.Corner(n), b.Corner(n))
				top, bottom = min(top, at[1]), max(bottom, at[1])
			}
			if middle := (top + bottom) / 2; math.Abs(middle) < 1 { // not NaN
				c.Pan(0, -middle*0.7)
			}
		}
		c.Distance = 1e-6
		for n := range 8 {
			off := b.Corner(n).Sub(c.Target)
			half := max(math.Abs(float64(off.Dot(l.right)))/aspect, math.Abs(float64(off.Dot(l.down))))
			c.Distance = max(c.Distance, 2*half*focalLength*margin-float64(off.Dot(l.forward)))
		}
	}
}

// Orbit turns the scene as if it were dragged by so much of the picture.
func (c *Camera) Orbit(dx, dy float64) {
	const radians, steepest = 3, math.Pi/2 - 0.01
	c.Yaw -= dx * radians
	c.Pitch = min(max(c.Pitch+dy*radians, -steepest), steepest)
}

// Pan moves the target by so much of the picture.
func (c *Camera) Pan(dx, dy float64) {
	l, k := c.Lens(), -c.Distance/focalLength
	c.Target = c.Target.Add(l.right.Times(float32(dx * k))).Add(l.down.Times(float32(dy * k)))
}

// Zoom enlarges the picture about a point of it.
func (c *Camera) Zoom(factor, x, y float64) {
	if distance := c.Distance / factor; distance > 1e-6 && distance < farthest {
		c.Pan(x/factor-x, y/factor-y)
		c.Distance = distance
	}
}

// Lens is a camera's position and axes.
type Lens struct {
	eye, right, down, forward Vec
	near                      float32
}

// Lens returns the camera as it is now.
func (c *Camera) Lens() Lens {
	east := Vec{X: 1}
	if c.Up.X != 0 {
		east = Vec{Y: 1}
	}
	sinYaw, cosYaw := math.Sincos(c.Yaw)
	sinPitch, cosPitch := math.Sincos(c.Pitch)
	level := east.Times(float32(sinYaw * cosPitch)).Add(east.Cross(c.Up).Times(float32(cosYaw * cosPitch)))
	back := level.Add(c.Up.Times(float32(sinPitch)))
	right := c.Up.Cross(back).Unit()
	return Lens{c.Target.Add(back.Times(float32(c.Distance))), right, right.Cross(back), back.Times(-1), float32(c.Distance / 1000)}
}

// Ray returns the ray through a point of the picture.
func (l *Lens) Ray(x, y float32) Ray {
	return Ray{l.eye, l.forward.Add(l.right.Times(x / focalLength)).Add(l.down.Times(y / focalLength))}
}

// project returns the ends of the part of a line that is in front of the eye.
func (l *Lens) project(from, to Vec) (a, b [2]float64, ok bool) {
	from, to = from.Sub(l.eye), to.Sub(l.eye)
	if from.Dot(l.forward) < to.Dot(l.forward) {
		from, to = to, from
	}
	farDepth, nearDepth := from.Dot(l.forward), to.Dot(l.forward)
	if nearDepth < l.near {
		to = from.Add(to.Sub(from).Times((farDepth - l.near) / (farDepth - nearDepth)))
		nearDepth = l.near
	}
	flat := func(p Vec, depth float32) [2]float64 {
		return [2]float64{float64(p.Dot(l.right)/depth) * focalLength, float64(p.Dot(l.down)/depth) * focalLength}
	}
	return flat(from, farDepth), flat(to, nearDepth), farDepth > l.near
}
