package analysis

import (
	"cmp"
	"math"
	"slices"

	"tracedeck/capture/trace"
)

// DispatchCounters holds the counters of a capture's dispatches.
type DispatchCounters struct {
	// Names is in the order of first use.
	Names []string

	byText map[string]trace.Str
	rows   []trace.Counter // by dispatch
}

// ReadCounters reads all the counters of a capture.
func ReadCounters(t *trace.Trace) (c *DispatchCounters, err error) {
	c = &DispatchCounters{byText: map[string]trace.Str{}}
	c.rows, err = trace.Counters.All(t)
	for _, row := range c.rows {
		if name := t.Text(row.Name); name != "" && c.byText[name] == 0 {
			c.byText[name] = row.Name
			c.Names = append(c.Names, name)
		}
	}
	slices.SortStableFunc(c.rows, func(a, b trace.Counter) int { return cmp.Compare(a.Dispatch, b.Dispatch) })
	return c, err
}

// Of returns the counters of one dispatch. A nil c has none.
func (c *DispatchCounters) Of(dispatch trace.ID) []trace.Counter {
	if c == nil {
		return nil
	}
	first, _ := slices.BinarySearchFunc(c.rows, dispatch, func(row trace.Counter, id trace.ID) int { return cmp.Compare(row.Dispatch, id) })
	end := first
	for end < len(c.rows) && c.rows[end].Dispatch == dispatch {
		end++
	}
	return c.rows[first:end]
}

// Value is NaN for a dispatch that lacks the counter.
func (c *DispatchCounters) Value(dispatch trace.ID, name string) float64 {
	wanted := c.byText[name]
	for _, row := range c.Of(dispatch) {
		if row.Name == wanted {
			return row.Value
		}
	}
	return math.NaN()
}

// KernelCounters holds the mean of each hardware counter over the dispatches of one kernel that have it.
type KernelCounters struct {
	Name       string
	Dispatches int64
	Means      map[string]float64

	cases  cases
	counts map[string]int64
}

// Mean is NaN for a counter that the kernel lacks, and for a nil kernel.
func (k *KernelCounters) Mean(name string) float64 {
	if k == nil || k.counts[name] == 0 {
		return math.NaN()
	}
	return k.Means[name]
}

// Means returns the kernels that have counters, the costliest first. Only the dispatches that keep accepts count; it
// sees their ids, names and times.
func (c *DispatchCounters) Means(t *trace.Trace, keep func(*trace.Dispatch) bool) (kernels []*KernelCounters, err error) {
	if c.Names == nil {
		return nil, nil
	}
	byName := map[trace.Str]*KernelCounters{}
	err = trace.Dispatches.Each(t, func(d *trace.Dispatch) {
		rows := c.Of(d.ID)
		if len(rows) == 0 || !keep(d) {
			return
		}
		k := byName[d.Name]
		if k == nil {
			k = &KernelCounters{Name: t.Text(d.Name), Means: map[string]float64{}, counts: map[string]int64{}}
			byName[d.Name] = k
			kernels = append(kernels, k)
		}
		k.Dispatches++
		k.cases.add(dispatchLink(d), max(0, trace.Duration(d.StartNS, d.EndNS)))
		for _, row := range rows {
			if name := t.Text(row.Name); !math.IsNaN(row.Value) {
				k.counts[name]++
				k.Means[name] += (row.Value - k.Means[name]) / float64(k.counts[name])
			}
		}
	}, "id", "name", "start_ns", "end_ns")
	slices.SortStableFunc(kernels, func(a, b *KernelCounters) int { return cmp.Compare(b.cases.costNS, a.cases.costNS) })
	return kernels, err
}

// Counters returns the counters' names in the order of their first use, and the kernels that have any, the costliest first.
func Counters(t *trace.Trace) (names []string, kernels []*KernelCounters, err error) {
	c, err := ReadCounters(t)
	if err != nil {
		return nil, nil, err
	}
	kernels, err = c.Means(t, func(*trace.Dispatch) bool { return true })
	return c.Names, kernels, err
}

// ByKernel indexes kernels by their names.
func ByKernel(kernels []*KernelCounters) map[string]*KernelCounters {
	byName := map[string]*KernelCounters{}
	for _, k := range kernels {
		byName[k.Name] = k
	}
	return byName
}

// CounterColumn returns the key of a counter's column: its name, unless another column has taken that.
func CounterColumn(name string, taken func(key string) bool) string {
	for taken(name) {
		name += "_counter"
	}
	return name
}
