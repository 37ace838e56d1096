package analysis

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	leastWorkItems = 256 // a smaller launch has no better size to choose
	leastLaneUse   = 0.9
	leastGroupCost = 0.01
	commonLanes    = 64 // a multiple of it fills the lanes of any device that does not say it has more
)

type groupShape struct {
	api, name, hash, local trace.Str
	device                 string
	waveSize               int64
}

// groupSizes finds kernels whose work-groups leave lanes empty. A device runs work-items in step, a fixed number at a
// time, and never fills those lanes from two groups.
type groupSizes struct {
	*scan
	items  map[trace.Str]int64
	shapes groups[groupShape, cases]
}

func watchGroupSizes(s *scan) watcher {
	r := &groupSizes{scan: s, items: map[trace.Str]int64{}}
	return watcher{dispatches: r.dispatches, findings: r.findings}
}

// workItems multiplies out a size such as "16x16x1". It is 0 for anything else.
func (r *groupSizes) workItems(size trace.Str) int64 {
	product, known := r.items[size]
	if !known {
		product = 1
		for side := range strings.SplitSeq(r.t.Text(size), "x") {
			n, _ := strconv.ParseInt(side, 10, 64)
			product *= n
		}
		r.items[size] = product
	}
	return product
}

func (r *groupSizes) dispatches(rows []trace.Dispatch) {
	for i := range rows {
		d := &rows[i]
		if d.LocalSize == 0 || d.Kind != trace.KindKernel {
			continue
		}
		q := r.queue(d.Queue)
		if r.workItems(d.LocalSize)%max(commonLanes, q.WaveSize) == 0 || r.collective(d.Name) {
			continue
		}
		if r.workItems(d.GlobalSize) >= leastWorkItems {
			var ns int64
			if measured(d) {
				ns = max(0, trace.Duration(d.StartNS, d.EndNS))
			}
			r.shapes.at(groupShape{d.API, d.Name, d.CodeHash, d.LocalSize, q.Device, max(0, q.WaveSize)}).add(dispatchLink(d), ns)
		}
	}
}

func (r *groupSizes) findings() ([]Finding, error) {
	properties, err := trace.KernelProperties.Find(r.t, "name", "preferred_group_multiple")
	if err != nil {
		return nil, err
	}
	preferred := map[[3]string]int64{}
	for _, p := range properties {
		preferred[[3]string{p.Kernel, p.CodeHash, p.Device}] = p.Value
	}
	// A kernel gets one finding, for its costliest size, however many a tuner tried.
	var worst groups[trace.Str, Finding]
	var unknown bool
	_, allNS, _ := Sum(r.Kernels)
	for _, shape := range r.shapes.keys {
		c, size := r.shapes.at(shape), r.workItems(shape.local)
		// A compiler may choose a kernel's width, so what is said of the kernel comes before what is said of the device.
		lanes := cmp.Or(preferred[[3]string{r.t.Text(shape.name), r.t.Text(shape.hash), shape.device}],
			shape.waveSize, r.apis.Lanes(shape.api))
		if size <= 0 {
			continue
		}
		if lanes <= 0 {
			unknown = true
			continue
		}
		taken := (size + lanes - 1) / lanes * lanes
		if float64(size) >= leastLaneUse*float64(taken) {
			continue
		}
		if f := worst.at(shape.name); f.Count == 0 || c.costNS > f.StakeNS {
			*f = r.describe(shape, lanes, taken)
			if float64(c.costNS) < leastGroupCost*float64(allNS) {
				f.Severity = trace.SeverityInfo
			}
		}
	}
	if unknown {
		r.skip("Some group sizes were not checked, since the capture does not say how many lanes their device has.")
	}
	var found []Finding
	for _, name := range worst.keys {
		found = append(found, *worst.at(name))
	}
	return found, nil
}

func (r *groupSizes) describe(shape groupShape, lanes, taken int64) Finding {
	c := r.shapes.at(shape)
	size := r.workItems(shape.local)
	group := r.apis.Group(shape.api)
	f := r.finding(trace.SeverityWarning, c)
	f.Message = fmt.Sprintf("%s has a %s size of %s, which leaves %s of the device's lanes empty.",
		r.name(shape.name), group, r.name(shape.local), units.Percent(1-float64(size)/float64(taken)))
	f.Evidence = fmt.Sprintf("The device runs this kernel %d lanes at a time, so each %s of %d takes up %d. It was launched that way %s.",
		lanes, group, size, taken, times(c.count))
	f.Remedy = fmt.Sprintf("Make the %s size a multiple of %d; 64 to 256 suits most kernels. Round the global size up to match, "+
		"and have the kernel skip the indices past the end.", group, lanes)
	return f
}
