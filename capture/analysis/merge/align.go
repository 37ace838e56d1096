package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Captures that share a monotonic clock are placed by it, exactly. Each such group as a whole is placed by the time
// of day at which its first capture began, which is as good as its machine's time service says.

// axis is the merged capture's time.
type axis struct {
	startUnixNS, uncertaintyNS int64 // or trace.Null
	sentence                   string
	// clockID and originNS are those of the one clock that all captures share, if they do.
	clockID  string
	originNS int64
}

// group is the captures of one monotonic clock, the earliest first.
type group []*input

func (in *input) number(key string) int64 {
	n, err := strconv.ParseInt(in.meta[key], 10, 64)
	if err != nil {
		return trace.Null
	}
	return n
}

// sum is unknown if any of its terms is.
func sum(terms ...int64) (total int64) {
	if slices.Contains(terms, trace.Null) {
		return trace.Null
	}
	for _, term := range terms {
		total += term
	}
	return total
}

func (g group) startUnixNS() int64 { return g[0].number(trace.MetaStartUnixNS) }

func (g group) sinceFirstNS(in *input) int64 {
	if in == g[0] {
		return 0
	}
	return in.number(trace.MetaClockOriginNS) - g[0].number(trace.MetaClockOriginNS)
}

// errorNS bounds the group's times against true time: the error at its start, and the drift until its end.
func (g group) errorNS() int64 {
	var spanNS int64
	for _, in := range g {
		spanNS = max(spanNS, g.sinceFirstNS(in)+max(0, in.number(trace.MetaDurationNS)))
	}
	driftNS := float64(spanNS) * float64(max(0, g[0].number(trace.MetaClockDriftPPB))) / 1e9
	return sum(g[0].number(trace.MetaClockErrorNS), int64(driftNS))
}

// byClock returns the groups, the earliest first. It leaves out the captures that do not say when they began.
func byClock(inputs []*input) (groups []group) {
	index := map[string]int{}
	for _, in := range inputs {
		id := in.meta[trace.MetaClockID]
		switch at, known := index[id]; {
		case in.number(trace.MetaStartUnixNS) == trace.Null:
		case id == "" || in.number(trace.MetaClockOriginNS) == trace.Null:
			groups = append(groups, group{in})
		case known:
			groups[at] = append(groups[at], in)
		default:
			index[id] = len(groups)
			groups = append(groups, group{in})
		}
	}
	for _, g := range groups {
		slices.SortStableFunc(g, func(a, b *input) int {
			return cmp.Compare(a.number(trace.MetaClockOriginNS), b.number(trace.MetaClockOriginNS))
		})
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(a.startUnixNS(), b.startUnixNS()) })
	return groups
}

// align gives each input its place in time.
func align(inputs []*input, fromStart bool) axis {
	for _, in := range inputs {
		in.StartNS, in.AlignedBy = 0, trace.AlignedByStart
	}
	groups := byClock(inputs)
	x := axis{startUnixNS: trace.Null, uncertaintyNS: trace.Null}
	if len(groups) > 0 {
		x.startUnixNS = groups[0].startUnixNS()
	}
	if fromStart {
		x.sentence = "Each capture starts at time 0, so their times cannot be compared as moments."
		return x
	}
	undated := int64(len(inputs))
	var errorsNS []int64
	for i, g := range groups {
		errorsNS = append(errorsNS, g.errorNS())
		for _, in := range g {
			in.StartNS, in.AlignedBy, in.UncertaintyNS = g.sinceFirstNS(in), trace.AlignedBySharedClock, 0
			undated--
			if i > 0 {
				in.StartNS += g.startUnixNS() - x.startUnixNS
				in.AlignedBy, in.UncertaintyNS = trace.AlignedByWallClock, sum(errorsNS[0], errorsNS[i])
			}
		}
	}
	slices.Sort(errorsNS)
	switch {
	case undated > 0:
		x.sentence = fmt.Sprintf("%s no time of day, and begin at time 0: how they line up with others is unknown.",
			units.Counted(undated, "capture has", "captures have"))
	case len(groups) == 1 && groups[0][0].meta[trace.MetaAlignment] != "" && groups[0][0].meta[trace.MetaClockID] == "":
		x.sentence, x.uncertaintyNS = inputs[0].meta[trace.MetaAlignment], inputs[0].number(trace.MetaAlignmentNS)
	case len(groups) == 1:
		x.sentence, x.uncertaintyNS = "The captures share one machine's clock, so they line up exactly.", 0
		x.clockID, x.originNS = groups[0][0].meta[trace.MetaClockID], groups[0][0].number(trace.MetaClockOriginNS)
	case errorsNS[0] == trace.Null:
		x.sentence = fmt.Sprintf("The captures are lined up by the time of day on %d clocks. The uncertainty is unknown, because not "+
			"every capture says that a time service such as chrony kept its clock.", len(groups))
	default:
		x.uncertaintyNS = sum(errorsNS[len(errorsNS)-2:]...)
		x.sentence = fmt.Sprintf("The captures are lined up by the time of day on %d clocks, to within %s by their time services' "+
			"own bounds. Those of one machine line up exactly.", len(groups), units.Duration(x.uncertaintyNS))
	}
	return x
}
