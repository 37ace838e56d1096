package unwind

type method uint8

const (
	byFramePointer method = iota
	byCFI
	// byGo follows frame pointers, which Go keeps and which end in 0. The rest of the rule serves for a function
	// that was interrupted without a frame.
	byGo
	isOutermost
)

// rule says how to get from a frame at one address to its caller.
type rule struct {
	method method
	signal bool  // the caller was interrupted by a signal
	cfa    place // the caller's stack pointer, DWARF's canonical frame address
	saved  []savedRegister
}

type savedRegister struct {
	place
	number uint8
}

type how uint8

const (
	unchanged how = iota
	undefined
	atOffset
	isOffset
	inRegister
	atExpression
	isExpression
)

// place says where a value is. An offset counts from the CFA, and the CFA's own from a register.
type place struct {
	how        how
	register   uint8
	offset     int64
	expression []byte
}

// row is the state of a CFI program.
type row struct {
	cfa place
	// The extra place takes what is said of registers that do not matter.
	registers [registerCount + 1]place
}

// The instructions of a CFI program. The first three hold an operand in their low six bits.
const (
	cfaAdvance          = 0x40
	cfaOffset           = 0x80
	cfaRestore          = 0xc0
	cfaNop              = 0x00
	cfaSetLoc           = 0x01
	cfaAdvance1         = 0x02
	cfaAdvance2         = 0x03
	cfaAdvance4         = 0x04
	cfaOffsetExtended   = 0x05
	cfaRestoreExtended  = 0x06
	cfaUndefined        = 0x07
	cfaSameValue        = 0x08
	cfaRegister         = 0x09
	cfaRememberState    = 0x0a
	cfaRestoreState     = 0x0b
	cfaDefCFA           = 0x0c
	cfaDefCFARegister   = 0x0d
	cfaDefCFAOffset     = 0x0e
	cfaDefCFAExpression = 0x0f
	cfaExpression       = 0x10
	cfaOffsetExtendedSF = 0x11
	cfaDefCFASF         = 0x12
	cfaDefCFAOffsetSF   = 0x13
	cfaValOffset        = 0x14
	cfaValOffsetSF      = 0x15
	cfaValExpression    = 0x16
	cfaArgsSize         = 0x2e
)

// interpreter runs CFI programs up to one address.
type interpreter struct {
	cursor
	*cie
	row
	initial    row
	remembered []row
	location   uint64
}

// ruleAt returns the rule for an address of the function, or nil if its description is damaged.
func (f *fde) ruleAt(address uint64) *rule {
	in := interpreter{cie: f.cie, location: f.start}
	for _, program := range []cursor{f.cie.program, f.program} {
		in.initial, in.cursor = in.row, program
		for in.more() && in.location <= address {
			in.execute(in.byte())
		}
		if in.bad {
			return nil
		}
	}
	if in.registers[regPC].how <= undefined {
		return &rule{method: isOutermost}
	}
	r := &rule{method: byCFI, signal: f.cie.signal, cfa: in.cfa}
	for number, p := range in.registers[:registerCount] {
		if p.how > undefined {
			r.saved = append(r.saved, savedRegister{p, uint8(number)})
		}
	}
	return r
}

func (in *interpreter) execute(op byte) {
	switch high, low := op&0xc0, uint64(op&0x3f); {
	case high == cfaAdvance:
		in.location += low * in.codeAlign
	case high == cfaOffset:
		in.registers[min(low, registerCount)] = place{how: atOffset, offset: int64(in.uleb()) * in.dataAlign}
	case high == cfaRestore:
		in.restore(low)
	case op == cfaRestoreExtended:
		in.restore(in.uleb())
	case op == cfaSetLoc:
		in.location = in.pointer(in.encoding)
	case op == cfaAdvance1, op == cfaAdvance2, op == cfaAdvance4:
		in.location += in.unsigned(1<<(op-cfaAdvance1)) * in.codeAlign
	case op == cfaRememberState:
		in.remembered = append(in.remembered, in.row)
	case op == cfaRestoreState && len(in.remembered) > 0:
		last := len(in.remembered) - 1
		in.row, in.remembered = in.remembered[last], in.remembered[:last]
	case op == cfaArgsSize:
		in.uleb()
	case op != cfaNop && !in.defineCFA(op):
		number := min(in.uleb(), registerCount)
		in.registers[number] = in.readPlace(op)
	}
}

func (in *interpreter) restore(number uint64) {
	number = min(number, registerCount)
	in.registers[number] = in.initial.registers[number]
}

func (in *interpreter) readRegister() uint8 {
	number := in.uleb()
	in.bad = in.bad || number >= registerCount
	return uint8(number % registerCount)
}

func (in *interpreter) defineCFA(op byte) bool {
	switch op {
	case cfaDefCFA:
		in.cfa = place{register: in.readRegister(), offset: int64(in.uleb())}
	case cfaDefCFASF:
		in.cfa = place{register: in.readRegister(), offset: in.sleb() * in.dataAlign}
	case cfaDefCFARegister:
		in.cfa = place{register: in.readRegister(), offset: in.cfa.offset}
	case cfaDefCFAOffset:
		in.cfa.offset = int64(in.uleb())
	case cfaDefCFAOffsetSF:
		in.cfa.offset = in.sleb() * in.dataAlign
	case cfaDefCFAExpression:
		in.cfa.how, in.cfa.expression = isExpression, in.block()
	default:
		return false
	}
	return true
}

func (in *interpreter) readPlace(op byte) place {
	switch op {
	case cfaOffsetExtended:
		return place{how: atOffset, offset: int64(in.uleb()) * in.dataAlign}
	case cfaOffsetExtendedSF:
		return place{how: atOffset, offset: in.sleb() * in.dataAlign}
	case cfaValOffset:
		return place{how: isOffset, offset: int64(in.uleb()) * in.dataAlign}
	case cfaValOffsetSF:
		return place{how: isOffset, offset: in.sleb() * in.dataAlign}
	case cfaRegister:
		return place{how: inRegister, register: in.readRegister()}
	case cfaExpression:
		return place{how: atExpression, expression: in.block()}
	case cfaValExpression:
		return place{how: isExpression, expression: in.block()}
	case cfaUndefined:
		return place{how: undefined}
	}
	in.bad = in.bad || op != cfaSameValue
	return place{}
}
