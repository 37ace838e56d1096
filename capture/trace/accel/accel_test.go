package accel

import (
	"math"
	"testing"
)

func TestPositions(t *testing.T) {
	for _, c := range []struct {
		format uint32
		name   string
		data   []byte
		want   [3]float32
	}{
		{17, "r8g8_snorm", []byte{0x80, 0x81}, [3]float32{-1, -1, 0}},
		{37, "r8g8b8a8_unorm", []byte{0, 51, 255}, [3]float32{0, 0.2, 1}},
		{65, "a2b10g10r10_snorm", []byte{0xff, 0x05, 0x08, 0xc0}, [3]float32{1, -1, 0}},
		{80, "r16g16_sscaled", []byte{0xfe, 0xff, 7, 0}, [3]float32{-2, 7, 0}},
		{97, "r16g16b16a16_sfloat", []byte{0x00, 0xc1, 0x01, 0x00, 0x00, 0x7c}, [3]float32{-2.5, 0x1p-24, float32(math.Inf(1))}},
		{115, "r64g64_sfloat", []byte{6: 0xf8, 7: 0x3f, 15: 0xc0}, [3]float32{1.5, -2, 0}},
	} {
		format, ok := FindFormat(FormatName(c.format))
		if FormatName(c.format) != c.name || !ok || format.Bytes() != len(c.data) || format.Position(c.data) != c.want {
			t.Errorf("%s is named %s, has %d bytes and gives %v", c.name, FormatName(c.format), format.Bytes(), format.Position(c.data))
		}
	}
}

func TestFlagsThatHaveNoNameStayVisible(t *testing.T) {
	if got := InstanceFlags.Spell(0x806); got != "flip_facing force_opaque 0x800" {
		t.Error(got)
	}
}
