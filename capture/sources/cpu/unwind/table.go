package unwind

import (
	"cmp"
	"debug/elf"
	"io"
)

// Table holds the rules of one program or library. It reads the file as they are needed, and is for one goroutine.
type Table struct {
	file     *elf.File
	sections [2]*section // .eh_frame and .debug_frame, once read
	rules    map[uint64]*rule
	goTable  *goTable
}

var (
	framePointerRule = &rule{method: byFramePointer}
	outermostRule    = &rule{method: isOutermost}
)

const (
	// entryBytes covers the code at the dynamic linker's entry point, which has no description.
	entryBytes = 64
	// maxRules bounds the memory of a table. Rules beyond it are worked out again.
	maxRules = 1 << 16
)

// NewTable prepares to unwind through a file, which must stay open. If the file has Go code, goText is where that
// starts, and otherwise 0.
func NewTable(file *elf.File, goText uint64) *Table {
	t := &Table{file: file, rules: map[uint64]*rule{}}
	if goText != 0 {
		t.goTable = readGoTable(file, goText)
	}
	return t
}

// FunctionAt returns the bounds of the function at an address, which are known even in a stripped file.
func (t *Table) FunctionAt(address uint64) (start, end uint64, ok bool) {
	if f := t.find(address); f != nil {
		return f.start, f.end, true
	}
	return 0, 0, false
}

func (t *Table) find(address uint64) *fde {
	for i, read := range []func(*elf.File) *section{readEHFrame, readDebugFrame} {
		if t.sections[i] == nil {
			t.sections[i] = read(t.file)
		}
		if f := t.sections[i].find(address); f != nil {
			return f
		}
	}
	return nil
}

func (t *Table) ruleAt(address uint64) *rule {
	if t == nil {
		return framePointerRule
	}
	r := t.rules[address]
	if r == nil {
		if len(t.rules) >= maxRules {
			clear(t.rules)
		}
		r = t.workOutRule(address)
		t.rules[address] = r
	}
	return r
}

func (t *Table) workOutRule(address uint64) *rule {
	if t.goTable != nil {
		if r := t.goTable.ruleAt(address); r != nil {
			return r
		}
	}
	if f := t.find(address); f != nil {
		return cmp.Or(f.ruleAt(address), framePointerRule)
	}
	// The dynamic linker is told by its lack of start files.
	if t.file.Entry != 0 && address-t.file.Entry < entryBytes && t.file.Section(".init") == nil {
		return outermostRule
	}
	return framePointerRule
}

// readEHFrame goes by the program headers where it can, since a file may have no section headers.
func readEHFrame(file *elf.File) *section {
	for _, header := range file.Progs {
		if header.Type != elf.PT_GNU_EH_FRAME {
			continue
		}
		data, _ := io.ReadAll(header.Open()) // a short read fails the header's own checks
		index, frames := readHeader(cursor{data: data, address: header.Vaddr})
		for _, p := range file.Progs {
			if at := frames - p.Vaddr; index != nil && p.Type == elf.PT_LOAD && at < p.Filesz {
				data := io.NewSectionReader(p, int64(at), int64(p.Filesz-at))
				return &section{data: data, address: frames, index: index, cies: map[int64]*cie{}}
			}
		}
	}
	return scanNamed(file, ".eh_frame", false)
}

func readDebugFrame(file *elf.File) *section { return scanNamed(file, ".debug_frame", true) }

func scanNamed(file *elf.File, name string, debug bool) *section {
	s := file.Section(name)
	if s == nil {
		return &section{}
	}
	data, _ := s.Data() // what cannot be read describes nothing
	return scannedSection(data, s.Addr, debug)
}
