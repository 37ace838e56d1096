package compare

// A function is compared by the samples of its own compiled code, with all that was inlined into it: a change then
// shows once, where it happened, and not again in every caller. Samples fall at random, so a count of n is uncertain
// by its square root.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	// leastFunctionSamples is what one side needs for a verdict.
	leastFunctionSamples = 30
	// deviations is wider than a 95% interval, because many functions are tested at once.
	deviations = 3
	// functionNoise is the change that clock speed and neighbours cause between two runs of one program.
	functionNoise = 0.05
	// listedShare is the share of either capture's samples below which a function is left out.
	listedShare = 0.005
)

// FunctionRow compares the CPU samples of one function.
type FunctionRow struct {
	Base, New FunctionSide
	Verdict   Verdict
	// Change is the new weight over the base's, minus 1. Low and High bound it. Each is NaN where it is not known.
	Change, Low, High float64
	// Unit is that of the weights.
	Unit string
}

// FunctionSide is one side of a FunctionRow. Weight is that of one run.
type FunctionSide struct {
	Name            string
	Samples, Weight int64
	Share           float64
}

// sampled is the functions of a capture.
type sampled struct {
	byName map[string]FunctionSide
	event  trace.CPUEvent
	// partial is set when a trigger chose a part of the run, and kernel when time in the kernel was sampled.
	partial bool
	kernel  string
}

func readFunctions(t *trace.Trace) (sampled, error) {
	s := sampled{byName: map[string]FunctionSide{}, partial: t.Meta(trace.MetaTrigger) != "", kernel: t.Meta(trace.MetaCPUKernel)}
	events, err := trace.CPUEvents.All(t)
	functions, err2 := trace.Functions.All(t)
	processes, err3 := trace.Processes.All(t)
	err = cmp.Or(err, err2, err3)
	if err != nil || len(events) == 0 {
		return s, err
	}
	s.event = events[0]
	runs, whole := int64(1), int64(1)
	for _, p := range processes {
		runs = max(runs, p.Run+1)
	}
	for _, f := range functions {
		whole += f.FoldedWeight
	}
	for _, f := range functions { // the module is no part of the key, since a rebuilt program often has another name
		if side := s.byName[f.Name]; f.FoldedSamples > 0 {
			s.byName[f.Name] = FunctionSide{
				f.Name, side.Samples + f.FoldedSamples, side.Weight + f.FoldedWeight/runs,
				side.Share + float64(f.FoldedWeight)/float64(whole),
			}
		}
	}
	return s, nil
}

// all adds the functions up, which shows the time of added ones too.
func (s sampled) all() FunctionSide {
	total := FunctionSide{Name: "the total of the CPU samples"}
	for _, side := range s.byName {
		total.Samples += side.Samples
		total.Weight += side.Weight
	}
	return total
}

func (s sampled) has(name string) bool { return s.byName[name].Samples > 0 }

// compareFunctions matches functions as pairs says and, unless the two captures are one, by name. It also returns
// notes on the comparison as a whole.
func compareFunctions(base, next sampled, pairs []Pair, byName bool) (rows []FunctionRow, notes []string) {
	switch {
	case len(base.byName) == 0 && len(next.byName) == 0:
		return nil, nil
	case len(base.byName) == 0 || len(next.byName) == 0:
		return nil, []string{"Only one of the captures has CPU samples, so no functions are compared."}
	case base.event.Unit != next.event.Unit || base.event.Unit != trace.UnitNanoseconds && base.event.Name != next.event.Name:
		return nil, []string{fmt.Sprintf("The base has CPU samples of %s and the new capture of %s, "+
			"so no functions are compared. Record both with the same --event.",
			units.Printable(base.event.Name), units.Printable(next.event.Name))}
	}
	names := maps.Clone(base.byName)
	maps.Copy(names, next.byName)
	for _, pair := range pairs {
		rows = append(rows, judgeFunction(base.byName[pair.Old], next.byName[pair.New], base.event.Unit))
		delete(names, pair.Old)
		delete(names, pair.New)
	}
	paired := len(rows)
	for name := range names {
		if old, now := base.byName[name], next.byName[name]; byName && max(old.Share, now.Share) >= listedShare {
			rows = append(rows, judgeFunction(old, now, base.event.Unit))
		}
	}
	slices.SortFunc(rows[paired:], func(a, b FunctionRow) int {
		return cmp.Or(cmp.Compare(max(b.Base.Weight, b.New.Weight), max(a.Base.Weight, a.New.Weight)),
			cmp.Compare(a.Title(math.MaxInt), b.Title(math.MaxInt)))
	})
	if byName && (base.partial || next.partial) {
		notes = append(notes, "A trigger chose part of the run. "+
			"Functions' times compare only if both parts did the same work; their shares compare regardless.")
	}
	if base.kernel != next.kernel && base.kernel != "" && next.kernel != "" {
		notes = append(notes, "Only one of the captures was permitted to sample time in the kernel.")
	}
	return rows, notes
}

func judgeFunction(base, next FunctionSide, unit string) FunctionRow {
	nan := math.NaN()
	r := FunctionRow{Base: base, New: next, Unit: unit, Change: nan, Low: nan, High: nan}
	if base.Weight > 0 && next.Weight > 0 {
		r.Change = change(base.Weight, next.Weight)
		spread := math.Exp(deviations * math.Sqrt(1/float64(base.Samples)+1/float64(next.Samples)))
		r.Low, r.High = (1+r.Change)/spread-1, (1+r.Change)*spread-1
	}
	switch {
	case max(base.Samples, next.Samples) < leastFunctionSamples:
		r.Verdict, r.Low, r.High = TooFew, nan, nan
	case base.Samples == 0:
		r.Verdict = Added
	case next.Samples == 0:
		r.Verdict = Removed
	case r.Low > 0 && r.Change > functionNoise:
		r.Verdict = Slower
	case r.High < 0 && r.Change < -functionNoise:
		r.Verdict = Faster
	default:
		r.Verdict = Same
	}
	return r
}

// Title names the row's functions, each in at most limit characters.
func (r *FunctionRow) Title(limit int) string {
	if r.Base.Name == "" || r.New.Name == "" || r.Base.Name == r.New.Name {
		return units.Shorten(cmp.Or(r.Base.Name, r.New.Name), limit)
	}
	return units.Shorten(r.Base.Name, limit) + " → " + units.Shorten(r.New.Name, limit)
}

// Range spells the bounds of the change.
func (r *FunctionRow) Range() string { return (&Row{Low: r.Low, High: r.High}).Range() }

// Outcome spells the verdict.
func (r *FunctionRow) Outcome() string { return (&Row{Verdict: r.Verdict, Change: r.Change}).Outcome() }

// Samples spells what the row rests on: "300 + 450 samples".
func (r *FunctionRow) Samples() string {
	return units.Count(r.Base.Samples) + " + " + units.Count(r.New.Samples) + " samples"
}

// splitPairs sets apart the pairs that name functions and no kernels.
func splitPairs(base, next *Capture, pairs []Pair) (kernels, functions []Pair) {
	for _, pair := range pairs {
		if base.kernels[pair.Old] == nil && base.sampled.has(pair.Old) && next.sampled.has(pair.New) {
			functions = append(functions, pair)
		} else {
			kernels = append(kernels, pair)
		}
	}
	return kernels, functions
}
