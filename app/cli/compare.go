package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/report"
	"tracedeck/internal/units"
)

// exitRegression is the status of compare when something became slower than --fail-over allows.
const exitRegression = 1

func newCompare() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare BASE [NEW]",
		Short: "Show how kernels' times and source changed between captures",
		Long: "Match the kernels of two captures by name, and show the change in each one's median time with its uncertainty.\n" +
			"Functions with CPU samples are compared too. With one capture, compare the kernels that --pair names.\n\n" +
			"With --fail-over the exit status is 1 on a regression, and 2 when the captures cannot show whether there is one.",
		Example: "  tracedeck compare before.tdk after.tdk --fail-over 5%\n" +
			"  tracedeck compare lab.tdk --pair reduce_naive=reduce_tuned",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && cmd.Flags().Changed("pair") {
				return nil
			}
			return namedArgs("BASE", "NEW")(cmd, args)
		},
	}
	var layout report.Comparison
	var limit percentage
	pairs := cmd.Flags().StringArray("pair", nil,
		"compare the base's kernel OLD with the new capture's NEW, as `OLD=NEW`; may be repeated")
	cmd.Flags().BoolVar(&layout.BySize, "by-size", false, "give each launch size a row of its own")
	cmd.Flags().BoolVar(&layout.NoDiff, "no-diff", false, "leave out the source diffs")
	cmd.Flags().Var(&limit, "fail-over", "exit 1 if a kernel or the total device time is slower by more than this, such as 5%")
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		layout.Comparison, err = compareFiles(cmd, args[0], args[len(args)-1], *pairs)
		if err != nil {
			return err
		}
		if err := layout.Write(cmd.OutOrStdout(), *format); err != nil || limit.text == "" {
			return err
		}
		return gate(cmd, layout.Comparison, limit)
	}
	return cmd
}

func compareFiles(cmd *cobra.Command, basePath, nextPath string, pairTexts []string) (*compare.Comparison, error) {
	read := func(path string) (*compare.Capture, error) {
		t, err := openCapture(cmd, path)
		if err != nil {
			return nil, err
		}
		defer t.Close()
		return compare.Read(cmd.Context(), t)
	}
	base, err := read(basePath)
	next := base
	if err == nil && (nextPath != basePath || pairTexts == nil) {
		next, err = read(nextPath)
	}
	if err != nil {
		return nil, err
	}
	pairs := make([]compare.Pair, len(pairTexts))
	for i, text := range pairTexts {
		pairs[i], err = compare.ParsePair(text, base, next)
		if err != nil {
			return nil, fmt.Errorf("--pair: %w", err)
		}
	}
	return compare.Compare(base, next, pairs...)
}

func gate(cmd *cobra.Command, c *compare.Comparison, limit percentage) error {
	slower, err := c.Gate(limit.fraction)
	if err != nil {
		return err
	}
	if slower != nil {
		return exitError{exitRegression, fmt.Errorf("slower by more than %s: %s", limit.text, strings.Join(slower, ", "))}
	}
	verdict := "Nothing is clearly slower by more than " + limit.text + "."
	if c.Total != nil && c.Total.Change > limit.fraction {
		verdict += " The change in the total device time (" + units.Change(c.Total.Change) + ") is within its noise."
	}
	cmd.PrintErrln(verdict)
	return nil
}

// percentage is the value of a flag such as 5%.
type percentage struct {
	text     string
	fraction float64
}

func (p *percentage) Set(text string) error {
	number, marked := strings.CutSuffix(strings.TrimSpace(text), "%")
	number = strings.TrimSpace(number)
	value, err := strconv.ParseFloat(number, 64)
	switch {
	case err != nil || value < 0 || math.IsNaN(value) || math.IsInf(value, 0):
		return errors.New("give a percentage from 0 up, such as 5% or 2.5%")
	case !marked && value > 0 && value < 1:
		return fmt.Errorf("it could be a fraction or a percentage: write %.6g%% or %s%%", value*100, number)
	}
	p.text = number + "%"
	p.fraction = value / 100
	return nil
}

func (p *percentage) String() string { return p.text }

func (*percentage) Type() string { return "PERCENT" }
