package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"io"
	"math"
	"slices"
)

// readDWARF reads only the sections that functions and lines need, and .debug_info only up to the unit at lastUnit.
// Inflating and indexing the rest is most of what a large library would cost.
func readDWARF(file *elf.File, lastUnit int64) *dwarf.Data {
	section := func(name string) []byte { return sectionData(file, ".debug_"+name) }
	info := readUnits(file.Section(".debug_info"), lastUnit)
	if len(info) == 0 {
		return nil
	}
	data, err := dwarf.New(section("abbrev"), nil, nil, info, section("line"), nil, section("ranges"), section("str"))
	if err != nil {
		return nil
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if data.AddSection(".debug_"+name, section(name)) != nil {
			return nil
		}
	}
	return data
}

const (
	allUnits = math.MaxInt64
	noUnit   = -1
)

func readUnits(section *elf.Section, lastUnit int64) []byte {
	if section == nil || lastUnit == noUnit {
		return nil
	}
	r := section.Open()
	if lastUnit == allUnits {
		info, _ := io.ReadAll(r)
		return info
	}
	info, _ := io.ReadAll(io.LimitReader(r, lastUnit+4))
	if int64(len(info)) < lastUnit+4 {
		return nil
	}
	rest, _ := io.ReadAll(io.LimitReader(r, int64(binary.LittleEndian.Uint32(info[lastUnit:]))))
	return append(info, rest...)
}

// lastUnitOf returns the offset of the last unit that describes a wanted address, going by .debug_aranges.
func lastUnitOf(file *elf.File, wanted []uint64) int64 {
	const headerBytes, rangeBytes = 16, 16
	if len(wanted) == 0 {
		return noUnit
	}
	wanted = slices.Sorted(slices.Values(wanted))
	last, covered := int64(noUnit), make([]bool, len(wanted))
	for sets := sectionData(file, ".debug_aranges"); len(sets) >= headerBytes; {
		size := int(binary.LittleEndian.Uint32(sets)) + 4
		if size < headerBytes || size > len(sets) {
			return allUnits
		}
		for r := sets[headerBytes:size]; len(r) >= rangeBytes; r = r[rangeBytes:] {
			start, length := binary.LittleEndian.Uint64(r), binary.LittleEndian.Uint64(r[8:])
			for i, _ := slices.BinarySearch(wanted, start); i < len(wanted) && wanted[i]-start < length; i++ {
				last, covered[i] = max(last, int64(binary.LittleEndian.Uint32(sets[6:]))), true
			}
		}
		sets = sets[size:]
	}
	if slices.Contains(covered, false) { // some compilers list nothing here
		return allUnits
	}
	return last
}
