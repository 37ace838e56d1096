package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// analyzeCommand holds the flags, and what they come to.
type analyzeCommand struct {
	cmd                              *cobra.Command
	format                           *tabular.Format
	targets, includes, defines, rest []string
	language, kernel, viewName       string
	list, watch                      bool

	request analyze.Request
	launch  analyze.Launch
	view    analyze.View
	machine compile.Machine
}

func newAnalyze() *cobra.Command {
	long := `Compile kernels for GPUs that this machine need not have, and show what they need and how
well they fill each. SOURCE is an OpenCL C, GLSL, SPIR-V, HIP or CUDA file, or a capture.
OpenCL's own options, such as -cl-std=CL2.0, can be given as they are, and any other of the
compiler's after "--".

Views:`
	for _, view := range analyze.Views {
		long += fmt.Sprintf("\n  %-12s%s", view.Name, view.About)
	}
	cmd := &cobra.Command{
		Use: "analyze SOURCE... [-- COMPILER_OPTION...]", Aliases: []string{"analyse"}, Long: long,
		Short: "Show a kernel's registers, occupancy and instructions, with no GPU",
		Example: `  tracedeck analyze reduce.cl --target gfx906,gfx1030 -DTILE=16 -cl-std=CL2.0
  tracedeck analyze old.cu new.cu --target sm_90 --view compare
  tracedeck analyze lab.tdk --kernel reduce --view isa`,
	}
	s := &analyzeCommand{cmd: cmd, format: addFormatFlag(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVarP(&s.targets, "target", "t", nil,
		"the `CHIP`s to compile for, parted by commas (default gfx1030, or sm_86 for CUDA)")
	flags.BoolVar(&s.list, "list-targets", false, "list the chips and languages that this machine can compile for")
	flags.StringVar(&s.viewName, "view", analyze.Views[0].Name, "the `VIEW` to print")
	flags.StringArrayVarP(&s.includes, "include", "I", nil, "seek headers in `DIR` too")
	flags.StringArrayVarP(&s.defines, "define", "D", nil, "define the macro `NAME[=VALUE]`")
	flags.StringVar(&s.language, "language", "",
		"the `LANGUAGE`, where the file's name does not tell: opencl, glsl, spirv, hip or cuda")
	flags.StringVar(&s.kernel, "kernel", "", "show only the kernels whose name matches `REGEX`")
	flags.StringVar(&s.request.Program, "program", "", "of a capture, take the program whose hash starts with `HASH`")
	flags.Int64Var(&s.launch.GroupSize, "group-size", 0,
		"give the occupancy for groups of `N` work-items (default the kernel's own, or the capture's, or 256)")
	flags.Int64Var(&s.launch.LocalBytes, "local-bytes", 0,
		"add `N` bytes of local (shared) memory that the launch gives each group")
	flags.DurationVar(&s.request.Timeout, "timeout", compile.DefaultTimeout, "stop a compiler after this long")
	flags.BoolVar(&s.watch, "watch", false, "analyze again whenever a source or a header is saved, until interrupted")
	addYesFlag(cmd)
	// The parser takes -cl-std=CL2.0 for -c with the value l-std=CL2.0.
	flags.StringArrayVarP(&s.rest, "opencl-option", "c", nil, "")
	flags.Lookup("opencl-option").Hidden = true
	cmd.RunE = withApp(func(a *app.App, _ *cobra.Command, args []string) error {
		if err := s.parse(args); err != nil {
			return err
		}
		if err := accept(cmd, a.CautionFiles(s.request.Paths...), "Compile its kernels?"); err != nil {
			return err
		}
		return runLong(cmd, "Compiling", func(ctx context.Context, _ func(float64)) error { return s.run(ctx, a) })
	})
	return cmd
}

func (s *analyzeCommand) parse(args []string) (err error) {
	r := &s.request
	for _, flag := range []struct {
		prefix string
		values []string
	}{{"-I", s.includes}, {"-D", s.defines}, {"-c", s.rest}} {
		for _, value := range flag.values {
			if value == "" {
				return fmt.Errorf("the option %s lacks its value", flag.prefix)
			}
			r.Options = append(r.Options, flag.prefix+value)
		}
	}
	r.Paths = args
	if s.cmd.ArgsLenAtDash() >= 0 {
		r.Paths = args[:s.cmd.ArgsLenAtDash()]
		r.Options = append(r.Options, args[s.cmd.ArgsLenAtDash():]...)
	}
	switch {
	case s.list && len(r.Paths) > 0:
		return errors.New("--list-targets takes no SOURCE")
	case !s.list && len(r.Paths) == 0:
		return namedArgs("SOURCE")(s.cmd, nil)
	case r.Timeout < time.Millisecond:
		return errors.New("--timeout must be a positive time, such as 30s")
	}
	if s.language != "" {
		r.Language, err = compile.FindLanguage(s.language)
		if err != nil {
			return err
		}
	}
	if s.kernel != "" {
		r.Kernel, err = regexp.CompilePOSIX(s.kernel)
		if err != nil {
			return fmt.Errorf("--kernel: %w", err)
		}
	}
	var bad [3]error
	r.Chips, bad[0] = chip.FindAll(s.targets...)
	s.view, bad[1] = analyze.FindView(s.viewName)
	r.Folder, bad[2] = os.Getwd()
	return errors.Join(bad[0], bad[1], bad[2], s.launch.Check())
}

func (s *analyzeCommand) remark(text string) {
	fmt.Fprintln(s.cmd.ErrOrStderr(), units.Printable(text))
}

func (s *analyzeCommand) run(ctx context.Context, a *app.App) error {
	switch {
	case s.list:
		targets, missing := analyze.Targets(ctx, &s.machine)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, err := range missing {
			defer s.remark(err.Error())
		}
		return analyze.TargetsTable(targets).Write(s.cmd.OutOrStdout(), *s.format)
	case !s.watch:
		return s.print(a.Analyze(ctx, ctx, &s.machine, s.request, nil))
	}
	for ctx.Err() == nil {
		unchanged, saved := context.WithCancel(ctx)
		if err := s.print(a.Analyze(unchanged, unchanged, &s.machine, s.request, saved)); unchanged.Err() == nil {
			if err != nil {
				s.remark("tracedeck: " + err.Error())
			}
			s.remark("Waiting for the source to be saved…")
		}
		<-unchanged.Done()
	}
	return nil
}

// print shows the kernels of the builds that worked, and returns why the others did not.
func (s *analyzeCommand) print(builds []*analyze.Build, err error) error {
	if err != nil {
		return err
	}
	for _, message := range analyze.Messages(builds) {
		s.remark(message.Text)
	}
	if rows := analyze.Rows(builds, s.launch); len(rows) > 0 {
		err = s.view.Write(s.cmd.OutOrStdout(), rows, *s.format)
	}
	for _, note := range analyze.Remarks(builds) {
		s.remark(note)
	}
	failed := slices.DeleteFunc(builds, func(b *analyze.Build) bool { return b.Err == nil })
	for _, b := range failed {
		if err != nil {
			s.remark("tracedeck: " + err.Error())
		}
		err = errors.New(units.Printable(b.Failure().Error()))
	}
	return err
}
