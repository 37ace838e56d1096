// Package hip captures HIP programs through AMD's rocprofv3, which the user has installed. It tells such a program
// from others, makes the command line that runs it under the tool, and adds what the tool wrote to a capture.
package hip

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources/source"
)

const (
	toolName       = "rocprofv3"
	runtimeLibrary = "libamdhip64"
	// maxArgs is how far into a command line its real program is looked for.
	maxArgs = 32
)

// InstallAdvice says how to get the tool.
const InstallAdvice = "Install the rocprofiler-sdk package of ROCm 6.3 or later, which has it, and put its bin folder on PATH " +
	"or set ROCM_PATH."

// FindTool returns the path of rocprofv3 for a program with an environment, or "".
func FindTool(env source.Env) string {
	folders := append(filepath.SplitList(env.Get("PATH")), filepath.Join(cmp.Or(env.Get("ROCM_PATH"), "/opt/rocm"), "bin"))
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, toolName)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// ToolFor is FindTool for a program that may have a ROCm of its own. PyTorch from pip does, and can hang under another's
// rocprofv3.
func ToolFor(p program.Program) string {
	return cmp.Or(inPython(p, "_rocm_sdk_core/bin/"+toolName), FindTool(p.Env))
}

// Advice explains an empty capture of a program that loaded the HIP runtime and did not run under rocprofv3.
func Advice(env source.Env) string {
	if FindTool(env) == "" {
		return "The program uses HIP, which Tracedeck captures through AMD's rocprofv3, and that was not found. " + InstallAdvice
	}
	return `The program uses HIP, but did not run under AMD's rocprofv3, which captures that. Record it with "--hip on", ` +
		`or turn ` +
		"the workflow's HIP option on."
}

// Uses reports whether a program can be seen, before it runs, to load the HIP runtime. The files among its arguments
// count too, for the sake of launchers such as mpirun and of interpreters.
func Uses(p program.Program) bool {
	libraryPath := source.Env(p.Env).Get("LD_LIBRARY_PATH")
	files := []string{p.Path}
	for _, arg := range p.Args[1:min(len(p.Args), maxArgs)] {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(p.Dir, arg)
		}
		files = append(files, arg)
	}
	return inPython(p, "torch/lib/libtorch_hip.so") != "" ||
		slices.ContainsFunc(files, func(path string) bool { return loadsRuntime(path, libraryPath) })
}

func loadsRuntime(path, libraryPath string) bool {
	const scriptBytes = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, scriptBytes)) // what cannot be read names nothing
	if !bytes.HasPrefix(head, []byte("\x7fELF")) {
		return bytes.Contains(head, []byte(runtimeLibrary))
	}
	isRuntime := func(name string) bool { return strings.HasPrefix(name, runtimeLibrary) }
	return slices.ContainsFunc(program.Inspect(path, libraryPath).Libraries(), isRuntime) ||
		slices.ContainsFunc(program.NamedLibraries(path), isRuntime)
}

// inPython returns the path of a package's file in the environment of the Python that a command line runs, or "".
func inPython(p program.Program, file string) string {
	for _, word := range append([]string{p.Path}, p.Args[1:min(len(p.Args), maxArgs)]...) {
		if name := filepath.Base(word); !strings.HasPrefix(name, "python") && name != "torchrun" {
			continue
		}
		path, err := program.Find(word, p.Dir)
		if err != nil {
			continue
		}
		root := filepath.Dir(filepath.Dir(path))
		if found, _ := fs.Glob(os.DirFS(root), "lib/python*/*-packages/"+file); found != nil {
			return filepath.Join(root, found[0])
		}
	}
	return ""
}
