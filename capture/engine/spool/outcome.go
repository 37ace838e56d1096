package spool

// #include "outcome.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"unsafe"
)

// MostCounters is how many counters a plan may list.
const MostCounters = C.TD_MOST_COUNTERS

// addCounters puts a plan's counters beside it.
func addCounters(dir string, p *Plan) error {
	if p.Counters == "" {
		return nil
	}
	p.Modules |= KernelsOnly | C.TD_MODULE_COUNTERS
	return os.WriteFile(filepath.Join(dir, C.TD_COUNTERS_FILE), []byte(p.Counters), 0o600)
}

// Outcome is what a command turned out to be. Kind is 0 when it was nothing.
type Outcome struct {
	Kind                   CommandKind
	Queue, Name, Resources uint32
	Bytes                  uint64
	Groups, Local          [3]uint32
	Replayed, CutShort     bool
	Counters               []Counter
}

// Counter is the value of the hardware counter that a string names.
type Counter struct {
	Name  uint64
	Value float64
}

func (r Record) outcome() Outcome {
	c := (*C.struct_td_outcome)(unsafe.Pointer(&r[0]))
	return Outcome{
		Kind:      CommandKind(c.kind),
		Queue:     uint32(c.queue),
		Name:      uint32(c.name),
		Resources: uint32(c.resources),
		Bytes:     uint64(c.bytes),
		Groups:    *(*[3]uint32)(unsafe.Pointer(&c.groups)),
		Local:     *(*[3]uint32)(unsafe.Pointer(&c.local)),
		Replayed:  c.flags&C.TD_REPLAYED != 0,
		CutShort:  c.flags&C.TD_CUT_SHORT != 0,
		Counters:  slices.Clone(arrayAfter[Counter](r, C.sizeof_struct_td_outcome)),
	}
}

// Resources is what one group of a launch needs, and what one compute unit has to share out.
type Resources struct {
	Local                                              [3]uint32
	Registers, StaticBytes, DynamicBytes, PrivateBytes uint32
	Generation                                         uint32
	UnitThreads, UnitGroups, UnitRegisters, UnitBytes  uint32
	ReservedBytes                                      uint32
	// ClusterGroups is the size of a cluster, or 0 with none. The device has Units, and holds MostClusters at once.
	ClusterGroups, MostClusters, Units uint32
}

// Resources reads a definition of KindResources.
func (d *Definition) Resources() (r Resources, err error) {
	clusters := cmp.Or(d.Texts[1], string(make([]byte, C.sizeof_struct_td_clusters)))
	_, err = binary.Decode([]byte(d.Texts[0]+clusters), binary.NativeEndian, &r)
	return r, err
}
