package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/includes"
	"tracedeck/capture/kernel/spirv"
	"tracedeck/capture/trace"
)

const (
	mostPrograms = 16
	shortHash    = 8
)

// launches holds, for the hash of each program, the group size with which each of its kernels was last launched, or 0.
type launches map[string]map[string]int64

func readLaunches(ctx context.Context, t *trace.Trace) (launches, error) {
	sizes := map[[2]trace.Str]trace.Str{}
	for block, err := range trace.Dispatches.Blocks(t, "name", "code_hash", "local_size") {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		for i := range block.Rows {
			d := &block.Rows[i]
			sizes[[2]trace.Str{d.CodeHash, d.Name}] = d.LocalSize
		}
	}
	all := launches{}
	for key, size := range sizes {
		hash := t.Text(key[0])
		if all[hash] == nil {
			all[hash] = map[string]int64{}
		}
		var x, y, z int64
		_, _ = fmt.Sscanf(t.Text(size), "%dx%dx%d", &x, &y, &z) // the program left it to the driver
		all[hash][t.Text(key[1])] = x * y * z
	}
	return all, nil
}

// CanCompile reports whether a capture's program is of a kind that can be analyzed. SPIR-V may still turn out to be
// no compute shader.
func CanCompile(code *trace.Code) bool {
	return code.Language == "opencl-c" && code.Source != "" || code.Language == "spirv" && len(code.Binary) > 0
}

// readCapture returns the programs that were asked for, or else all that have kernels.
func (r Request) readCapture(ctx context.Context, t *trace.Trace, path string) (inputs []input, err error) {
	codes, err := trace.Codes.All(t)
	if err != nil {
		return nil, err
	}
	launched, err := readLaunches(ctx, t)
	if err != nil {
		return nil, err
	}
	stages, err := trace.PipelineStages.All(t)
	if err != nil {
		return nil, err
	}
	var offered []string
	for _, code := range codes {
		if !CanCompile(&code) {
			continue
		}
		hash, kernels := code.Hash[:min(len(code.Hash), shortHash)], slices.Sorted(maps.Keys(launched[code.Hash]))
		in, err := fromCode(&code, path+"#"+hash, t.Meta(trace.MetaDirectory))
		if err != nil || !in.HasKernels() {
			continue
		}
		if err := in.loadIncludes(t, &code); err != nil {
			return nil, err
		}
		in.groupSizes = launched[code.Hash]
		offered = append(offered, strings.TrimSpace(hash+" "+strings.Join(kernels, " ")))
		// A Vulkan dispatch is named after its pipeline, so only compiling tells the names of SPIR-V's kernels.
		named := r.Kernel == nil || r.Program != "" || in.Language == compile.SPIRV || slices.ContainsFunc(kernels, r.Kernel.MatchString)
		if !named {
			continue
		}
		chosen, err := r.chosenVariants(in, code.Hash, stages)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, chosen...)
	}
	list := strings.Join(offered[:min(len(offered), mostPrograms)], ", ")
	if len(offered) > mostPrograms {
		list += ", …"
	}
	switch {
	case offered == nil:
		return nil, fmt.Errorf("%s holds no OpenCL C source and no compute shader; "+
			"a capture keeps no source of CUDA or HIP, so analyze that file itself", path)
	case inputs == nil:
		return nil, fmt.Errorf("no program in %s matches; it has: %s", path, list)
	case len(inputs) > mostPrograms:
		return nil, fmt.Errorf("%s has %d such programs, and %d are analyzed at once; "+
			"choose one with --program, by its hash or its pipeline's, or in its Code view: %s", path, len(inputs), mostPrograms, list)
	}
	return inputs, nil
}

// chosenVariants returns a program once for each set of specialization constants that it ran with, as far as the
// request chooses it or its pipelines.
func (r Request) chosenVariants(in input, hash string, stages []trace.PipelineStage) (variants []input, err error) {
	chooses := func(hash string) bool { return strings.HasPrefix(hash, strings.ToLower(r.Program)) }
	stages = slices.DeleteFunc(slices.Clone(stages), func(s trace.PipelineStage) bool { return s.CodeHash != hash })
	if len(stages) == 0 && chooses(hash) {
		return []input{in}, nil
	}
	seen := map[string]bool{}
	for _, stage := range stages {
		if seen[stage.Constants] || !chooses(hash) && !chooses(stage.Pipeline) {
			continue
		}
		seen[stage.Constants] = true
		variant := in
		if stage.Constants != "" {
			source := *in.Source
			source.Name += " (" + stage.Constants + ")"
			source.Binary, err = spirv.Specialize(in.Binary, stage.Constants)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", in.Name, err)
			}
			variant.Source = &source
		}
		variants = append(variants, variant)
	}
	return variants, nil
}

func (in *input) loadIncludes(t *trace.Trace, code *trace.Code) (err error) {
	if in.Language != compile.OpenCL {
		return nil
	}
	in.Kept, err = includes.Load(t, code)
	if lacking := in.Kept.Lacking(); lacking != nil {
		in.notes = append(in.notes, "The capture lacks these included files, "+
			"so any that is needed is read from the disk as it is today: "+strings.Join(lacking, ", "))
	}
	return err
}

// standardOption matches the options of OpenCL's specification. A capture may be a stranger's, and other options could
// have clang write files or load plug-ins.
var standardOption = regexp.MustCompile(`^(-[DUI].+|-w|-Werror|-cl-std=\S+|-cl-(single-precision-constant|denorms-are-zero|` +
	`fp32-correctly-rounded-divide-sqrt|opt-disable|strict-aliasing|uniform-work-group-size|mad-enable|no-signed-zeros|` +
	`unsafe-math-optimizations|finite-math-only|fast-relaxed-math|kernel-arg-info))$`)

func fromCode(code *trace.Code, name, folder string) (in input, err error) {
	if code.Language == "spirv" {
		in.Source, err = compile.NewSource(name, compile.SPIRV, code.Binary)
		return in, err
	}
	in.Source, err = compile.NewSource(name, compile.OpenCL, []byte(code.Source))
	if err != nil {
		return in, err
	}
	words, err := shellquote.Split(code.Options)
	if err != nil {
		words = strings.Fields(code.Options) // a driver takes a lone quote as it is
	}
	var kept, dropped []string
	for _, option := range compile.JoinValues(words) {
		if standardOption.MatchString(option) {
			kept = append(kept, option)
		} else {
			dropped = append(dropped, option)
		}
	}
	if dropped != nil {
		in.notes = []string{"These recorded options are not standard OpenCL, and were left out: " + strings.Join(dropped, " ")}
	}
	return in, in.AddOptions(append(kept, "-I."), folder)
}
