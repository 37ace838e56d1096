package compare

import (
	"errors"
	"fmt"
	"slices"

	"tracedeck/internal/units"
)

// Gate names what is slower by more than a fraction, each with its change. Where nothing is, it returns an error unless
// the captures show that nothing is.
func (c *Comparison) Gate(limit float64) (slower []string, err error) {
	for _, row := range c.regressions(limit) {
		name := row.Title(nameWidth)
		if size := row.Size(); size != "" {
			name += " at " + size
		}
		slower = append(slower, name+" ("+units.Change(row.Change)+")")
	}
	if c.Total != nil && c.Total.slower(limit) {
		slower = append(slower, "the total device time ("+units.Change(c.Total.Change)+")")
	}
	for _, row := range append(slices.Clip(c.Functions), c.allFunctions) {
		if row.Verdict == Slower && row.Low > limit {
			slower = append(slower, row.Title(nameWidth)+" ("+units.Change(row.Change)+")")
		}
	}
	if slower != nil {
		return slower, nil
	}
	if err := c.comparable(); err != nil {
		return nil, fmt.Errorf("nothing is comparable: %w", err)
	}
	if err := c.doubt(limit); err != nil {
		return nil, fmt.Errorf("cannot judge: %w", err)
	}
	return nil, nil
}

// Judged reports whether a row had the samples for a verdict on its speed.
func (r *Row) Judged() bool {
	return slices.Contains([]Verdict{Faster, Slower, Same, Noisy}, r.Verdict)
}

// regressions returns the rows that are slower by more than a fraction. Since the median of mixed sizes can hide a
// change in the few large launches, a size that takes much of its kernel's time counts by itself.
func (c *Comparison) regressions(limit float64) (over []Row) {
	const weighty = 0.25
	for _, row := range c.Kernels {
		if row.regressed(limit) {
			over = append(over, row)
			continue
		}
		for _, size := range row.Sizes {
			if size.regressed(limit) && float64(size.Base.TotalNS) >= weighty*float64(row.Base.TotalNS) {
				over = append(over, size)
			}
		}
	}
	return over
}

// comparable says why no kernel and no function has a verdict, if none has.
func (c *Comparison) comparable() error {
	has := func(v Verdict) bool {
		return slices.ContainsFunc(c.Kernels, func(r Row) bool { return r.Verdict == v })
	}
	sampled := slices.ContainsFunc(c.Functions, func(r FunctionRow) bool { return (&Row{Verdict: r.Verdict}).Judged() })
	switch {
	case sampled, slices.ContainsFunc(c.Kernels, func(r Row) bool { return r.Judged() }):
		return nil
	case len(c.Kernels) == 0:
		return fmt.Errorf("the captures share no kernel, and no function with %d samples", leastFunctionSamples)
	case has(TooFew):
		return fmt.Errorf("no kernel has %d timed launches in each capture; record with --repeat 5", leastSamples)
	case has(Incomparable):
		return errors.New("the kernels that the captures share were not timed alike")
	case c.shortfall != nil:
		return c.shortfall
	}
	return errors.New("the captures share no kernel name; pair kernels with --pair OLD=NEW")
}

// doubt says what could hide a slowdown of more than a fraction.
func (c *Comparison) doubt(limit float64) error {
	const again = "record both sides with --repeat 5, on a quiet machine"
	if c.shortfall != nil {
		return c.shortfall
	}
	if t := c.Total; t != nil && t.over(max(limit, t.noise)) {
		return fmt.Errorf("the total device time rose (%s), which other work on the machine could have caused; %s",
			units.Change(t.Change), again)
	}
	for _, row := range c.Kernels {
		switch {
		case row.New.Launches == 0:
		case row.Base.Timed > 0 && row.Timing == "", row.Base.Launches == 0 && row.New.Timed == 0:
			return fmt.Errorf("%s has no times that compare with the base's", row.Title(nameWidth))
		case row.Change > limit && c.weighs(row, limit):
			return fmt.Errorf("%s took longer (%s), but its launches do not prove that; %s",
				row.Title(nameWidth), units.Change(row.Change), again)
		}
	}
	return nil
}

// weighs reports whether a kernel's rise would by itself take the total past the limit and the noise. The total misses
// that where another kernel became faster.
func (c *Comparison) weighs(row Row, limit float64) bool {
	if c.Total == nil {
		return true
	}
	if c.Total.isJitter(float64(row.Base.MedianNS), float64(row.New.MedianNS)) {
		return false
	}
	alone := *c.Total
	alone.jitterNS = 0
	alone.NewNS = alone.BaseNS + (row.New.MedianNS-row.Base.MedianNS)*int64(row.New.Timed/row.New.Runs)
	alone.Change = change(alone.BaseNS, alone.NewNS)
	return alone.over(max(limit, alone.noise))
}

// shortfall says why the captures do not hold the whole of the same work, if they do not.
func shortfall(base, next *Capture) error {
	switch {
	case base.dropped > 0 || next.dropped > 0:
		return errors.New("events were dropped, so launches are missing; record again")
	case next.failed && !base.failed:
		return errors.New("the program failed in the new capture, and may have left work out")
	case base.trigger != next.trigger:
		return errors.New("the captures have different triggers, so they hold different parts of the work")
	case len(base.kernels) > 0 && len(next.kernels) == 0:
		return errors.New("the new capture has no dispatches")
	case base.lacksTimes() || next.lacksTimes():
		return errors.New("too many launches have no time; see the column Untimed of report --view kernels")
	}
	return nil
}

func (c *Capture) lacksTimes() bool {
	const negligible = 0.01
	var all, timed int
	for _, k := range c.kernels {
		all += k.launches
		for _, list := range k.timed {
			timed += len(list)
		}
	}
	return float64(all-timed) > negligible*float64(all)
}
