// Package accel decodes the inputs of acceleration structures, which a capture stores in Vulkan's layouts.
package accel

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// Flags names the bits of a set of flags, the lowest first.
type Flags []string

// AllowCompaction is one of the flags of a build.
const AllowCompaction = "allow_compaction"

// InstanceFlags are those in an instance, as a capture stores it.
var InstanceFlags = Flags{"no_culling", "flip_facing", "force_opaque", "force_no_opaque"}

// Spell lists the bits that are set, with spaces between them.
func (f Flags) Spell(bits uint32) string {
	var names []string
	for i, name := range f {
		if bits>>i&1 != 0 {
			names = append(names, name)
		}
	}
	if rest := bits >> len(f) << len(f); rest != 0 {
		names = append(names, fmt.Sprintf("%#x", rest))
	}
	return strings.Join(names, " ")
}

// Format is the layout of a position whose fourth component, if it had one, has been dropped.
type Format struct {
	components, bits int
	kind             string
}

// formatNames is by VkFormat, and formats by those names.
var formatNames, formats = listFormats()

// listFormats relies on Vulkan numbering the formats of one layout consecutively.
func listFormats() (names map[uint32]string, byName map[string]Format) {
	names, byName = map[uint32]string{}, map[string]Format{}
	narrow := []string{"unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "sfloat"}
	for _, run := range []struct {
		first            uint32
		layout           string
		components, bits int
		kinds            []string
	}{
		{16, "r8g8", 2, 8, narrow[:6]}, {23, "r8g8b8", 3, 8, narrow[:6]}, {37, "r8g8b8a8", 3, 8, narrow[:6]},
		{64, "a2b10g10r10", 3, 10, narrow[:6]},
		{77, "r16g16", 2, 16, narrow}, {84, "r16g16b16", 3, 16, narrow}, {91, "r16g16b16a16", 3, 16, narrow},
		{101, "r32g32", 2, 32, narrow[4:]}, {104, "r32g32b32", 3, 32, narrow[4:]}, {107, "r32g32b32a32", 3, 32, narrow[4:]},
		{113, "r64g64", 2, 64, narrow[4:]}, {116, "r64g64b64", 3, 64, narrow[4:]}, {119, "r64g64b64a64", 3, 64, narrow[4:]},
	} {
		for i, kind := range run.kinds {
			name := run.layout + "_" + kind
			names[run.first+uint32(i)] = name
			byName[name] = Format{run.components, run.bits, kind}
		}
	}
	return names, byName
}

// FormatName names a VkFormat, as in "r32g32b32_sfloat", or else gives its number.
func FormatName(format uint32) string {
	if name, ok := formatNames[format]; ok {
		return name
	}
	return fmt.Sprint(format)
}

// FindFormat returns the format with a name.
func FindFormat(name string) (Format, bool) {
	f, ok := formats[name]
	return f, ok
}

// Bytes is the size of a position.
func (f Format) Bytes() int { return (f.components*f.bits + 7) / 8 }

// Position decodes the position that data starts with. Z is 0 in a format of two components.
func (f Format) Position(data []byte) (p [3]float32) {
	for i := range f.components {
		var raw uint64
		switch f.bits {
		case 8:
			raw = uint64(data[i])
		case 10:
			raw = uint64(binary.LittleEndian.Uint32(data) >> (10 * i) & 0x3ff)
		case 16:
			raw = uint64(binary.LittleEndian.Uint16(data[2*i:]))
		case 32:
			raw = uint64(binary.LittleEndian.Uint32(data[4*i:]))
		default:
			raw = binary.LittleEndian.Uint64(data[8*i:])
		}
		p[i] = f.value(raw)
	}
	return p
}

func (f Format) value(raw uint64) float32 {
	signed := int64(raw) << (64 - f.bits) >> (64 - f.bits)
	switch f.kind {
	case "unorm":
		return float32(raw) / float32(int64(1)<<f.bits-1)
	case "snorm":
		return max(float32(signed)/float32(int64(1)<<(f.bits-1)-1), -1)
	case "uscaled", "uint":
		return float32(raw)
	case "sscaled", "sint":
		return float32(signed)
	}
	switch f.bits {
	case 16:
		return half(uint16(raw))
	case 32:
		return math.Float32frombits(uint32(raw))
	}
	return float32(math.Float64frombits(raw))
}

// half moves the bits into a float's places, and scales by the difference of the exponents' biases.
func half(h uint16) float32 {
	bits := uint32(h&0x8000)<<16 | uint32(h&0x7fff)<<13
	if h&0x7c00 == 0x7c00 {
		return math.Float32frombits(bits | 0x7f800000)
	}
	return math.Float32frombits(bits) * 0x1p112
}
