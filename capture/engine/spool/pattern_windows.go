package spool

// #include "wire_windows.h"
import "C"

import (
	"os"
	"path/filepath"
	"regexp/syntax"
	"strings"
	"unsafe"
)

// addPattern compiles the kernel filter for the agents, since Windows has no regcomp. It matches bytes, as Linux's
// agents do.
func addPattern(dir, expression string) error {
	if expression == "" {
		return nil
	}
	var bytewise strings.Builder
	for _, b := range []byte(expression) {
		bytewise.WriteRune(rune(b))
	}
	parsed, err := syntax.Parse(bytewise.String(), syntax.POSIX|syntax.OneLine|syntax.MatchNL)
	if err != nil {
		return err
	}
	compiled, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return err
	}
	start := C.uint32_t(compiled.Start + 1)
	steps := []C.struct_td_step{{kind: C.TD_STEP_FORK, next: start, other: start}}
	for _, instruction := range compiled.Inst {
		steps = append(steps, stepOf(instruction))
	}
	content := unsafe.Slice((*byte)(unsafe.Pointer(&steps[0])), len(steps)*C.sizeof_struct_td_step)
	return os.WriteFile(filepath.Join(dir, C.TD_PATTERN_FILE), content, 0o600)
}

func stepOf(instruction syntax.Inst) C.struct_td_step {
	step := C.struct_td_step{kind: C.TD_STEP_BYTE, next: C.uint32_t(instruction.Out + 1)}
	switch instruction.Op {
	case syntax.InstMatch:
		step.kind = C.TD_STEP_MATCH
	case syntax.InstAlt, syntax.InstAltMatch:
		step.kind, step.other = C.TD_STEP_FORK, C.uint32_t(instruction.Arg+1)
	case syntax.InstCapture, syntax.InstNop:
		step.kind, step.other = C.TD_STEP_FORK, step.next
	case syntax.InstEmptyWidth:
		step.kind = C.TD_STEP_AT_END
		if syntax.EmptyOp(instruction.Arg) == syntax.EmptyBeginText {
			step.kind = C.TD_STEP_AT_START
		}
	default: // a set of characters, which for a failure is empty
		for b := range rune(256) {
			if instruction.MatchRune(b) {
				step.bytes[b/8] |= 1 << (b % 8)
			}
		}
	}
	return step
}
