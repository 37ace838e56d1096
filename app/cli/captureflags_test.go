package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/workflows"
)

func TestWhichFlagsTurnAModuleOn(t *testing.T) {
	for flags, want := range map[string][]string{
		"--hip auto":                       {"memory"},
		"--statistics --save-cap 1MB":      {"memory"},
		"--frequency 99":                   {"memory", "cpu"},
		"--symbols off":                    {"memory", "cpu"},
		"--system-wide=false":              {"memory", "cpu"},
		"--geometry-cap 4MiB":              {"memory", "raytracing"},
		"--interval-ms 50":                 {"memory", "sensors"},
		"--stable-clocks=false":            {"memory"},
		"--interval-ms 50 --sensors=false": {"memory"},
	} {
		cmd := &cobra.Command{}
		addCaptureFlags(cmd)
		if err := cmd.ParseFlags(strings.Fields(flags)); err != nil {
			t.Fatal(err)
		}
		request := app.Request{Workflow: workflows.Workflow{Modules: []string{"memory"}}}
		if err := applyCaptureFlags(nil, cmd, &request); err != nil {
			t.Fatal(err)
		}
		if got := request.Workflow.Modules; !slices.Equal(got, want) {
			t.Errorf("%s leaves %v on, want %v", flags, got, want)
		}
	}
}
