package trace

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// AccelStruct is a ray-tracing acceleration structure. Its counts are those of its last build, with inactive
// primitives included.
type AccelStruct struct {
	ID          ID     `col:"id,key"`
	Process     ID     `col:"process_id,ref=processes"`
	Level       string `col:"level" doc:"top or bottom"`
	Name        string `col:"name"`
	Triangles   int64  `col:"triangles" doc:"Like the other counts, it includes inactive primitives"`
	Instances   int64  `col:"instances"`
	Bytes       int64  `col:"bytes"`
	Boxes       int64  `col:"boxes"`
	Address     int64  `col:"address" doc:"What instances refer to it by. NULL if the program never asked for it"`
	DestroyedNS int64  `col:"destroyed_ns,moment"`
}

// The levels of an AccelStruct.
const (
	LevelTop    = "top"
	LevelBottom = "bottom"
)

// AccelBuild is one structure being built, updated or copied into. A command may build several, which then all have
// its times. One that ran outside the trigger has neither a command nor a frame.
type AccelBuild struct {
	Process      ID    `col:"process_id,ref=processes"`
	Index        int64 `col:"idx,delta" doc:"Counts its process's builds from 0, in the order of their submission"`
	Struct       ID    `col:"struct_id,ref=accel_structs"`
	Source       ID    `col:"source_id,ref=accel_structs"`
	Mode         Str   `col:"mode" doc:"build, update, clone, compact or deserialize"`
	Flags        Str   `col:"flags"`
	Inputs       int64 `col:"inputs_idx,from=idx" doc:"Its own idx or, for a copy, that of the original's build"`
	Geometries   int64 `col:"geometries"`
	Primitives   int64 `col:"primitives"`
	NeededBytes  int64 `col:"needed_bytes" doc:"The size that the driver asks for, without compaction"`
	ScratchBytes int64 `col:"scratch_bytes"`
	Dispatch     ID    `col:"dispatch_id,ref=dispatches,delta"`
	Transfer     ID    `col:"transfer_id,ref=transfers"`
	Frame        int64 `col:"frame,delta"`
	StartNS      int64 `col:"start_ns,moment,delta"`
	EndNS        int64 `col:"end_ns,moment,from=start_ns"`
}

// The modes of an AccelBuild.
const (
	ModeBuild       = "build"
	ModeUpdate      = "update"
	ModeClone       = "clone"
	ModeCompact     = "compact"
	ModeDeserialize = "deserialize"
)

// AccelGeometry is one input of a build. Its arrays are named by the hashes that Array takes.
type AccelGeometry struct {
	Process    ID    `col:"process_id,ref=processes"`
	Inputs     int64 `col:"inputs_idx,delta"`
	Index      int64 `col:"idx"`
	Kind       Str   `col:"kind" doc:"triangles, boxes or instances"`
	Primitives int64 `col:"primitives"`
	Flags      Str   `col:"flags"`
	Format     Str   `col:"vertex_format" doc:"Such as r32g32b32_sfloat"`
	IndexBytes int64 `col:"index_bytes"`
	FirstIndex int64 `col:"first_index" doc:"The index that stands for the first element"`
	// Elements are positions without a fourth component, boxes or instances, back to back in Vulkan's layout.
	Elements  int64 `col:"elements_hash"`
	Indices   int64 `col:"indices_hash"`
	Transform int64 `col:"transform_hash"`
	Missing   Str   `col:"missing" doc:"Why the capture lacks its data"`
}

// The kinds of AccelGeometry.
const (
	GeometryTriangles = "triangles"
	GeometryBoxes     = "boxes"
	GeometryInstances = "instances"
)

type arrayPiece struct {
	Hash       int64  `col:"hash,key"`
	Offset     int64  `col:"start,key"`
	WholeBytes int64  `col:"whole_bytes"`
	Data       []byte `col:"data"` // a zstd frame
}

// The tables of the raytracing module.
var (
	AccelStructs    = NewTable[AccelStruct]("accel_structs", "A ray-tracing acceleration structure, with the counts of its last build")
	AccelBuilds     = NewEvents[AccelBuild]("accel_builds", "A structure being built, updated or copied into")
	AccelGeometries = NewEvents[AccelGeometry]("accel_geometries", "One input of a build. The two join on `process_id` and `inputs_idx`")
	arrayPieces     = NewPrivateTable[arrayPiece]("array_pieces")
)

// MostPieceBytes is the largest piece that AddArrayPiece takes.
const MostPieceBytes = 1 << 20

// Neither can fail, since their options are valid.
var (
	pieceEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return encoder
	})
	pieceDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MostPieceBytes))
		return decoder
	})
)

// AddArrayPiece stores part of the array with a hash. Storing it again takes no more room.
func (w *Writer) AddArrayPiece(hash, offset, wholeBytes int64, data []byte) {
	arrayPieces.Put(w, arrayPiece{hash, offset, wholeBytes, pieceEncoder().EncodeAll(data, nil)})
}

// ErrNoArray is the error for an array that the capture lacks some or all of.
var ErrNoArray = errors.New("the capture lacks the array")

// Array returns the array with a hash, or nil for Null.
func (t *Trace) Array(hash int64) (array []byte, err error) {
	if hash == Null {
		return nil, nil
	}
	pieces, err := arrayPieces.Find(t, "hash", strconv.FormatInt(hash, 10))
	if err != nil || pieces == nil {
		return nil, cmp.Or(err, ErrNoArray)
	}
	slices.SortFunc(pieces, func(a, b arrayPiece) int { return cmp.Compare(a.Offset, b.Offset) })
	array = make([]byte, 0, min(max(pieces[0].WholeBytes, 0), int64(len(pieces))*MostPieceBytes))
	var data []byte
	for _, piece := range pieces {
		data, err = pieceDecoder().DecodeAll(piece.Data, data[:0])
		if err != nil {
			return nil, t.store.damaged(err)
		}
		array = append(array, data...)
	}
	if int64(len(array)) != pieces[0].WholeBytes {
		return nil, ErrNoArray
	}
	return array, nil
}
