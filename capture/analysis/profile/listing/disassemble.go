package listing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/arch/x86/x86asm"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
)

const (
	// maxBlocks bounds the listing of a function that was inlined in many places.
	maxBlocks    = 16
	maxCodeBytes = 16 << 20
)

// Instruction is a row of the disassembly.
type Instruction struct {
	Costs
	Address uint64
	// Text is in Intel's syntax.
	Text string
	// Starts names the compiled function, on its first instruction.
	Starts string
	File   string
	Line   int
	// OwnLine is the line of Listing.File that the instruction belongs to, or 0. For code that was inlined from
	// another file it is the line of the call, where that is known.
	OwnLine int
}

// block is stored code with the sampled locations in it.
type block struct {
	trace.CPUCode
	locations []*profile.Location
	samples   int64
}

func disassemble(
	tree *profile.Tree, function profile.FunctionID, addresses map[*profile.Location]*counter, file string,
) ([]Instruction, error) {
	blocks, err := blocksAround(tree.Profile, addresses)
	if err != nil || len(blocks) == 0 {
		return nil, err
	}
	unpacker, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxCodeBytes))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	var all []Instruction
	for _, b := range blocks {
		code, err := unpacker.DecodeAll(b.Packed, nil)
		if err != nil || int64(len(code)) != b.Size {
			return nil, fmt.Errorf("the code at %#x in %s is damaged", b.Address, tree.Trace.Path())
		}
		labels, err := readLabels(tree.Trace, b.Module)
		if err != nil {
			return nil, err
		}
		instructions := Decode(code, uint64(b.Address), labels)
		if err := addLines(tree.Trace, &b.CPUCode, instructions, file); err != nil {
			return nil, err
		}
		instructions[0].Starts = tree.Functions[b.locations[0].Frames[0].Function].Name
		for _, location := range b.locations {
			instructions[indexAt(instructions, location.Address)].add(addresses[location].Costs, location, function)
		}
		all = append(all, instructions...)
	}
	return all, nil
}

func (in *Instruction) add(costs Costs, location *profile.Location, function profile.FunctionID) {
	in.Self.Add(costs.Self)
	in.Total.Add(costs.Total)
	for _, frame := range location.Frames {
		if frame.Function == function {
			in.OwnLine = int(frame.Line)
		}
	}
}

func indexAt(instructions []Instruction, address uint64) int {
	return sort.Search(len(instructions), func(i int) bool { return instructions[i].Address > address }) - 1
}

func holds(code *trace.CPUCode, module trace.ID, address int64) bool {
	return code.Module == module && address >= code.Address && address-code.Address < code.Size
}

// blocksAround returns the stored code that holds any of the addresses, the hottest first. Each of repeated runs
// has its own copy of a module, and those count as one.
func blocksAround(p *profile.Profile, addresses map[*profile.Location]*counter) ([]block, error) {
	codes, err := trace.CPUCodes.All(p.Trace)
	same := func(a, b trace.ID) bool {
		return p.Modules[a].Path == p.Modules[b].Path && p.Modules[a].BuildID == p.Modules[b].BuildID
	}
	left := maps.Clone(addresses)
	var blocks []block
	for _, code := range codes {
		b := block{CPUCode: code}
		for location, costs := range left {
			if uint64(code.Module) < uint64(len(p.Modules)) && same(code.Module, location.Module) &&
				holds(&code, code.Module, int64(location.Address)) {
				b.locations = append(b.locations, location)
				b.samples += costs.Total.Samples
				delete(left, location)
			}
		}
		if b.locations != nil {
			blocks = append(blocks, b)
		}
	}
	slices.SortFunc(blocks, func(a, b block) int {
		return cmp.Or(cmp.Compare(b.samples, a.samples), cmp.Compare(a.Address, b.Address))
	})
	return blocks[:min(len(blocks), maxBlocks)], err
}

func readLabels(t *trace.Trace, module trace.ID) (map[uint64]string, error) {
	labels := map[uint64]string{}
	return labels, trace.CPULabels.Each(t, func(label *trace.CPULabel) {
		if label.Module == module {
			labels[uint64(label.Address)] = t.Text(label.Name)
		}
	})
}

func addLines(t *trace.Trace, code *trace.CPUCode, instructions []Instruction, ownFile string) error {
	var lines []trace.CPULine
	err := trace.CPULines.Each(t, func(line *trace.CPULine) {
		if holds(code, line.Module, line.Address) {
			lines = append(lines, *line)
		}
	})
	for i := range instructions {
		in := &instructions[i]
		for len(lines) > 1 && uint64(lines[1].Address) <= in.Address {
			lines = lines[1:]
		}
		if len(lines) > 0 && uint64(lines[0].Address) <= in.Address {
			in.File, in.Line = t.Text(lines[0].File), int(max(lines[0].Line, 0))
			if in.File == ownFile {
				in.OwnLine = in.Line
			}
		}
	}
	return err
}

// Decode disassembles x86-64 code. Labels name the targets of calls and jumps.
func Decode(code []byte, address uint64, labels map[uint64]string) []Instruction {
	lookUp := func(target uint64) (string, uint64) { return labels[target], target }
	var instructions []Instruction
	for len(code) > 0 {
		text, size := decodeOne(code, address, lookUp)
		instructions = append(instructions, Instruction{Address: address, Text: text})
		code = code[size:]
		address += uint64(size)
	}
	return instructions
}

// extraInstructions are those that the decoder lacks or takes for longer than they are.
var extraInstructions = map[string]string{
	"\xf3\x0f\x1e\xfa": "endbr64", "\xc5\xf8\x77": "vzeroupper", "\xc5\xfc\x77": "vzeroall",
	"\x0f\x01\xee": "rdpkru", "\x0f\x01\xef": "wrpkru",
}

func decodeOne(code []byte, address uint64, lookUp x86asm.SymLookup) (text string, size int) {
	for size := 3; size <= min(len(code), 4); size++ {
		if name, ok := extraInstructions[string(code[:size])]; ok {
			return name, size
		}
	}
	if in, err := x86asm.Decode(code, 64); err == nil && in.Op != 0 {
		return x86asm.IntelSyntax(in, address, lookUp), in.Len
	}
	return fmt.Sprintf("db %#02x", code[0]), 1
}
