// Package unwind turns the registers and a copy of the stack of an x86-64 thread into its chain of calls.
//
// Compilers describe, for every address, where the caller's registers are (call frame information, CFI). Running
// that description is slow, so its result, a rule, is kept by address: a warm frame costs one look-up and a few
// loads. Code without a description is assumed to keep frame pointers. Where the copy ends, the chain of frame
// pointers that the kernel followed goes on for as long as the code is known to keep them.
package unwind

import "encoding/binary"

// Registers are in DWARF's order. The last is the program counter.
type Registers = [registerCount]uint64

// StackPointer is the place of that register.
const StackPointer = regSP

const (
	regBP         = 6
	regSP         = 7
	regPC         = 16
	registerCount = 17

	// maxFrames is more than the largest copy of a stack can hold; it ends a walk that goes in circles.
	maxFrames = 8192
)

// Code tells what is mapped in the thread's process.
type Code interface {
	// TableAt returns the table of the code at pc, which may be nil, and pc as that code was linked.
	// It reports false when pc is not executable.
	TableAt(pc uint64) (table *Table, linked uint64, ok bool)
}

// machine is the state of one frame.
type machine struct {
	registers Registers
	stack     []byte
	base      uint64 // the address of stack[0]
	needed    uint64 // the end of the last word that was not in the copy
}

func (m *machine) load(address uint64) (uint64, bool) {
	at := address - m.base
	if at >= uint64(len(m.stack)) || at+8 > uint64(len(m.stack)) {
		m.needed = address + 8
		return 0, false
	}
	return binary.LittleEndian.Uint64(m.stack[at:]), true
}

// End says why a walk ended.
type End int

// The ends of a walk.
const (
	Complete   End = iota // it reached the outermost frame
	OutOfStack            // the next frame lies beyond the copy
	Lost                  // the code does not tell where its caller is
	stepped
)

// Ending is how a walk ended. With OutOfStack, the copy would have had to reach the address Needed.
type Ending struct {
	Why    End
	Needed uint64
}

// Walk appends the address of each frame to pcs, innermost first.
// A caller's address is one less than the return address, so that it lies within the call. The stack is a copy from
// the stack pointer up, and callers are the return addresses that following the frame pointer gave.
func Walk(pcs []uint64, registers *Registers, stack []byte, callers []uint64, code Code) ([]uint64, Ending) {
	m := machine{registers: *registers, stack: stack, base: registers[regSP]}
	pc, interrupted := m.registers[regPC], true
	for depth := range maxFrames {
		table, linked, ok := code.TableAt(pc)
		if ok || depth == 0 {
			pcs = append(pcs, pc)
		}
		if !ok {
			break
		}
		r := table.ruleAt(linked)
		if why := m.step(r, interrupted); why != stepped {
			end := Ending{why, m.needed}
			if why != Complete && r.keepsFramePointer(interrupted) {
				pcs = follow(pcs, m.callersFromHere(registers[regBP], callers), code)
			}
			return pcs, end
		}
		pc, interrupted = m.registers[regPC], r.signal
		if !interrupted {
			pc--
		}
	}
	return pcs, Ending{Why: Lost}
}

// keepsFramePointer reports whether a frame's return address lies just above where the frame pointer points.
func (r *rule) keepsFramePointer(interrupted bool) bool {
	if r.method == byCFI {
		return r.cfa.how != isExpression && r.cfa.register == regBP && r.cfa.offset == 16
	}
	return r.method == byFramePointer || r.method == byGo && !interrupted
}

// callersFromHere leaves out the callers that the chain from a frame gave before it came to the machine's.
func (m *machine) callersFromHere(frame uint64, callers []uint64) []uint64 {
	for ok := true; ok && len(callers) > 0; callers = callers[1:] {
		if frame == m.registers[regBP] {
			return callers
		}
		frame, ok = m.load(frame)
	}
	return nil
}

// follow appends callers up to the first that keeps no frame pointer. The chain would skip that one's own caller.
func follow(pcs, callers []uint64, code Code) []uint64 {
	for _, returnTo := range callers {
		table, linked, ok := code.TableAt(returnTo - 1)
		if !ok {
			break
		}
		pcs = append(pcs, returnTo-1)
		if !table.ruleAt(linked).keepsFramePointer(false) {
			break
		}
	}
	return pcs
}

// step makes the machine that of the caller. An interrupted frame may be anywhere in its function, while any other
// is at a call.
func (m *machine) step(r *rule, interrupted bool) End {
	switch {
	case r.method == isOutermost:
		return Complete
	case r.method == byCFI:
		return m.stepByRule(r)
	case r.method == byGo && interrupted && m.registers[regBP] != m.registers[regSP]+uint64(r.cfa.offset)-16:
		return m.stepByRule(r) // the function has not set the frame pointer, which is still its caller's
	case r.method == byGo && m.registers[regBP] == 0:
		return Complete
	}
	return m.stepByFramePointer()
}

func (m *machine) stepByFramePointer() End {
	frame := m.registers[regBP]
	saved, ok := m.load(frame)
	returnTo, ok2 := m.load(frame + 8)
	if !ok || !ok2 || frame < m.registers[regSP] {
		return Lost
	}
	m.registers[regBP], m.registers[regSP], m.registers[regPC] = saved, frame+16, returnTo
	return stepped
}

func (m *machine) stepByRule(r *rule) End {
	cfa, ok := m.registers[r.cfa.register]+uint64(r.cfa.offset), true
	if r.cfa.how == isExpression {
		cfa, ok = m.evaluate(r.cfa.expression)
	}
	if !ok || cfa < m.registers[regSP] && !r.signal {
		return Lost
	}
	caller := m.registers
	caller[regSP] = cfa
	for i := range r.saved {
		// A register whose slot lies below the stack pointer has been popped already, and so keeps its value.
		s := &r.saved[i]
		if value, ok := m.recover(&s.place, cfa); ok {
			caller[s.number] = value
		} else if s.number == regPC {
			return OutOfStack
		}
	}
	if caller[regPC] == 0 {
		return Complete
	}
	m.registers = caller
	return stepped
}

func (m *machine) recover(p *place, cfa uint64) (uint64, bool) {
	switch p.how {
	case atOffset:
		return m.load(cfa + uint64(p.offset))
	case isOffset:
		return cfa + uint64(p.offset), true
	case inRegister:
		return m.registers[p.register], true
	case isExpression:
		return m.evaluate(p.expression, cfa)
	case atExpression:
		if address, ok := m.evaluate(p.expression, cfa); ok {
			return m.load(address)
		}
	}
	return 0, false
}
