// Package compare sets the kernels of two captures side by side, or two kernels of one. For each pair it gives the
// change in median time, how sure that is, and how the source differs.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Pair names a kernel of the base and the kernel of the new capture that takes its place.
type Pair struct{ Old, New string }

// Comparison is the result of comparing two captures.
type Comparison struct {
	// Kernels has a row for each pair of kernels and for each that is in one capture only: first those paired by
	// hand, then by the time they take.
	Kernels []Row
	// Functions compares the CPU samples, in the same order.
	Functions []FunctionRow
	// Total is nil for two kernels of one capture, and for captures that were not timed alike.
	Total *Total
	// Notes gives the total, and says what limits the comparison as a whole.
	Notes []string

	allFunctions FunctionRow
	shortfall    error
}

// Row compares the launches of two kernels, or those of one size.
type Row struct {
	Base, New Side
	Verdict   Verdict
	// Change is the new median over the base's, minus 1. Low and High bound it. Each is NaN where it is not known.
	Change, Low, High float64
	// P is the chance of so clear a difference between samples that come from one kernel.
	P float64
	// ByRuns is set when whole runs were the samples, so that the bounds include the noise from run to run.
	ByRuns bool
	// Timing is how both sides were timed: "measured", "replayed" or "simulated".
	Timing string
	// Note explains a verdict that is not plain.
	Note string
	// Sizes splits a kernel's row by launch size.
	Sizes []Row
	// Counters lists those that both sides have.
	Counters []CounterChange
	// Code is nil unless the source or the build options are known to differ.
	Code *CodeChange
}

// Side describes one side of a row. The side that lacks the kernel has no launches.
type Side struct {
	Name string
	// GlobalSize and LocalSize are set in the rows of Sizes.
	GlobalSize, LocalSize string
	// Launches counts all of them, and Timed those that the times are of.
	Launches, Timed, Runs int
	// FastestNS is the time that the fastest hundredth of the launches stay within.
	MedianNS, FastestNS, TotalNS int64
}

// Verdict is what a row shows. The values are those of the command's output.
type Verdict string

// The verdicts.
const (
	Faster       Verdict = "faster"
	Slower       Verdict = "slower"
	Same         Verdict = "no clear change"
	Noisy        Verdict = "noisy"
	TooFew       Verdict = "too few samples"
	Incomparable Verdict = "not comparable"
	Added        Verdict = "added"
	Removed      Verdict = "removed"
)

// Capture holds the launches of a capture. It needs the trace no longer.
type Capture struct {
	kernels map[string]*kernel
	codes   map[string]trace.Code
	devices []string
	dropped int64
	sampled sampled
	counted counted
	// transfers is complete if seesTransfers: the capture has some, or has the calls that would make them.
	transfers     moved
	seesTransfers bool
	trigger       string
	onCPU, failed bool
}

// Read gathers a capture's launches.
func Read(ctx context.Context, t *trace.Trace) (*Capture, error) {
	c := &Capture{dropped: t.MetaInt(trace.MetaDropped), trigger: t.Meta(trace.MetaTrigger)}
	queues, err := trace.Queues.All(t)
	if err != nil {
		return nil, err
	}
	for _, q := range queues {
		c.devices = append(c.devices, q.Device)
		c.onCPU = c.onCPU || q.DeviceType == "cpu"
	}
	slices.Sort(c.devices)
	c.devices = slices.DeleteFunc(slices.Compact(c.devices), func(name string) bool { return name == "" })
	c.codes, err = readCodes(t)
	if err != nil {
		return nil, err
	}
	c.sampled, err = readFunctions(t)
	if err != nil {
		return nil, err
	}
	c.counted, err = readCounters(t)
	if err != nil {
		return nil, err
	}
	return c, c.readWork(ctx, t)
}

func (c *Capture) readWork(ctx context.Context, t *trace.Trace) error {
	processes, err := trace.Processes.All(t)
	if err != nil {
		return err
	}
	runs := map[trace.ID]int32{}
	for _, p := range processes {
		runs[p.ID] = int32(max(p.Run, 0))
		c.failed = c.failed || p.Signal > 0 || p.ExitCode > 0
	}
	c.transfers, err = readTransfers(ctx, t, runs)
	if err != nil {
		return err
	}
	calls, err := trace.Calls.Count(t)
	if err != nil {
		return err
	}
	c.seesTransfers = calls > 0 || len(c.transfers.times) > 0
	c.kernels, err = readKernels(ctx, t, runs)
	return err
}

// Names lists the capture's kernels in alphabetical order.
func (c *Capture) Names() []string { return slices.Sorted(maps.Keys(c.kernels)) }

// Has reports whether the capture has a kernel.
func (c *Capture) Has(name string) bool { return c.kernels[name] != nil }

func (c *Capture) lacks(name, which string) error {
	const listed = 10
	names := c.Names()
	if len(names) == 0 && len(c.sampled.byName) > 0 {
		return fmt.Errorf("the pair with %q names no kernels, nor two functions that report --view symbols lists with samples", name)
	}
	for i, name := range names {
		names[i] = units.Shorten(name, nameWidth)
	}
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return fmt.Errorf("%s has no kernel %q; it has %s", which, name, cmp.Or(strings.Join(names, ", "), "none"))
}

// ParsePair reads OLD=NEW. Where the names hold = themselves, it finds the split that names two kernels.
func ParsePair(text string, base, next *Capture) (Pair, error) {
	var pairs []Pair
	for at := range len(text) {
		if text[at] == '=' {
			pairs = append(pairs, Pair{text[:at], text[at+1:]}, Pair{strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:])})
		}
	}
	if pairs == nil {
		return Pair{}, fmt.Errorf("%q is not of the form OLD=NEW", text)
	}
	at := slices.IndexFunc(pairs, func(p Pair) bool { return base.Has(p.Old) && next.Has(p.New) })
	return pairs[max(at, 0)], nil
}

// Compare matches kernels by name and as pairs says. Given one capture twice, it compares only the pairs.
func Compare(base, next *Capture, pairs ...Pair) (*Comparison, error) {
	if len(base.kernels)+len(next.kernels)+len(base.sampled.byName)+len(next.sampled.byName) == 0 {
		return nil, errors.New("there is nothing to compare: neither capture has a dispatch or a CPU sample")
	}
	m := matcher{base: base, next: next, diffs: map[codePair]*CodeChange{}}
	result := new(Comparison)
	pairs, functionPairs := splitPairs(base, next, pairs)
	result.Functions, result.Notes = compareFunctions(base.sampled, next.sampled, functionPairs, base != next)
	pairedOld, pairedNew := map[string]bool{}, map[string]bool{}
	for i, pair := range pairs {
		switch {
		case base.kernels[pair.Old] == nil:
			return nil, base.lacks(pair.Old, "the base capture")
		case next.kernels[pair.New] == nil:
			return nil, next.lacks(pair.New, "the new capture")
		case !slices.Contains(pairs[:i], pair) && (pair.Old != pair.New || base == next):
			result.Kernels = append(result.Kernels, m.row(base.kernels[pair.Old], next.kernels[pair.New]))
			pairedOld[pair.Old], pairedNew[pair.New] = true, true
		}
	}
	if base != next {
		result.Kernels = append(result.Kernels, m.byName(pairedOld, pairedNew)...)
		result.Total, result.shortfall = compareTotals(base, next), shortfall(base, next)
	}
	if base != next && len(result.Functions) > 0 {
		result.allFunctions = judgeFunction(base.sampled.all(), next.sampled.all(), base.sampled.event.Unit)
	}
	compareCounters(result.Kernels, base.counted, next.counted)
	result.Notes = append(m.notes(result.Kernels), result.Notes...)
	if result.Total != nil {
		result.Notes = slices.Insert(result.Notes, 0, result.Total.Describe())
	}
	return result, nil
}

const nameWidth = 60

// Title names the row's kernels, each in at most limit characters: "saxpy", or "naive → tuned".
func (r *Row) Title(limit int) string {
	return r.either(func(s Side) string { return units.Shorten(s.Name, limit) })
}

// Size spells the launch size of a row of Sizes: "1024x1x1 in 64x1x1".
func (r *Row) Size() string {
	if r.Base.GlobalSize+r.Base.LocalSize+r.New.GlobalSize+r.New.LocalSize == "" {
		return ""
	}
	size := r.either(func(s Side) string { return cmp.Or(s.GlobalSize, units.Missing) })
	if r.Base.LocalSize+r.New.LocalSize != "" {
		size += " in " + r.either(func(s Side) string { return cmp.Or(s.LocalSize, "auto") })
	}
	return units.Printable(size)
}

// either spells something of the sides that exist, once if it is the same for both.
func (r *Row) either(spell func(Side) string) string {
	base, next := spell(r.Base), spell(r.New)
	switch {
	case r.Base.Launches == 0:
		return next
	case r.New.Launches == 0, base == next:
		return base
	}
	return base + " → " + next
}

// Range spells the bounds of the change: "+18.2% to +21.9%".
func (r *Row) Range() string {
	if math.IsNaN(r.Low) || math.IsNaN(r.High) {
		return units.Missing
	}
	return units.Change(r.Low) + " to " + units.Change(r.High)
}

// Samples spells what the row rests on: "50 + 50 launches".
func (r *Row) Samples() string {
	switch {
	case r.Base.Launches == 0 || r.New.Launches == 0:
		return units.Counted(int64(r.Base.Launches+r.New.Launches), "launch", "launches")
	case r.ByRuns:
		return fmt.Sprintf("%d + %d runs", r.Base.Runs, r.New.Runs)
	}
	return units.Count(int64(r.Base.Timed)) + " + " + units.Count(int64(r.New.Timed)) + " launches"
}

// Outcome spells the verdict, with the factor where a percentage would be hard to picture: "3.2× faster".
func (r *Row) Outcome() string {
	const large = 1.5
	text := string(r.Verdict)
	factor := max(1+r.Change, 1/(1+r.Change))
	if factor >= large && !math.IsInf(factor, 0) && (r.Verdict == Faster || r.Verdict == Slower) {
		text = fmt.Sprintf("%.1f× %s", factor, text)
	}
	if r.Timing != "" && r.Timing != measured {
		text += " (" + units.Printable(r.Timing) + ")"
	}
	return text
}
