package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/capture/sources/cuda"
	"tracedeck/internal/atomicfile"
	"tracedeck/internal/tabular"
)

// counterList matches the start of a file that has one name on each line, or a comment.
var counterList = regexp.MustCompile(`\A\x{feff}?(([A-Za-z][\w.:\[\]]*|#.*)?[ \r]*(\n|\z))+\z`)

func init() { register(newCounters) }

func newCounters() *cobra.Command {
	cmd := &cobra.Command{
		Use: "counters [WORD...]", Short: "List the counters that this machine's devices offer",
		Long: `List the counters that "record --counters" can read from CUDA and Vulkan programs: first
those with portable names, then each GPU's own. With words, list only those whose name,
meaning, API or presets have them all. For HIP programs, use "rocprofv3 --list-avail".`,
		Example: `  tracedeck counters dram bytes -o traffic.txt
  tracedeck record --counters @traffic.txt -- ./saxpy`,
	}
	format := addFormatFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "write the names to the list `FILE`")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, words []string) error {
		if err := atomicfile.CheckReplace(*output, "a list of counters", counterList.Match); err != nil {
			return err
		}
		offered, problems := doctor.Counters(cmd.Context(), a)
		if offered == nil {
			return errors.Join(append(problems, errors.New(`no CUDA or Vulkan device offers counters; for HIP programs, use "rocprofv3 --list-avail"`))...)
		}
		for _, problem := range problems {
			note(cmd, "%v", problem)
		}
		table := &tabular.Table{Columns: []tabular.Column{
			{Key: "name", Title: "Counter"}, {Key: "unit", Title: "Unit"}, {Key: "device", Title: "Device"}, {Key: "meaning", Title: "Meaning"},
			{Key: "api", Title: "API"}, {Key: "presets", Title: "Presets", Sparse: true},
		}}
		var list strings.Builder
		listed := map[string]bool{}
		for _, c := range offered {
			presets := strings.Join(c.Presets, " ")
			text := strings.ToLower(c.Name + " " + c.Meaning + " " + c.API + " " + presets)
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }) {
				continue
			}
			table.Add(tabular.String(c.Name), tabular.String(c.Unit), tabular.String(c.Device), tabular.String(c.Meaning), tabular.String(c.API), tabular.String(presets))
			if !listed[c.Name] {
				listed[c.Name] = true
				fmt.Fprintln(&list, c.Name)
			}
		}
		switch {
		case list.Len() == 0:
			return fmt.Errorf("no counter matches %q", strings.Join(words, " "))
		case *output != "":
			return atomicfile.WriteFile(*output, []byte(list.String()), 0o666)
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

// checkNativeCounters asks the GPU about NVIDIA's own names before anything is launched. If it cannot be asked, the
// capture will say why.
func checkNativeCounters(a *app.App, cmd *cobra.Command, request app.Request) error {
	names := slices.DeleteFunc(strings.Fields(request.Workflow.Option(app.OptionCounters)), func(name string) bool { return !cuda.IsNative(name) })
	if len(names) == 0 || !cmd.Flags().Changed("counters") || !app.ReadsCUDACounters(request) {
		return nil
	}
	offered, _ := doctor.CUDACounters(cmd.Context(), a)
	for _, name := range names {
		if err := cuda.CheckNative(name, offered); err != nil && offered != nil {
			return fmt.Errorf("--counters: %w", err)
		}
	}
	return nil
}
