package analysis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/accel"
	"tracedeck/internal/units"
)

const (
	manyOverlaps    = 2
	lowFill         = 0.1
	noticeableShare = 0.01 // of the rays through the scene
	thinShare       = 0.1
	degenerateShare = 0.01
	fewestFaulty    = 16
	manyRebuilds    = 3
	worthCompacting = 1000 // primitives
)

// sceneFacts is the capture's structures and its main world.
type sceneFacts struct {
	*scene.Model
	world *scene.World
}

// onScene makes a rule of a function of the structures, which are read once for all such rules.
func onScene(find func(*sceneFacts) []Finding) func(*scan) watcher {
	return func(s *scan) watcher {
		return watcher{findings: func() (found []Finding, err error) {
			if s.scene == nil {
				s.scene = new(sceneFacts)
				s.scene.Model, s.scene.world, err = scene.LoadMain(context.Background(), s.t)
				if err != nil {
					return nil, err
				}
				if s.scene.world.Caveat() != "" {
					s.skip("Some of the scene's geometry is missing, and was not checked.")
				}
			}
			return find(s.scene), nil
		}}
	}
}

// culprit is a structure with some cases of a fault.
type culprit struct {
	structure *scene.Structure
	count     int64
	remark    string
}

// blame makes a finding that names the worst few culprits. Its message has a place for their names.
func blame(severity string, culprits []culprit, message, evidence, remedy string) []Finding {
	const listed = 3
	if len(culprits) == 0 {
		return nil
	}
	slices.SortStableFunc(culprits, func(a, b culprit) int { return cmp.Compare(b.count, a.count) })
	f := Finding{Finding: trace.Finding{Severity: severity, StakeNS: trace.Null, Remedy: remedy}}
	var names, remarks []string
	for i, c := range culprits {
		f.Count += c.count
		if i < listed {
			name := quoted(c.structure)
			names = append(names, name)
			remarks = append(remarks, name+" "+c.remark)
		}
		if i < linksKept {
			f.Events = append(f.Events, trace.FindingEvent{
				Table: trace.AccelStructs.Name(), Event: c.structure.ID, Name: c.structure.Label(), StartNS: trace.Null, EndNS: trace.Null,
			})
		}
	}
	if len(culprits) > listed {
		names = append(names, units.Counted(int64(len(culprits)-listed), "other", "others"))
	}
	f.Message = fmt.Sprintf(message, units.Together(names))
	f.Evidence = strings.TrimSpace(strings.Join(remarks, "; ") + ". " + evidence)
	return []Finding{f}
}

func quoted(s *scene.Structure) string { return `"` + units.Shorten(s.Label(), nameWidth) + `"` }

// amongInstances blames the structures of the instances to which measure gives a positive value. Remark is given their
// number and the index of the one with the greatest.
func amongInstances(
	w *scene.World, measure func(*scene.Instance) float64, remark func(count int64, worst int) string,
) (culprits []culprit) {
	type tally struct {
		count int64
		worst int
		value float64
	}
	var tallies groups[*scene.Structure, tally]
	for i := range w.Instances {
		if in := &w.Instances[i]; in.State == scene.Active && measure(in) > 0 {
			t := tallies.at(in.Use.Structure)
			t.count++
			if measure(in) > t.value {
				t.worst, t.value = i, measure(in)
			}
		}
	}
	for _, structure := range tallies.keys {
		t := tallies.values[structure]
		culprits = append(culprits, culprit{structure, t.count, remark(t.count, t.worst)})
	}
	return culprits
}

func instances(n int64) string { return units.Counted(n, "such instance", "such instances") }

func findOverlaps(f *sceneFacts) []Finding {
	culprits := amongInstances(f.world, func(in *scene.Instance) float64 { return float64(in.Overlaps - manyOverlaps + 1) },
		func(count int64, worst int) string {
			return fmt.Sprintf("has %s, and instance %d overlaps %d others", instances(count), worst, f.world.Instances[worst].Overlaps)
		})
	return blame(trace.SeverityWarning, culprits, "Instances of %s lie on top of others.",
		"Two overlap when the box that they share has half the surface of the larger one's.",
		"A ray there must descend into each of them. Merge them into one structure, or move them apart.")
}

func findEmptyBoxes(f *sceneFacts) []Finding {
	w := f.world
	culprits := amongInstances(w, func(in *scene.Instance) float64 {
		if w.Share(in) < noticeableShare || !in.Use.Whole() {
			return 0
		}
		return lowFill - in.Fill
	}, func(count int64, worst int) string {
		return fmt.Sprintf("has %s, and at most %s of the rays through the box of instance %d can hit it",
			instances(count), units.Percent(w.Instances[worst].Fill), worst)
	})
	return blame(trace.SeverityWarning, culprits, "The bounding boxes of %s are mostly empty.", "",
		"Split parts that lie far apart into structures of their own, and cut up long objects that run diagonally.")
}

// amongMeshes blames the structures in which enough triangles are of a kind.
func amongMeshes(w *scene.World, fewest int64, share float64, count func(*scene.Mesh) int64) (culprits []culprit) {
	for _, use := range w.Uses {
		if n := count(use.Mesh); n >= fewest && float64(n) >= share*float64(use.Primitives) {
			culprits = append(culprits, culprit{
				use.Structure, n, fmt.Sprintf("has %s among its %s", units.Count(n), units.Count(use.Primitives)),
			})
		}
	}
	return culprits
}

func findThinTriangles(f *sceneFacts) []Finding {
	return blame(trace.SeverityWarning, amongMeshes(f.world, fewestFaulty, thinShare, func(m *scene.Mesh) int64 { return m.Thin }),
		"Many triangles of %s are long and thin.", fmt.Sprintf("Each is over %d times as long as it is wide.", scene.ThinRatio),
		"Their boxes are far larger than they are, and overlap. Cut them into shorter ones.")
}

func findDegenerateTriangles(f *sceneFacts) []Finding {
	culprits := amongMeshes(f.world, fewestFaulty, degenerateShare, func(m *scene.Mesh) int64 { return m.Degenerate })
	return blame(trace.SeverityWarning, culprits, "Some triangles of %s have no area.", "",
		"No ray can hit them, yet they take memory and time to build. Leave them out, unless an update gives them area.")
}

func findStrayIndices(f *sceneFacts) []Finding {
	return blame(trace.SeverityError, amongMeshes(f.world, 1, 0, func(m *scene.Mesh) int64 { return m.Astray }),
		"Some triangles of %s have an index that is out of range.", "It is past maxVertex, or past the end of the vertex buffer.",
		"Check the indices, their type, firstVertex and maxVertex. The scene is shown without these triangles.")
}

func findDuplicates(f *sceneFacts) []Finding {
	var culprits []culprit
	first := map[*scene.Mesh]*scene.Structure{}
	for _, use := range f.world.Uses {
		switch original := first[use.Mesh]; {
		case len(use.Mesh.Faces) == 0 || !use.Whole() || use.Structure.Updated > 0:
		case original == nil:
			first[use.Mesh] = use.Structure
		default:
			culprits = append(culprits, culprit{
				use.Structure, 1, fmt.Sprintf("is the same as %s, and takes %s", quoted(original), units.Bytes(use.Structure.Bytes)),
			})
		}
	}
	return blame(trace.SeverityWarning, culprits, "The geometry of %s is in another structure too.", "",
		"Build it once, and let the instances share that structure.")
}

// findRebuilds leaves top-level structures alone: building those in each frame is cheap, and what vendors advise.
func findRebuilds(f *sceneFacts) []Finding {
	var culprits []culprit
	var stakeNS int64
	for _, s := range f.Structures {
		var count, timeNS int64
		var before string
		for i := 0; i < len(s.Builds) && s.Level == trace.LevelBottom && len(s.Builds) > manyRebuilds; i++ {
			b, content := s.Builds[i], s.Builds[i].Content()
			if content == before && b.Whole() && b.Inputs == b.Index && b.Primitives > 0 {
				count++
				if b.Together == 1 {
					timeNS += max(b.DurationNS(), 0)
				}
			}
			before = content
		}
		if count >= manyRebuilds {
			culprits = append(culprits, culprit{s, count, "was built or updated " + times(count) + " from the same data as before"})
			stakeNS += timeNS
		}
	}
	found := blame(trace.SeverityWarning, culprits, "The geometry of %s is built again and again, though it does not change.", "",
		"Build it once, and again only when its vertices change. To move it, change its instance's transform.")
	if stakeNS > 0 {
		found[0].StakeNS = stakeNS
	}
	return found
}

func findUncompacted(f *sceneFacts) []Finding {
	var culprits []culprit
	for _, use := range f.world.Uses {
		s := use.Structure
		if len(s.Builds) > 1 || use.ModeName != trace.ModeBuild || use.Primitives < worthCompacting || use.Build == f.world.Build {
			continue
		}
		remark := "does not allow it"
		if strings.Contains(use.FlagNames, accel.AllowCompaction) {
			remark = "allows it"
		}
		culprits = append(culprits, culprit{s, 1, fmt.Sprintf("takes %s, was built once and %s", units.Bytes(s.Bytes), remark)})
	}
	slices.SortStableFunc(culprits, func(a, b culprit) int { return cmp.Compare(b.structure.Bytes, a.structure.Bytes) })
	return blame(trace.SeverityInfo, culprits, "Compaction is not used for %s.", "",
		"Build with ALLOW_COMPACTION, query the compacted size, and copy into a structure of that size.")
}
