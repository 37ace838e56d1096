// Package spirv reads from a SPIR-V module what it takes to build a compute pipeline of it: the entry points, their
// work-group sizes, and the descriptors that they bind.
package spirv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
)

// Module is what is known of one.
type Module struct {
	// Entries are its compute shaders.
	Entries  []Entry
	Bindings []Binding
	// Source is the text of its first source file, if the compiler embedded that.
	Source string
	// Specialized says that a program can change constants in it.
	Specialized bool
}

// Entry is a compute shader. Its group size is that of the constants' default values, or 0 if it cannot be told.
type Entry struct {
	Name      string
	GroupSize int64
}

// Binding is a descriptor. Type is a VkDescriptorType.
type Binding struct{ Set, Number, Type, Count uint32 }

// The numbers of SPIR-V's specification.
const (
	magic       = "\x03\x02\x23\x07"
	headerWords = 5

	opSourceContinued, opSource                         = 2, 3
	opEntryPoint, opExecutionMode, opExecutionModeID    = 15, 16, 331
	opTypeImage, opTypeSampler, opTypeSampledImage      = 25, 26, 27
	opTypeArray, opTypeRuntimeArray, opTypeStruct       = 28, 29, 30
	opTypePointer, opTypeAccelerationStructure          = 32, 5341
	opConstant, opConstantComposite                     = 43, 44
	opSpecConstant, opSpecConstantComposite             = 50, 51
	opSpecConstantTrue, opSpecConstantFalse, opTypeInt  = 48, 49, 21
	opVariable, opDecorate                              = 59, 71
	modelCompute, modeLocalSize, modeLocalSizeID        = 5, 17, 38
	specID, bufferBlock, builtIn, binding, descriptorOf = 1, 3, 11, 33, 34
	builtInGroupSize, dimBuffer, classStorageBuffer     = 25, 5, 12
)

// The values of VkDescriptorType.
const (
	sampler = iota
	combinedImageSampler
	sampledImage
	storageImage
	uniformTexelBuffer
	storageTexelBuffer
	uniformBuffer
	storageBuffer
	accelerationStructure = 1000150000
)

// Is reports whether data starts as SPIR-V does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// instruction is an opcode and its operands. An operand that it lacks reads as 0.
type instruction struct {
	op       uint32
	operands []uint32
}

func (i instruction) at(n int) uint32 {
	if n < len(i.operands) {
		return i.operands[n]
	}
	return 0
}

func (i instruction) text(from int) string {
	var all []byte
	for _, word := range i.operands[min(from, len(i.operands)):] {
		all = binary.LittleEndian.AppendUint32(all, word)
	}
	text, _, _ := strings.Cut(string(all), "\x00")
	return text
}

type reader struct {
	Module
	entries, variables []instruction
	defined, sizes     map[uint32]instruction
	decorations        map[[2]uint32]uint32 // by target and kind
	sizeConstant       uint32
	sources            int
}

// split returns the instructions that follow the header.
func split(data []byte) (instructions []instruction, err error) {
	if !Is(data) {
		return nil, errors.New("it is not SPIR-V")
	}
	cut := errors.New("its SPIR-V is damaged or cut short")
	if len(data)%4 != 0 || len(data) < 4*headerWords {
		return nil, cut
	}
	words := make([]uint32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, words) // the sizes match
	for words = words[headerWords:]; len(words) > 0; {
		length := int(words[0] >> 16)
		if length == 0 || length > len(words) {
			return nil, cut
		}
		instructions = append(instructions, instruction{words[0] & 0xffff, words[1:length]})
		words = words[length:]
	}
	return instructions, nil
}

// Read reads a module. It checks no more of it than it needs.
func Read(data []byte) (Module, error) {
	instructions, err := split(data)
	if err != nil {
		return Module{}, err
	}
	r := reader{defined: map[uint32]instruction{}, sizes: map[uint32]instruction{}, decorations: map[[2]uint32]uint32{}}
	for _, i := range instructions {
		r.note(i)
	}
	for _, entry := range r.entries {
		r.Entries = append(r.Entries, Entry{entry.text(2), r.groupSize(entry.at(1))})
	}
	for _, variable := range r.variables {
		r.bind(variable)
	}
	return r.Module, nil
}

func (r *reader) note(i instruction) {
	switch i.op {
	case opSource:
		r.sources++
		if r.sources == 1 {
			r.Source = i.text(3)
		}
	case opSourceContinued:
		if r.sources == 1 {
			r.Source += i.text(0)
		}
	case opEntryPoint:
		if i.at(0) == modelCompute {
			r.entries = append(r.entries, i)
		}
	case opExecutionMode, opExecutionModeID:
		if i.at(1) == modeLocalSize || i.at(1) == modeLocalSizeID {
			r.sizes[i.at(0)] = i
		}
	case opDecorate:
		r.decorations[[2]uint32{i.at(0), i.at(1)}] = i.at(2)
		r.Specialized = r.Specialized || i.at(1) == specID
		if i.at(1) == builtIn && i.at(2) == builtInGroupSize {
			r.sizeConstant = i.at(0)
		}
	case opTypeImage, opTypeSampler, opTypeSampledImage, opTypeArray, opTypeRuntimeArray,
		opTypeStruct, opTypePointer, opTypeAccelerationStructure:
		r.defined[i.at(0)] = i
	case opConstant, opConstantComposite, opSpecConstant, opSpecConstantComposite:
		r.defined[i.at(1)] = i
	case opVariable:
		r.variables = append(r.variables, i)
	}
}

func (r *reader) constant(id uint32) uint32 { return r.defined[id].at(2) }

// groupSize prefers the built-in constant, as the specification does. Both kinds hold the sizes from operand 2 on.
func (r *reader) groupSize(function uint32) int64 {
	sizes, size := r.sizes[function], int64(1)
	if r.sizeConstant != 0 {
		sizes = r.defined[r.sizeConstant]
	}
	for n := 2; n < 5; n++ {
		side := sizes.at(n)
		if sizes.op != opExecutionMode {
			side = r.constant(side)
		}
		size *= int64(min(side, 1<<20))
	}
	return size
}

func (r *reader) bind(variable instruction) {
	id := variable.at(1)
	number, bound := r.decorations[[2]uint32{id, binding}]
	if !bound {
		return
	}
	b := Binding{Set: r.decorations[[2]uint32{id, descriptorOf}], Number: number, Count: 1}
	of := r.defined[r.defined[variable.at(0)].at(2)]
	switch of.op {
	case opTypeArray:
		b.Count, of = max(r.constant(of.at(2)), 1), r.defined[of.at(1)]
	case opTypeRuntimeArray:
		b.Count, of = 1024, r.defined[of.at(1)] // the code is the same for any length
	}
	b.Type = r.descriptorType(of, variable.at(2))
	if !slices.ContainsFunc(r.Bindings, func(other Binding) bool { return other.Set == b.Set && other.Number == b.Number }) {
		r.Bindings = append(r.Bindings, b) // several variables may be views of one descriptor
	}
}

func (r *reader) descriptorType(of instruction, class uint32) uint32 {
	switch of.op {
	case opTypeSampler:
		return sampler
	case opTypeAccelerationStructure:
		return accelerationStructure
	case opTypeSampledImage:
		if r.defined[of.at(1)].at(2) == dimBuffer {
			return uniformTexelBuffer
		}
		return combinedImageSampler
	case opTypeImage:
		kind := uint32(sampledImage)
		if of.at(2) == dimBuffer {
			kind = uniformTexelBuffer
		}
		if of.at(6) == 2 { // read and written without a sampler
			kind++
		}
		return kind
	}
	if _, old := r.decorations[[2]uint32{of.at(0), bufferBlock}]; old || class == classStorageBuffer {
		return storageBuffer
	}
	return uniformBuffer
}
