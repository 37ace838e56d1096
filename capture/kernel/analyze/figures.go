package analyze

import (
	"slices"

	"tracedeck/capture/kernel/isa"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// Figure is one thing that is known of every row. Its title suits a line, and Short a column.
type Figure struct {
	tabular.Column
	Short, Meaning string
	// Class is that of the instructions that it counts, or isa.None.
	Class isa.Class
	Of    func(*Row) tabular.Cell
	// Costly says that anything above zero slows a kernel.
	Costly bool
}

func count(key, title, short, meaning string, of func(*Row) int64) Figure {
	column := tabular.Column{Key: key, Title: title, Kind: tabular.Count, Hidden: short == ""}
	cell := func(r *Row) tabular.Cell { return tabular.Int(of(r)) }
	return Figure{Column: column, Short: short, Meaning: meaning, Class: isa.None, Of: cell}
}

func (f Figure) sparse() Figure {
	f.Sparse = true
	return f
}

func (f Figure) costly() Figure {
	f.Costly = true
	return f
}

// instructions is unknown, not 0, where there is no listing.
func (r *Row) instructions(n int64) int64 {
	if len(r.Kernel.Listing) == 0 {
		return trace.Null
	}
	return n
}

// Figures lists them. Those without a short title are left out where rows are many.
var Figures = append([]Figure{
	count("registers", "Registers", "Registers", "Vector registers of a work-item",
		func(r *Row) int64 { return r.Needs.Registers }),
	count("accumulation_registers", "Accumulation registers", "", "The part of the registers that is for matrix instructions",
		func(r *Row) int64 { return r.Kernel.AccumulationRegisters }).sparse(),
	count("scalar_registers", "Scalar registers", "Scalar", "Scalar registers of a wave",
		func(r *Row) int64 { return r.Needs.ScalarRegisters }),
	count("local_bytes", "Local memory, bytes", "Local B", "Bytes of local memory of a work-group, which CUDA calls shared memory",
		func(r *Row) int64 { return r.Needs.LocalBytes }),
	count("scratch_bytes", "Scratch, bytes", "Scratch B", "Bytes of a work-item's arrays, stack and spills that live in slow memory",
		func(r *Row) int64 { return r.Kernel.ScratchBytes }).costly(),
	count("spilled_registers", "Spilled registers", "Spills", "Vector registers that did not fit",
		func(r *Row) int64 { return r.Kernel.Spills }).costly(),
	count("spilled_scalar_registers", "Spilled scalar registers", "Scalar spills", "Scalar registers that did not fit",
		func(r *Row) int64 { return r.Kernel.ScalarSpills }).costly().sparse(),
	count("spill_store_bytes", "Spill stores, bytes", "Spill B", "Bytes that the code stores of registers that did not fit",
		func(r *Row) int64 { return r.Kernel.SpillStoreBytes }).costly(),
	count("spill_load_bytes", "Spill loads, bytes", "", "Bytes that the code loads back",
		func(r *Row) int64 { return r.Kernel.SpillLoadBytes }).costly(),
	count("code_bytes", "Code, bytes", "Code B", "Bytes of the kernel and the functions that it calls",
		func(r *Row) int64 { return r.Kernel.CodeBytes }),
	count("group_size", "Work-group size", "Group", "The work-group size that the occupancy is for",
		func(r *Row) int64 { return r.Needs.GroupSize }),
	count("wave_size", "Wave size", "", "Work-items in a wave or warp",
		func(r *Row) int64 { return r.Needs.WaveSize }),
	count("groups_per_unit", "Groups on a unit", "", "Work-groups that fit on a compute unit at once",
		func(r *Row) int64 { return r.Occupancy.Groups }),
	count("waves_per_simd", "Waves on a SIMD", "", "The most waves that one SIMD has room for",
		func(r *Row) int64 { return r.Occupancy.WavesPerSIMD }),
	count("compiler_waves_per_simd", "Waves, by the compiler", "", "The compiler's own figure for that",
		func(r *Row) int64 { return r.Kernel.CompilerWaves }),
	{
		Column: tabular.Column{Key: "occupancy", Title: "Occupancy", Kind: tabular.Percent},
		Short:  "Occupancy", Meaning: "The share of a unit's waves that can be there at once",
		Class: isa.None, Of: func(r *Row) tabular.Cell { return tabular.Float(r.Occupancy.Share()) },
	},
	{
		Column: tabular.Column{Key: "limited_by", Title: "Limited by"}, Short: "Limited by", Meaning: "What runs out first",
		Class: isa.None, Of: func(r *Row) tabular.Cell { return tabular.String(r.Occupancy.LimitedBy) },
	},
	count("instructions", "Instructions", "Instructions", "Instructions in the code, each counted once however often it runs",
		func(r *Row) int64 { return r.instructions(r.Mix.Total()) }),
}, mixFigures()...)

func mixFigures() (figures []Figure) {
	for i, class := range isa.Classes {
		f := count(class.Key+"_instructions", class.Title, "", class.Meaning, func(r *Row) int64 { return r.instructions(r.Mix[i]) })
		f.Class = isa.Class(i)
		figures = append(figures, f)
	}
	return figures
}

// Says reports whether the figure is worth showing for some rows: it is known of one, and if it is sparse, not zero.
func (f Figure) Says(rows []*Row) bool {
	return slices.ContainsFunc(rows, func(r *Row) bool { return f.Of(r).Type != trace.NullValue && (!f.Sparse || f.Of(r).Int != 0) })
}

// Difference is how much a number differs from that of a base. It is NULL if they are equal or either is unknown.
func (f Figure) Difference(base, r *Row) tabular.Cell {
	from, to := f.Of(base), f.Of(r)
	switch {
	case from.Type != to.Type || from == to:
	case to.Type == trace.IntValue:
		return tabular.Int(to.Int - from.Int)
	case to.Type == trace.FloatValue:
		return tabular.Float(to.Float - from.Float)
	}
	return tabular.Cell{}
}

// Change spells the difference with its sign, or is empty.
func (f Figure) Change(base, r *Row) string {
	switch difference := f.Difference(base, r); difference.Type {
	case trace.FloatValue:
		return units.Change(difference.Float)
	case trace.IntValue:
		if difference.Int > 0 {
			return "+" + f.Show(difference)
		}
		return f.Show(difference)
	}
	return ""
}
