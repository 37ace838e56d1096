package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/internal/atomicfile"
	"tracedeck/internal/tabular"
	"tracedeck/internal/textfile"
)

// counterList matches the start of a file that has one name on each line, or a comment.
var counterList = regexp.MustCompile(`\A(([A-Za-z][\w.:\[\]]*|#.*)?[ \r]*(\n|\z))+\z`)

func newCounters() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "counters [WORD...]",
		Short: "List the counters that this machine's devices offer",
		Long: `List the counters that "record --counters" can read from CUDA and Vulkan programs: first
those with portable names, then each GPU's own. With words, list only those whose name,
meaning, API or presets have them all. For HIP programs, use "rocprofv3 --list-avail".`,
		Example: `  tracedeck counters dram bytes -o traffic.txt
  tracedeck record --counters @traffic.txt -- ./saxpy`,
	}
	format := addFormatFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "", "write the names to the list `FILE`")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, words []string) error {
		isList := func(head []byte) bool { return counterList.MatchString(textfile.Decode(head)) }
		if err := atomicfile.CheckReplace(*output, "a list of counters", isList); err != nil {
			return err
		}
		offered, problems := a.Counters(cmd.Context())
		if offered == nil {
			none := errors.New(`no CUDA or Vulkan device offers counters; for HIP programs, use "rocprofv3 --list-avail"`)
			return errors.Join(append(problems, none)...)
		}
		for _, problem := range problems {
			note(cmd, "%v", problem)
		}
		table := &tabular.Table{Columns: []tabular.Column{
			{Key: "name", Title: "Counter"},
			{Key: "unit", Title: "Unit"},
			{Key: "device", Title: "Device"},
			{Key: "meaning", Title: "Meaning"},
			{Key: "api", Title: "API"},
			{Key: "presets", Title: "Presets", Sparse: true},
		}}
		var list strings.Builder
		listed := map[string]bool{}
		for _, c := range offered {
			presets := strings.Join(c.Presets, " ")
			text := strings.ToLower(c.Name + " " + c.Meaning + " " + c.API + " " + presets)
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) }) {
				continue
			}
			table.Add(tabular.String(c.Name), tabular.String(c.Unit), tabular.String(c.Device),
				tabular.String(c.Meaning), tabular.String(c.API), tabular.String(presets))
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
