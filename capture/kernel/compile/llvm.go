package compile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/isa"
	"tracedeck/capture/trace"
)

// llvmOptions optimise as AMD's drivers do, and ask for the line tables that isa.LLVM reads. The order matters: the
// other way round they ask for full debug information.
var llvmOptions = []string{"-O3", "-gdwarf-4", "-gline-tables-only", "-fno-crash-diagnostics"}

func rocmRoots() []string { return roots("ROCM_PATH", "/opt/rocm") }

// findClang takes the first clang and device libraries that compile a kernel together: a clang cannot read the
// libraries of a later one.
func findClang(j *job, t *Tool) error {
	const oldest, newest = 15, 30
	names := under(rocmRoots(), "llvm/bin/clang")
	for version := newest; version >= oldest; version-- {
		names = append(names, fmt.Sprint("clang-", version))
	}
	names = append(names, "clang")
	if os.Getenv("TRACEDECK_CLANG") != "" {
		names = []string{os.Getenv("TRACEDECK_CLANG")}
	}
	libraries := matching(append(under(rocmRoots(), "amdgcn/bitcode", "lib/amdgcn/bitcode"),
		"/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode", "/usr/lib/clang/*/amdgcn/bitcode",
		"/usr/lib/*/amdgcn/bitcode", "/usr/lib64/amdgcn/bitcode")...)
	clangs := programs(names...)
	if clangs == nil {
		return ErrNotInstalled
	}
	if libraries == nil {
		return fmt.Errorf("AMD's device libraries are %w", ErrNotInstalled)
	}
	var first error
	for _, clang := range clangs {
		for _, t.libraries = range libraries {
			err := tryClang(j, t, clang)
			if err == nil {
				return nil
			}
			first = cmp.Or(first, fmt.Errorf("%s with %s: %w", clang, t.libraries, err))
		}
	}
	return first
}

func tryClang(j *job, t *Tool, clang string) error {
	t.Path = clang
	about, err := j.ask(toolClang, exec.Command(clang, "-target", "amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"))
	if err != nil {
		return err
	}
	t.Version = versionNumber.FindString(about)
	t.Chips = slices.DeleteFunc(chipsIn(about), func(c *chip.Chip) bool {
		_, err := os.Stat(filepath.Join(t.libraries, "oclc_isa_version_"+strings.TrimPrefix(c.Name, "gfx")+".bc"))
		return err != nil
	})
	if len(t.Chips) == 0 {
		return errors.New("they have no chip in common")
	}
	if err := j.write(openCLFile, "kernel void k(global float *x) { x[get_global_id(0)] = sqrt(*x); }"); err != nil {
		return err
	}
	_, err = j.ask(toolClang, clangCommand(t, t.Chips[0], nil))
	return err
}

const openCLFile = mainStem + ".cl"

// clangCommand defines __IMAGE_SUPPORT__ as a driver would.
func clangCommand(t *Tool, c *chip.Chip, options []string) *exec.Cmd {
	own := []string{"-target", "amdgcn-amd-amdhsa", "-mcpu=" + c.Name, "--rocm-device-lib-path=" + t.libraries, "-D__IMAGE_SUPPORT__=1"}
	return exec.Command(t.Path, slices.Concat(own, llvmOptions, options, []string{"-S", "-o", "out.s", "-x", "cl", openCLFile})...)
}

func compileOpenCL(j *job, b *Build) error {
	text, err := b.Source.Kept.Unpack(j.dir, b.Source.Text, false)
	if err == nil {
		err = j.write(openCLFile, text)
	}
	if err != nil {
		return err
	}
	if _, err := j.run(toolClang, clangCommand(b.Tool, b.Chip, b.Source.arguments())); err != nil {
		return err
	}
	return readAssembly(j, b, openCLFile)
}

var hiprtcVersion = regexp.MustCompile(`\.so\.(\d+\.\d+)`)

func findHiprtc(j *job, t *Tool) error {
	found := matching(append(under(rocmRoots(), "lib/libhiprtc.so*"), "/usr/lib/*/libhiprtc.so*", "/usr/lib64/libhiprtc.so*")...)
	if found == nil {
		return ErrNotInstalled
	}
	t.Path = found[0]
	if file, err := filepath.EvalSymlinks(t.Path); err == nil && hiprtcVersion.MatchString(file) {
		t.Version = hiprtcVersion.FindStringSubmatch(file)[1]
	}
	about, err := j.host(toolHiprtc, t.Path, nil, nil)
	t.Chips = chipsIn(about)
	return j.complaint(err)
}

var (
	hostCode      = regexp.MustCompile(`\bmain\s*\(|<<<|\bhip(Malloc|Launch)`)
	dynamicShared = regexp.MustCompile(`extern\s+__shared__|HIP_DYNAMIC_SHARED`)
)

func compileHIP(j *job, b *Build) error {
	const file = mainStem + ".hip"
	// hiprtc has what these declare built in, but not their names.
	for _, header := range []string{"hip_runtime.h", "hip_fp16.h"} {
		if err := j.write("built-in/hip/"+header, ""); err != nil {
			return err
		}
	}
	own := []string{file, "--offload-arch=" + b.Chip.Name, "-save-temps", "-I" + filepath.Join(j.dir, "built-in")}
	options := slices.Concat(own, llvmOptions, b.Source.arguments())
	_, err := j.host(toolHiprtc, b.Tool.Path, []byte(b.Source.Text+"\n"), options, "AMD_COMGR_CACHE=0")
	if errors.Is(err, ErrRejected) && hostCode.MatchString(b.Source.Text) && !strings.Contains(b.Source.Text, "__HIPCC_RTC__") {
		b.note("hiprtc compiles device code only. Put host code and its headers between #ifndef __HIPCC_RTC__ and #endif.")
	}
	if err != nil {
		return err
	}
	if dynamicShared.MatchString(b.Source.Text) { // the assembly does not tell which kernels use it
		b.note("Shared memory that is declared extern is given at launch, and is not counted until you add the bytes.")
	}
	return readAssembly(j, b, file)
}

// kernelMetadata is a kernel's entry in the YAML that ends LLVM's assembly.
type kernelMetadata struct {
	Name            string  `yaml:".name"`
	Registers       int64   `yaml:".vgpr_count"`
	ScalarRegisters int64   `yaml:".sgpr_count"`
	Accumulation    *int64  `yaml:".agpr_count"`
	Spills          int64   `yaml:".vgpr_spill_count"`
	ScalarSpills    int64   `yaml:".sgpr_spill_count"`
	LocalBytes      int64   `yaml:".group_segment_fixed_size"`
	ScratchBytes    int64   `yaml:".private_segment_fixed_size"`
	WaveSize        int64   `yaml:".wavefront_size"`
	MaxGroupSize    int64   `yaml:".max_flat_workgroup_size"`
	GroupSize       []int64 `yaml:".reqd_workgroup_size"`
	Arguments       []struct {
		Kind string `yaml:".value_kind"`
	} `yaml:".args"`
}

func readAssembly(j *job, b *Build, mainName string) error {
	text, err := j.read(".s")
	if err != nil {
		return err
	}
	code, rest, _ := strings.Cut(text, "\t.amdgpu_metadata")
	document, rest, _ := strings.Cut(rest, "\t.end_amdgpu_metadata")
	var metadata struct {
		Kernels []kernelMetadata `yaml:"amdhsa.kernels"`
	}
	if err := yaml.Unmarshal([]byte(document), &metadata); err != nil {
		return fmt.Errorf("cannot read what %s says of the kernels: %w", b.Tool.Name, err)
	}
	assembly := isa.LLVM(code+rest, mainName)
	for _, m := range metadata.Kernels {
		if assembly[m.Name] == nil || m.WaveSize <= 0 {
			return fmt.Errorf("cannot find the kernel %s in the assembly of %s", m.Name, b.Tool.Title())
		}
		b.Kernels = append(b.Kernels, m.kernel(assembly))
	}
	return nil
}

func (m *kernelMetadata) kernel(assembly isa.Assembly) Kernel {
	k, facts := newKernel(m.Name), assembly[m.Name].Facts
	k.Needs = chip.Needs{
		WaveSize: m.WaveSize, Registers: m.Registers, ScalarRegisters: m.ScalarRegisters, LocalBytes: m.LocalBytes,
		HalfUnit: facts[".amdhsa_workgroup_processor_mode"] == "0",
	}
	k.MaxGroupSize, k.ScratchBytes, k.Spills, k.ScalarSpills = m.MaxGroupSize, m.ScratchBytes, m.Spills, m.ScalarSpills
	k.CompilerWaves, k.CodeBytes = number(facts["Occupancy"]), 0
	if len(m.GroupSize) == 3 {
		k.GroupSize = m.GroupSize[0] * m.GroupSize[1] * m.GroupSize[2]
	}
	if m.Accumulation != nil {
		k.AccumulationRegisters = *m.Accumulation
	}
	for _, argument := range m.Arguments {
		k.TakesLocalMemory = k.TakesLocalMemory || argument.Kind == "dynamic_shared_pointer"
	}
	for _, symbol := range assembly.Reached(m.Name) {
		k.Listing = append(k.Listing, assembly[symbol].Listing...)
		if size := number(assembly[symbol].Facts["codeLenInByte"]); size == trace.Null || k.CodeBytes == trace.Null {
			k.CodeBytes = trace.Null
		} else {
			k.CodeBytes += size
		}
	}
	return k
}
