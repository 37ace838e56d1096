package compile

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/isa"
	"tracedeck/capture/kernel/spirv"
	"tracedeck/capture/trace"
)

const radvLibrary = "libvulkan_radeon.so"

var radvEnvironment = []string{"MESA_SHADER_CACHE_DISABLE=true", "MESA_VK_IGNORE_CONFORMANCE_WARNING=1"}

// runRADV has RADV pretend that the machine has a chip. It returns the facts that it prints, and the assembly.
func runRADV(j *job, family string, code []byte, args []string) (facts map[string]string, assembly string, err error) {
	output, err := j.host(toolRADV, radvLibrary, code, args, append(slices.Clip(radvEnvironment), "RADV_FORCE_FAMILY="+family)...)
	head, assembly, _ := strings.Cut(output, "\n\n")
	facts = map[string]string{}
	for line := range strings.Lines(head) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "\t")
		facts[name] = value
	}
	return facts, assembly, err
}

// findRADV goes by the names of the devices that answer: a version that cannot pretend answers for the GPU that is there.
func findRADV(j *job, t *Tool) error {
	var families []string
	for _, c := range chip.All {
		families = append(families, c.RADV...)
	}
	answers, err := j.host(toolRADV, radvLibrary, nil, families, radvEnvironment...)
	if strings.Contains(j.log, radvLibrary+": cannot open") {
		return ErrNotInstalled
	}
	_, driver, _ := strings.Cut(answers, "Driver\t")
	t.Path, t.Version, t.families = radvLibrary, versionNumber.FindString(driver), map[*chip.Chip]string{}
	for _, c := range chip.All {
		answered := func(family string) bool { return strings.Contains(answers, "RADV "+strings.ToUpper(family)) }
		if at := slices.IndexFunc(c.RADV, answered); at >= 0 {
			t.Chips = append(t.Chips, c)
			t.families[c] = c.RADV[at]
		}
	}
	if err == nil && t.Chips == nil {
		return errors.New("this version cannot compile for a GPU that is not there")
	}
	return j.complaint(err)
}

func findGlslang(j *job, t *Tool) error { return findProgram(j, t, "glslang", "glslangValidator") }

func compileGLSL(j *job, b *Build, glslang *Tool) error {
	const file = mainStem + ".comp"
	if err := j.write(file, b.Source.Text); err != nil {
		return err
	}
	args := slices.Concat([]string{"-V", "--target-env", "vulkan1.2"}, b.Source.arguments(), []string{"-o", "out.spv", file})
	messages, err := j.run(toolGlslang, exec.Command(glslang.Path, args...))
	j.log += messages
	if err != nil {
		return err
	}
	code, err := j.read(".spv")
	if err != nil {
		return err
	}
	return compileSPIRV(j, b, []byte(code))
}

func compileSPIRV(j *job, b *Build, code []byte) error {
	module, err := spirv.Read(code)
	if err != nil {
		return err
	}
	if module.Specialized {
		b.note("Specialization constants have their default values.")
	}
	var bindings []string
	for _, d := range module.Bindings {
		bindings = append(bindings, fmt.Sprintf("%d,%d,%d,%d", d.Set, d.Number, d.Type, d.Count))
	}
	for _, entry := range module.Entries {
		if entry.GroupSize < 1 || entry.GroupSize > chip.MaxGroupSize {
			return fmt.Errorf("%s has a work-group size of %d, and a chip allows 1 to %d", entry.Name, entry.GroupSize, chip.MaxGroupSize)
		}
		facts, assembly, err := runRADV(j, b.Tool.families[b.Chip], code, append([]string{entry.Name}, bindings...))
		if err != nil {
			return err
		}
		k := newKernel(entry.Name)
		k.Needs = chip.Needs{
			GroupSize: entry.GroupSize, WaveSize: number(facts["Wave size"]),
			Registers: number(facts["VGPRs"]), ScalarRegisters: number(facts["SGPRs"]), LocalBytes: number(facts["LDS size"]),
		}
		scratch := number(facts["Scratch size"])
		if k.WaveSize <= 0 || slices.Contains([]int64{k.Registers, k.LocalBytes, scratch}, trace.Null) {
			return fmt.Errorf("%s gives no figures for %s", b.Tool.Title(), entry.Name)
		}
		k.MaxGroupSize, k.ScratchBytes, k.CodeBytes = entry.GroupSize, scratch/k.WaveSize, number(facts["Code size"])
		k.Spills, k.ScalarSpills = number(facts["Spilled VGPRs"]), number(facts["Spilled SGPRs"])
		k.CompilerWaves, k.Listing = number(facts["Subgroups per SIMD"]), isa.RADV(assembly)
		if b.Chip.RDNA() && b.Tool.olderThan(24) && k.CompilerWaves > 0 { // it counts a wave of 64 as two
			k.CompilerWaves /= k.WaveSize / 32
		}
		b.Kernels = append(b.Kernels, k)
	}
	return nil
}
