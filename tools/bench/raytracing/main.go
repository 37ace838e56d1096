// Command raytracing measures how the Scene view's tree grows from 100,000 triangles to a million: the time to build
// it, the time for a frame, and its memory.
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"image/color"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/trace/accel"
)

const (
	rounds        = 5
	width, height = 1280, 720
)

type result struct {
	build, frame    time.Duration
	kept, allocated float64 // bytes a triangle
}

func main() {
	inputs := [2]scene.Input{hills(100_000), hills(1_000_000)}
	var best [2]result
	for round := range rounds {
		for i, in := range inputs {
			r := measure(in)
			if round > 0 {
				r.build, r.frame = min(r.build, best[i].build), min(r.frame, best[i].frame)
			}
			best[i] = r
		}
	}
	ratio := func(what string, small, large time.Duration) {
		fmt.Printf("%-16s %7v for 1,000,000, %7v for 100,000: %.2f×\n", what,
			large.Round(time.Millisecond), small.Round(time.Millisecond), float64(large)/float64(small))
	}
	ratio("building a tree:", best[0].build, best[1].build)
	ratio("a frame:", best[0].frame, best[1].frame)
	fmt.Printf("memory:          %.0f bytes a triangle kept, %.0f allocated in all, on %d cores\n",
		best[1].kept, best[1].allocated, runtime.GOMAXPROCS(0))
}

// hills is a landscape at its worst for memory: its triangles share no vertices, and come in random order.
func hills(triangles int) scene.Input {
	side := int(math.Ceil(math.Sqrt(float64(triangles) / 2)))
	in := scene.Input{Primitives: triangles}
	in.Format, _ = accel.FindFormat("r32g32b32_sfloat")
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(triangles) {
		for _, corner := range [3][2]int{{i % 2, i % 2}, {1, 0}, {0, 1}} {
			x, z := float64(i/2%side+corner[0])/float64(side), float64(i/2/side+corner[1])/float64(side)
			for _, coordinate := range []float64{x, 0.08*math.Sin(9*x)*math.Cos(7*z) + 0.01*math.Sin(60*x+45*z), z} {
				in.Elements = binary.LittleEndian.AppendUint32(in.Elements, math.Float32bits(float32(coordinate)))
			}
		}
	}
	return in
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func measure(in scene.Input) (r result) {
	before, mesh := memory(), scene.NewMesh()
	mesh.Add(in)
	began := time.Now()
	mesh.BuildTree()
	r.build = time.Since(began)
	after := memory()
	r.kept = float64(after.HeapAlloc-before.HeapAlloc) / float64(in.Primitives)
	r.allocated = float64(after.TotalAlloc-before.TotalAlloc) / float64(in.Primitives)

	w := &scene.World{Instances: []scene.Instance{{Transform: scene.Identity, Use: &scene.Use{Build: &scene.Build{}, Mesh: mesh}}}}
	w.Arrange()
	shot := scene.Shot{Camera: scene.NewCamera(), Width: width, Height: height, Category: func(int) color.RGBA { return color.RGBA{G: 200} }}
	shot.Camera.Fit(w.Bounds, float64(width)/height)
	shot.Camera.Zoom(1.8, 0, 0) // so that the landscape fills most of the frame
	began = time.Now()
	_, _ = w.Render(context.Background(), shot) // it fails only when cancelled
	r.frame = time.Since(began)
	return r
}
