package cpu

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/store"
)

// Salvage names the samples of a capture whose recorder was interrupted, and returns how many there are.
func Salvage(w *trace.Writer) (int64, error) {
	t, err := w.View()
	if err != nil || t.Meta(trace.MetaCPUEvent) == "" {
		return 0, err
	}
	rows, err := trace.CPUModules.All(t)
	samples, countErr := trace.CPUSamples.Count(t)
	var locations []store.Location
	err = cmp.Or(err, countErr, trace.CPULocations.Each(t, func(l *trace.CPULocation) {
		locations = append(locations, store.Location{Module: l.Module, Address: uint64(l.Address)})
	}))
	named := map[trace.ID]bool{} // by an earlier run of a repeat
	err = cmp.Or(err, trace.CPUFrames.Each(t, func(f *trace.CPUFrame) { named[locations[f.Location-1].Module] = true }))
	if err != nil {
		return 0, err
	}
	modules := make([]*module, len(rows))
	for i, row := range rows {
		modules[i] = &module{id: row.ID}
		if !named[row.ID] && !modules[i].reopen(row, endOf(t)) {
			w.Notice(row.Path + " has changed or gone since it ran, so its functions have no names.")
		}
		defer modules[i].close()
	}
	w.Notice("The CPU samples of the last moment before the recorder was interrupted are missing.")
	names := translator{
		Target: &store.Target{Writer: w}, folders: filepath.SplitList(t.Meta(trace.MetaCPUSymbols)), progress: func(string, int, int) {},
	}
	return samples, names.translate(modules, locations)
}

// endOf is the time of day up to which a capture was stored.
func endOf(t *trace.Trace) time.Time {
	startNS, _ := strconv.ParseInt(t.Meta(trace.MetaStartUnixNS), 10, 64) // without it, no file counts as older
	durationNS, _ := strconv.ParseInt(t.Meta(trace.MetaDurationNS), 10, 64)
	return time.Unix(0, startNS+durationNS)
}

// reopen reports false if the file is not the one that ran. One without a build id must not have changed since then.
func (m *module) reopen(row trace.CPUModule, ran time.Time) bool {
	m.path = row.Path
	switch {
	case row.Name == generatedName:
		m.path, m.perfMap = row.Name, row.Path
		return true
	case row.Path == vdsoName:
		m.readVDSO()
	case !filepath.IsAbs(row.Path):
		return true
	default:
		info, err := os.Stat(row.Path)
		if err == nil && info.Mode().IsRegular() && (row.BuildID != "" || changedAt(info).Before(ran)) {
			m.raw, _ = os.Open(row.Path) // then it has no headers either
			m.parse()
		}
	}
	if m.file != nil && symbols.BuildID(m.file) != row.BuildID {
		m.file = nil
	}
	return m.file != nil
}
