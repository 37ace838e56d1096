package formats

import (
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/formats/chrome"
	"tracedeck/capture/formats/rocprof"
)

// Tools write one run in several forms. Only the fullest is read from a folder, or each event would count twice.

func (f file) is(importer string) bool { return Importers[f.importer].Name == importer }

// stem is a file's path without its extension and any ".gz".
func (f file) stem() string {
	path := strings.TrimSuffix(f.Path, ".gz")
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// survey is what a folder holds.
type survey struct {
	paths map[string]bool
	// The prefixes of the runs that have a rocpd database.
	databases map[string]bool
	// The stems of rocprof's tables, and of its traces that have calls.
	tables, traces map[string]bool
	// The folders that have a trace of XLA's.
	xla map[string]bool
}

func markRepeats(found Files) {
	s := survey{
		paths: map[string]bool{}, databases: map[string]bool{},
		tables: map[string]bool{}, traces: map[string]bool{}, xla: map[string]bool{},
	}
	for _, f := range found {
		s.paths[f.Path] = true
		if f.is("rocpd") {
			s.databases[rocprof.PrefixOf(f.Path)] = true
		}
		if f.is("rocprof") {
			s.tables[f.stem()] = true
		}
		if f.is("chrome") && strings.HasSuffix(f.stem(), ".trace") {
			s.xla[filepath.Dir(f.Path)] = true
		}
	}
	for _, f := range found {
		if f.is("chrome") && s.tables[f.stem()] && chrome.HasRocprofCalls(f.Source) {
			s.traces[f.stem()] = true
		}
	}
	for i, f := range found {
		found[i].repeats = s.repeats(f)
	}
	if slices.ContainsFunc(found, func(f file) bool { return f.repeats }) {
		found[0].remarks = append(found[0].remarks,
			"The folder holds a run in several forms, so only the fullest was read. To read another, name its files.")
	}
}

func (s survey) repeats(f file) bool {
	folder, stem := filepath.Dir(f.Path), f.stem()
	switch unpacked, packed := strings.CutSuffix(f.Path, ".gz"); {
	case packed && s.paths[unpacked]:
		return true
	case f.is("rocprof"):
		joined := filepath.Join(folder, "pmc_perf") // rocprof-compute's, of the passes beside it
		inDatabase := s.databases[rocprof.PrefixOf(f.Path)] || len(s.databases) > 0 && rocprof.IsConverted(f.Source)
		return inDatabase || s.traces[stem] || s.tables[joined] && stem != joined
	case f.is("chrome"):
		return s.tables[stem] && !s.traces[stem] || s.xla[folder] && filepath.Base(stem) == "perfetto_trace"
	}
	return false
}
