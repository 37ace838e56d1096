package cpu

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/trace"
)

// Salvage names the samples of a capture whose recorder was interrupted.
func Salvage(w *trace.Writer) error {
	t, err := w.View()
	if err != nil || t.Meta(trace.MetaCPUEvent) == "" {
		return err
	}
	rows, modulesErr := trace.CPUModules.All(t)
	named, namedErr := namedModules(t)
	if err := cmp.Or(modulesErr, namedErr); err != nil {
		return err
	}
	var modules []*module
	for _, row := range rows {
		if named[row.ID] {
			continue
		}
		m := &module{id: row.ID}
		defer m.close()
		if !m.reopen(row, endOf(t)) {
			w.Notice(row.Path + " has changed or gone since it ran, so its functions have no names.")
		}
		modules = append(modules, m)
	}
	w.Notice("The CPU samples of the last moment before the recorder was interrupted are missing.")
	names := translator{w: w, folders: filepath.SplitList(t.Meta(trace.MetaCPUSymbols)), progress: func(string, int, int) {}}
	return names.translate(modules)
}

// namedModules returns those that an earlier run of a repeated capture has translated.
func namedModules(t *trace.Trace) (map[trace.ID]bool, error) {
	hasFrames := map[trace.ID]bool{}
	framesErr := trace.CPUFrames.Each(t, func(f *trace.CPUFrame) { hasFrames[f.Location] = true })
	named := map[trace.ID]bool{}
	err := trace.CPULocations.Each(t, func(l *trace.CPULocation) {
		if hasFrames[l.ID] {
			named[l.Module] = true
		}
	})
	return named, cmp.Or(framesErr, err)
}

// endOf is the time of day up to which a capture was stored.
func endOf(t *trace.Trace) time.Time {
	startNS := max(0, t.MetaInt(trace.MetaStartUnixNS)) // without it, no file counts as older
	durationNS := max(0, t.MetaInt(trace.MetaDurationNS))
	return time.Unix(0, startNS+durationNS)
}

// reopen reports false if the file is not the one that ran. One without a build id must not have changed since then.
func (m *module) reopen(row trace.CPUModule, ran time.Time) bool {
	m.path = row.Path
	switch {
	case row.Name == generatedName:
		m.path = row.Name
		m.perfMap = row.Path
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
