// Package folded writes CPU samples as folded stacks, which flamegraph.pl, inferno and speedscope read: a line for
// each stack, with its functions from the outermost and then its number of samples.
package folded

import (
	"fmt"
	"strings"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/formats/emit"
	"tracedeck/internal/units"
)

// Export writes the samples of the capture's first event.
func Export(j *emit.Job) error {
	p, err := profile.LoadSampled(j.Trace)
	if err != nil {
		return err
	}
	tally, err := p.Tally(j.Context, profile.Filter{})
	if err != nil {
		return err
	}
	tree := tally.Tree(profile.Detail{})
	names := make([]string, len(p.Functions))
	for i, f := range p.Functions {
		names[i] = strings.ReplaceAll(units.Printable(f.Name), ";", ":") // the format has no way to escape its separator
	}
	j.Expect(int64(len(tree.Nodes)))
	var write func(stack []byte, node int32) error
	write = func(stack []byte, node int32) error {
		if node > 0 {
			stack = append(append(stack, ';'), names[tree.Nodes[node].Function]...)
			if samples := tree.Nodes[node].Self.Samples; samples > 0 {
				fmt.Fprintf(j.Out, "%s %d\n", stack[1:], samples)
			}
		}
		for _, child := range tree.Children(node) {
			if err := write(stack, child); err != nil {
				return err
			}
		}
		return j.Advance(1)
	}
	return write(make([]byte, 0, 1<<16), 0)
}
