package report

import (
	"context"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// What a function's two costs mean.
const (
	SelfTip  = "Samples taken in its own code"
	TotalTip = "Samples taken in it or in anything that it called"
)

// CostFields lists the columns of a function's or a module's costs: each as a weight, and as a share of a whole.
func CostFields(whole func() profile.Cost) []Field[trace.Function] {
	type function = trace.Function
	share := func(weight int64) float64 { return profile.Cost{Weight: weight}.Share(whole()) }
	return []Field[function]{
		intField("self_weight", "Self", tabular.Count, func(f *function) int64 { return f.SelfWeight }).
			explained(SelfTip),
		floatField("self_share", "Self %", tabular.Percent, func(f *function) float64 { return share(f.SelfWeight) }).
			explained(SelfTip),
		intField("total_weight", "Total", tabular.Count, func(f *function) int64 { return f.TotalWeight }).
			explained(TotalTip),
		floatField("total_share", "Total %", tabular.Percent, func(f *function) float64 { return share(f.TotalWeight) }).
			explained(TotalTip),
	}
}

// weightColumn shows weights as what they are: times, sizes or counts.
func weightColumn(column tabular.Column, event trace.CPUEvent) tabular.Column {
	switch event.Unit {
	case trace.UnitNanoseconds:
		column.Kind = tabular.Duration
	case "bytes":
		column.Kind = tabular.Bytes
	default:
		column.Title += " " + event.Name
	}
	return column
}

// costTable lays out functions, or modules when they have no name.
func costTable(rows []trace.Function, event trace.CPUEvent) *tabular.Table {
	type function = trace.Function
	var whole profile.Cost
	for _, f := range rows {
		whole.Weight += f.SelfWeight
	}
	fields := []Field[function]{
		textField("name", "Function", tabular.Name, func(f *function) string { return f.Name }),
		textField("module", "Module", tabular.Plain, func(f *function) string { return f.Module }),
		intField("self_samples", "Samples", tabular.Count, func(f *function) int64 { return f.SelfSamples }),
		intField("total_samples", "", tabular.Plain, func(f *function) int64 { return f.TotalSamples }).shownIf(false),
	}
	for _, cost := range CostFields(func() profile.Cost { return whole }) {
		if cost.Kind == tabular.Count {
			cost.Column = weightColumn(cost.Column, event)
		}
		fields = append(fields, cost)
	}
	unit := textField("unit", "", tabular.Plain, func(*function) string { return event.Unit })
	return tabulate(append(fields, unit.shownIf(false)), rows)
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
