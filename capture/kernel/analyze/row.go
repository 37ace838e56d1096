package analyze

import (
	"cmp"
	"fmt"
	"slices"

	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/isa"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const usualGroupSize = 256

// Launch is what occupancy depends on besides the code. Changing it needs no compiler.
type Launch struct {
	// GroupSize may be 0, for the one that the kernel demands, or was captured with, or else a usual one.
	GroupSize int64
	// LocalBytes is added to the local memory that the kernel declares.
	LocalBytes int64
}

// Check says whether any chip could take the launch.
func (l Launch) Check() error {
	const mostBytes = 1 << 20
	switch {
	case l.GroupSize < 0 || l.GroupSize > chip.MaxGroupSize:
		return fmt.Errorf("a work-group has 1 to %d work-items, not %d", chip.MaxGroupSize, l.GroupSize)
	case l.LocalBytes < 0 || l.LocalBytes > mostBytes:
		return fmt.Errorf("a work-group's local memory is 0 to %d bytes, not %d", mostBytes, l.LocalBytes)
	}
	return nil
}

// Row is a kernel on a chip.
type Row struct {
	Build  *Build
	Kernel *compile.Kernel
	// Needs are the kernel's with the launch's.
	Needs     chip.Needs
	Occupancy chip.Occupancy
	Mix       isa.Mix
}

// Rows returns the builds' kernels, with those of one name together.
func Rows(builds []*Build, launch Launch) (rows []*Row) {
	order := map[string]int{}
	for _, b := range builds {
		for i := range b.Kernels {
			k := &b.Kernels[i]
			needs, captured := k.Needs, b.groupSizes[k.Name]
			if captured < 0 || captured > chip.MaxGroupSize { // a CPU's driver allows more
				captured = 0
			}
			needs.GroupSize = cmp.Or(launch.GroupSize, k.GroupSize, captured, min(usualGroupSize, max(k.MaxGroupSize, 1)))
			needs.LocalBytes += launch.LocalBytes
			rows = append(rows, &Row{b, k, needs, b.Chip.Fit(needs), k.Listing.Mix()})
			order[k.Name] = cmp.Or(order[k.Name], len(rows))
		}
	}
	slices.SortStableFunc(rows, func(a, b *Row) int { return order[a.Kernel.Name] - order[b.Kernel.Name] })
	return rows
}

// Counterparts returns the rows that are the same kernel as one, itself included. The only kernels of two sources
// count as the same, whatever their names. Those of one chip come together.
func Counterparts(rows []*Row, of *Row) []*Row {
	set := slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool {
		return r.Kernel.Name != of.Kernel.Name && (len(r.Build.Kernels) > 1 || len(of.Build.Kernels) > 1)
	})
	slices.SortStableFunc(set, func(a, b *Row) int { return a.firstOnChip(rows) - b.firstOnChip(rows) })
	return set
}

func (r *Row) firstOnChip(rows []*Row) int {
	return slices.IndexFunc(rows, func(other *Row) bool { return other.Build.Chip == r.Build.Chip })
}

// Base returns the row of a set that one is measured against, which may be itself. Where a chip has several, that is
// the chip's first, so that a change shows an edit's effect alone. Otherwise it is the first of all.
func (r *Row) Base(set []*Row) *Row {
	if slices.ContainsFunc(set, func(other *Row) bool { return set[other.firstOnChip(set)] != other }) {
		return set[r.firstOnChip(set)]
	}
	return set[0]
}

// Curves returns the occupancy against the group's size, the registers and the local memory.
func (r *Row) Curves() []chip.Curve { return r.Build.Chip.Curves(r.Needs) }

// Verdict says how well the kernel fills the chip, what limits it, and what would do better.
func (r *Row) Verdict() string {
	o, terms := r.Occupancy, r.Build.Chip.Terms()
	text := fmt.Sprintf("Occupancy is %s: a %s holds %s of %d %ss, which take %d of its %d %ss.", units.Percent(o.Share()), terms.Unit,
		units.Counted(o.Groups, terms.Group, terms.Group+"s"), r.Needs.GroupSize, terms.Item, o.Waves, o.MostWaves, terms.Wave)
	if o.Groups == 0 {
		text = fmt.Sprintf("A %s of %d %ss does not fit on a %s, so the launch would fail.",
			terms.Group, r.Needs.GroupSize, terms.Item, terms.Unit)
	}
	curves := r.Curves()
	switch o.LimitedBy {
	case chip.Nothing:
		return text
	case chip.Registers:
		return text + " Registers are the limit" + gain(curves[1], o, "")
	case chip.LocalMemory:
		return text + " The limit is " + terms.LocalMemory + gain(curves[2], o, " bytes")
	case chip.ScalarRegisters:
		return text + " Scalar registers are the limit."
	}
	text += " The limit is the size of a " + terms.Group
	if o.LimitedBy == chip.GroupCount {
		text += ", since it can hold no more of them"
	}
	best := slices.MaxFunc(curves[0].Steps, func(a, b chip.Step) int { return cmp.Compare(a.Share, b.Share) })
	if best.Share > o.Share() {
		text += fmt.Sprintf(": at %d it would be %s", best.UpTo, units.Percent(best.Share))
	}
	return text + "."
}

func gain(curve chip.Curve, now chip.Occupancy, unit string) string {
	better, found := curve.Better(now.Share())
	if !found {
		return "."
	}
	return fmt.Sprintf(": at %s%s, down from %s, it would be %s.",
		units.Count(better.UpTo), unit, units.Count(curve.Now), units.Percent(better.Share))
}

// Agreement sets the waves that a SIMD holds beside the compiler's own figure. It is empty if the compiler gives none.
func (r *Row) Agreement() string {
	k, c, tool, ours := r.Kernel, r.Build.Chip, r.Build.Tool, r.Occupancy.WavesPerSIMD
	if k.CompilerWaves == trace.Null || ours == trace.Null {
		return ""
	}
	text := "A SIMD has room for " + units.Counted(ours, "wave", "waves")
	assumed := k.Needs
	assumed.GroupSize = k.MaxGroupSize
	switch {
	case ours == k.CompilerWaves:
		return fmt.Sprintf("%s, as %s says too.", text, tool.Title())
	case c.Fit(assumed).WavesPerSIMD == k.CompilerWaves:
		return fmt.Sprintf("%s. %s says %d, which is right for the launch that it assumes: groups of %d, and no local memory added.",
			text, tool.Title(), k.CompilerWaves, assumed.GroupSize)
	}
	return fmt.Sprintf("%s. %s says %d; %s.", text, tool.Title(), k.CompilerWaves, tool.Simplification())
}

// Cautions say where the launch is not one that the kernel could have.
func (r *Row) Cautions() (cautions []string) {
	k, terms := r.Kernel, r.Build.Chip.Terms()
	if k.GroupSize != 0 && k.GroupSize != r.Needs.GroupSize {
		cautions = append(cautions, fmt.Sprintf("It was compiled for %ss of exactly %d.", terms.Group, k.GroupSize))
	} else if r.Needs.GroupSize > k.MaxGroupSize {
		cautions = append(cautions, fmt.Sprintf("It was compiled for %ss of at most %d.", terms.Group, k.MaxGroupSize))
	}
	if k.TakesLocalMemory && r.Needs.LocalBytes == k.LocalBytes {
		uncounted := fmt.Sprintf("It is given %s at launch, which is not counted until you add the bytes.", terms.LocalMemory)
		cautions = append(cautions, uncounted)
	}
	return cautions
}
