package symbols

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"slices"
	"sort"
)

// debugInfo is the DWARF of one file. A compilation unit is parsed when an address in it is first asked for.
type debugInfo struct {
	file   *elf.File
	data   *dwarf.Data
	whole  bool // whether data holds all units
	units  spans[*unit]
	names  map[dwarf.Offset]string
	shared *debugInfo
	texts  []byte // .debug_str, of a shared file
}

type span[T any] struct {
	start, end uint64
	value      T
}

// spans are sorted by start and do not overlap.
type spans[T any] []span[T]

func (s *spans[T]) add(ranges [][2]uint64, value T) {
	for _, r := range ranges {
		if r[0] > 0 && r[1] > r[0] { // code that the linker dropped is described at 0
			*s = append(*s, span[T]{r[0], r[1], value})
		}
	}
}

func (s spans[T]) sort() {
	slices.SortStableFunc(s, func(a, b span[T]) int { return cmp.Compare(a.start, b.start) })
}

func (s spans[T]) find(address uint64) (value T) {
	after := sort.Search(len(s), func(i int) bool { return s[i].start > address })
	if after > 0 && address < s[after-1].end {
		return s[after-1].value
	}
	return value
}

func readDebugInfo(file *elf.File, wanted []uint64) *debugInfo {
	last := lastUnitOf(file, wanted)
	return indexUnits(&debugInfo{file: file, data: readDWARF(file, last), whole: last == allUnits, names: map[dwarf.Offset]string{}})
}

func indexUnits(d *debugInfo) *debugInfo {
	if d.data == nil {
		return nil
	}
	for r := d.data.Reader(); ; r.SkipChildren() {
		entry, err := r.Next()
		if entry == nil || err != nil {
			break
		}
		ranges, _ := d.data.Ranges(entry)
		d.units.add(ranges, &unit{entry: entry})
	}
	d.units.sort()
	return d
}

func readShared(file *elf.File) *debugInfo {
	if file == nil {
		return nil
	}
	return &debugInfo{
		data: readDWARF(file, allUnits), whole: true, names: map[dwarf.Offset]string{}, texts: sectionData(file, ".debug_str"),
	}
}

func (d *debugInfo) unitAt(address uint64) *unit {
	if d == nil {
		return nil
	}
	u := d.units.find(address)
	if u != nil && !u.parsed {
		u.parse(d.data)
	}
	return u
}

func (d *debugInfo) framesAt(address uint64) []Frame {
	u := d.unitAt(address)
	if u == nil {
		return nil
	}
	frames := []Frame{{}}
	if function := u.functions.find(address); function != nil {
		frames[0].Function = d.nameOf(function.offset, 0)
		for _, call := range function.inlinedCalls(d.data) {
			if call.holds(address) {
				caller := &frames[len(frames)-1]
				caller.File, caller.Line = u.fileName(call.file), call.line
				frames = append(frames, Frame{Function: cmp.Or(d.nameOf(call.offset, 0), "[inlined]")})
			}
		}
	}
	if at := u.lineIndex(address); at >= 0 {
		last := &frames[len(frames)-1]
		last.File, last.Line = u.lines[at].File, u.lines[at].Line
	}
	return frames
}

func (d *debugInfo) linesOf(start, end uint64) []Line {
	if u := d.unitAt(start); u != nil {
		return u.lines[max(u.lineIndex(start), 0) : u.lineIndex(end-1)+1]
	}
	return nil
}

const (
	attrMIPSLinkageName = 0x2007 // what compilers wrote before DWARF 4
	maxReferences       = 8
)

// nameOf follows an entry to the declaration that names it.
func (d *debugInfo) nameOf(offset dwarf.Offset, references int) string {
	if d == nil || d.data == nil || references > maxReferences {
		return ""
	}
	name, known := d.names[offset]
	if known {
		return name
	}
	if entry := d.entryAt(offset); entry != nil {
		name = readable(cmp.Or(d.text(entry, dwarf.AttrLinkageName), d.text(entry, attrMIPSLinkageName)))
		for _, attr := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
			switch target := entry.Val(attr).(type) {
			case dwarf.Offset:
				name = cmp.Or(name, d.nameOf(target, references+1))
			case int64:
				name = cmp.Or(name, d.shared.nameOf(dwarf.Offset(target), references+1))
			}
		}
		name = cmp.Or(name, d.text(entry, dwarf.AttrName))
	}
	d.names[offset] = name
	return name
}

func (d *debugInfo) entryAt(offset dwarf.Offset) *dwarf.Entry {
	r := d.data.Reader()
	r.Seek(offset)
	entry, _ := r.Next()
	if entry == nil && !d.whole { // link-time optimisation refers to later units
		d.data, d.whole = cmp.Or(readDWARF(d.file, allUnits), d.data), true
		return d.entryAt(offset)
	}
	return entry
}

func (d *debugInfo) text(entry *dwarf.Entry, attr dwarf.Attr) string {
	switch value := entry.Val(attr).(type) {
	case string:
		return value
	case int64:
		if d.shared != nil && uint64(value) < uint64(len(d.shared.texts)) {
			text, _, _ := bytes.Cut(d.shared.texts[value:], []byte{0})
			return string(text)
		}
	}
	return ""
}
