package cpu

import (
	"cmp"
	"encoding/binary"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/store"
)

// Machine code is stored for a module's hottest functions. Its amount grows with the samples, so that a short
// capture of a large program stays small.
const (
	leastCodeBytes     = 24 << 10
	codeBytesPerSample = 48
	mostCodeBytes      = 4 << 20
)

// translator gives a capture what it needs to be read on another machine: names, lines and code.
type translator struct {
	*store.Target
	folders  []string
	progress func(what string, done, total int)
}

// translated is a module with its symbols.
type translated struct {
	*module
	id      trace.ID // the capture's
	symbols *symbols.Module
}

func (t *translator) translate(modules []*module, locations []store.Location) error {
	ids := make([][]trace.ID, len(modules))
	for i, location := range locations {
		ids[location.Module-1] = append(ids[location.Module-1], trace.ID(i+1))
	}
	hot, err := t.measure()
	if err != nil {
		return err
	}
	code := map[store.Location][]byte{}
	for i, m := range modules {
		t.progress("Reading the symbols of "+path.Base(m.path), i, len(modules))
		addresses := make([]uint64, len(ids[i]))
		for j, id := range ids[i] {
			addresses[j] = locations[id-1].Address
		}
		if s := t.open(m, addresses, hot); s.symbols != nil {
			for j, id := range ids[i] {
				t.addFrames(s, t.Location(id), addresses[j])
			}
			t.addListings(s, hot.byModule[s.id], code)
			s.symbols.Close()
		}
	}
	t.progress("Summing the CPU samples", len(modules), len(modules))
	return cmp.Or(store.AddCode(t.Writer, code), profile.StoreFunctions(t.Writer), t.countGaps())
}

func (t *translator) open(m *module, addresses []uint64, hot heat) translated {
	if m.file != nil {
		if hot.isMinorSystemLibrary(t.Module(m.id)) {
			addresses = nil
		}
		return translated{m, t.Module(m.id), symbols.Open(m.file, m.path, t.folders, addresses)}
	}
	if m.perfMap != "" {
		// Anyone can put a file in /tmp, and opening a pipe there would otherwise wait for ever.
		f, err := os.OpenFile(m.perfMap, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			defer f.Close()
			if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
				return translated{m, t.Module(m.id), symbols.ReadPerfMap(f, addresses)}
			}
		}
	}
	return translated{module: m}
}

// functionAt finds the bounds of a function by its symbol or, in a stripped file, by its unwinding rules.
func (m translated) functionAt(address uint64) (start, end uint64, ok bool) {
	if start, end, ok = m.symbols.FunctionAt(address); ok || m.table == nil {
		return start, end, ok
	}
	return m.table.FunctionAt(address)
}

func (t *translator) addFrames(m translated, location trace.ID, address uint64) {
	frames := m.symbols.FramesAt(address)
	for depth, frame := range frames {
		store.AddFrame(t.Writer, location, depth, frame.Function, frame.File, frame.Line)
	}
	if frames != nil {
		return
	}
	if start, _, ok := m.functionAt(address); ok { // so that the samples of a nameless function stay together
		store.AddFrame(t.Writer, location, 0, profile.OffsetName(path.Base(m.path), start), "", 0)
	}
}

// countGaps counts what is missing from all the runs of the capture.
func (t *translator) countGaps() error {
	view, err := t.Writer.View()
	if err != nil {
		return err
	}
	var truncated, lost int64
	marks, err := trace.Functions.Find(view, "module", trace.ModuleTruncated)
	for _, mark := range marks {
		truncated += mark.TotalSamples
	}
	err = cmp.Or(err, trace.CPULosses.Each(view, func(loss *trace.CPULoss) { lost += loss.Records }))
	t.Writer.SetMetaInt(trace.MetaCPUTruncated, truncated)
	t.Writer.SetMetaInt(trace.MetaCPULost, lost)
	return err
}

// heat is where the samples of the first event fell.
type heat struct {
	*profile.Tally
	byModule map[trace.ID][]profile.Address
}

func (t *translator) measure() (heat, error) {
	tally, err := profile.TallyWritten(t.Writer)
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

// hottest returns the bounds of the functions whose code is to be stored.
func (m translated) hottest(addresses []profile.Address) [][2]uint64 {
	heat, room := map[[2]uint64]profile.Address{}, int64(leastCodeBytes)
	for _, a := range addresses {
		if start, end, ok := m.functionAt(a.Address); ok && end-start <= mostCodeBytes {
			sum := heat[[2]uint64{start, end}]
			sum.Self.Add(a.Self)
			sum.Total.Add(a.Total)
			heat[[2]uint64{start, end}], room = sum, room+codeBytesPerSample*a.Self.Samples
		}
	}
	maps.DeleteFunc(heat, func(_ [2]uint64, sum profile.Address) bool { return sum.Total.Samples < 2 })
	functions := slices.SortedFunc(maps.Keys(heat), func(a, b [2]uint64) int {
		return cmp.Or(cmp.Compare(heat[b].Self.Samples, heat[a].Self.Samples), cmp.Compare(heat[b].Total.Samples, heat[a].Total.Samples),
			cmp.Compare(a[0], b[0]))
	})
	room = min(room, mostCodeBytes)
	for i, f := range functions {
		if room -= int64(f[1] - f[0]); room < 0 {
			return functions[:i+1]
		}
	}
	return functions
}

func (t *translator) addListings(m translated, addresses []profile.Address, code map[store.Location][]byte) {
	if m.file == nil {
		return
	}
	called := map[uint64]bool{}
	for _, f := range m.hottest(addresses) {
		bytes := m.code(f[0], f[1])
		if bytes == nil {
			continue
		}
		code[store.Location{Module: m.id, Address: f[0]}] = bytes
		for _, line := range m.symbols.Lines(f[0], f[1]) {
			store.AddLine(t.Writer, store.Location{Module: m.id, Address: max(line.Address, f[0])}, line.File, line.Line)
		}
		notePossibleCalls(bytes, f[0], called)
	}
	for _, target := range slices.Sorted(maps.Keys(called)) {
		if name := m.symbols.NameAt(target); name != "" {
			trace.CPULabels.Add(t.Writer, &trace.CPULabel{Module: m.id, Address: int64(target), Name: t.Writer.Str(name)})
		}
	}
}

// notePossibleCalls notes the target of all that looks like a direct call or jump. Bytes that only look so hardly
// ever point at the start of a function, and do no harm if they do.
func notePossibleCalls(code []byte, address uint64, targets map[uint64]bool) {
	const call, jump, size = 0xe8, 0xe9, 5
	for i := 0; i+size <= len(code); i++ {
		if code[i] == call || code[i] == jump {
			targets[address+uint64(i+size)+uint64(int32(binary.LittleEndian.Uint32(code[i+1:])))] = true
		}
	}
}
