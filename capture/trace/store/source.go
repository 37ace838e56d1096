package store

import (
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"tracedeck/capture/trace"
)

// Module describes the file at a path, or memory that has a name in brackets.
func Module(file, buildID string) trace.CPUModule {
	module := trace.CPUModule{Name: path.Base(file), Path: file, BuildID: buildID}
	inFolder := func(folder string) bool { return strings.HasPrefix(file, folder) }
	isLibrary := strings.Contains(module.Name, ".so") && slices.ContainsFunc([]string{"/lib", "/usr/lib"}, inFolder)
	if isLibrary || strings.HasPrefix(module.Name, "libtracedeck-") || slices.Contains([]string{trace.ModuleKernel, "[vdso]", "[vsyscall]"}, file) {
		module.System = 1
	}
	return module
}

// AddFrame stores a function that a location belongs to. A line of 0 is unknown.
func AddFrame(w *trace.Writer, location trace.ID, depth int, function, file string, line int) {
	trace.CPUFrames.Add(w, &trace.CPUFrame{
		Location: location, Depth: int64(depth), Function: w.Str(function), File: w.Str(file), Line: lineOrNull(line),
	})
}

// AddLine stores the source line of code from a location on.
func AddLine(w *trace.Writer, at Location, file string, line int) {
	trace.CPULines.Add(w, &trace.CPULine{Module: at.Module, Address: int64(at.Address), File: w.Str(file), Line: lineOrNull(line)})
}

func lineOrNull(line int) int64 {
	if line <= 0 {
		return trace.Null
	}
	return int64(line)
}

// AddCode stores the machine code of functions.
func AddCode(w *trace.Writer, functions map[Location][]byte) error {
	packer, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17))
	if err != nil {
		return err
	}
	for at, code := range functions {
		trace.CPUCodes.Put(w, trace.CPUCode{
			Module: at.Module, Address: int64(at.Address), Size: int64(len(code)), Packed: packer.EncodeAll(code, nil),
		})
	}
	return packer.Close()
}
