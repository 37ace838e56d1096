package cpu_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stacks returns the samples of each stack, spelled "outer;inner".
func stacks(t *testing.T, capture *trace.Trace) map[string]int64 {
	t.Helper()
	p, err := profile.Load(capture)
	check(t, err)
	tally, err := p.Tally(t.Context(), profile.Filter{})
	check(t, err)
	tree := tally.Tree(profile.Detail{})
	all := map[string]int64{}
	for _, node := range tree.Nodes {
		var names []string
		for n := node; node.Self.Samples > 0 && n.Function != profile.Everything; n = tree.Nodes[n.Parent] {
			names = append(names, p.Functions[n.Function].Name)
		}
		slices.Reverse(names)
		all[strings.Join(names, ";")] += node.Self.Samples
	}
	return all
}

// expectShare fails unless a part of all samples, from least to most, have a stack that matches the pattern.
func expectShare(t *testing.T, capture *trace.Trace, pattern string, least, most float64) {
	t.Helper()
	var matching, total int64
	var listing []string
	expression := regexp.MustCompile(pattern)
	for stack, n := range stacks(t, capture) {
		if total += n; expression.MatchString(stack) {
			matching += n
		}
		listing = append(listing, fmt.Sprintf("%6d %.400s", n, stack))
	}
	if share := float64(matching) / float64(total); total == 0 || share < least || share > most {
		slices.Sort(listing)
		t.Errorf("%d of %d samples match %s, want a share from %v to %v:\n%s",
			matching, total, pattern, least, most, strings.Join(listing[max(len(listing)-15, 0):], "\n"))
	}
}

func expectMost(t *testing.T, capture *trace.Trace, pattern string) {
	t.Helper()
	expectShare(t, capture, pattern, 0.8, 1)
}

func number(t *testing.T, capture *trace.Trace, query string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(tracetest.Query(t, capture, query), 64)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return n
}

func expectBetween(t *testing.T, capture *trace.Trace, query string, least, most float64) {
	t.Helper()
	if got := number(t, capture, query); got < least || got > most {
		t.Errorf("%s gives %v, want %v to %v", query, got, least, most)
	}
}
