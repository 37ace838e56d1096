package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"sort"
	"strings"
)

type symbol struct {
	start, end uint64
	name       string
	local      bool
}

// table is sorted by start, with one symbol for each.
type table []symbol

func (t table) find(address uint64) *symbol {
	after := sort.Search(len(t), func(i int) bool { return t[i].start > address })
	if after == 0 || address >= t[after-1].end {
		return nil
	}
	return &t[after-1]
}

// readTable joins the symbols of a file and of the one that describes it, which may be the same.
func readTable(file, described *elf.File) table {
	dynamic, _ := file.DynamicSymbols() // a file need not have either table
	all, _ := described.Symbols()
	if len(all) == 0 && described != file {
		all, _ = file.Symbols()
	}
	t := linkageStubs(file, dynamic)
	for _, list := range [][]elf.Symbol{all, dynamic} {
		for _, s := range list {
			if kind := elf.ST_TYPE(s.Info); (kind == elf.STT_FUNC || kind == elf.STT_GNU_IFUNC) && s.Section != elf.SHN_UNDEF {
				t = append(t, symbol{s.Value, s.Value + s.Size, s.Name, elf.ST_BIND(s.Info) == elf.STB_LOCAL})
			}
		}
	}
	slices.SortFunc(t, func(a, b symbol) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(cmp.Compare(b.end, a.end), cmp.Compare(a.obscurity(), b.obscurity()), cmp.Compare(a.name, b.name))
	})
	t = slices.CompactFunc(t, func(a, b symbol) bool { return a.start == b.start })
	// Assembly often gives no size. Its end can be inferred only from a table that lists every function.
	for i := 0; len(all) > 0 && i+1 < len(t); i++ {
		if t[i].end == t[i].start && sameSection(file, t[i].start, t[i+1].start) {
			t[i].end = t[i+1].start
		}
	}
	return t
}

func sameSection(file *elf.File, a, b uint64) bool {
	return slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return a-s.Addr < s.Size && b-s.Addr < s.Size })
}

// obscurity ranks the names of one function, so that malloc wins over __libc_malloc and free over cfree@GLIBC_2.2.5.
func (s *symbol) obscurity() int {
	rank := len(s.name) + 1000*(len(s.name)-len(strings.TrimLeft(s.name, "_")))
	if s.local {
		rank += 100_000
	}
	return rank
}

const stubSuffix = "@plt"

// linkageStubs names the entries of the procedure linkage table by the slot that each jumps through.
func linkageStubs(file *elf.File, dynamic []elf.Symbol) table {
	const relocationBytes = 24
	slots := map[uint64]string{}
	for _, name := range []string{".rela.plt", ".rela.dyn"} {
		for r := sectionData(file, name); len(r) >= relocationBytes; r = r[relocationBytes:] {
			info := binary.LittleEndian.Uint64(r[8:])
			kind, index := elf.R_X86_64(elf.R_TYPE64(info)), int(elf.R_SYM64(info))
			if (kind == elf.R_X86_64_JMP_SLOT || kind == elf.R_X86_64_GLOB_DAT) && index > 0 && index <= len(dynamic) {
				slots[binary.LittleEndian.Uint64(r)] = dynamic[index-1].Name
			}
		}
	}
	var stubs table
	indirectJump := []byte{0xff, 0x25}
	for _, name := range []string{".plt", ".plt.sec", ".plt.got"} {
		section := file.Section(name)
		if section == nil {
			continue
		}
		address := section.Addr
		for entry := range slices.Chunk(sectionData(file, name), int(min(cmp.Or(section.Entsize, 16), 16))) {
			start := address
			address += uint64(len(entry))
			if at := bytes.Index(entry, indirectJump); at >= 0 && at+6 <= len(entry) {
				slot := start + uint64(at+6) + uint64(int32(binary.LittleEndian.Uint32(entry[at+2:])))
				if target := slots[slot]; target != "" {
					stubs = append(stubs, symbol{start: start, end: address, name: target + stubSuffix})
				}
			}
		}
	}
	return stubs
}

// sectionData returns nil for a section that is missing or unreadable.
func sectionData(file *elf.File, name string) []byte {
	if s := file.Section(name); s != nil {
		if data, err := s.Data(); err == nil {
			return data
		}
	}
	return nil
}
