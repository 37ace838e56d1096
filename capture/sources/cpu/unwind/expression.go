package unwind

// The operations of DWARF expressions that occur in call frame information: in PLT entries, signal frames,
// functions that realign the stack, and assembly that keeps its stack pointer in memory.
const (
	opDeref      = 0x06
	opConst1u    = 0x08
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opPlusUconst = 0x23
	opLit0       = 0x30
	opLit31      = 0x4f
	opBreg0      = 0x70
)

var binaryOps = map[byte]func(a, b uint64) uint64{
	0x1a: func(a, b uint64) uint64 { return a & b },
	0x1c: func(a, b uint64) uint64 { return a - b },
	0x1e: func(a, b uint64) uint64 { return a * b },
	0x21: func(a, b uint64) uint64 { return a | b },
	0x22: func(a, b uint64) uint64 { return a + b },
	0x24: func(a, b uint64) uint64 { return a << b },
	0x25: func(a, b uint64) uint64 { return a >> b },
	0x2a: func(a, b uint64) uint64 { return truth(int64(a) >= int64(b)) },
	0x2d: func(a, b uint64) uint64 { return truth(int64(a) < int64(b)) },
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// evaluate runs an expression on a stack that starts with values.
func (m *machine) evaluate(expression []byte, values ...uint64) (uint64, bool) {
	c := cursor{data: expression}
	for c.more() {
		op := c.byte()
		if value, ok := m.operand(op, &c); ok {
			values = append(values, value)
			continue
		}
		top := len(values) - 1
		switch apply := binaryOps[op]; {
		case top < 0:
			return 0, false
		case op == opDeref:
			value, ok := m.load(values[top])
			values[top], c.bad = value, !ok
		case op == opPlusUconst:
			values[top] += c.uleb()
		case op == opDup:
			values = append(values, values[top])
		case op == opDrop:
			values = values[:top]
		case apply != nil && top > 0:
			values = append(values[:top-1], apply(values[top-1], values[top]))
		default:
			return 0, false
		}
	}
	if c.bad || len(values) == 0 {
		return 0, false
	}
	return values[len(values)-1], true
}

// operand gives the value of an operation that only pushes one.
func (m *machine) operand(op byte, c *cursor) (uint64, bool) {
	switch {
	case op >= opLit0 && op <= opLit31:
		return uint64(op - opLit0), true
	case op >= opBreg0 && op < opBreg0+registerCount:
		return m.registers[op-opBreg0] + uint64(c.sleb()), true
	case op >= opConst1u && op <= opConst8s:
		bytes := uint64(1) << ((op - opConst1u) / 2)
		if op&1 == 1 {
			return uint64(c.signed(bytes)), true
		}
		return c.unsigned(bytes), true
	case op == opConstu:
		return c.uleb(), true
	case op == opConsts:
		return uint64(c.sleb()), true
	}
	return 0, false
}
