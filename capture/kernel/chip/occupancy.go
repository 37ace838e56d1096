package chip

// MaxGroupSize is the largest work-group of any chip.
const MaxGroupSize = 1024

// Needs is what a launch asks of a chip. Registers are a work-item's, scalar ones a wave's, and bytes a group's.
type Needs struct {
	GroupSize, WaveSize, Registers, ScalarRegisters, LocalBytes int64
	// HalfUnit is RDNA's CU mode, which keeps a group on one of the two compute units.
	HalfUnit bool
}

// What keeps occupancy below 100%.
const (
	Nothing         = "nothing"
	GroupSize       = "group size"  // whole groups of this size leave wave slots empty
	GroupCount      = "group count" // the groups are so small that the unit cannot track enough of them
	Registers       = "registers"
	ScalarRegisters = "scalar registers"
	LocalMemory     = "local memory"
)

// Occupancy is how full a unit can get. It is a theoretical figure.
type Occupancy struct {
	// Groups fit on a unit at once. They have Waves of its MostWaves. None means that the launch would fail.
	Groups, Waves, MostWaves int64
	// LimitedBy is the first of the limits that tie, since easing a later one alone would gain nothing.
	LimitedBy string
	// WavesPerSIMD is the figure that AMD's compilers give: the most that one SIMD holds, even if whole groups cannot
	// bring every SIMD that far. On NVIDIA it is trace.Null.
	WavesPerSIMD int64
}

// Share is the occupancy from 0 to 1.
func (o Occupancy) Share() float64 { return float64(o.Waves) / float64(o.MostWaves) }

func divideUp(n, by int64) int64 { return (n + by - 1) / by }

// Fit works out the occupancy. The sizes of the group and the wave must be positive.
func (c *Chip) Fit(n Needs) (o Occupancy) {
	if c.Vendor == NVIDIA {
		o = c.fitNVIDIA(n)
	} else {
		o = c.fitAMD(n)
	}
	if n.LocalBytes > c.mostLocalBytes() {
		o.Groups, o.WavesPerSIMD, o.LimitedBy = 0, min(o.WavesPerSIMD, 0), LocalMemory
	}
	o.Waves = o.Groups * divideUp(n.GroupSize, n.WaveSize)
	if o.Waves == o.MostWaves {
		o.LimitedBy = Nothing
	}
	return o
}

func (c *Chip) fitAMD(n Needs) Occupancy {
	const localStep = 512
	unit, simds := c.limits, int64(4)
	if c.rdna && n.HalfUnit {
		unit.unitWaves, unit.unitGroups, unit.unitBytes, simds = unit.unitWaves/2, unit.unitGroups/2, unit.unitBytes/2, 2
	}
	waves := divideUp(n.GroupSize, n.WaveSize)
	o := Occupancy{Groups: unit.unitWaves / waves, MostWaves: unit.unitWaves, LimitedBy: GroupSize, WavesPerSIMD: unit.unitWaves / simds}
	limit := func(by string, groups, perSIMD int64) {
		o.WavesPerSIMD = min(o.WavesPerSIMD, perSIMD)
		if groups < o.Groups {
			o.Groups, o.LimitedBy = groups, by
		}
	}
	ofUnit := func(by string, groups int64) { limit(by, groups, divideUp(groups*waves, simds)) }
	ofSIMD := func(by string, perSIMD int64) { limit(by, perSIMD*simds/waves, perSIMD) }

	ofUnit(GroupSize, o.Groups)
	if waves > 1 { // a group of one wave takes no barrier
		ofUnit(GroupCount, unit.unitGroups)
	}
	step := unit.registerStep * 64 / n.WaveSize
	ofSIMD(Registers, unit.registerFile/unit.registerStep/divideUp(max(n.Registers, 1), step))
	if !c.rdna && n.ScalarRegisters > 0 { // on RDNA every wave has a full set
		ofSIMD(ScalarRegisters, max(7, 800/n.ScalarRegisters))
	}
	if n.LocalBytes > 0 {
		ofUnit(LocalMemory, unit.unitBytes/localStep/divideUp(n.LocalBytes, localStep))
	}
	return o
}

// reservedBytes is the shared memory that CUDA keeps for itself in each block.
func (c *Chip) reservedBytes() int64 {
	if c.generation >= 8 {
		return kib
	}
	return 0
}

func (c *Chip) mostLocalBytes() int64 {
	switch {
	case c.Vendor == AMD:
		return 64 * kib
	case c.generation < 7:
		return 48 * kib
	}
	return c.unitBytes - c.reservedBytes()
}

func (c *Chip) mostRegisters() int64 {
	switch {
	case c.Vendor == NVIDIA:
		return 255
	case c.rdna:
		return 256
	}
	return c.registerFile
}

// Curve is the occupancy as one need varies and the others stay.
type Curve struct {
	// Of is GroupSize, Registers or LocalMemory, and Now the launch's own value of it.
	Of  string
	Now int64
	// Steps are in order. Each share holds for the values above the step before, up to its own.
	Steps []Step
}

// Step is a stretch of a curve.
type Step struct {
	UpTo  int64
	Share float64
}

// Curves returns the occupancy against the group's size, the registers and the local memory.
func (c *Chip) Curves(n Needs) []Curve {
	sweep := func(of string, value *int64, step, last int64) Curve {
		curve := Curve{Of: of, Now: *value}
		for *value = step; *value <= last; *value += step {
			share := c.Fit(n).Share()
			if at := len(curve.Steps) - 1; at >= 0 && curve.Steps[at].Share == share {
				curve.Steps = curve.Steps[:at]
			}
			curve.Steps = append(curve.Steps, Step{*value, share})
		}
		*value = curve.Now
		return curve
	}
	return []Curve{
		sweep(GroupSize, &n.GroupSize, n.WaveSize, MaxGroupSize),
		sweep(Registers, &n.Registers, 1, c.mostRegisters()),
		sweep(LocalMemory, &n.LocalBytes, 128, c.mostLocalBytes()),
	}
}

// Better returns the nearest value below the launch's own at which occupancy is higher.
func (c Curve) Better(than float64) (better Step, found bool) {
	for _, step := range c.Steps {
		if step.UpTo < c.Now && step.Share > than {
			better, found = step, true
		}
	}
	return better, found
}

// At returns the step that holds for a value. Beyond the last, nothing fits.
func (c Curve) At(value int64) Step {
	for _, step := range c.Steps {
		if value <= step.UpTo {
			return step
		}
	}
	return Step{UpTo: value}
}
