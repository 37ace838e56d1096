// Package scene makes sense of a capture's acceleration structures. A Model is their history, and a World is what one
// build of a structure held: instances of meshes. A driver's tree is opaque, so a World builds its own by the surface
// area heuristic, to draw itself and to estimate the cost of traversal.
package scene

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"tracedeck/capture/trace"
)

// Model is every structure and build of a capture. Any goroutine may use it.
type Model struct {
	Trace      *trace.Trace
	Structures []*Structure
	// Builds are in the order of their processes, and then of submission.
	Builds []*Build

	byAddress map[[2]int64][]*Structure // by process and address
	mutex     sync.Mutex
	meshes    map[string]*Mesh // of the latest World, by content
}

// Structure is an acceleration structure with its history.
type Structure struct {
	trace.AccelStruct
	Builds []*Build // never empty
	// Built and Updated count its builds in those modes, and TimeNS sums the times of all that had a command to themselves.
	Built, Updated, TimeNS int64
}

// Build is one time that a structure was given content.
type Build struct {
	trace.AccelBuild
	Structure  *Structure
	ModeName   string
	FlagNames  string
	Geometries []trace.AccelGeometry
	// Together is the number of builds in its command, or 0 if that was not recorded.
	Together int
}

// ErrNoScene is the error for a capture without acceleration structures.
var ErrNoScene = errors.New("the capture has no acceleration structures; " +
	"record a Vulkan program that traces rays with the Raytracing workflow")

// Load reads all but the arrays of the geometries.
func Load(t *trace.Trace) (*Model, error) {
	m := &Model{Trace: t, byAddress: map[[2]int64][]*Structure{}}
	structures, err := trace.AccelStructs.All(t)
	if err != nil || structures == nil {
		return m, err
	}
	byID := map[trace.ID]*Structure{}
	for _, row := range structures {
		byID[row.ID] = &Structure{AccelStruct: row, TimeNS: trace.Null}
	}
	if err := m.readBuilds(byID); err != nil {
		return nil, err
	}
	for _, row := range structures {
		if s := byID[row.ID]; s.Builds != nil {
			key := [2]int64{int64(s.Process), s.Address}
			m.Structures = append(m.Structures, s)
			m.byAddress[key] = append(m.byAddress[key], s)
		}
	}
	return m, nil
}

func (m *Model) readBuilds(byID map[trace.ID]*Structure) error {
	t := m.Trace
	inputs, together := map[[2]int64][]trace.AccelGeometry{}, map[trace.ID]int{}
	err := errors.Join(trace.AccelGeometries.Each(t, func(g *trace.AccelGeometry) {
		key := [2]int64{int64(g.Process), g.Inputs}
		inputs[key] = append(inputs[key], *g)
	}), trace.AccelBuilds.Each(t, func(row *trace.AccelBuild) {
		if s := byID[row.Struct]; s != nil {
			m.Builds = append(m.Builds, &Build{
				AccelBuild: *row, Structure: s, ModeName: t.Text(row.Mode), FlagNames: t.Text(row.Flags),
				Geometries: inputs[[2]int64{int64(row.Process), row.Inputs}],
			})
			together[row.Dispatch]++
		}
	}))
	slices.SortFunc(m.Builds, func(a, b *Build) int { return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Index, b.Index)) })
	for _, b := range m.Builds {
		if b.Dispatch != 0 {
			b.Together = together[b.Dispatch]
		} else if b.Transfer != 0 {
			b.Together = 1
		}
		b.Structure.add(b)
	}
	return err
}

func (s *Structure) add(b *Build) {
	s.Builds = append(s.Builds, b)
	switch b.ModeName {
	case trace.ModeBuild:
		s.Built++
	case trace.ModeUpdate:
		s.Updated++
	}
	if ns := b.DurationNS(); ns != trace.Null && b.Together == 1 {
		s.TimeNS = max(s.TimeNS, 0) + ns
	}
}

// Label is the structure's name, or else its level and id.
func (s *Structure) Label() string {
	if s.Name != "" {
		return s.Name
	}
	return fmt.Sprintf("%s %d", cmp.Or(s.Level, "structure"), s.ID)
}

// Last returns the structure's last build.
func (s *Structure) Last() *Build { return s.Builds[len(s.Builds)-1] }

// Shown returns the structure's last build whose data is whole, or else its last.
func (s *Structure) Shown() *Build { return lastWhole(s.Builds) }

func lastWhole(builds []*Build) *Build {
	for _, b := range slices.Backward(builds) {
		if b.Whole() {
			return b
		}
	}
	return builds[len(builds)-1]
}

// before returns the builds that come before the one with an index.
func (s *Structure) before(index int64) []*Build {
	end, _ := slices.BinarySearchFunc(s.Builds, index, func(b *Build, index int64) int { return cmp.Compare(b.Index, index) })
	return s.Builds[:end]
}

// DurationNS is the device time of the build's command.
func (b *Build) DurationNS() int64 { return trace.Duration(b.StartNS, b.EndNS) }

// Whole reports whether the data of all its geometries was captured.
func (b *Build) Whole() bool {
	return int64(len(b.Geometries)) == b.AccelBuild.Geometries &&
		!slices.ContainsFunc(b.Geometries, func(g trace.AccelGeometry) bool { return g.Missing != 0 })
}

// Content is the same for two builds if and only if their geometry is.
func (b *Build) Content() string {
	var key []byte
	for _, g := range b.Geometries {
		key = fmt.Appendln(key, g.Kind, g.Primitives, g.Flags, g.Format, g.IndexBytes, g.FirstIndex,
			g.Elements, g.Indices, g.Transform, g.Missing)
	}
	return string(key)
}

// Main returns the build that best stands for the capture: that of the top-level structure with the most instances,
// the latest among equals, or without any of the largest other one. It is nil for a capture without structures.
func (m *Model) Main() *Build {
	if m.Structures == nil {
		return nil
	}
	rank := func(s *Structure) []int64 {
		var whole int64
		if s.Shown().Whole() {
			whole = 1
		}
		return []int64{min(s.Instances, 0), whole, max(s.Instances, s.Triangles, s.Boxes), s.Shown().Index}
	}
	return slices.MaxFunc(m.Structures, func(a, b *Structure) int { return slices.Compare(rank(a), rank(b)) }).Shown()
}

// resolve finds what an address meant to a top-level build: addresses are used again, so it is the structure that was
// last built there. It returns that structure's builds so far.
func (m *Model) resolve(top *Build, address int64) (latest []*Build) {
	for _, s := range m.byAddress[[2]int64{int64(top.Process), address}] {
		if builds := s.before(top.Index); len(builds) > 0 && s.Level != trace.LevelTop &&
			(latest == nil || builds[len(builds)-1].Index > latest[len(latest)-1].Index) {
			latest = builds
		}
	}
	return latest
}
