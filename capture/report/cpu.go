package report

import (
	"context"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// weightColumn shows weights as what they are: times, sizes or counts.
func weightColumn(key, title string, event trace.CPUEvent) tabular.Column {
	switch event.Unit {
	case trace.UnitNanoseconds:
		return tabular.Column{Key: key, Title: title, Kind: tabular.Duration}
	case "bytes":
		return tabular.Column{Key: key, Title: title, Kind: tabular.Bytes}
	}
	return tabular.Column{Key: key, Title: title + " " + event.Name, Kind: tabular.Count}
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
	threads, err := tally.Threads(context.Background())
	return tabulate(ThreadFields(func() profile.Cost { return tally.Total }), threads), err
}

// ThreadFields lists the columns of a table of threads, whose shares are of a whole. The first two name the thread.
func ThreadFields(whole func() profile.Cost) []Field[profile.Thread] {
	type thread = profile.Thread
	return []Field[thread]{
		textField("name", "Thread", tabular.Name, func(t *thread) string { return t.Name }),
		intField("tid", "TID", tabular.Plain, func(t *thread) int64 { return t.TID }),
		textField("process", "Process", tabular.Name, func(t *thread) string { return t.ProcessName }),
		intField("pid", "PID", tabular.Plain, func(t *thread) int64 { return t.PID }),
		intField("samples", "Samples", tabular.Count, func(t *thread) int64 { return t.Cost.Samples }),
		floatField("share", "Share", tabular.Percent, func(t *thread) float64 { return t.Cost.Share(whole()) }),
		intField("running_ns", "Running", tabular.Duration, func(t *thread) int64 { return t.RunningNS }).
			explained("Time on a processor"),
		intField("blocked_ns", "Blocked", tabular.Duration, func(t *thread) int64 { return t.BlockedNS }).
			explained("Time spent waiting for a lock, a device, input or a timer"),
		intField("preempted_ns", "Preempted", tabular.Duration, func(t *thread) int64 { return t.PreemptedNS }).
			explained("Time spent ready to run, while others had the processor"),
		intField("switches", "Switches", tabular.Count, func(t *thread) int64 { return t.Switches }).
			explained("How often it left its processor"),
	}
}
