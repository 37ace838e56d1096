package report

import (
	"math"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

func rooflineTable(t *trace.Trace) (*tabular.Table, error) {
	points, err := analysis.Roofline(t)
	return RooflineTable(points), err
}

// RooflineTable has a row for each point.
func RooflineTable(points []analysis.RoofPoint) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "name", Title: "Kernel", Kind: tabular.Name}, {Key: "precision", Title: "Type"},
		{Key: "flops_per_byte", Title: "FLOP/B", Kind: tabular.Quantity},
		{Key: "gflops_per_second", Title: "GFLOP/s", Kind: tabular.Quantity},
		{Key: "bytes_per_second", Title: "Bandwidth", Kind: tabular.Rate}, {Key: "roof", Title: "Roof"},
		{Key: "share", Title: "Reached", Kind: tabular.Percent},
		{Key: "note", Title: "Note", Sparse: true}, {Key: "flops", Hidden: true}, {Key: "bytes", Hidden: true},
		{Key: "peak_gflops_per_second", Hidden: true}, {Key: "peak_bytes_per_second", Hidden: true},
	}}
	for _, p := range points {
		roof, share := p.Roof()
		intensity, note := p.Intensity(), ""
		if math.IsInf(intensity, 0) {
			intensity, note = math.NaN(), "stayed in the caches"
		}
		if p.Tensor {
			note = "tensor work is not counted"
		}
		table.Add(tabular.String(p.Name), tabular.String(p.Precision), tabular.Float(intensity),
			tabular.Float(p.Rate()/1e9), tabular.Float(p.Bytes/p.Seconds),
			tabular.String(roof), tabular.Float(share), tabular.String(note), tabular.Float(p.Flops), tabular.Float(p.Bytes),
			tabular.Float(p.PeakFlops/1e9), tabular.Float(p.PeakBytes))
	}
	return table
}
