// Package rocprof reads the CSV files of AMD's rocprof, rocprofv2 and rocprofv3. The first two write one table with
// a column for each counter. The last writes a file for each kind of record, which this joins by their common prefix.
package rocprof

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/rocm"
	"tracedeck/capture/formats/sheet"
	"tracedeck/capture/trace"
)

// kind is a kind of table. A run's are read in this order, since each refers to those before.
type kind int

const (
	agents kind = iota
	regions
	copies
	kernels
	counters
	unknown
)

func kindOf(h *sheet.Header) kind {
	switch {
	case h.Has("Logical_Node_Id") && h.Has("Agent_Type"):
		return agents
	case h.Has("Domain") && h.Has("Function") && h.Has("Start_Timestamp", "End_Timestamp"):
		return regions
	case h.Has("Direction") && h.Has("Start_Timestamp", "End_Timestamp"):
		return copies
	case h.Has("Kernel_Name") && h.Has("Counter_Name"):
		return counters
	case h.Has("Kernel_Name") && h.Has("Start_Timestamp", "BeginNs", "Dispatch_Id", "gpu-id"):
		return kernels
	}
	return unknown
}

func findHeader(s *ingest.Source) *sheet.Header {
	return sheet.Find(s.Head(), func(h *sheet.Header) bool { return kindOf(h) != unknown })
}

// Detect reports whether a file is one of these tools' tables.
func Detect(s *ingest.Source) bool { return findHeader(s) != nil }

// fileSuffix is what rocprofv3 adds to the prefix of a run.
var fileSuffix = regexp.MustCompile(`(?i)_?(results|agent_info|counter_collection|` +
	`(kernel|memory_copy|[a-z]+_api|hip_runtime|hip_compile|hsa_core_api|hip|hsa|rccl)_trace)\..*$`)

// IsConverted reports whether a table was made from a rocpd database, and not by the run itself.
func IsConverted(s *ingest.Source) bool {
	h := findHeader(s)
	return h != nil && h.Has("Guid")
}

// PrefixOf returns what the files of a run have in common. Files that were given other names make one run a folder.
func PrefixOf(path string) string {
	absolute, _ := filepath.Abs(path) // it has been opened, so it has a place
	folder, name := filepath.Split(absolute)
	if at := fileSuffix.FindStringIndex(name); at != nil {
		return folder + name[:at[0]]
	}
	return folder
}

// passFolder is where rocprofv3 puts one pass of a run that reads counters in several.
var passFolder = regexp.MustCompile(`^(pmc|pass)_\d+$`)

// pidOf returns the pid that a prefix ends with, as rocprofv3's default HOST/PID does, or trace.Null.
func pidOf(prefix string) int64 {
	_, name := filepath.Split(prefix)
	if pid, err := strconv.ParseInt(name, 10, 64); err == nil {
		return pid
	}
	return trace.Null
}

// nameHosts takes the folders of files that have the default names for their hosts. A single folder says nothing, as
// the files may have been moved there.
func nameHosts(tables []*table) {
	hosts := map[string]bool{}
	for _, t := range tables {
		prefix := PrefixOf(t.Path)
		if folder := filepath.Base(filepath.Dir(prefix)); pidOf(prefix) != trace.Null && !passFolder.MatchString(folder) {
			t.host, hosts[folder] = folder, true
		}
	}
	if len(hosts) == 1 {
		for _, t := range tables {
			t.host = ""
		}
	}
}

// run is the recording of one process.
type run struct {
	b      *ingest.Builder
	prefix string
	host   string
	main   *trace.Process
	gpus   map[int64]ingest.Device // by agent
	// dispatches is kept only when there are counters to join to them.
	dispatches map[dispatchKey]trace.ID
	// byCorrelation is set for an early kernel trace, which does not number its dispatches.
	byCorrelation bool
}

type dispatchKey struct {
	number int64
	name   trace.Str
}

// table is a file being read.
type table struct {
	*ingest.Source
	*sheet.Header
	kind  kind
	host  string
	b     *ingest.Builder
	runs  map[string]*run
	joins bool
	sums  *rocm.Sums
}

// Import reads the files of any number of runs.
func Import(b *ingest.Builder, sources []*ingest.Source) error {
	var tables []*table
	runs, sums := map[string]*run{}, new(rocm.Sums)
	for _, s := range sources {
		h := findHeader(s)
		if h == nil {
			return fmt.Errorf("%s changed while it was read", s.Path)
		}
		tables = append(tables, &table{Source: s, Header: h, kind: kindOf(h), b: b, runs: runs, sums: sums})
	}
	nameHosts(tables)
	slices.SortStableFunc(tables, func(x, y *table) int { return int(x.kind - y.kind) })
	for _, t := range tables {
		t.joins = tables[len(tables)-1].kind == counters
		if err := b.Stream(t.Source, t.read); err != nil {
			return err
		}
	}
	sums.Flush(b)
	return nil
}

func (t *table) rowReader() func(*run, *sheet.Row) {
	switch t.kind {
	case agents:
		return t.agents()
	case regions:
		return t.regions()
	case copies:
		return t.copies()
	case kernels:
		return t.kernels()
	}
	return t.counters()
}

func (t *table) read(text io.Reader) error {
	if err := t.checkTimes(); err != nil {
		return err
	}
	visit := t.rowReader()
	// A table converted from rocpd databases may hold several runs.
	prefix, guid := PrefixOf(t.Path), t.Column("Guid")
	return t.Rows(t.b, text, func(row *sheet.Row) {
		r := t.runs[prefix+row.Text(guid)]
		if r == nil {
			r = &run{
				b: t.b, prefix: prefix + row.Text(guid), host: t.host,
				gpus: map[int64]ingest.Device{}, dispatches: map[dispatchKey]trace.ID{},
			}
			t.runs[r.prefix] = r
			t.b.Within(len(t.runs), "runs")
			t.b.Hold(len(r.prefix))
		}
		visit(r, row)
	})
}

// process returns the process with a pid or, for a table that has none, the run's.
func (r *run) process(pid int64) trace.ID {
	if r.main == nil {
		r.main = r.b.Process(r.prefix, trace.Null)
		r.main.Host = r.host
		if pid == trace.Null {
			pid = pidOf(r.prefix)
		}
	}
	if r.main.PID == trace.Null {
		r.main.PID = pid
	}
	if pid == trace.Null || pid == r.main.PID {
		return r.main.ID
	}
	other := r.b.Process(r.prefix, pid)
	other.Host = r.host
	return other.ID
}

// device describes the agent in a cell, which is spelled "2", "Agent 2" or "GPU 0".
func (r *run) device(cell string) ingest.Device {
	if number, ok := ingest.Scaled(strings.TrimPrefix(cell, "Agent "), 0); ok {
		if device, known := r.gpus[number]; known {
			return device
		}
		return rocm.UnknownAgent(number)
	}
	for _, device := range r.gpus {
		if strings.HasPrefix(device.Name, cell+":") {
			return device
		}
	}
	return ingest.Device{Name: strings.Clone(cell)}
}
