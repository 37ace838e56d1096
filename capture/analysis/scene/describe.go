package scene

import (
	"context"
	"fmt"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// LoadMain returns a capture's model and the world of its Main build. Without structures, that has no Build.
func LoadMain(ctx context.Context, t *trace.Trace) (*Model, *World, error) {
	m, err := Load(t)
	if err != nil || m.Structures == nil {
		return m, &World{Bounds: NoBox}, err
	}
	w, err := m.World(ctx, m.Main())
	return m, w, err
}

// Launches returns the dispatches that trace rays.
func Launches(t *trace.Trace) (launches []trace.Dispatch, err error) {
	err = trace.Dispatches.Each(t, func(d *trace.Dispatch) {
		if d.Kind == trace.KindTraceRays {
			launches = append(launches, *d)
		}
	})
	return launches, err
}

// Label names the build's structure and, if that has several, the build.
func (b *Build) Label() string {
	if len(b.Structure.Builds) == 1 {
		return b.Structure.Label()
	}
	return fmt.Sprintf("%s after build %d", b.Structure.Label(), b.Index)
}

// PartRef is one geometry of a world.
type PartRef struct {
	Use   *Use
	Index int
}

// Parts lists the geometries of the structures that the world uses.
func (w *World) Parts() (parts []PartRef) {
	for _, use := range w.Uses {
		for i := range use.Mesh.Parts {
			parts = append(parts, PartRef{use, i})
		}
	}
	return parts
}

// Describe sums the world up: "12 instances of 3 structures, 40,000 triangles, 2.10 MiB".
func (w *World) Describe() string {
	var parts []string
	bytes := w.Build.Structure.Bytes
	if w.Build.Structure.Level == trace.LevelTop {
		parts = append(parts, units.Counted(w.Active, "instance", "instances")+" of "+
			units.Counted(int64(len(w.Uses)), "structure", "structures"))
		for _, use := range w.Uses {
			bytes += use.Structure.Bytes
		}
	}
	if w.Triangles > 0 || w.Boxes == 0 {
		parts = append(parts, units.Counted(w.Triangles, "triangle", "triangles"))
	}
	if w.Boxes > 0 {
		parts = append(parts, units.Counted(w.Boxes, "box", "boxes"))
	}
	return strings.Join(append(parts, units.Bytes(bytes)), ", ")
}

// Caveat says what the world lacks, or is "".
func (w *World) Caveat() string {
	var lacking, older int64
	for i := range w.Instances {
		if w.Instances[i].State == Unknown {
			lacking++
		}
	}
	for _, use := range w.Uses {
		if !use.Whole() {
			lacking += use.Instances
		} else if use.Older {
			older += use.Instances
		}
	}
	var sentences []string
	if w.lacksInstances {
		sentences = append(sentences, "The capture lacks the instances of this build.")
	}
	if lacking > 0 {
		sentences = append(sentences, "The capture lacks some or all of the geometry of "+
			units.Counted(lacking, "instance", "instances")+".")
	}
	if older > 0 {
		sentences = append(sentences, "For "+units.Counted(older, "instance", "instances")+
			" an earlier build stands in, since the capture lacks the data of the latest.")
	}
	return strings.Join(sentences, " ")
}
