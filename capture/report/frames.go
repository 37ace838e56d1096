package report

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/analysis/frames"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// MostExpensive is how many commands the list of the most expensive holds.
const MostExpensive = 100

func eventsTable(t *trace.Trace) (*tabular.Table, error) {
	nodes, _, err := frames.Tree(context.Background(), t, frames.Scope{}, math.MaxInt)
	return treeTable(t, nodes), err
}

func expensiveTable(t *trace.Trace) (*tabular.Table, error) {
	events, err := frames.Expensive(context.Background(), t, frames.Scope{}, MostExpensive)
	return ExpensiveTable(t, events), err
}

func barriersTable(t *trace.Trace) (*tabular.Table, error) {
	groups, err := frames.Barriers(context.Background(), t, frames.Scope{})
	return BarriersTable(t, groups), err
}

func pipelinesTable(t *trace.Trace) (*tabular.Table, error) {
	pipelines, err := frames.Pipelines(context.Background(), t, frames.Scope{})
	return PipelinesTable(t, pipelines), err
}

func durationColumn(key, title string) tabular.Column {
	return tabular.Column{Key: key, Title: title, Kind: tabular.Duration}
}

func countColumn(key, title string) tabular.Column {
	return tabular.Column{Key: key, Title: title, Kind: tabular.Count}
}

func frameTimesTable(t *trace.Trace) (*tabular.Table, error) {
	rows, err := trace.Frames.All(t)
	byProcess := map[trace.ID][]frames.Frame{}
	var processes []trace.ID
	for _, row := range rows {
		if byProcess[row.Process] == nil {
			processes = append(processes, row.Process)
		}
		byProcess[row.Process] = append(byProcess[row.Process], frames.Frame{Frame: row})
	}
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "process_id", Title: "Process", Hidden: len(processes) < 2}, countColumn("frames", "Frames"),
		durationColumn("median_ns", "Median"), durationColumn("p95_ns", "P95"),
		durationColumn("p99_ns", "P99"), durationColumn("max_ns", "Max"),
	}}
	for _, process := range processes {
		p := frames.Spread(byProcess[process])
		table.Add(tabular.Int(process), tabular.Int(len(byProcess[process])),
			tabular.Int(p.MedianNS), tabular.Int(p.P95NS), tabular.Int(p.P99NS), tabular.Int(p.MaxNS))
	}
	return table, err
}

func framesTable(t *trace.Trace) (*tabular.Table, error) {
	all, err := frames.Read(context.Background(), t)
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "process_id", Title: "Process", Hidden: len(all) == 0 || all[0].Process == all[len(all)-1].Process},
		countColumn("idx", "Frame"), durationColumn("start_ns", "Start"), durationColumn("duration_ns", "Time"),
		durationColumn("device_ns", "Device time"), countColumn("submits", "Submits"), countColumn("dispatches", "Dispatches"),
	}}
	for _, f := range all {
		table.Add(tabular.Int(f.Process), tabular.Int(f.Index), tabular.Int(f.StartNS), tabular.Int(trace.Duration(f.StartNS, f.EndNS)),
			tabular.Int(f.DeviceNS), tabular.Int(f.Submits), tabular.Int(f.Dispatches))
	}
	return table, err
}

var eventColumns = []tabular.Column{
	{Key: "name", Title: "Event", Kind: tabular.Name}, {Key: "kind", Title: "Kind"}, {Key: "command", Title: "Command", Sparse: true},
	{Key: "detail", Title: "Size", Sparse: true}, {Key: "frame", Title: "Frame", Kind: tabular.Count, Sparse: true},
	durationColumn("start_ns", "Start"), durationColumn("duration_ns", "Time"), {Key: "id", Hidden: true},
}

func eventCells(t *trace.Trace, e *trace.QueueEvent) []tabular.Cell {
	text := func(s trace.Str) tabular.Cell { return tabular.String(t.Text(s)) }
	return []tabular.Cell{
		text(e.Name), text(e.Kind), text(e.Command), text(e.Detail), tabular.Int(e.Frame),
		tabular.Int(e.StartNS), tabular.Int(trace.Duration(e.StartNS, e.EndNS)), tabular.Int(e.ID),
	}
}

// indented shows a node's depth in its name, as text has no other way to.
func indented(t *trace.Trace, n *frames.Node) tabular.Cell {
	return tabular.String(strings.Repeat("  ", n.Depth) + t.Text(n.Name))
}

func treeTable(t *trace.Trace, nodes []frames.Node) *tabular.Table {
	table := &tabular.Table{Columns: append(slices.Clone(eventColumns), tabular.Column{Key: "depth", Hidden: true})}
	for i := range nodes {
		cells := append(eventCells(t, &nodes[i].QueueEvent), tabular.Int(nodes[i].Depth))
		cells[0] = indented(t, &nodes[i])
		table.Add(cells...)
	}
	return table
}

// ExpensiveTable lays out commands.
func ExpensiveTable(t *trace.Trace, events []trace.QueueEvent) *tabular.Table {
	table := &tabular.Table{Columns: eventColumns}
	for i := range events {
		table.Add(eventCells(t, &events[i])...)
	}
	return table
}

var groupColumns = []tabular.Column{countColumn("count", "Count"), durationColumn("total_ns", "Total"), durationColumn("max_ns", "Max")}

// BarriersTable lays out groups of barriers.
func BarriersTable(t *trace.Trace, groups []frames.Group) *tabular.Table {
	table := &tabular.Table{Columns: slices.Concat(
		[]tabular.Column{{Key: "name", Title: "Barrier", Kind: tabular.Name}, {Key: "detail", Title: "Also"}}, groupColumns)}
	for _, g := range groups {
		table.Add(tabular.String(t.Text(g.Longest.Name)), tabular.String(t.Text(g.Longest.Detail)),
			tabular.Int(g.Count), tabular.Int(g.TotalNS), tabular.Int(g.MaxNS))
	}
	return table
}

// PipelinesTable lays out pipelines.
func PipelinesTable(t *trace.Trace, pipelines []frames.Pipeline) *tabular.Table {
	table := &tabular.Table{Columns: slices.Concat([]tabular.Column{{Key: "name", Title: "Pipeline", Kind: tabular.Name}}, groupColumns,
		[]tabular.Column{countColumn("registers", "Registers"), {Key: "stages", Title: "Stages"}, {Key: "hash", Title: "Hash"}})}
	for _, p := range pipelines {
		var stages []string
		for _, stage := range p.Stages {
			stages = append(stages, stage.Stage)
		}
		table.Add(tabular.String(t.Text(p.Longest.Name)), tabular.Int(p.Count), tabular.Int(p.TotalNS), tabular.Int(p.MaxNS),
			tabular.Int(p.Registers()), tabular.String(strings.Join(slices.Compact(stages), ", ")),
			tabular.String(t.Text(p.Longest.Pipeline)))
	}
	return table
}

func crashTable(t *trace.Trace) (*tabular.Table, error) {
	nodes, err := frames.Unfinished(context.Background(), t)
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "name", Title: "Unfinished work", Kind: tabular.Name}, {Key: "kind", Title: "Kind"}, {Key: "progress", Title: "Progress"},
		durationColumn("duration_ns", "Time"), {Key: "queue_id", Title: "Queue"}, {Key: "frame", Title: "Frame", Sparse: true},
		{Key: "id", Hidden: true}, {Key: "depth", Hidden: true},
	}}
	for i, n := range nodes {
		table.Add(indented(t, &nodes[i]), tabular.String(t.Text(n.Kind)), tabular.String(t.Text(n.Progress)),
			tabular.Int(trace.Duration(n.StartNS, n.EndNS)), tabular.Int(n.Queue), tabular.Int(n.Frame),
			tabular.Int(n.ID), tabular.Int(n.Depth))
	}
	return table, err
}

func crashText(out io.Writer, t *trace.Trace) error {
	table, err := crashTable(t)
	if err != nil {
		return err
	}
	text := "The capture has no Vulkan work that was left unfinished."
	if len(table.Rows) > 0 {
		text = t.Meta(trace.MetaEnding) + " These submits had not finished when they were last seen. Progress is known only at " +
			"labels outside render passes, so some of what is in flight may have finished or not begun."
	}
	if _, err := io.WriteString(out, wrap(strings.TrimSpace(text), 0)+"\n"); err != nil || len(table.Rows) == 0 {
		return err
	}
	return table.Write(out, tabular.Text)
}
