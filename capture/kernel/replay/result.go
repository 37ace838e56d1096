package replay

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Match is how an output stands to the recorded one. The values are those of the command's output.
type Match string

// The matches, the best first.
const (
	Identical Match = "identical"
	Close     Match = "within tolerance"
	Unchecked Match = "not checked"
	Differs   Match = "differs"
)

// Result is what a replay found.
type Result struct {
	Device string
	// Timing is "replayed", or "simulated" on Oclgrind.
	Timing string
	// Original is the dispatch as recorded, and Edited the changed one. Either may be nil.
	Original, Edited *Outcome
	// Gain compares their times, if there are both.
	Gain  *compare.Row
	Notes []string
}

// Outcome is what one variant did.
type Outcome struct {
	Variant
	Runs                int
	MedianNS, FastestNS int64
	Match               Match
	// Differences has a sentence on each argument that is not identical.
	Differences []string
}

// Asked returns the outcome of the variant that was asked for.
func (r *Result) Asked() *Outcome {
	if r.Edited != nil {
		return r.Edited
	}
	return r.Original
}

// Verdict spells how the edited variant's time stands to the original's, or is "".
func (r *Result) Verdict() string {
	if r.Gain == nil {
		return ""
	}
	verdict := compare.Row{Verdict: r.Gain.Verdict, Change: r.Gain.Change}
	return verdict.Outcome() + " (" + units.Change(r.Gain.Change) + ")"
}

func judge(d *saved.Dispatch, request Request, variants []Variant, a *answer, notes []string) (*Result, error) {
	r := &Result{Device: a.Device, Timing: "replayed", Notes: slices.DeleteFunc(notes, func(note string) bool { return note == "" })}
	for i, v := range variants {
		times := slices.Sorted(slices.Values(a.TimesNS[i]))
		o := &Outcome{Variant: v, Runs: len(times), MedianNS: (times[(len(times)-1)/2] + times[len(times)/2]) / 2, FastestNS: times[0]}
		if err := o.check(d, a.Outputs[i], request.Tolerance); err != nil {
			return nil, err
		}
		if v == Recorded(d) {
			r.Original = o
		} else {
			r.Edited = o
		}
	}
	if a.Device == trace.Simulator {
		r.Timing = "simulated"
	} else if len(variants) == 2 {
		r.Gain = new(compare.Times(a.TimesNS[0], a.TimesNS[1], r.Timing))
	}
	r.addNotes(d, request)
	return r, nil
}

func (r *Result) addNotes(d *saved.Dispatch, request Request) {
	note := func(text string) { r.Notes = append(r.Notes, text) }
	if r.Device == trace.Simulator {
		note("The times are Oclgrind's and say nothing of a real device. Name one to replay on.")
	}
	if r.Device != d.Device {
		note(fmt.Sprintf("The dispatch was recorded on %s, whose results may round differently.", d.Device))
	}
	if r.Asked().Match == Unchecked {
		note("The dispatch did not finish when it was recorded, so there is no output to check against.")
	}
	if r.Original != nil && r.Original.Match == Differs && r.Device == d.Device {
		note("Even the unchanged kernel gives another output. " +
			"It may have a race, which the Check workflow finds, or depend on the order of atomics.")
	}
	isLocal := func(a saved.Argument) bool { return a.Kind == trace.ArgumentLocal }
	if request.localBytes(1) != 1 && slices.ContainsFunc(d.Arguments, isLocal) {
		note("The local arguments were enlarged in step with the work-group.")
	}
}

func (o *Outcome) check(d *saved.Dispatch, outputs [][]byte, tolerance float64) error {
	order := []Match{Identical, Close, Unchecked, Differs}
	o.Match = Identical
	for i, a := range d.Arguments {
		if !a.IsMemory() {
			continue
		}
		match := Unchecked
		if a.After != "" {
			recorded, err := d.Trace.Content(a.After, a.Bytes)
			if err != nil {
				return fmt.Errorf("cannot read %s: %w", a.Name, err)
			}
			if bytes.Equal(recorded, outputs[i]) {
				continue
			}
			var sentence string
			contents := saved.Contents{Before: saved.Array{Data: recorded}, After: saved.Array{Data: outputs[i]}}
			match, sentence = difference(contents.As(a.Layout()), a.Name, tolerance)
			o.Differences = append(o.Differences, sentence)
		}
		o.Match = order[max(slices.Index(order, o.Match), slices.Index(order, match))]
	}
	return nil
}

// difference describes contents that are not identical: the recorded ones before, and the replay's after.
func difference(c saved.Contents, name string, tolerance float64) (Match, string) {
	var count int64
	worst, worstAt := -1.0, 0
	for i := range c.Before.Elements() {
		if !c.Changed(i) {
			continue
		}
		count++
		for at := i * c.Before.Lanes; at < (i+1)*c.Before.Lanes; at++ {
			if e := relativeError(c.Before.At(at), c.After.At(at)); e > worst {
				worst, worstAt = e, i
			}
		}
	}
	if count == 0 {
		return Differs, name + " differs in the bytes after its last whole element."
	}
	elements := units.Counted(int64(c.Before.Elements()), "element", "elements")
	sentence := fmt.Sprintf("%s differs in %s of %s. The furthest off is %s[%d], which is %s and was %s.",
		name, units.Count(count), elements, name, worstAt, c.After.Element(worstAt), c.Before.Element(worstAt))
	if c.Before.Class == 'f' && tolerance > 0 && worst <= tolerance {
		return Close, sentence
	}
	return Differs, sentence
}

func relativeError(recorded, now float64) float64 {
	e := math.Abs((now - recorded) / recorded)
	switch {
	case now == recorded, math.IsNaN(now) && math.IsNaN(recorded):
		return 0
	case math.IsNaN(e):
		return math.Inf(1)
	}
	return e
}
