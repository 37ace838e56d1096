package trace

import (
	"fmt"
	"slices"
	"sync/atomic"
)

// Declaration is a table, as NewTable, NewPrivateTable or NewEvents returns it.
type Declaration interface {
	Name() string
	declared() *schema
}

// builtIn lists the tables of this package, in the order of the manual.
var builtIn = schemasOf(
	Meta, Notices, Processes, Threads, Queues,
	Calls, Dispatches, Transfers, Markers, Barriers, Frames, Counters, Sensors,
	Statistics, DeviceUsage, Findings, FindingEvents, MergedCaptures,
	Codes, CodeIncludes, KernelProperties, KernelResources, KernelFaults, SavedDispatches, SavedArguments,
	QueueEvents, Pipelines, PipelineStages, PipelineFacts,
	Allocations, AllocationFrames, MemoryMaps, MemorySnapshots,
	AccelStructs, AccelBuilds, AccelGeometries,
	Functions, CPUEvents, CPUSamples, CPUStacks, CPULocations, CPUFrames, CPUModules, CPURuns, CPULosses, CPULines, CPULabels,

	// The private ones.
	storedStrings, APIDescriptions, SummaryTotals, InFlight, savedPieces, arrayPieces, CPUCodes,
)

// extended is builtIn and the tables given to UseTables, once that has been called.
var extended atomic.Pointer[[]*schema]

// UseTables makes every capture have these tables beside the built-in ones: they can be written, queried and merged,
// and are empty in a file that lacks them. Call it before a capture is opened. A later call replaces the set.
func UseTables(tables ...Declaration) error {
	all := slices.Concat(builtIn, schemasOf(tables...))
	for i, table := range all {
		if findTable(all[:i], table.name) != nil {
			return fmt.Errorf("there are two tables named %s", table.name)
		}
		for _, f := range table.fields {
			if f.ref != "" && f.ref != anyTable && findTable(all, f.ref) == nil {
				return fmt.Errorf("the column %s.%s refers to %s, which is no table", table.name, f.name, f.ref)
			}
		}
	}
	extended.Store(&all)
	return nil
}

func schemasOf(tables ...Declaration) []*schema {
	list := make([]*schema, len(tables))
	for i, table := range tables {
		list[i] = table.declared()
	}
	return list
}

// allTables returns the tables that every capture has.
func allTables() []*schema {
	if all := extended.Load(); all != nil {
		return *all
	}
	return builtIn
}

// findTable returns the table with a name, or nil.
func findTable(tables []*schema, name string) *schema {
	for _, table := range tables {
		if table.name == name {
			return table
		}
	}
	return nil
}

// TableInfo describes a table that Query offers. Its texts have no final stop.
type TableInfo struct {
	Name string
	// Row completes "A row is".
	Row     string
	Columns []string
	// Notes has a text for each column whose name does not tell enough.
	Notes map[string]string
	// References has the table that a column refers to, where that is always the same one.
	References map[string]string
}

// Tables lists the tables that Query offers.
func Tables() []TableInfo {
	var tables []TableInfo
	for _, table := range allTables() {
		if !table.private {
			tables = append(tables, table.info())
		}
	}
	return tables
}

func (s *schema) info() TableInfo {
	info := TableInfo{Name: s.name, Row: s.row, Notes: map[string]string{}, References: map[string]string{}}
	for i, f := range s.fields {
		info.Columns = append(info.Columns, f.name)
		if f.doc != "" {
			info.Notes[f.name] = f.doc
		}
		isOwnID := i == 0 && f.ref == s.name
		if f.ref != "" && f.ref != anyTable && !isOwnID {
			info.References[f.name] = f.ref
		}
	}
	return info
}
