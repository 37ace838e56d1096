package formats

import (
	"regexp"
	"slices"
	"strings"

	"tracedeck/capture/formats/chrome"
	"tracedeck/capture/formats/codexl"
	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/pprof"
	"tracedeck/capture/trace"
	"tracedeck/internal/atomicfile"
)

// kinds tells, for each of Exporters, whether a file is of the kind that it writes.
var kinds = map[string]func(*ingest.Source) bool{
	"chrome":   chrome.Detect,
	"perfetto": beginsWith(`\A\n\x04\x68\x01\x50\x01`), // the packet that clears the state
	"csv":      isTable,
	"sqlite":   func(s *ingest.Source) bool { return s.Tables[trace.Dispatches.Name()] && s.Tables[trace.Meta.Name()] },
	"codexl":   codexl.DetectCounters,
	"html":     beginsWith(`(?s)\A<!DOCTYPE html>.*Tracedeck report</title>`),
	"pprof":    pprof.Detect,
	"folded":   beginsWith(`\A([^\n\x00]+ \d+\n)+[^\n]*\z`),
	"gltf":     beginsWith(`\A\s*\{\s*"asset"`),
	"glb":      beginsWith(`\AglTF`),
}

func beginsWith(pattern string) func(*ingest.Source) bool {
	return func(s *ingest.Source) bool { return regexp.MustCompile(pattern).Match(s.Head()) }
}

// isTable goes by the first columns, to which releases and counters add.
func isTable(s *ingest.Source) bool {
	line, _, _ := strings.Cut(string(s.Head()), "\n")
	header := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(",;|\t\r\"", r) })
	return slices.ContainsFunc(trace.Tables(), func(table trace.TableInfo) bool {
		first := table.Columns[:min(3, len(table.Columns))]
		return len(header) >= len(first) && slices.Equal(header[:len(first)], first)
	})
}

// checkReplace returns an error if output is a file of another kind than the format's.
func (e Exporter) checkReplace(output string) error {
	return atomicfile.CheckReplace(output, "an export in the "+e.Name+" format", func([]byte) bool {
		existing, err := ingest.Examine(output)
		return err == nil && kinds[e.Name](existing)
	})
}
