package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// The keys of the meta table whose values add up, those that list their different values, and those about one clock.
var (
	summedKeys = []string{trace.MetaDropped, trace.MetaCPUTruncated, trace.MetaCPULost}
	listedKeys = []string{trace.MetaApplication, trace.MetaWorkflow, trace.MetaHost}
	clockKeys  = []string{
		trace.MetaStartUnixNS, trace.MetaClockID, trace.MetaClockOriginNS,
		trace.MetaClockErrorNS, trace.MetaClockDriftPPB, trace.MetaAlignmentNS,
	}
)

// describe fills the meta table. A fact is kept if all captures agree on it.
func describe(w *trace.Writer, inputs []*input, x axis) {
	values := map[string][]string{}
	for _, in := range inputs {
		for key, value := range in.meta {
			values[key] = append(values[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		distinct := slices.Compact(slices.Sorted(slices.Values(values[key])))
		switch {
		case slices.Contains(clockKeys, key):
		case slices.Contains(summedKeys, key):
			w.SetMeta(key, "")
			setKnown(w, key, total(inputs, key))
		case slices.Contains(listedKeys, key):
			w.SetMeta(key, list(slices.DeleteFunc(distinct, func(value string) bool { return value == "" })))
		case len(distinct) == 1 && len(values[key]) == len(inputs):
			w.SetMeta(key, distinct[0])
		}
	}
	durationNS := trace.Null
	for _, in := range inputs {
		durationNS = max(durationNS, sum(in.StartNS, in.number(trace.MetaDurationNS)))
	}
	setKnown(w, trace.MetaDurationNS, durationNS)
	setKnown(w, trace.MetaStartUnixNS, x.startUnixNS)
	setKnown(w, trace.MetaAlignmentNS, x.uncertaintyNS)
	if x.clockID != "" {
		w.SetMeta(trace.MetaClockID, x.clockID)
		setKnown(w, trace.MetaClockOriginNS, x.originNS)
	}
	w.SetMeta(trace.MetaAlignment, x.sentence)
	w.SetMeta(trace.MetaEnding, fmt.Sprintf("Merged from %s. %s", units.Counted(int64(len(inputs)), "capture", "captures"), x.sentence))
	explainEmpty(w, inputs)
}

func setKnown(w *trace.Writer, key string, value int64) {
	if value != trace.Null {
		w.SetMetaInt(key, value)
	}
}

// total adds up the captures that have the key.
func total(inputs []*input, key string) int64 {
	all := trace.Null
	for _, in := range inputs {
		if n := in.number(key); n != trace.Null {
			all = max(all, 0) + n
		}
	}
	return all
}

func list(words []string) string {
	const listed = 3
	if len(words) > listed+1 {
		return fmt.Sprintf("%s and %d others", strings.Join(words[:listed], ", "), len(words)-listed)
	}
	return strings.Join(words, ", ")
}

// explainEmpty passes on why captures were empty: as the merged capture's own reason if all were, or else as notices.
func explainEmpty(w *trace.Writer, inputs []*input) {
	var reasons []string
	files, empty := map[string][]string{}, 0
	for _, in := range inputs {
		if reason := in.meta[trace.MetaEmptyReason]; reason != "" {
			empty++
			if files[reason] == nil {
				reasons = append(reasons, reason)
			}
			files[reason] = append(files[reason], in.File)
		}
	}
	if empty == len(inputs) {
		w.SetMeta(trace.MetaEmptyReason, reasons[0])
		reasons = reasons[1:]
	}
	for _, reason := range reasons {
		w.Notice(fmt.Sprintf("Nothing was recorded in %s. %s", list(files[reason]), reason))
	}
}
