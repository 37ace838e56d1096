package isa

import (
	"slices"
	"strconv"
	"strings"
)

// inlining finds the call that each piece of inlined code stands for. Line directives name only the innermost file,
// so without it __syncthreads would lead into a header. The calls are in the DWARF data at the end of the assembly,
// where each value has a comment that names it, and the code is given as pairs of labels.
type inlining struct {
	places map[string]int      // of labels, in the listing
	ranges map[string][]string // the labels in each range list
	list   string              // the label that the data being read follows
	calls  []inlinedCall       // a caller comes before what is inlined into it
	inCall bool
}

type inlinedCall struct {
	bounds       []string
	ranges, file string
	line         int
}

func (n *inlining) place(label string, at int) { n.places[label], n.list = at, label }

func (n *inlining) readDebugData(value, comment string) {
	label, _, _ := strings.Cut(value, "-") // an offset is spelled as the difference of two labels
	switch {
	case strings.HasPrefix(n.list, ".Ldebug_ranges"):
		n.ranges[n.list] = append(n.ranges[n.list], label)
	case strings.Contains(comment, "DW_TAG_"):
		n.inCall = strings.HasSuffix(comment, "DW_TAG_inlined_subroutine")
		if n.inCall {
			n.calls = append(n.calls, inlinedCall{})
		}
	case n.inCall:
		switch call := &n.calls[len(n.calls)-1]; comment {
		case "DW_AT_low_pc", "DW_AT_high_pc":
			call.bounds = append(call.bounds, label)
		case "DW_AT_ranges":
			call.ranges = label
		case "DW_AT_call_file":
			call.file = value
		case "DW_AT_call_line":
			call.line, _ = strconv.Atoi(value) // 0 is no line
		}
	}
}

// attribute gives each instruction that has no line that of the innermost call in the main file.
func (n *inlining) attribute(listing Listing, mainFiles map[string]bool) {
	for _, call := range slices.Backward(n.calls) {
		bounds := slices.Concat(call.bounds, n.ranges[call.ranges])
		for ; mainFiles[call.file] && len(bounds) >= 2; bounds = bounds[2:] {
			from, known := n.places[bounds[0]]
			for i := from; known && i < n.places[bounds[1]]; i++ {
				if line := &listing[i]; line.Source == 0 && line.Class != None {
					line.Source = call.line
				}
			}
		}
	}
}
