package spirv

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// Specialize returns a module whose constants have the given values for good. They are listed as in "0=32 3=1": each
// one's id, and its bits as an unsigned number.
func Specialize(data []byte, constants string) ([]byte, error) {
	byID := map[uint32]uint64{}
	for _, constant := range strings.Fields(constants) {
		var id uint32
		var bits uint64
		if _, err := fmt.Sscanf(constant, "%d=%d", &id, &bits); err != nil {
			return nil, fmt.Errorf("%q is no specialization constant", constant)
		}
		byID[id] = bits
	}
	instructions, err := split(data)
	if err != nil {
		return nil, err
	}
	out := slices.Clone(data[:4*headerWords])
	byResult, signedWidths := map[uint32]uint64{}, map[uint32]uint32{}
	for _, i := range instructions {
		bits, given := byResult[i.at(1)]
		switch {
		case i.op == opDecorate && i.at(1) == specID:
			if bits, given := byID[i.at(2)]; given {
				byResult[i.at(0)] = bits
			}
			continue
		case i.op == opTypeInt && i.at(2) != 0:
			signedWidths[i.at(0)] = i.at(1)
		case given && (i.op == opSpecConstantTrue || i.op == opSpecConstantFalse):
			i.op = opSpecConstantFalse
			if bits != 0 {
				i.op = opSpecConstantTrue
			}
		case given && i.op == opSpecConstant && len(i.operands) > 2:
			if width := signedWidths[i.at(0)]; width > 0 && width < 32 { // its word holds it sign-extended
				bits = uint64(int64(bits) << (64 - width) >> (64 - width))
			}
			copy(i.operands[2:], []uint32{uint32(bits), uint32(bits >> 32)})
		}
		out = binary.LittleEndian.AppendUint32(out, uint32(len(i.operands)+1)<<16|i.op)
		for _, word := range i.operands {
			out = binary.LittleEndian.AppendUint32(out, word)
		}
	}
	return out, nil
}
