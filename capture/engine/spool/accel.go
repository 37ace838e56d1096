package spool

// #include "accel.h"
import "C"

import "unsafe"

func geometryCap(step uint32) int64 { return C.TD_FIRST_GEOMETRY_CAP << (2 * (step - 1)) }

// GeometryCap is how many bytes of geometry each process may write, or 0 without the module.
func (r *Recording) GeometryCap() int64 {
	if step := uint32(r.plan.modules) & GeometrySteps >> C.TD_MODULE_RAYS_SHIFT; step > 0 {
		return geometryCap(step)
	}
	return 0
}

// Accel has the layout of td_accel, after the head.
type Accel struct{ Number, Version, Address, Bytes, DestroyedTicks, Name uint64 }

// AccelBuild has the layout of td_accel_build, after the head.
type AccelBuild struct {
	Number, Batch, Entry, Structure, Source, Inputs uint64
	Primitives, NeededBytes, ScratchBytes           uint64
	Mode, Flags, Kind, Geometries                   uint32
}

// Geometry has the layout of td_geometry, after the head.
type Geometry struct {
	Inputs, Index, Primitives                        uint64
	Elements, Indices, Transform                     uint64
	Kind, Flags, Gap, Format, IndexBytes, FirstIndex uint32
}

// GeometryPiece has the layout of td_geometry_piece, after the head.
type GeometryPiece struct{ Hash, Offset, Bytes, WholeBytes uint64 }

// Accel reads a record of KindAccel.
func (r Record) Accel() Accel { return *(*Accel)(unsafe.Pointer(&r[1])) }

// AccelBuild reads a record of KindAccelBuild.
func (r Record) AccelBuild() AccelBuild { return *(*AccelBuild)(unsafe.Pointer(&r[1])) }

// Geometry reads a record of KindGeometry.
func (r Record) Geometry() Geometry { return *(*Geometry)(unsafe.Pointer(&r[1])) }

// GeometryPiece reads a record of KindGeometryPiece. The bytes lie in the record.
func (r Record) GeometryPiece() (GeometryPiece, []byte) {
	piece := *(*GeometryPiece)(unsafe.Pointer(&r[1]))
	rest := r.bytesAfter(C.sizeof_struct_td_geometry_piece)
	return piece, rest[:min(uint64(len(rest)), piece.Bytes)]
}
