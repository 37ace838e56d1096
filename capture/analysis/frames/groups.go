package frames

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/trace"
)

// Group sums events that are alike. Its times are trace.Null when none of them was timed.
type Group struct {
	// Longest stands for them all.
	Longest               trace.QueueEvent
	Count, TotalNS, MaxNS int64
}

// group returns the groups of the events that are wanted, the most costly first.
func group(ctx context.Context, t *trace.Trace, s Scope, keyOf func(*trace.QueueEvent) (key [2]trace.Str, wanted bool)) ([]Group, error) {
	var groups []Group
	places := map[[2]trace.Str]int{}
	err := each(ctx, t, s, func(e *trace.QueueEvent) {
		key, wanted := keyOf(e)
		if !wanted {
			return
		}
		at, ok := places[key]
		if !ok {
			at, places[key] = len(groups), len(groups)
			groups = append(groups, Group{Longest: *e, TotalNS: trace.Null, MaxNS: trace.Null})
		}
		g, ns := &groups[at], trace.Duration(e.StartNS, e.EndNS)
		g.Count++
		if ns != trace.Null {
			g.TotalNS = max(g.TotalNS, 0) + ns
		}
		if ns > g.MaxNS {
			g.Longest, g.MaxNS = *e, ns
		}
	})
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.TotalNS, a.TotalNS) })
	return groups, err
}

// Barriers groups the barriers of a scope by their stages and layout transitions.
func Barriers(ctx context.Context, t *trace.Trace, s Scope) ([]Group, error) {
	return group(ctx, t, s, func(e *trace.QueueEvent) ([2]trace.Str, bool) {
		return [2]trace.Str{e.Name, e.Detail}, t.Text(e.Kind) == trace.EventBarrier
	})
}

// Pipeline is a pipeline with the dispatches that ran it.
type Pipeline struct {
	Group
	Stages []trace.PipelineStage
	Facts  []trace.PipelineFact
}

// Pipelines returns those that ran in a scope.
func Pipelines(ctx context.Context, t *trace.Trace, s Scope) ([]Pipeline, error) {
	groups, err := group(ctx, t, s, func(e *trace.QueueEvent) ([2]trace.Str, bool) {
		return [2]trace.Str{e.Pipeline, e.Name}, e.Pipeline != 0
	})
	stages, stagesErr := trace.PipelineStages.All(t)
	facts, factsErr := trace.PipelineFacts.All(t)
	stagesOf, factsOf := map[string][]trace.PipelineStage{}, map[string][]trace.PipelineFact{}
	for _, stage := range stages {
		stagesOf[stage.Pipeline] = append(stagesOf[stage.Pipeline], stage)
	}
	for _, fact := range facts {
		factsOf[fact.Pipeline] = append(factsOf[fact.Pipeline], fact)
	}
	pipelines := make([]Pipeline, len(groups))
	for i, g := range groups {
		hash := t.Text(g.Longest.Pipeline)
		pipelines[i] = Pipeline{g, stagesOf[hash], factsOf[hash]}
	}
	return pipelines, cmp.Or(err, stagesErr, factsErr)
}

// Registers returns the most vector registers that any of the pipeline's shaders uses, by NVIDIA's or AMD's name for
// them, or trace.Null.
func (p *Pipeline) Registers() int64 {
	most := trace.Null
	for _, fact := range p.Facts {
		if (strings.EqualFold(fact.Name, "Register Count") || fact.Name == "VGPRs") && !math.IsNaN(fact.Value) {
			most = max(most, int64(fact.Value))
		}
	}
	return most
}
