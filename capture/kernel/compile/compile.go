// Package compile drives GPU compilers, for chips that the machine need not have, and reads back what each kernel
// needs and its machine code. Every compiler runs in a child process and a temporary folder, under a time limit.
package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/ianlancetaylor/demangle"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/isa"
	"tracedeck/capture/trace"
)

// Kernel is a compiled kernel. A figure that its compiler does not give is trace.Null.
type Kernel struct {
	Name string
	// Needs has the group size that the kernel demands, or 0, and the local memory that it declares itself.
	chip.Needs
	// MaxGroupSize is the largest group that it was compiled for.
	MaxGroupSize int64
	// AccumulationRegisters are the part of Registers that CDNA keeps for matrix instructions.
	AccumulationRegisters int64
	// ScratchBytes are a work-item's.
	ScratchBytes, CodeBytes int64
	// AMD's compilers count spills in registers, and NVIDIA's in bytes.
	Spills, ScalarSpills, SpillStoreBytes, SpillLoadBytes int64
	// CompilerWaves is the compiler's own figure for chip.Occupancy's WavesPerSIMD, with groups of MaxGroupSize.
	CompilerWaves int64
	// TakesLocalMemory says that a launch gives it more local memory.
	TakesLocalMemory bool
	Listing          isa.Listing
}

func newKernel(symbol string) Kernel {
	const null = trace.Null
	return Kernel{
		Name: demangle.Filter(symbol, demangle.MaxLength(12)), Needs: chip.Needs{ScalarRegisters: null}, MaxGroupSize: chip.MaxGroupSize,
		AccumulationRegisters: null, CodeBytes: null, Spills: null, ScalarSpills: null,
		SpillStoreBytes: null, SpillLoadBytes: null, CompilerWaves: null,
	}
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return trace.Null
	}
	return n
}

// Build is the outcome of compiling a source for a chip.
type Build struct {
	Source *Source
	Chip   *chip.Chip
	// Tool is the compiler.
	Tool     *Tool
	Kernels  []Kernel
	Messages []Message
	// Notes say what to keep in mind about the figures, or how to mend a failure.
	Notes []string
	// Err is why there are no kernels.
	Err error
}

func (b *Build) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

// Compile builds a source for a chip. A timeout of 0 is DefaultTimeout.
func (m *Machine) Compile(ctx context.Context, s *Source, c *chip.Chip, timeout time.Duration) *Build {
	b := &Build{Source: s, Chip: c}
	b.Tool, b.Err = m.toolFor(ctx, s.Language, c)
	if b.Err != nil {
		return b
	}
	b.Err = inJob(ctx, cmp.Or(timeout, DefaultTimeout), func(j *job) (err error) {
		switch s.Language {
		case OpenCL:
			err = compileOpenCL(j, b)
		case HIP:
			err = compileHIP(j, b)
		case CUDA:
			err = compileCUDA(j, b, m.Tool(ctx, toolDisassembler))
		case GLSL:
			err = compileGLSL(j, b, m.Tool(ctx, toolGlslang))
		case SPIRV:
			err = compileSPIRV(j, b, s.Binary)
		}
		b.Messages = messagesIn(j.log, s.Name)
		return err
	})
	if first := firstError(b.Messages); first != nil && errors.Is(b.Err, ErrRejected) {
		b.Err = fmt.Errorf("%w: %s", ErrRejected, first.Text)
	}
	if b.Err == nil && len(b.Kernels) == 0 {
		b.Err = errors.New("it has no kernel; " + noKernelAdvice[s.Language])
	}
	if b.Err != nil {
		b.Kernels = nil
	}
	return b
}

const templateAdvice = "a kernel is marked __global__, and a template counts only once it is instantiated"

var noKernelAdvice = map[Language]string{
	OpenCL: "a kernel is marked __kernel", HIP: templateAdvice, CUDA: templateAdvice,
	GLSL: "only compute shaders can be analyzed", SPIRV: "only Vulkan compute shaders can be analyzed",
}
