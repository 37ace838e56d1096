package report

import (
	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

func countersTable(t *trace.Trace) (*tabular.Table, error) {
	names, kernels, err := analysis.Counters(t)
	table := &tabular.Table{
		Columns: []tabular.Column{{Key: "name", Title: "Kernel", Kind: tabular.Name}, {Key: "count", Title: "Count", Kind: tabular.Count}},
	}
	for _, name := range names {
		table.Columns = append(table.Columns, tabular.Column{Key: name, Title: name, Kind: tabular.Quantity})
	}
	for _, k := range kernels {
		row := []tabular.Cell{tabular.String(k.Name), tabular.Int(k.Dispatches)}
		for _, name := range names {
			row = append(row, tabular.Float(k.Mean(name)))
		}
		table.Add(row...)
	}
	return table, err
}

func occupancyTable(t *trace.Trace) (*tabular.Table, error) {
	rows, err := trace.KernelResources.All(t)
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "name", Title: "Kernel", Kind: tabular.Name}, {Key: "local_size", Title: "Group"},
		{Key: "registers", Title: "Registers", Kind: tabular.Count}, {Key: "shared_bytes", Title: "Shared", Kind: tabular.Bytes},
		{Key: "private_bytes", Title: "Private", Kind: tabular.Bytes},
		{Key: "groups_per_unit", Title: "Groups a unit", Kind: tabular.Count},
		{Key: "occupancy", Title: "Occupancy", Kind: tabular.Percent}, {Key: "limited_by", Title: "Limited by"},
	}}
	for _, r := range rows {
		table.Add(tabular.String(r.Kernel), tabular.String(r.LocalSize), tabular.Int(r.Registers),
			tabular.Int(r.StaticSharedBytes+r.DynamicSharedBytes),
			tabular.Int(r.PrivateBytes), tabular.Int(r.GroupsPerUnit), tabular.Float(r.Occupancy), tabular.String(r.LimitedBy))
	}
	return table, err
}
