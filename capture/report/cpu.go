package report

import (
	"context"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

func init() {
	register(View{Name: "functions", About: "CPU samples by function", Table: functionsTable, InSummary: 10, Order: 50})
	register(View{Name: "symbols", About: "the same, with inlined functions folded into their callers", Table: symbolsTable, Order: 51})
	register(View{Name: "modules", About: "CPU samples by program and library", Table: modulesTable, Order: 52})
	register(View{Name: "threads", About: "CPU samples and time on and off the processor by thread", Table: threadsTable, Order: 53})
}

// weightColumn shows weights as what they are: times, sizes or counts.
func weightColumn(key, title string, event trace.CPUEvent) tabular.Column {
	kind, ok := map[string]tabular.Kind{trace.UnitNanoseconds: tabular.Duration, "bytes": tabular.Bytes}[event.Unit]
	if !ok {
		kind, title = tabular.Count, title+" "+event.Name
	}
	return tabular.Column{Key: key, Title: title, Kind: kind}
}

// costTable lays out functions, or modules when they have no name.
func costTable(rows []trace.Function, event trace.CPUEvent) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "name", Title: "Function", Kind: tabular.Name},
		{Key: "module", Title: "Module"},
		{Key: "self_samples", Title: "Samples", Kind: tabular.Count},
		{Key: "total_samples", Hidden: true},
		weightColumn("self_weight", "Self", event),
		{Key: "self_share", Title: "Self %", Kind: tabular.Percent},
		weightColumn("total_weight", "Total", event),
		{Key: "total_share", Title: "Total %", Kind: tabular.Percent},
		{Key: "unit", Hidden: true},
	}}
	var whole profile.Cost
	for _, f := range rows {
		whole.Weight += f.SelfWeight
	}
	share := func(weight int64) tabular.Cell { return tabular.Float(profile.Cost{Weight: weight}.Share(whole)) }
	for _, f := range rows {
		table.Add(tabular.String(f.Name), tabular.String(f.Module), tabular.Int(f.SelfSamples), tabular.Int(f.TotalSamples),
			tabular.Int(f.SelfWeight), share(f.SelfWeight), tabular.Int(f.TotalWeight), share(f.TotalWeight), tabular.String(event.Unit))
	}
	return table
}

func functionsTable(t *trace.Trace) (*tabular.Table, error) {
	events, err := trace.CPUEvents.All(t)
	if err != nil || len(events) == 0 {
		return costTable(nil, trace.CPUEvent{}), err
	}
	functions, err := trace.Functions.All(t)
	return costTable(functions, events[0]), err
}

func sumsTable(t *trace.Trace, sum func(*profile.Tree) []profile.Sum) (*tabular.Table, error) {
	tally, err := profile.TallyAll(context.Background(), t)
	if err != nil {
		return nil, err
	}
	var rows []trace.Function
	for _, s := range sum(tally.Tree(profile.Detail{FoldInlined: true})) {
		rows = append(rows, tally.Row(s))
	}
	return costTable(rows, tally.Event(0)), nil
}

func symbolsTable(t *trace.Trace) (*tabular.Table, error) {
	return sumsTable(t, (*profile.Tree).ByFunction)
}

func modulesTable(t *trace.Trace) (*tabular.Table, error) {
	table, err := sumsTable(t, (*profile.Tree).ByModule)
	if err != nil {
		return nil, err
	}
	table.Columns = table.Columns[1:]
	for i, row := range table.Rows {
		table.Rows[i] = row[1:]
	}
	return table, nil
}

func threadsTable(t *trace.Trace) (*tabular.Table, error) {
	tally, err := profile.TallyAll(context.Background(), t)
	if err != nil {
		return nil, err
	}
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "name", Title: "Thread", Kind: tabular.Name}, {Key: "tid", Title: "TID"},
		{Key: "process", Title: "Process", Kind: tabular.Name}, {Key: "pid", Title: "PID"},
		{Key: "samples", Title: "Samples", Kind: tabular.Count}, {Key: "share", Title: "Share", Kind: tabular.Percent},
		{Key: "running_ns", Title: "Running", Kind: tabular.Duration}, {Key: "blocked_ns", Title: "Blocked", Kind: tabular.Duration},
		{Key: "preempted_ns", Title: "Preempted", Kind: tabular.Duration}, {Key: "switches", Title: "Switches", Kind: tabular.Count},
	}}
	threads, err := tally.Threads(context.Background())
	for _, th := range threads {
		table.Add(tabular.String(th.Name), tabular.Int(th.TID), tabular.String(th.ProcessName), tabular.Int(th.PID),
			tabular.Int(th.Cost.Samples), tabular.Float(th.Cost.Share(tally.Total)),
			tabular.Int(th.RunningNS), tabular.Int(th.BlockedNS), tabular.Int(th.PreemptedNS), tabular.Int(th.Switches))
	}
	return table, err
}
