package compare

import (
	"cmp"
	"context"
	"slices"

	"tracedeck/capture/trace"
)

const measured, simulated = "measured", "simulated"

type size struct{ global, local string }

// launch is kept small, as a kernel may have millions.
type launch struct {
	ns        int64
	run, size int32
}

type kernel struct {
	name     string
	launches int
	// timed holds the launches that have a time, by how they got it, in the order of their runs.
	timed map[string][]launch
	sizes []size
	// hash is that of the code that most launches ran.
	hash string
}

// gathering is a kernel while its capture is read, still in the capture's own numbers.
type gathering struct {
	launches int
	timed    map[trace.Str]*[]launch
	sizes    map[[2]trace.Str]int32
	hashes   map[trace.Str]int
}

func readKernels(ctx context.Context, t *trace.Trace, runs map[trace.ID]int32) (map[string]*kernel, error) {
	byName := make([]*gathering, t.StrLimit())
	for b, err := range trace.Dispatches.Blocks(t,
		"process_id", "name", "start_ns", "end_ns", "status", "timing", "global_size", "local_size", "code_hash") {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		for i := range b.Rows {
			d := &b.Rows[i]
			if byName[d.Name] == nil {
				byName[d.Name] = &gathering{timed: map[trace.Str]*[]launch{}, sizes: map[[2]trace.Str]int32{}, hashes: map[trace.Str]int{}}
			}
			byName[d.Name].add(d, runs[d.Process])
		}
	}
	kernels := map[string]*kernel{}
	for name, g := range byName {
		if g != nil {
			kernels[t.Text(trace.Str(name))] = g.finish(t, trace.Str(name))
		}
	}
	return kernels, nil
}

func (g *gathering) add(d *trace.Dispatch, run int32) {
	g.launches++
	g.hashes[d.CodeHash]++
	ns := trace.Duration(d.StartNS, d.EndNS)
	if ns < 0 || d.Status == trace.StatusFailed {
		return
	}
	key := [2]trace.Str{d.GlobalSize, d.LocalSize}
	index, known := g.sizes[key]
	if !known {
		index = int32(len(g.sizes))
		g.sizes[key] = index
	}
	timing := cmp.Or(d.Timing, trace.TimingMeasured)
	if g.timed[timing] == nil {
		g.timed[timing] = new([]launch)
	}
	list := g.timed[timing]
	*list = append(*list, launch{ns, run, index})
}

func (g *gathering) finish(t *trace.Trace, name trace.Str) *kernel {
	k := &kernel{name: t.Text(name), launches: g.launches, timed: map[string][]launch{}, sizes: make([]size, len(g.sizes))}
	for timing, list := range g.timed {
		if byRun := func(a, b launch) int { return int(a.run - b.run) }; !slices.IsSortedFunc(*list, byRun) {
			slices.SortStableFunc(*list, byRun)
		}
		k.timed[t.Text(timing)] = *list
	}
	for key, index := range g.sizes {
		k.sizes[index] = size{t.Text(key[0]), t.Text(key[1])}
	}
	most := 0
	for hash, count := range g.hashes {
		if text := t.Text(hash); count > most || count == most && text < k.hash {
			most, k.hash = count, text
		}
	}
	return k
}

// timing returns how the kernel was timed, preferring measurement, or "" if it never was.
func (k *kernel) timing() string {
	best := ""
	for timing := range k.timed {
		if timing == measured {
			return timing
		}
		best = max(best, timing)
	}
	return best
}

func (k *kernel) totalNS(timing string) (ns float64) {
	for _, l := range k.timed[timing] {
		ns += float64(l.ns)
	}
	return ns
}

// meanNS is the time of the mean launch. Timed is false for a kernel that has none, and for a nil one.
func (k *kernel) meanNS(timing string) (ns float64, timed bool) {
	if k == nil || len(k.timed[timing]) == 0 {
		return 0, false
	}
	return k.totalNS(timing) / float64(len(k.timed[timing])), true
}

// series is launches that are compared as one.
type series struct {
	name string
	size
	launches int
	timed    []launch
}

func (k *kernel) all(timing string) series {
	return series{name: k.name, launches: k.launches, timed: k.timed[timing]}
}

func (k *kernel) bySize(timing string) []series {
	groups := make([]series, len(k.sizes))
	for _, l := range k.timed[timing] {
		groups[l.size].timed = append(groups[l.size].timed, l)
	}
	for i := range groups {
		groups[i].name = k.name
		groups[i].size = k.sizes[i]
		groups[i].launches = len(groups[i].timed)
	}
	return slices.DeleteFunc(groups, func(s series) bool { return s.launches == 0 })
}
