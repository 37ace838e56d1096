package unwind

import "encoding/binary"

// cursor reads DWARF's encodings. Past the end it gives zeros and sets bad, so callers check once.
type cursor struct {
	data    []byte
	address uint64 // of data[0], for pointers that are relative to themselves
	bad     bool
}

func (c *cursor) more() bool { return len(c.data) > 0 && !c.bad }

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.data)) {
		c.data, c.bad = nil, true
		return nil
	}
	taken := c.data[:n]
	c.data, c.address = c.data[n:], c.address+n
	return taken
}

func (c *cursor) unsigned(bytes uint64) uint64 {
	var wide [8]byte
	copy(wide[:], c.take(bytes))
	return binary.LittleEndian.Uint64(wide[:])
}

func (c *cursor) signed(bytes uint64) int64 {
	shift := 64 - 8*bytes
	return int64(c.unsigned(bytes)<<shift) >> shift
}

func (c *cursor) byte() byte { return byte(c.unsigned(1)) }

func (c *cursor) leb() (value uint64, bits uint) {
	for {
		b := c.byte()
		value |= uint64(b&0x7f) << bits
		bits += 7
		if b < 0x80 {
			return value, bits
		}
	}
}

func (c *cursor) uleb() uint64 {
	value, _ := c.leb()
	return value
}

func (c *cursor) sleb() int64 {
	value, bits := c.leb()
	shift := 64 - min(bits, 64)
	return int64(value<<shift) >> shift
}

func (c *cursor) block() []byte { return c.take(c.uleb()) }

// A pointer's encoding is its format in the low four bits and what it is relative to in the next three.
const (
	formatMask   = 0x0f
	relativeMask = 0x70
	selfRelative = 0x10
)

func (c *cursor) pointer(encoding byte) uint64 {
	var base uint64
	if encoding&relativeMask == selfRelative {
		base = c.address
	}
	switch format := encoding & formatMask; format {
	case 0x0:
		return base + c.unsigned(8)
	case 0x1:
		return base + c.uleb()
	case 0x2, 0x3, 0x4:
		return base + c.unsigned(1<<(format-0x1))
	case 0x9:
		return base + uint64(c.sleb())
	case 0xa, 0xb, 0xc:
		return base + uint64(c.signed(1<<(format-0x9)))
	}
	c.bad = true
	return 0
}
