package cpu

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

// Machine code is stored for a module's hottest functions. Its amount grows with the samples, so that a short
// capture of a large program stays small.
const (
	leastCodeBytes     = 24 << 10
	codeBytesPerSample = 48
	mostCodeBytes      = 4 << 20
)

// function is the addresses of a function's code.
type function struct{ start, end uint64 }

// hottest returns the functions whose code is to be stored.
func (m translated) hottest(addresses []profile.Address) []function {
	costs := map[function]profile.Address{}
	room := int64(leastCodeBytes)
	for _, a := range addresses {
		start, end, ok := m.functionAt(a.Address)
		if !ok || end-start > mostCodeBytes {
			continue
		}
		sum := costs[function{start, end}]
		sum.Self.Add(a.Self)
		sum.Total.Add(a.Total)
		costs[function{start, end}] = sum
		room += codeBytesPerSample * a.Self.Samples
	}
	maps.DeleteFunc(costs, func(_ function, sum profile.Address) bool { return sum.Total.Samples < 2 })
	functions := slices.SortedFunc(maps.Keys(costs), func(a, b function) int {
		return cmp.Or(
			cmp.Compare(costs[b].Self.Samples, costs[a].Self.Samples),
			cmp.Compare(costs[b].Total.Samples, costs[a].Total.Samples),
			cmp.Compare(a.start, b.start),
		)
	})
	room = min(room, mostCodeBytes)
	for i, f := range functions {
		room -= int64(f.end - f.start)
		if room < 0 {
			return functions[:i+1]
		}
	}
	return functions
}

// storeCode stores the hottest functions with their source lines, and the names of what they call.
func (m translated) storeCode(w *trace.Writer, addresses []profile.Address) {
	called := map[uint64]bool{}
	for _, f := range m.hottest(addresses) {
		code := m.code(f.start, f.end)
		if code == nil {
			continue
		}
		w.PutCPUCode(m.id, f.start, code)
		for _, line := range m.symbols.Lines(f.start, f.end) {
			trace.CPULines.Add(w, &trace.CPULine{
				Module: m.id, Address: int64(max(line.Address, f.start)),
				File: w.Str(line.File), Line: stacks.LineOrNull(line.Line),
			})
		}
		notePossibleCalls(code, f.start, called)
	}
	for _, target := range slices.Sorted(maps.Keys(called)) {
		if name := m.symbols.NameAt(target); name != "" {
			trace.CPULabels.Add(w, &trace.CPULabel{Module: m.id, Address: int64(target), Name: w.Str(name)})
		}
	}
}

// notePossibleCalls notes the target of all that looks like a direct call or jump. Bytes that only look so hardly
// ever point at the start of a function, and do no harm if they do.
func notePossibleCalls(code []byte, address uint64, targets map[uint64]bool) {
	const call, jump, size = 0xe8, 0xe9, 5
	for i := 0; i+size <= len(code); i++ {
		if code[i] == call || code[i] == jump {
			distance := int32(binary.LittleEndian.Uint32(code[i+1:]))
			targets[address+uint64(i+size)+uint64(distance)] = true
		}
	}
}
