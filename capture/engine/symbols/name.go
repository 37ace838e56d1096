package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"debug/pe"
	"fmt"
	"slices"
)

// Name returns the build id of an ELF or PE file, and the frames at each address. A PE file's addresses count from
// its start in memory. There are no frames for a file that cannot be read.
func Name(path string, addresses []uint64) (buildID string, frames [][]Frame) {
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		m := Open(file, path, nil, addresses)
		defer m.Close()
		for _, address := range addresses {
			frames = append(frames, m.FramesAt(address))
		}
		return BuildID(file), frames
	}
	file, err := pe.Open(path)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	header, ok := file.OptionalHeader.(*pe.OptionalHeader64)
	if !ok {
		return "", nil
	}
	m := openPE(file, header.ImageBase)
	frames = askSystem(path, addresses)
	for i, address := range addresses {
		if frames[i] == nil {
			frames[i] = m.FramesAt(header.ImageBase + address)
		}
	}
	return fmt.Sprintf("%08x%x", file.TimeDateStamp, header.SizeOfImage), frames
}

// openPE reads what MinGW leaves in a file: a table of symbols without sizes, and DWARF.
func openPE(file *pe.File, base uint64) *Module {
	const function = 0x20
	m := &Module{}
	for _, s := range file.Symbols {
		if s.Type == function && s.SectionNumber > 0 && int(s.SectionNumber) <= len(file.Sections) {
			section := file.Sections[s.SectionNumber-1]
			start := base + uint64(section.VirtualAddress)
			m.table = append(m.table, symbol{start: start + uint64(s.Value), end: start + uint64(section.VirtualSize), name: s.Name})
		}
	}
	slices.SortStableFunc(m.table, func(a, b symbol) int { return cmp.Compare(a.start, b.start) })
	if data, err := file.DWARF(); err == nil {
		m.debug = indexUnits(&debugInfo{data: data, whole: true, names: map[dwarf.Offset]string{}})
	}
	return m
}
