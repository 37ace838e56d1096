// Package scenetest writes acceleration structures into a capture, as the recorder would, and checks glTF files.
package scenetest

import (
	"encoding/binary"
	"os/exec"
	"testing"

	"github.com/cespare/xxhash/v2"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/trace"
	"tracedeck/internal/testkit"
)

// Writer adds structures and their builds, each of one geometry.
type Writer struct {
	*trace.Writer
	builds int64
}

// Instance refers to a structure by its address.
type Instance struct {
	Address   int64
	Transform scene.Transform
}

// At is a transform that only moves.
func At(x, y, z float32) scene.Transform {
	t := scene.Identity
	t.Origin = scene.Vec{X: x, Y: y, Z: z}
	return t
}

// Square has a side of 1, in the plane of x and y.
var Square = []scene.Vec{{}, {X: 1}, {Y: 1}, {Y: 1}, {X: 1}, {X: 1, Y: 1}}

// Bottom adds a structure and builds it from triangles.
func (w *Writer) Bottom(name string, address int64, corners []scene.Vec) trace.ID {
	row := trace.AccelStructs.Blank()
	row.Level = trace.LevelBottom
	row.Name = name
	row.Address = address
	row.Triangles = int64(len(corners) / 3)
	row.Bytes = 1024
	id := trace.AccelStructs.Put(w.Writer, row)
	w.Rebuild(id, corners)
	return id
}

// Rebuild builds a structure from triangles. Without any, its data is missing.
func (w *Writer) Rebuild(id trace.ID, corners []scene.Vec) {
	data, _ := binary.Append(nil, binary.LittleEndian, corners) // they have a fixed size
	w.build(id, trace.GeometryTriangles, len(corners)/3, data)
}

// Top adds a structure and builds it from instances.
func (w *Writer) Top(name string, instances ...Instance) {
	row := trace.AccelStructs.Blank()
	row.Level = trace.LevelTop
	row.Name = name
	row.Instances = int64(len(instances))
	row.Bytes = 1024
	var data []byte
	for _, in := range instances {
		t := in.Transform
		data, _ = binary.Append(data, binary.LittleEndian, struct { // it has a fixed size
			Rows            [12]float32
			Masked, Flagged uint32
			Address         int64
		}{
			[12]float32{t.X.X, t.Y.X, t.Z.X, t.Origin.X, t.X.Y, t.Y.Y, t.Z.Y, t.Origin.Y, t.X.Z, t.Y.Z, t.Z.Z, t.Origin.Z},
			0xff << 24, 0, in.Address,
		})
	}
	w.build(trace.AccelStructs.Put(w.Writer, row), trace.GeometryInstances, len(instances), data)
}

func (w *Writer) build(id trace.ID, kind string, primitives int, data []byte) {
	b, g := trace.AccelBuilds.Blank(), trace.AccelGeometries.Blank()
	b.Index = w.builds
	b.Inputs = w.builds
	b.Struct = id
	b.Mode = w.Str(trace.ModeBuild)
	b.Geometries = 1
	b.Primitives = int64(primitives)
	g.Inputs = w.builds
	g.Index = 0
	g.Kind = w.Str(kind)
	g.Primitives = int64(primitives)
	g.Format = w.Str("r32g32b32_sfloat")
	g.Elements = int64(xxhash.Sum64(data) >> 1)
	if len(data) == 0 {
		g.Missing = w.Str("over_cap")
	}
	for at := 0; at < len(data); at += trace.MostPieceBytes {
		w.AddArrayPiece(g.Elements, int64(at), int64(len(data)), data[at:min(at+trace.MostPieceBytes, len(data))])
	}
	trace.AccelBuilds.Add(w.Writer, &b)
	trace.AccelGeometries.Add(w.Writer, &g)
	w.builds++
}

// Validate gives a file to Khronos' validator, and returns its counts of errors, warnings, draws and triangles, and
// then its complaints.
func Validate(t testing.TB, path string) string {
	t.Helper()
	const script = `require(process.argv[1]).validateBytes(new Uint8Array(require('fs').readFileSync(process.argv[2]))).then(({issues, info}) =>
		process.stdout.write([issues.numErrors, issues.numWarnings, info.drawCallCount, info.totalTriangleCount,
			...issues.messages.filter(m => m.severity < 2).map(m => m.message)].join(' ')))`
	root := testkit.Installed(t, "build/gltf-validator")
	said, err := exec.Command(root+"/bin/node", "-e", script, root+"/node_modules/gltf-validator", path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return string(said)
}
