package cpu

import (
	"cmp"
	"os"
	"path"
	"syscall"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

// translator gives a capture what it needs to be read on another machine: names, lines and code.
type translator struct {
	w        *trace.Writer
	folders  []string
	progress func(what string, done, total int)
}

// translated is a module with its symbols.
type translated struct {
	*module
	symbols *symbols.Module
}

// translate names the capture's locations in some of its modules, whose ids are set, and then sums the samples.
func (t *translator) translate(modules []*module) error {
	hot, err := measureHeat(t.w)
	if err != nil {
		return err
	}
	locations := map[trace.ID][]trace.ID{} // by module
	for id, location := range hot.Locations {
		locations[location.Module] = append(locations[location.Module], trace.ID(id))
	}
	for i, m := range modules {
		t.progress("Reading the symbols of "+path.Base(m.path), i, len(modules))
		t.translateModule(m, locations[m.id], hot)
	}
	t.progress("Summing the CPU samples", len(modules), len(modules))
	return cmp.Or(profile.StoreFunctions(t.w), t.countGaps())
}

func (t *translator) translateModule(m *module, locations []trace.ID, hot heat) {
	addresses := make([]uint64, len(locations))
	for i, id := range locations {
		addresses[i] = hot.Locations[id].Address
	}
	opened := translated{m, t.openSymbols(m, addresses, hot)}
	if opened.symbols == nil {
		return
	}
	defer opened.symbols.Close()
	for i, id := range locations {
		t.addFrames(opened, id, addresses[i])
	}
	if m.file != nil {
		opened.storeCode(t.w, hot.byModule[m.id])
	}
}

// openSymbols returns nil for a module that has none.
func (t *translator) openSymbols(m *module, addresses []uint64, hot heat) *symbols.Module {
	switch {
	case m.file != nil && hot.isMinorSystemLibrary(m.id):
		return symbols.Open(m.file, m.path, t.folders, nil)
	case m.file != nil:
		return symbols.Open(m.file, m.path, t.folders, addresses)
	case m.perfMap != "":
		return readPerfMap(m.perfMap, addresses)
	}
	return nil
}

func readPerfMap(path string, addresses []uint64) *symbols.Module {
	// Anyone can put a file in /tmp, and opening a pipe there would otherwise wait for ever.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return symbols.ReadPerfMap(f, addresses)
}

// functionAt finds the bounds of a function by its symbol or, in a stripped file, by its unwinding rules.
func (m translated) functionAt(address uint64) (start, end uint64, ok bool) {
	start, end, ok = m.symbols.FunctionAt(address)
	if ok || m.table == nil {
		return start, end, ok
	}
	return m.table.FunctionAt(address)
}

func (t *translator) addFrames(m translated, location trace.ID, address uint64) {
	frames := m.symbols.FramesAt(address)
	for depth, frame := range frames {
		stacks.AddFrame(t.w, location, depth, frame.Function, frame.File, frame.Line)
	}
	if frames != nil {
		return
	}
	if start, _, ok := m.functionAt(address); ok { // so that the samples of a nameless function stay together
		stacks.AddFrame(t.w, location, 0, profile.OffsetName(path.Base(m.path), start), "", 0)
	}
}

// countGaps counts what is missing from all the runs of the capture.
func (t *translator) countGaps() error {
	view, err := t.w.View()
	if err != nil {
		return err
	}
	var truncated, lost int64
	marks, err := trace.Functions.Find(view, "module", trace.ModuleTruncated)
	for _, mark := range marks {
		truncated += mark.TotalSamples
	}
	err = cmp.Or(err, trace.CPULosses.Each(view, func(loss *trace.CPULoss) { lost += loss.Records }))
	t.w.SetMetaInt(trace.MetaCPUTruncated, truncated)
	t.w.SetMetaInt(trace.MetaCPULost, lost)
	return err
}

// heat is where the samples of the first event fell.
type heat struct {
	*profile.Tally
	byModule map[trace.ID][]profile.Address
}

func measureHeat(w *trace.Writer) (heat, error) {
	tally, err := profile.TallyWritten(w)
	if err != nil {
		return heat{}, err
	}
	h := heat{tally, map[trace.ID][]profile.Address{}}
	for _, a := range tally.Addresses() {
		// Outside system libraries mere callers count too, since users want to see the calls in their own code.
		if a.Self.Samples > 0 || tally.Modules[a.Module].System == 0 {
			h.byModule[a.Module] = append(h.byModule[a.Module], a)
		}
	}
	return h, nil
}

// isMinorSystemLibrary reports whether names will do for a module, without lines. The C library is on every stack,
// and inflating its debug information would take longer than all else.
func (h heat) isMinorSystemLibrary(module trace.ID) bool {
	var own profile.Cost
	for _, a := range h.byModule[module] {
		own.Add(a.Self)
	}
	return h.Modules[module].System == 1 && own.Share(h.Total) < 0.01
}
