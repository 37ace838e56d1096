package unwind

import (
	"debug/elf"
	"encoding/binary"
	"sort"
)

// goTable is the part of Go's own table (.gopclntab, from Go 1.18 on) that gives the size of a frame at each
// address. Unlike Go's CFI it survives stripping.
type goTable struct {
	text      uint64
	count     int
	functions []byte // pairs of offsets: of a function in the text, and of its description here
	values    []byte
}

func readGoTable(file *elf.File, text uint64) *goTable {
	const headerBytes, magic118, magic120 = 72, 0xfffffff0, 0xfffffff1
	t := &goTable{text: text}
	data, _ := file.Section(".gopclntab").Data()
	if len(data) < headerBytes {
		return t
	}
	field := func(n int) uint64 { return min(binary.LittleEndian.Uint64(data[8+8*n:]), uint64(len(data))) }
	if magic := binary.LittleEndian.Uint32(data); magic == magic118 || magic == magic120 {
		t.values, t.functions = data[field(6):], data[field(7):]
		t.count = max(min(int(field(0)), len(t.functions)/8-1), 0)
	}
	return t
}

func (t *goTable) word(at uint64) uint64 {
	c := cursor{data: t.functions}
	c.take(at)
	return c.unsigned(4)
}

// ruleAt returns nil for an address outside Go's code.
func (t *goTable) ruleAt(address uint64) *rule {
	const frameSizesField = 16
	offset := address - t.text
	after := sort.Search(t.count+1, func(i int) bool { return t.word(uint64(8*i)) > offset })
	if after == 0 || after > t.count {
		return nil
	}
	at, description := t.word(uint64(8*after-8)), t.word(uint64(8*after-4))
	c := cursor{data: t.values}
	c.take(t.word(description + frameSizesField))
	for size := int64(-1); c.more(); {
		change := c.uleb()
		size += int64(change>>1) ^ -int64(change&1)
		at += c.uleb()
		if at > offset {
			return &rule{
				method: byGo, cfa: place{register: regSP, offset: size + 8},
				saved: []savedRegister{{place{how: atOffset, offset: -8}, regPC}},
			}
		}
	}
	return nil
}
