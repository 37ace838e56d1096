package recorder

import (
	"fmt"
	"maps"
	"slices"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// accels is what a process has told of its acceleration structures.
type accels struct {
	// Structures are by their numbers. They are stored again at the end, when their names and counts are final.
	Structures map[uint64]*structure
	// Builds wait here for their batch to be read.
	Builds map[uint64][]spool.AccelBuild
	// Gaps counts the geometries that have no data, by the reason.
	Gaps map[string]gap
}

type structure struct {
	trace.AccelStruct
	Version, LastBuild uint64
}

type gap struct{ Geometries, Primitives int64 }

const gapSizeLimit = "size_limit"

var (
	buildModes    = []string{trace.ModeBuild, trace.ModeUpdate, trace.ModeClone, trace.ModeCompact, trace.ModeDeserialize}
	geometryKinds = []string{trace.GeometryTriangles, trace.GeometryBoxes, trace.GeometryInstances, "other"}
	// In the order of td_geometry_gap.
	gapNames   = []string{"", "over_cap", "no_memory", "unknown_address", "unknown_layout", "indirect", "not_copied"}
	gapReasons = map[string]string{
		"no_memory":       "there was no memory for a copy",
		"unknown_address": "the data reaches outside the program's buffers, or an instance lies in another buffer than its pointer",
		"unknown_layout":  "the kind of geometry, the vertex format or motion instances are not supported",
		"indirect":        "the build was indirect",
		"not_copied": "the command did not finish or could not be timed, ran twice in one submit, or one of its buffers was " +
			"replaced after it was recorded",
	}
)

func wordFor(words []string, value uint32) string { return words[min(int(value), len(words)-1)] }

func orNull(value, unknown uint64) int64 {
	if value == unknown {
		return trace.Null
	}
	return int64(value)
}

// readAccel takes the records of the raytracing module whatever their time, since later work may use what they describe.
func (p *process) readAccel(record spool.Record) {
	switch record.Kind() {
	case spool.KindAccel:
		p.describeStructure(record.Accel())
	case spool.KindAccelBuild:
		if raw := record.AccelBuild(); raw.Batch == 0 {
			p.storeBuild(&raw, trace.AccelBuilds.Blank())
		} else {
			ensure(&p.Accels.Builds)
			p.Accels.Builds[raw.Batch] = append(p.Accels.Builds[raw.Batch], raw)
		}
	case spool.KindGeometry:
		p.storeGeometry(record.Geometry())
	case spool.KindGeometryPiece:
		p.storePiece(record.GeometryPiece())
	}
}

// describeStructure passes over a description that is older than one already read.
func (p *process) describeStructure(raw spool.Accel) {
	s := p.structure(raw.Number)
	if raw.Version <= s.Version {
		return
	}
	s.Version, s.Address, s.Bytes = raw.Version, orNull(raw.Address, 0), int64(raw.Bytes)
	s.Name = p.text(uint32(raw.Name))
	if raw.DestroyedTicks != 0 {
		s.DestroyedNS = p.r.Clock.ns(raw.DestroyedTicks)
	}
}

func (p *process) structure(number uint64) *structure {
	s := p.Accels.Structures[number]
	if s == nil {
		s = &structure{AccelStruct: trace.AccelStructs.Blank()}
		s.Process = p.ID
		s.ID = trace.AccelStructs.Put(p.r.w, s.AccelStruct)
		ensure(&p.Accels.Structures)
		p.Accels.Structures[number] = s
	}
	return s
}

// takeBuilds hands over the builds of a batch.
func (p *process) takeBuilds(batch uint64) []spool.AccelBuild {
	builds := p.Accels.Builds[batch]
	delete(p.Accels.Builds, batch)
	return builds
}

// storeBuilds takes a nil batch for one that is not stored.
func (p *process) storeBuilds(builds []spool.AccelBuild, b *batch, outcomes []outcome) {
	for i := range builds {
		row := trace.AccelBuilds.Blank()
		if at := builds[i].Entry; at < uint64(len(outcomes)) {
			row.Frame, row.StartNS, row.EndNS = b.Frame, outcomes[at].startNS, outcomes[at].endNS
			if c := &b.Entries[at].Command; isDispatch(c.Kind) {
				row.Dispatch = c.ID
			} else {
				row.Transfer = c.ID
			}
		} else if p.r.Full {
			continue
		}
		p.storeBuild(&builds[i], row)
	}
}

func (p *process) storeBuild(raw *spool.AccelBuild, row trace.AccelBuild) {
	w, s := p.r.w, p.structure(raw.Structure)
	row.Process, row.Index, row.Struct = p.ID, int64(raw.Number-1), s.ID
	row.Mode = w.Str(wordFor(buildModes, raw.Mode))
	row.Flags = w.Str(p.r.rayNames.BuildFlags.Spell(raw.Flags))
	row.Primitives = orNull(raw.Primitives, spool.Unlimited)
	row.NeededBytes, row.ScratchBytes = orNull(raw.NeededBytes, spool.Unlimited), orNull(raw.ScratchBytes, spool.Unlimited)
	if raw.Inputs != 0 {
		row.Inputs, row.Geometries = int64(raw.Inputs-1), int64(raw.Geometries)
	}
	if source := p.Accels.Structures[raw.Source]; source != nil {
		row.Source = source.ID
	}
	trace.AccelBuilds.Add(w, &row)
	p.r.room--
	if raw.Number < s.LastBuild {
		return
	}
	s.LastBuild, s.Triangles, s.Boxes, s.Instances = raw.Number, trace.Null, trace.Null, trace.Null
	switch wordFor(geometryKinds, raw.Kind) {
	case trace.GeometryTriangles:
		s.Level, s.Triangles = trace.LevelBottom, row.Primitives
	case trace.GeometryBoxes:
		s.Level, s.Boxes = trace.LevelBottom, row.Primitives
	case trace.GeometryInstances:
		s.Level, s.Instances = trace.LevelTop, row.Primitives
	}
}

func (p *process) storeGeometry(raw spool.Geometry) {
	w, row := p.r.w, trace.AccelGeometries.Blank()
	row.Process, row.Inputs, row.Index = p.ID, int64(raw.Inputs-1), int64(raw.Index)
	row.Primitives = orNull(raw.Primitives, spool.Unlimited)
	row.Kind = w.Str(wordFor(geometryKinds, raw.Kind))
	row.Flags = w.Str(p.r.rayNames.GeometryFlags.Spell(raw.Flags))
	if name := p.r.rayNames.VertexFormat; name != nil && raw.Format != 0 {
		row.Format = w.Str(name(raw.Format))
	}
	if raw.IndexBytes != 0 {
		row.IndexBytes, row.FirstIndex = int64(raw.IndexBytes), int64(raw.FirstIndex)
	}
	if reason := wordFor(gapNames, raw.Gap); reason != "" {
		row.Missing = w.Str(reason)
		p.countGap(reason, max(row.Primitives, 0))
	} else {
		row.Elements, row.Indices, row.Transform = orNull(raw.Elements, 0), orNull(raw.Indices, 0), orNull(raw.Transform, 0)
	}
	if !p.r.Full {
		trace.AccelGeometries.Add(w, &row)
		p.r.room--
	}
}

func (p *process) countGap(reason string, primitives int64) {
	ensure(&p.Accels.Gaps)
	before := p.Accels.Gaps[reason]
	p.Accels.Gaps[reason] = gap{before.Geometries + 1, before.Primitives + primitives}
}

func (p *process) storePiece(piece spool.GeometryPiece, data []byte) {
	rows := int64(len(data))/worstRowBytes + 1
	if p.r.Full || rows >= p.r.room {
		p.countGap(gapSizeLimit, 0)
		return
	}
	p.r.room -= rows
	p.r.w.AddArrayPiece(int64(piece.Hash), int64(piece.Offset), int64(piece.WholeBytes), data)
}

func (p *process) finishAccels() {
	a, w := &p.Accels, p.r.w
	for _, batch := range slices.Sorted(maps.Keys(a.Builds)) {
		p.storeBuilds(p.takeBuilds(batch), nil, nil)
	}
	for _, s := range a.Structures {
		trace.AccelStructs.Put(w, s.AccelStruct)
	}
	for _, name := range slices.Sorted(maps.Keys(a.Gaps)) {
		reason, size := gapReasons[name], ""
		if n := a.Gaps[name].Primitives; n > 0 {
			size = " with " + units.Counted(n, "primitive", "primitives")
		}
		switch name {
		case gapSizeLimit:
			w.Notice("Some ray-tracing geometry is left out, to keep the capture within its size limit.")
			continue
		case "over_cap":
			limit := units.Bytes(p.r.recording.GeometryCap())
			reason = fmt.Sprintf("the cap of %s was reached. Raise the option raytracing.cap, or narrow the trigger", limit)
		}
		geometries := units.Counted(a.Gaps[name].Geometries, "geometry", "geometries")
		w.Notice(fmt.Sprintf("The data of %s%s is left out: %s.", geometries, size, reason))
	}
}
