package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tracedeck/app"
	"tracedeck/capture/sources/hip"
)

func init() {
	workflowFlags = append(workflowFlags, struct {
		add   func(*cobra.Command)
		apply func(*cobra.Command, *app.Request) error
	}{addHIPFlags, applyHIPFlags})
}

func addHIPFlags(cmd *cobra.Command) {
	cmd.Flags().String("hip", "auto", "run the program under AMD's rocprofv3: `WHEN` is on, off, or auto for one that loads HIP")
	cmd.Flags().String("counters", "", "read the counters `NAMES` of a CUDA, Vulkan or HIP program, or those listed in @FILE")
}

func applyHIPFlags(cmd *cobra.Command, request *app.Request) error {
	if flag := cmd.Flags().Lookup("hip"); flag.Changed {
		if err := request.Workflow.SetOption(app.OptionHIP, flag.Value.String()); err != nil {
			return fmt.Errorf("--hip: %w", err)
		}
	}
	if flag := cmd.Flags().Lookup("counters"); flag.Changed {
		names, err := readCounters(flag.Value.String())
		if err != nil {
			return fmt.Errorf("--counters: %w", err)
		}
		return request.Workflow.SetOption(app.OptionCounters, strings.Join(names, " "))
	}
	return nil
}

func readCounters(text string) ([]string, error) {
	const maxBytes = 64 << 10
	path, inFile := strings.CutPrefix(text, "@")
	if !inFile {
		return hip.ParseCounters(text)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	list, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(list) > maxBytes {
		return nil, fmt.Errorf("%s is over %d KiB, so it is no list of counters", path, maxBytes>>10)
	}
	names, err := hip.ParseCounters(string(list))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if names == nil {
		return nil, fmt.Errorf("%s names no counter", path)
	}
	return names, nil
}
