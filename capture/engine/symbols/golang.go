package symbols

import (
	"debug/elf"
	"debug/gosym"
	"encoding/binary"
)

// readGoTable reads the table that Go's runtime needs, and which stripping therefore leaves.
func readGoTable(file *elf.File) *gosym.Table {
	text := GoText(file)
	if text == 0 {
		return nil
	}
	t, _ := gosym.NewTable(nil, gosym.NewLineTable(sectionData(file, ".gopclntab"), text))
	return t
}

// GoText returns the address at which a file's Go code starts, or 0 if it has none. With cgo that is not the start
// of .text.
func GoText(file *elf.File) uint64 {
	lineTable := file.Section(".gopclntab")
	if lineTable == nil {
		return 0
	}
	// The runtime's description of the module starts with the address of the table.
	const textField = 22 * 8
	for _, name := range []string{".go.module", ".noptrdata"} {
		data := sectionData(file, name)
		for at := 0; at+textField+8 <= len(data); at += 8 {
			if binary.LittleEndian.Uint64(data[at:]) == lineTable.Addr {
				return binary.LittleEndian.Uint64(data[at+textField:])
			}
		}
	}
	return 0
}
