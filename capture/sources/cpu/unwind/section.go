package unwind

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sort"
)

// section is .eh_frame or .debug_frame: a description (FDE) of each function, and the parts that they share (CIEs).
// Entries are read when first needed, so a large library costs only its index.
type section struct {
	data    io.ReaderAt
	address uint64
	debug   bool
	index   []indexEntry // sorted by start
	cies    map[int64]*cie
}

type indexEntry struct {
	start  uint64
	offset int64
}

type cie struct {
	codeAlign uint64
	dataAlign int64
	encoding  byte // of the addresses in its FDEs
	augmented bool
	signal    bool
	program   cursor
}

type fde struct {
	cie        *cie
	start, end uint64
	program    cursor
}

// maxEntryBytes keeps a damaged length from exhausting memory.
const maxEntryBytes = 4 << 20

// entry returns the bytes that follow the length of the entry at an offset.
func (s *section) entry(offset int64) cursor {
	var length [4]byte
	if n, _ := s.data.ReadAt(length[:], offset); n == len(length) {
		if size := binary.LittleEndian.Uint32(length[:]); size > 0 && size <= maxEntryBytes {
			data := make([]byte, size)
			n, _ = s.data.ReadAt(data, offset+4)
			return cursor{data: data, address: s.address + uint64(offset) + 4, bad: n < len(data)}
		}
	}
	return cursor{bad: true}
}

func (s *section) cieAt(offset int64) *cie {
	c, known := s.cies[offset]
	if !known {
		c = parseCIE(s.entry(offset))
		s.cies[offset] = c
	}
	return c
}

func parseCIE(c cursor) *cie {
	c.take(4)
	version := c.byte()
	augmentation := c.take(uint64(bytes.IndexByte(c.data, 0) + 1))
	if version >= 4 {
		c.take(2) // the sizes of addresses and segments
	}
	e := &cie{codeAlign: c.uleb(), dataAlign: c.sleb(), augmented: bytes.HasPrefix(augmentation, []byte("z"))}
	if c.uleb() != regPC {
		return nil
	}
	if e.augmented {
		extra := cursor{data: c.block()}
		for _, letter := range augmentation {
			switch letter {
			case 'R':
				e.encoding = extra.byte()
			case 'P':
				extra.pointer(extra.byte())
			case 'L':
				extra.byte()
			case 'S':
				e.signal = true
			}
		}
	}
	e.program = c
	if c.bad {
		return nil
	}
	return e
}

// parseFDE returns nil for a CIE and for a damaged entry.
func (s *section) parseFDE(c cursor, offset int64) *fde {
	id := int64(c.unsigned(4))
	if c.bad || s.debug && id == math.MaxUint32 || !s.debug && id == 0 {
		return nil
	}
	if !s.debug {
		id = offset + 4 - id
	}
	f := &fde{cie: s.cieAt(id)}
	if f.cie == nil {
		return nil
	}
	f.start = c.pointer(f.cie.encoding)
	f.end = f.start + c.pointer(f.cie.encoding&formatMask)
	if f.cie.augmented {
		c.block()
	}
	f.program = c
	if c.bad {
		return nil
	}
	return f
}

func (s *section) find(address uint64) *fde {
	after := sort.Search(len(s.index), func(i int) bool { return s.index[i].start > address })
	if after == 0 {
		return nil
	}
	offset := s.index[after-1].offset
	if f := s.parseFDE(s.entry(offset), offset); f != nil && address < f.end {
		return f
	}
	return nil
}

// scannedSection indexes a section by reading all of it.
func scannedSection(data []byte, address uint64, debug bool) *section {
	s := &section{data: bytes.NewReader(data), address: address, debug: debug, cies: map[int64]*cie{}}
	for offset := int64(0); ; {
		c := s.entry(offset)
		if c.bad {
			break
		}
		if f := s.parseFDE(c, offset); f != nil {
			s.index = append(s.index, indexEntry{f.start, offset})
		}
		offset += 4 + int64(len(c.data))
	}
	slices.SortFunc(s.index, func(a, b indexEntry) int { return cmp.Compare(a.start, b.start) })
	return s
}

// readHeader reads the index that the linker left in .eh_frame_hdr, and the address of .eh_frame.
func readHeader(c cursor) (index []indexEntry, frames uint64) {
	const offsetsFromHeader = 0x3b // the only encoding that linkers use for the index
	header := c.address
	version, frameEncoding, countEncoding, indexEncoding := c.byte(), c.byte(), c.byte(), c.byte()
	frames = c.pointer(frameEncoding)
	count := c.pointer(countEncoding)
	if c.bad || version != 1 || indexEncoding != offsetsFromHeader || count > uint64(len(c.data)/8) {
		return nil, 0
	}
	index = make([]indexEntry, count)
	for i := range index {
		index[i] = indexEntry{header + uint64(c.signed(4)), int64(header-frames) + c.signed(4)}
	}
	return index, frames
}
