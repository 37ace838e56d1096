package spool

// #include "saved.h"
import "C"

import (
	"os"
	"path/filepath"
	"slices"
	"unsafe"
)

// What an agent under Oclgrind and its collector agree on.
const (
	SimulatedVariable = C.TD_ENV_SIMULATED
	LogNameLength     = C.TD_LOG_NAME_LENGTH
	LaunchesSuffix    = C.TD_LAUNCHES_SUFFIX
)

// addSaveBudget puts a plan's cap on saved buffers beside it.
func addSaveBudget(dir string, p *Plan) error {
	if p.SaveBytes == 0 {
		return nil
	}
	p.Modules |= C.TD_MODULE_SAVE_BUFFERS
	budget := C.struct_td_save_budget{cap: C.uint64_t(p.SaveBytes)}
	content := unsafe.Slice((*byte)(unsafe.Pointer(&budget)), unsafe.Sizeof(budget))
	return os.WriteFile(filepath.Join(dir, C.TD_SAVE_BUDGET_FILE), content, 0o600)
}

// SavedPiece reads a record of KindSavedPiece. The bytes are the record's own.
func (r Record) SavedPiece() (digest uint64, offset int64, content []byte) {
	c := (*C.struct_td_saved_piece)(unsafe.Pointer(&r[0]))
	content = r.bytesAfter(C.sizeof_struct_td_saved_piece)
	return uint64(c.digest), int64(c.offset), content[:min(uint64(len(content)), uint64(c.bytes))]
}

// SavedArgument is a td_saved_argument.
type SavedArgument struct {
	Kind, Name, Type, Storage    uint32
	Origin, Bytes, Digest, Flags uint64
	Shape                        [6]uint64
}

// SavedLaunch is what a dispatch was given, beyond what its command says.
type SavedLaunch struct {
	Dimensions int64
	Offset     [3]uint64
	Arguments  []SavedArgument
}

// SavedLaunch reads a record of KindSavedLaunch.
func (r Record) SavedLaunch() SavedLaunch {
	c := (*C.struct_td_saved_launch)(unsafe.Pointer(&r[0]))
	return SavedLaunch{
		Dimensions: int64(c.dimensions),
		Offset:     *(*[3]uint64)(unsafe.Pointer(&c.offset)),
		Arguments:  slices.Clone(arrayAfter[SavedArgument](r, C.sizeof_struct_td_saved_launch)),
	}
}

// SavedResult reads a record of KindSavedResult.
func (r Record) SavedResult() (digests []uint64) { return r[1:] }
