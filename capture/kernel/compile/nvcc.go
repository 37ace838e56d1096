package compile

import (
	"debug/elf"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"tracedeck/capture/kernel/isa"
)

// findInCUDA prefers the toolkit that CUDA_HOME names to the PATH, and that to the usual places.
func findInCUDA(j *job, t *Tool) error {
	names := under(roots("CUDA_HOME", "/usr/local/cuda"), "bin/"+t.Name)
	if os.Getenv("CUDA_HOME") != "" {
		return findProgram(j, t, append(names, t.Name)...)
	}
	return findProgram(j, t, append([]string{t.Name}, names...)...)
}

func findNvcc(j *job, t *Tool) error {
	if err := findInCUDA(j, t); err != nil {
		return err
	}
	list, err := j.ask(toolNvcc, exec.Command(t.Path, "--list-gpu-code"))
	t.Chips = chipsIn(list)
	return err
}

var (
	ptxasEntry = regexp.MustCompile(`(?s)Compiling entry function '([^']+)'.*?(\d+) bytes stack frame, ` +
		`(\d+) bytes spill stores, (\d+) bytes spill loads.*?Used (\d+) registers([^\n]*)`)
	ptxasShared = regexp.MustCompile(`(\d+) bytes smem`)
	ptxasStack  = regexp.MustCompile(`(\d+) bytes cumulative stack`)
	ptxEntry    = regexp.MustCompile(`(?s)\.entry ([^\s(]+)([^{]*)\{(.*?)\n\}`)
	ptxBounds   = regexp.MustCompile(`\.(max|req)ntid ([\d, ]+)`)
	ptxDynamic  = regexp.MustCompile(`\.extern \.shared .* (\S+)\[\]`)
)

func compileCUDA(j *job, b *Build, disassembler *Tool) error {
	const file, cubin = mainStem + ".cu", "out.cubin"
	// nvcc runs its steps through a shell, and does not quote what it passes on. So defines and folders reach the
	// preprocessor in a file.
	var options []string
	var preprocessor strings.Builder
	for _, option := range b.Source.arguments() {
		if slices.Contains(takesValue, option[:min(len(option), 2)]) {
			preprocessor.WriteString(`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(option) + "\"\n")
		} else {
			options = append(options, option)
		}
	}
	for name, text := range map[string]string{file: b.Source.Text, "preprocessor": preprocessor.String()} {
		if err := j.write(name, text); err != nil {
			return err
		}
	}
	own := []string{"-arch=" + b.Chip.Name, "-cubin", "-lineinfo", "-keep", "-Xptxas=-v",
		"-Xcompiler=@preprocessor", "-Wno-deprecated-gpu-targets"}
	if _, err := j.run(toolNvcc, exec.Command(b.Tool.Path, slices.Concat(own, options, []string{"-o", cubin, file})...)); err != nil {
		return err
	}
	var listings map[string]isa.Listing
	if disassembler.Problem != nil {
		b.note("There are no instructions to show, since they need nvdisasm: %v. %s", disassembler.Problem, disassembler.Install)
	} else {
		text, err := j.run(toolDisassembler, exec.Command(disassembler.Path, "-c", "-gi", cubin))
		if err != nil {
			return err
		}
		listings = isa.SASS(text, file)
	}
	return readCUDA(j, b, cubin, listings)
}

// readCUDA takes the kernels, in the order of the source, from the PTX, and their figures from ptxas's log.
func readCUDA(j *job, b *Build, cubin string, listings map[string]isa.Listing) error {
	ptx, err := j.read(".ptx")
	if err != nil {
		return err
	}
	code, err := j.read(cubin)
	if err != nil {
		return err
	}
	object, err := elf.NewFile(strings.NewReader(code))
	if err != nil {
		return err
	}
	figures := map[string][]string{}
	for _, entry := range ptxasEntry.FindAllStringSubmatch(j.log, -1) {
		figures[entry[1]] = entry[2:]
	}
	dynamic := ptxDynamic.FindAllStringSubmatch(ptx, -1)
	for _, entry := range ptxEntry.FindAllStringSubmatch(ptx, -1) {
		symbol, head, body := entry[1], entry[2], entry[3]
		said, section := figures[symbol], object.Section(".text."+symbol)
		if said == nil || section == nil {
			continue // an option such as --entries left it out
		}
		k := newKernel(symbol)
		k.WaveSize, k.CodeBytes, k.Listing = 32, int64(section.Size), listings[symbol]
		k.ScratchBytes, k.SpillStoreBytes, k.SpillLoadBytes = number(said[0]), number(said[1]), number(said[2])
		k.Registers = number(said[3])
		if shared := ptxasShared.FindStringSubmatch(said[4]); shared != nil {
			k.LocalBytes = number(shared[1])
		}
		if stack := ptxasStack.FindStringSubmatch(said[4]); stack != nil {
			k.ScratchBytes = number(stack[1])
		}
		k.TakesLocalMemory = slices.ContainsFunc(dynamic, func(array []string) bool {
			return strings.Contains(body, ", "+array[1]+";") || strings.Contains(body, "["+array[1])
		})
		k.readBounds(head)
		b.Kernels = append(b.Kernels, k)
	}
	return nil
}

func (k *Kernel) readBounds(head string) {
	if bounds := ptxBounds.FindStringSubmatch(head); bounds != nil {
		k.MaxGroupSize = 1
		for side := range strings.SplitSeq(bounds[2], ",") {
			k.MaxGroupSize *= max(number(strings.TrimSpace(side)), 1)
		}
		if bounds[1] == "req" {
			k.GroupSize = k.MaxGroupSize
		}
	}
}
