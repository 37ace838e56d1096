// Package gltf writes a capture's main ray-tracing scene as glTF 2.0: a mesh for each structure, with a primitive for
// each geometry, and a node for each active instance. Procedural boxes become solid ones.
package gltf

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/go-json-experiment/json"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/formats/emit"
)

type document struct {
	Asset struct {
		Version   string `json:"version"`
		Generator string `json:"generator"`
	} `json:"asset"`
	Scene       int          `json:"scene"`
	Scenes      []nodeList   `json:"scenes"`
	Nodes       []node       `json:"nodes"`
	Meshes      []mesh       `json:"meshes"`
	Materials   []material   `json:"materials"`
	Accessors   []accessor   `json:"accessors"`
	BufferViews []bufferView `json:"bufferViews"`
	Buffers     [1]buffer    `json:"buffers"`

	data []byte
}

type nodeList struct {
	Name  string `json:"name"`
	Nodes []int  `json:"nodes"`
}

type node struct {
	Name string `json:"name"`
	Mesh int    `json:"mesh"`
	pose
	Extras struct {
		Instance    int    `json:"instance"`
		CustomIndex uint32 `json:"customIndex"`
		Mask        uint8  `json:"mask"`
		HitOffset   uint32 `json:"hitOffset"`
		Flags       uint8  `json:"flags"`
	} `json:"extras"`
}

type mesh struct {
	Name       string      `json:"name"`
	Primitives []primitive `json:"primitives"`
}

type primitive struct {
	Attributes map[string]int `json:"attributes"`
	Indices    int            `json:"indices"`
	Material   int            `json:"material"`
}

type material struct {
	Surface     map[string]float64 `json:"pbrMetallicRoughness"`
	DoubleSided bool               `json:"doubleSided"`
}

type accessor struct {
	BufferView    int       `json:"bufferView"`
	ComponentType int       `json:"componentType"`
	Count         int       `json:"count"`
	Type          string    `json:"type"`
	Min           []float64 `json:"min,omitempty"`
	Max           []float64 `json:"max,omitempty"`
}

type bufferView struct {
	Buffer     int `json:"buffer"`
	ByteOffset int `json:"byteOffset"`
	ByteLength int `json:"byteLength"`
	Target     int `json:"target"`
}

type buffer struct {
	ByteLength int    `json:"byteLength"`
	URI        string `json:"uri,omitempty"`
}

// OpenGL's constants, which glTF uses.
const (
	unsignedInt  = 5125
	float        = 5126
	vertexTarget = 34962
	indexTarget  = 34963
)

// Export writes JSON with the geometry inside it.
func Export(j *emit.Job) error {
	d, err := convert(j)
	if err != nil {
		return err
	}
	d.Buffers[0].URI = "data:application/octet-stream;base64," + base64.StdEncoding.EncodeToString(d.data)
	return json.MarshalWrite(j.Out, d)
}

// ExportBinary writes the binary form, GLB.
func ExportBinary(j *emit.Job) error {
	d, err := convert(j)
	if err != nil {
		return err
	}
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&3)...)
	const headerBytes, chunkBytes = 12, 8
	total := headerBytes + 2*chunkBytes + len(text) + len(d.data)
	if total > math.MaxUint32 {
		return errors.New("the scene needs more than the 4 GiB that the glb format can hold; choose gltf")
	}
	word := func(n int) string { return string(binary.LittleEndian.AppendUint32(nil, uint32(n))) }
	_, err = io.Copy(j.Out, io.MultiReader(strings.NewReader("glTF"+word(2)+word(total)+word(len(text))+"JSON"), bytes.NewReader(text),
		strings.NewReader(word(len(d.data))+"BIN\x00"), bytes.NewReader(d.data)))
	return err
}

func convert(j *emit.Job) (*document, error) {
	_, w, err := scene.LoadMain(j.Context, j.Trace)
	switch {
	case err != nil:
		return nil, err
	case w.Build == nil:
		return nil, scene.ErrNoScene
	case w.Active == 0:
		return nil, errors.New(strings.TrimSpace("the scene has nothing to show. " + w.Caveat()))
	}
	d := &document{
		Scenes:    []nodeList{{Name: name(w.Build.Structure)}},
		Materials: []material{{map[string]float64{"metallicFactor": 0}, true}},
	}
	d.Asset.Version, d.Asset.Generator = "2.0", "Tracedeck"
	shared := map[*scene.Mesh]int{}
	j.Expect(int64(len(w.Instances)))
	for i := range w.Instances {
		if err := j.Advance(1); err != nil {
			return nil, err
		}
		if in := &w.Instances[i]; in.State == scene.Active {
			d.addNode(i, in, shared)
		}
	}
	d.Buffers[0].ByteLength = len(d.data)
	return d, nil
}

func name(s *scene.Structure) string { return strings.ToValidUTF8(s.Label(), "\ufffd") }

// addNode gives an instance that is sheared a mesh of its own, since a node cannot be.
func (d *document) addNode(index int, in *scene.Instance, shared map[*scene.Mesh]int) {
	n := node{Name: name(in.Use.Structure)}
	n.Extras.Instance, n.Extras.CustomIndex = index, in.CustomIndex
	n.Extras.Mask, n.Extras.HitOffset, n.Extras.Flags = in.Mask, in.HitOffset, in.Flags
	pose, posed := poseOf(&in.Transform)
	n.pose = pose
	switch mesh, known := shared[in.Use.Mesh]; {
	case !posed:
		n.Mesh = d.addMesh(n.Name, in.Use.Mesh, &in.Transform)
	case known:
		n.Mesh = mesh
	default:
		n.Mesh = d.addMesh(n.Name, in.Use.Mesh, &scene.Identity)
		shared[in.Use.Mesh] = n.Mesh
	}
	d.Scenes[0].Nodes = append(d.Scenes[0].Nodes, len(d.Nodes))
	d.Nodes = append(d.Nodes, n)
}

func (d *document) addMesh(name string, from *scene.Mesh, transform *scene.Transform) int {
	m := mesh{Name: name}
	for part := range from.Parts {
		if points, indices := surface(from, from.FacesOf(part)); indices != nil {
			attributes := map[string]int{"POSITION": d.addPoints(points, transform)}
			m.Primitives = append(m.Primitives, primitive{Attributes: attributes, Indices: d.addIndices(indices)})
		}
	}
	d.Meshes = append(d.Meshes, m)
	return len(d.Meshes) - 1
}

// boxTriangles joins the corners of a box, facing outwards.
var boxTriangles = [...]uint32{0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5}

// surface returns only the points that the faces use, since the others may not be numbers.
func surface(m *scene.Mesh, faces [][3]uint32) (points []scene.Vec, indices []uint32) {
	renumbered := map[uint32]uint32{}
	for _, face := range faces {
		if m.IsBoxes {
			for _, corner := range boxTriangles {
				indices = append(indices, uint32(len(points))+corner)
			}
			for n := range 8 {
				points = append(points, scene.Box{Lo: m.Vertices[face[0]], Hi: m.Vertices[face[1]]}.Corner(n))
			}
			continue
		}
		for _, vertex := range face {
			index, known := renumbered[vertex]
			if !known {
				index = uint32(len(points))
				points = append(points, m.Vertices[vertex])
				renumbered[vertex] = index
			}
			indices = append(indices, index)
		}
	}
	return points, indices
}

func (d *document) addPoints(points []scene.Vec, transform *scene.Transform) int {
	start, bounds := len(d.data), scene.NoBox
	for _, p := range points {
		p = transform.Apply(p)
		bounds = bounds.Join(scene.Box{Lo: p, Hi: p})
		for _, coordinate := range [...]float32{p.X, p.Y, p.Z} {
			d.data = binary.LittleEndian.AppendUint32(d.data, math.Float32bits(coordinate))
		}
	}
	positions := accessor{ComponentType: float, Count: len(points), Type: "VEC3", Min: wide(bounds.Lo), Max: wide(bounds.Hi)}
	return d.addAccessor(start, vertexTarget, positions)
}

func (d *document) addIndices(indices []uint32) int {
	start := len(d.data)
	d.data, _ = binary.Append(d.data, binary.LittleEndian, indices) // they have a fixed size
	return d.addAccessor(start, indexTarget, accessor{ComponentType: unsignedInt, Count: len(indices), Type: "SCALAR"})
}

func (d *document) addAccessor(start, target int, a accessor) int {
	a.BufferView = len(d.BufferViews)
	d.BufferViews = append(d.BufferViews, bufferView{0, start, len(d.data) - start, target})
	d.Accessors = append(d.Accessors, a)
	return a.BufferView
}
