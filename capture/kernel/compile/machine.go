package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tracedeck/capture/kernel/chip"
)

// The tools.
const (
	toolClang        = "clang"
	toolRADV         = "RADV"
	toolGlslang      = "glslang"
	toolHiprtc       = "hiprtc"
	toolNvcc         = "nvcc"
	toolDisassembler = "nvdisasm"
)

// ErrNotInstalled is the problem of a tool that was not found.
var ErrNotInstalled = errors.New("not installed")

// Tool is a compiler, or a program that one needs, as it was found on this machine.
type Tool struct {
	// Use says what it is for, and Install how to get it.
	Name, Use, Install string
	Path, Version      string
	Chips              []*chip.Chip
	// Problem is why it cannot be used.
	Problem error

	libraries string                // clang's device libraries
	families  map[*chip.Chip]string // RADV's names
}

// Title is its name and version.
func (t *Tool) Title() string { return strings.TrimSpace(t.Name + " " + t.Version) }

// olderThan compares the first number of its version.
func (t *Tool) olderThan(major int64) bool {
	first, _, _ := strings.Cut(t.Version, ".")
	return number(first) < major
}

// Simplification says what the tool's own figure for occupancy leaves out.
func (t *Tool) Simplification() string {
	switch {
	case t.Name == toolRADV:
		return "it divides local memory among waves, not whole groups, and sets no limit on the number of groups"
	case t.Name == toolClang && t.olderThan(16):
		return "that version does not share the waves that local memory allows among the SIMDs, so install a later one"
	}
	return "it does not round local memory up to the blocks in which it is given out, and heeds amdgpu_waves_per_eu"
}

// Tools names them all.
var Tools = []string{toolClang, toolRADV, toolGlslang, toolHiprtc, toolNvcc, toolDisassembler}

var finders = map[string]struct {
	use, install string
	find         func(*job, *Tool) error
}{
	toolClang:   {"OpenCL C for AMD", "Install the packages clang-19 and rocm-device-libs, or ROCm.", findClang},
	toolRADV:    {"GLSL and SPIR-V for AMD", "Install the package mesa-vulkan-drivers.", findRADV},
	toolGlslang: {"GLSL", "Install the package glslang-tools.", findGlslang},
	toolHiprtc: {"HIP for AMD",
		"Install hip-runtime-amd, from ROCm or conda-forge, and set ROCM_PATH unless it is in /opt/rocm.", findHiprtc},
	toolNvcc: {"CUDA for NVIDIA",
		"Install the CUDA toolkit, or cuda-nvcc from conda-forge, and put it on the PATH or set CUDA_HOME.", findNvcc},
	toolDisassembler: {"NVIDIA's instructions", "Install cuda-nvdisasm, which is part of the CUDA toolkit.", findInCUDA},
}

// needed lists the tools of a language. The last makes the machine code.
var needed = map[Language][]string{
	OpenCL: {toolClang}, GLSL: {toolGlslang, toolRADV}, SPIRV: {toolRADV}, HIP: {toolHiprtc}, CUDA: {toolNvcc},
}

// Vendor is the one whose chips a language can be compiled for.
func (l Language) Vendor() chip.Vendor {
	if l == CUDA {
		return chip.NVIDIA
	}
	return chip.AMD
}

// Machine finds each tool when it is first needed, and remembers those that work. The zero value is ready to use.
type Machine struct {
	mutex sync.Mutex
	tools map[string]*Tool
}

// Tool returns one of Tools.
func (m *Machine) Tool(ctx context.Context, name string) *Tool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if t := m.tools[name]; t != nil {
		return t
	}
	finder := finders[name]
	t := &Tool{Name: name, Use: finder.use, Install: finder.install}
	t.Problem = cmp.Or(inJob(ctx, time.Minute, func(j *job) error { return finder.find(j, t) }), ctx.Err())
	if t.Problem == nil {
		if m.tools == nil {
			m.tools = map[string]*Tool{}
		}
		m.tools[name] = t
	}
	return t
}

// Compiler returns the tool that makes machine code of a language. The error says what is missing and how to get it.
func (m *Machine) Compiler(ctx context.Context, l Language) (t *Tool, err error) {
	for _, name := range needed[l] {
		t = m.Tool(ctx, name)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case t.Problem != nil:
			return nil, fmt.Errorf("%s needs %s: %w. %s", l.Title(), name, t.Problem, t.Install)
		}
	}
	return t, nil
}

func (m *Machine) toolFor(ctx context.Context, l Language, c *chip.Chip) (*Tool, error) {
	if c.Vendor != l.Vendor() {
		return nil, fmt.Errorf("%s can be compiled only for %s's chips", l.Title(), l.Vendor())
	}
	t, err := m.Compiler(ctx, l)
	if err == nil && !slices.Contains(t.Chips, c) {
		err = fmt.Errorf("%s is beyond what is installed: %s compiles %s here for %s. Choose one of those, or install a later version",
			c.Name, t.Title(), l.Title(), chip.Names(t.Chips))
	}
	return t, err
}

// chipsIn returns the chips that a text names.
func chipsIn(text string) []*chip.Chip {
	words := regexp.MustCompile(`gfx[0-9a-f]+|sm_\d+`).FindAllString(text, -1)
	return slices.DeleteFunc(slices.Clone(chip.All), func(c *chip.Chip) bool { return !slices.Contains(words, c.Name) })
}

var versionNumber = regexp.MustCompile(`\d+\.\d+(\.\d+)?`)

// roots returns where a toolkit may be: the folder that a variable names, or else conda's and the usual one.
func roots(variable, usual string) []string {
	if chosen := os.Getenv(variable); chosen != "" {
		return []string{chosen}
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		return []string{conda, usual}
	}
	return []string{usual}
}

// under joins each folder with each relative path.
func under(folders []string, paths ...string) (joined []string) {
	for _, folder := range folders {
		for _, path := range paths {
			if absolute, err := filepath.Abs(filepath.Join(folder, path)); err == nil {
				joined = append(joined, absolute)
			}
		}
	}
	return joined
}

// matching returns the files that patterns match, in the patterns' order.
func matching(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern) // a folder with a stray bracket in its name is passed over
		paths = append(paths, found...)
	}
	return paths
}

// programs returns those of the names and paths that can be run.
func programs(names ...string) (paths []string) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, under([]string{""}, path)...)
		}
	}
	return paths
}

// findProgram takes the first program that is there, and asks for its version.
func findProgram(j *job, t *Tool, names ...string) error {
	found := programs(names...)
	if found == nil {
		return ErrNotInstalled
	}
	t.Path = found[0]
	about, err := j.ask(t.Name, exec.Command(t.Path, "--version"))
	t.Version = versionNumber.FindString(about)
	return err
}
