package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/accel"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// Listing is a table whose rows are made when they are asked for.
type Listing struct {
	Columns []tabular.Column
	Len     int
	Row     func(index int) []tabular.Cell
}

func (l Listing) table() *tabular.Table {
	table := &tabular.Table{Columns: l.Columns}
	for i := range l.Len {
		table.Add(l.Row(i)...)
	}
	return table
}

func ofScene(list func(*scene.Model, *scene.World) Listing) func(*trace.Trace) (*tabular.Table, error) {
	return func(t *trace.Trace) (*tabular.Table, error) {
		m, w, err := scene.LoadMain(context.Background(), t)
		if err != nil {
			return nil, err
		}
		return list(m, w).table(), nil
	}
}

func sceneText(out io.Writer, t *trace.Trace) error {
	m, w, err := scene.LoadMain(context.Background(), t)
	if err != nil {
		return err
	}
	notices, err := trace.Notices.All(t)
	if err != nil {
		return err
	}
	var text strings.Builder
	line := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%-*s%s\n", labelWidth, label, wrap(value, labelWidth))
		}
	}
	if w.Build == nil {
		text.WriteString(nothing(t, "acceleration structures"))
		line("Hint", `They are recorded by the Raytracing workflow: "tracedeck record -w Raytracing -- PROGRAM".`)
	} else {
		line("Scene", units.Printable(w.Build.Label())+": "+w.Describe())
		line("Bounds", w.Bounds.String())
		line("Missing", w.Caveat())
	}
	for _, notice := range notices {
		line("Note", notice.Message)
	}
	if w.Build != nil {
		text.WriteString("\n")
		_ = Structures(m, w).table().Write(&text, tabular.Text) // a Builder takes anything
	}
	_, err = io.WriteString(out, text.String())
	return err
}

func reference(id trace.ID) tabular.Cell { return tabular.Int(cmp.Or(int64(id), trace.Null)) }

// Structures lists all of a capture's, with what is known of those in a world.
func Structures(m *scene.Model, w *scene.World) Listing {
	uses := map[*scene.Structure]*scene.Use{}
	for _, use := range w.Uses {
		uses[use.Structure] = use
	}
	return Listing{[]tabular.Column{
		{Key: "id", Title: "Id"},
		{Key: "name", Title: "Name", Kind: tabular.Name},
		{Key: "level", Title: "Level"},
		{Key: "triangles", Title: "Triangles", Kind: tabular.Count},
		{Key: "boxes", Title: "Boxes", Kind: tabular.Count, Sparse: true},
		{Key: "instances", Title: "Instances", Kind: tabular.Count},
		{Key: "bytes", Title: "Size", Kind: tabular.Bytes},
		{Key: "uses", Title: "Uses", Kind: tabular.Count},
		{Key: "builds", Title: "Builds", Kind: tabular.Count},
		{Key: "updates", Title: "Updates", Kind: tabular.Count},
		{Key: "build_ns", Title: "Time", Kind: tabular.Duration},
		{Key: "last_mode", Title: "Last"},
		{Key: "flags", Title: "Flags"},
		{Key: "geometries", Title: "Geometries", Kind: tabular.Count, Hidden: true},
		{Key: "bounds", Title: "Bounds", Hidden: true},
	}, len(m.Structures), func(i int) []tabular.Cell {
		s, used, bounds := m.Structures[i], trace.Null, scene.NoBox
		if use := uses[s]; use != nil {
			used, bounds = use.Instances, use.Mesh.Bounds
		} else if s == w.Build.Structure {
			bounds = w.Bounds
		}
		return []tabular.Cell{
			tabular.Int(s.ID), tabular.String(s.Label()), tabular.String(s.Level), tabular.Int(s.Triangles), tabular.Int(s.Boxes),
			tabular.Int(s.Instances), tabular.Int(s.Bytes), tabular.Int(used), tabular.Int(s.Built),
			tabular.Int(s.Updated), tabular.Int(s.TimeNS),
			tabular.String(s.Last().ModeName), tabular.String(s.Last().FlagNames),
			tabular.Int(s.Last().AccelBuild.Geometries), tabular.String(bounds.String()),
		}
	}}
}

// Instances lists those of a world.
func Instances(_ *scene.Model, w *scene.World) Listing {
	return Listing{[]tabular.Column{
		{Key: "idx", Title: "Index"},
		{Key: "structure", Title: "Structure", Kind: tabular.Name},
		{Key: "struct_id", Hidden: true},
		{Key: "state", Title: "State"},
		{Key: "primitives", Title: "Primitives", Kind: tabular.Count},
		{Key: "max_fill", Title: "Fill", Kind: tabular.Percent},
		{Key: "overlaps", Title: "Overlaps", Kind: tabular.Count},
		{Key: "mask", Title: "Mask"},
		{Key: "custom_index", Title: "Custom"},
		{Key: "hit_offset", Title: "Hit offset", Sparse: true},
		{Key: "flags", Title: "Flags", Sparse: true},
		{Key: "transform", Title: "Transform"},
		{Key: "bounds", Title: "Bounds", Hidden: true},
	}, len(w.Instances), func(i int) []tabular.Cell {
		in := &w.Instances[i]
		var name, id, primitives, overlaps tabular.Cell
		if use := in.Use; use != nil {
			name = tabular.String(use.Structure.Label())
			id = tabular.Int(use.Struct)
			primitives = tabular.Int(use.Primitives)
		}
		if in.State == scene.Active {
			overlaps = tabular.Int(in.Overlaps)
		}
		return []tabular.Cell{
			tabular.Int(i), name, id, tabular.String(in.State), primitives, tabular.Float(in.Fill), overlaps,
			tabular.String(fmt.Sprintf("%#02x", in.Mask)),
			tabular.Int(int(in.CustomIndex)), tabular.Int(int(in.HitOffset)), tabular.String(accel.InstanceFlags.Spell(uint32(in.Flags))),
			tabular.String(in.Transform.String()), tabular.String(in.Box.String()),
		}
	}}
}

// Geometries lists a world's Parts.
func Geometries(m *scene.Model, w *scene.World) Listing {
	parts := w.Parts()
	return Listing{[]tabular.Column{
		{Key: "structure", Title: "Structure", Kind: tabular.Name},
		{Key: "struct_id", Hidden: true},
		{Key: "idx", Title: "Index"},
		{Key: "kind", Title: "Kind"},
		{Key: "primitives", Title: "Primitives", Kind: tabular.Count},
		{Key: "thin", Title: "Thin", Kind: tabular.Count, Sparse: true},
		{Key: "degenerate", Title: "No area", Kind: tabular.Count, Sparse: true},
		{Key: "inactive", Title: "Inactive", Kind: tabular.Count, Sparse: true},
		{Key: "stray_indices", Title: "Bad index", Kind: tabular.Count, Sparse: true},
		{Key: "missing", Title: "Missing", Sparse: true},
		{Key: "vertex_format", Title: "Vertices"},
		{Key: "index_bytes", Title: "Index size", Kind: tabular.Bytes},
		{Key: "flags", Title: "Flags"},
		{Key: "bounds", Title: "Bounds"},
	}, len(parts), func(i int) []tabular.Cell {
		use := parts[i].Use
		g, part := &use.Geometries[parts[i].Index], &use.Mesh.Parts[parts[i].Index]
		text := func(s trace.Str) tabular.Cell { return tabular.String(m.Trace.Text(s)) }
		tallies := make([]tabular.Cell, 4)
		if part.Missing == "" {
			tallies = []tabular.Cell{
				tabular.Int(part.Thin), tabular.Int(part.Degenerate), tabular.Int(part.Inactive), tabular.Int(part.Astray),
			}
		}
		return slices.Concat(
			[]tabular.Cell{
				tabular.String(use.Structure.Label()), tabular.Int(use.Struct), tabular.Int(g.Index),
				text(g.Kind), tabular.Int(g.Primitives),
			}, tallies,
			[]tabular.Cell{
				tabular.String(part.Missing), text(g.Format), tabular.Int(g.IndexBytes), text(g.Flags),
				tabular.String(part.Bounds.String()),
			})
	}}
}

// Builds lists all of a capture's.
func Builds(m *scene.Model, _ *scene.World) Listing {
	return Listing{[]tabular.Column{
		{Key: "idx", Title: "Index"},
		{Key: "structure", Title: "Structure", Kind: tabular.Name},
		{Key: "struct_id", Hidden: true},
		{Key: "mode", Title: "Mode"},
		{Key: "source_id", Title: "From", Sparse: true},
		{Key: "primitives", Title: "Primitives", Kind: tabular.Count},
		{Key: "duration_ns", Title: "Time", Kind: tabular.Duration},
		{Key: "shared_by", Title: "Shared by", Kind: tabular.Count, Sparse: true},
		{Key: "start_ns", Title: "Start", Kind: tabular.Duration},
		{Key: "frame", Title: "Frame", Sparse: true},
		{Key: "needed_bytes", Title: "Needs", Kind: tabular.Bytes},
		{Key: "scratch_bytes", Title: "Scratch", Kind: tabular.Bytes},
		{Key: "flags", Title: "Flags"},
	}, len(m.Builds), func(i int) []tabular.Cell {
		b := m.Builds[i]
		var shared tabular.Cell
		if b.Together > 1 {
			shared = tabular.Int(b.Together)
		}
		return []tabular.Cell{
			tabular.Int(b.Index), tabular.String(b.Structure.Label()), tabular.Int(b.Struct),
			tabular.String(b.ModeName), reference(b.Source),
			tabular.Int(b.Primitives), tabular.Int(b.DurationNS()), shared, tabular.Int(b.StartNS), tabular.Int(b.Frame),
			tabular.Int(b.NeededBytes), tabular.Int(b.ScratchBytes), tabular.String(b.FlagNames),
		}
	}}
}

func raysTable(t *trace.Trace) (*tabular.Table, error) {
	launches, err := scene.Launches(t)
	return Launches(t, launches).table(), err
}

// Launches lists dispatches that trace rays. Each point of a size is one launch of the ray generation shader.
func Launches(t *trace.Trace, launches []trace.Dispatch) Listing {
	return Listing{[]tabular.Column{
		{Key: "dispatch_id", Title: "Dispatch"},
		{Key: "pipeline", Title: "Pipeline", Kind: tabular.Name},
		{Key: "size", Title: "Size"},
		{Key: "start_ns", Title: "Start", Kind: tabular.Duration},
		{Key: "duration_ns", Title: "Time", Kind: tabular.Duration},
		{Key: "launches_per_second", Title: "Launches a second", Kind: tabular.Quantity},
	}, len(launches), func(i int) []tabular.Cell {
		d := &launches[i]
		size := t.Text(d.GlobalSize)
		ns := trace.Duration(d.StartNS, d.EndNS)
		rate := math.NaN()
		var x, y, z int64
		if _, err := fmt.Sscanf(size, "%dx%dx%d", &x, &y, &z); err == nil {
			rate = math.Round(units.Bandwidth(x*y*z, ns))
		}
		return []tabular.Cell{
			tabular.Int(d.ID), tabular.String(t.Text(d.Name)), tabular.String(size), tabular.Int(d.StartNS),
			tabular.Int(ns), tabular.Float(rate),
		}
	}}
}
