package spool

// #include "kinds.h"
import "C"

import "unsafe"

// Kind is the type of a record.
type Kind uint8

// The kinds of record. kinds.h allots them, and says what each holds.
const (
	endOfChunk      Kind = C.TD_END_OF_CHUNK
	callGap         Kind = C.TD_CALL_GAP
	packedCall      Kind = C.TD_PACKED_CALL
	KindThread      Kind = C.TD_THREAD
	KindCall        Kind = C.TD_CALL
	KindCommand     Kind = C.TD_COMMAND
	KindCompletion  Kind = C.TD_COMPLETION
	KindMarkerBegin Kind = C.TD_MARKER_BEGIN
	KindMarkerEnd   Kind = C.TD_MARKER_END
	KindString      Kind = C.TD_STRING
	KindFunction    Kind = C.TD_FUNCTION
	KindQueue       Kind = C.TD_QUEUE
	KindCode        Kind = C.TD_CODE
	KindProperty    Kind = C.TD_PROPERTY
	KindNotice      Kind = C.TD_NOTICE

	KindBatch        Kind = C.TD_BATCH
	KindProgress     Kind = C.TD_PROGRESS
	KindFrame        Kind = C.TD_FRAME
	KindPipeline     Kind = C.TD_PIPELINE
	KindStage        Kind = C.TD_STAGE
	KindPipelineFact Kind = C.TD_PIPELINE_FACT

	KindOutcome   Kind = C.TD_OUTCOME
	KindSpan      Kind = C.TD_SPAN
	KindResources Kind = C.TD_RESOURCES

	KindCreated  Kind = C.TD_MEMORY_CREATED
	KindBound    Kind = C.TD_MEMORY_BOUND
	KindNamed    Kind = C.TD_MEMORY_NAMED
	KindUsed     Kind = C.TD_MEMORY_USED
	KindMapped   Kind = C.TD_MEMORY_MAPPED
	KindUnmapped Kind = C.TD_MEMORY_UNMAPPED
	KindReleased Kind = C.TD_MEMORY_RELEASED
	KindFreed    Kind = C.TD_MEMORY_FREED
	KindLeft     Kind = C.TD_MEMORY_LEFT
	KindStack    Kind = C.TD_STACK

	KindAccel         Kind = C.TD_ACCEL
	KindAccelBuild    Kind = C.TD_ACCEL_BUILD
	KindGeometry      Kind = C.TD_GEOMETRY
	KindGeometryPiece Kind = C.TD_GEOMETRY_PIECE

	KindSavedPiece  Kind = C.TD_SAVED_PIECE
	KindSavedLaunch Kind = C.TD_SAVED_LAUNCH
	KindSavedResult Kind = C.TD_SAVED_RESULT
)

// leastBytes is the size of each kind's fixed part.
var leastBytes = measureKinds()

func measureKinds() (sizes [256]uint32) {
	for kind := range sizes {
		sizes[kind] = uint32(C.td_least_bytes(C.uint8_t(kind)))
	}
	return sizes
}

const headBytes = 8

// These types are read straight from the bytes that C wrote. One whose size differs from C's does not compile.
var (
	_ [C.sizeof_struct_td_entry]byte          = [unsafe.Sizeof(Entry{})]byte{}
	_ [C.sizeof_struct_td_counter]byte        = [unsafe.Sizeof(Counter{})]byte{}
	_ [C.sizeof_struct_td_stack_frame]byte    = [unsafe.Sizeof(StackFrame{})]byte{}
	_ [C.sizeof_struct_td_saved_argument]byte = [unsafe.Sizeof(SavedArgument{})]byte{}
	_ [C.sizeof_struct_td_accel]byte          = [headBytes + unsafe.Sizeof(Accel{})]byte{}
	_ [C.sizeof_struct_td_accel_build]byte    = [headBytes + unsafe.Sizeof(AccelBuild{})]byte{}
	_ [C.sizeof_struct_td_geometry]byte       = [headBytes + unsafe.Sizeof(Geometry{})]byte{}
	_ [C.sizeof_struct_td_geometry_piece]byte = [headBytes + unsafe.Sizeof(GeometryPiece{})]byte{}

	_ [C.sizeof_struct_td_resources + C.sizeof_struct_td_clusters]byte = [unsafe.Sizeof(Resources{})]byte{}
)
