package profile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
	"tracedeck/capture/trace/tracetest"
)

type frame struct {
	name            string
	inlined, system bool
}

type sample struct {
	trace.CPUSample
	frames []frame // outermost first
}

// randomProfile has few functions, so that recursion and shared callers are common.
func randomProfile(t *testing.T, random *rand.Rand) (*profile.Profile, []sample) {
	var samples []sample
	capture := tracetest.Build(t, func(w *trace.Writer) {
		var r stacks.Store
		modules := []trace.ID{r.AddModule(stacks.Module("/home/app", "")), r.AddModule(stacks.Module("/usr/lib/libc.so.6", ""))}
		var locations [][]frame
		for address := range 12 {
			system := address % 2
			id := r.AddLocation(stacks.Location{Module: modules[system], Address: uint64(address)})
			locations = append(locations, nil)
			for depth := range 1 + random.IntN(3) {
				name := fmt.Sprint("f", system, random.IntN(3))
				stacks.AddFrame(w, id, depth, name, "a.c", 1)
				locations[address] = append(locations[address], frame{name, depth > 0, system == 1})
			}
		}
		for ns := range int64(200) {
			s := sample{CPUSample: trace.CPUSample{Process: 1, TID: 1 + random.Int64N(3), TimeNS: ns, Event: 1, Samples: 1, Weight: 1 + random.Int64N(9)}}
			for range 1 + random.IntN(6) {
				at := random.IntN(len(locations))
				s.Stack, s.frames = r.Call(s.Stack, trace.ID(at+1)), append(s.frames, locations[at]...)
			}
			samples = append(samples, s)
			trace.CPUSamples.Add(w, &s.CPUSample)
		}
		trace.CPUEvents.Put(w, trace.CPUEvent{Name: "clock", Unit: trace.UnitNanoseconds})
		stacks.NewSaver(w).Save(r.Lists)
	})
	p, err := profile.Load(capture)
	if err != nil {
		t.Fatal(err)
	}
	return p, samples
}

// countOneByOne works out from each sample by itself what the tree must give.
func countOneByOne(samples []sample, f profile.Filter, d profile.Detail) map[string]int64 {
	want := map[string]int64{}
	for _, s := range samples {
		if s.TimeNS < f.FromNS || s.TimeNS >= f.ToNS || f.Thread.TID != 0 && f.Thread.TID != s.TID {
			continue
		}
		var names []string
		for _, frame := range s.frames {
			if (!frame.inlined || !d.FoldInlined) && (!frame.system || !d.HideSystem) {
				names = append(names, frame.name)
			}
		}
		if names == nil {
			names = []string{"[system libraries]"}
		}
		keys, path := []string{"self " + names[len(names)-1]}, "up"
		for i, name := range slices.Backward(names) {
			path += " " + name
			if keys = append(keys, "total "+name, path); i > 0 {
				keys = append(keys, name+" from "+names[i-1], names[i-1]+" calls "+name)
			}
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			want[key] += s.Weight
		}
	}
	return want
}

func readTree(tree *profile.Tree) map[string]int64 {
	got := map[string]int64{}
	name := func(s profile.Sum) string { return tree.Functions[s.Function].Name }
	for _, sum := range tree.ByFunction() {
		if got["total "+name(sum)] = sum.Total.Weight; sum.Self.Weight > 0 {
			got["self "+name(sum)] = sum.Self.Weight
		}
		for _, caller := range tree.Callers(sum.Function) {
			got[name(sum)+" from "+name(caller)] = caller.Total.Weight
		}
		for _, callee := range tree.Callees(sum.Function) {
			got[name(sum)+" calls "+name(callee)] = callee.Total.Weight
		}
	}
	var climb func(path string, branches []profile.Branch)
	climb = func(path string, branches []profile.Branch) {
		for _, b := range branches {
			if got[path+" "+name(b.Sum)] = b.Total.Weight; b.Unfolds() {
				climb(path+" "+name(b.Sum), b.Children())
			}
		}
	}
	climb("up", tree.BottomUp())
	return got
}

func TestSumsAgreeWithCountingOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10 {
		p, samples := randomProfile(t, random)
		for choice := range 8 {
			filter := profile.Filter{Thread: profile.ThreadID{TID: random.Int64N(4)}, FromNS: random.Int64N(100), ToNS: 100 + random.Int64N(200)}
			detail := profile.Detail{FoldInlined: choice&1 == 1, HideSystem: choice&2 == 2}
			tally, err := p.Tally(t.Context(), filter)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(countOneByOne(samples, filter, detail), readTree(tally.Tree(detail))); diff != "" {
				t.Fatalf("with %+v and %+v:\n%s", filter, detail, diff)
			}
		}
	}
}

func TestWaitsAreCutToTheRange(t *testing.T) {
	capture := tracetest.Build(t, func(w *trace.Writer) {
		for i, why := range []string{trace.RunBlocked, trace.RunPreempted, trace.RunCutOff, trace.RunExited} {
			trace.CPURuns.Add(w, &trace.CPURun{Process: 1, TID: 7, StartNS: int64(100 * i), EndNS: int64(100*i + 30), EndedBy: w.Str(why)})
		}
	})
	p, err := profile.Load(capture)
	if err != nil {
		t.Fatal(err)
	}
	for filter, want := range map[profile.Filter][4]int64{
		{}: {120, 70, 70, 2}, {FromNS: 40, ToNS: 50}: {0, 10, 0, 0}, {FromNS: 20, ToNS: 150}: {40, 70, 20, 2},
	} {
		tally, _ := p.Tally(t.Context(), filter)
		threads, err := tally.Threads(t.Context())
		if err != nil || len(threads) != 1 || want != [4]int64{threads[0].RunningNS, threads[0].BlockedNS, threads[0].PreemptedNS, threads[0].Switches} {
			t.Errorf("%+v gives %+v, %v; want %v", filter, threads, err, want)
		}
	}
}

func TestAStackThatIsItsOwnParentIsRefused(t *testing.T) {
	capture := tracetest.Build(t, func(w *trace.Writer) {
		trace.CPULocations.Add(w, &trace.CPULocation{})
		trace.CPUStacks.Add(w, &trace.CPUStack{Parent: 1, Location: 1})
	})
	if _, err := profile.Load(capture); err == nil {
		t.Error("it was loaded")
	}
}

func TestAmount(t *testing.T) {
	for weight, want := range map[int64]string{12: "12", 99_999: "99,999", 100_000: "100 k", 999_600: "1.00 M", 12_340_000_000: "12.3 G"} {
		if got := profile.Amount(weight, "cycles"); got != want {
			t.Errorf("%d is spelled %q, want %q", weight, got, want)
		}
	}
}
