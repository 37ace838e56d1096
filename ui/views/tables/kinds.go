package tables

import (
	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/viewer/details"
)

// The three views.
var (
	Kernels   = kernels.view(viewer.Kernels, theme.IconKernels)
	Transfers = transfers.view("Transfers", theme.IconTransfers)
	Calls     = calls.view("Calls", theme.IconCalls)
)

// kind is all that tells one of the views from the others.
type kind[T any] struct {
	table *trace.Events[T]
	// group titles the names that statistics go by. One and many are the words for the events.
	group, one, many string
	id               func(*T) trace.ID
	// traitsOf reads only the name's column, the times and traitColumns.
	traitsOf     func(*api.Set, *T) traits
	nameColumn   string
	traitColumns []string
	columns      []column[T]

	// These are set once the kind is opened for a capture.
	apis     *api.Set
	counters *analysis.DispatchCounters // nil unless the capture has some
}

func (k *kind[T]) traits(row *T) traits { return k.traitsOf(k.apis, row) }

// open returns the kind as it is for one capture.
func (k kind[T]) open(t *trace.Trace) (*kind[T], error) {
	apis, err := api.Read(t)
	if err != nil {
		return nil, err
	}
	k.apis = apis
	return k.withCounters(t)
}

// traits is what the filters and the charts need of an event.
type traits struct {
	name, timing   trace.Str
	startNS, endNS int64
	// other is a second text that the search looks at.
	other trace.Str
	// faulty is set for an event that failed or never finished.
	faulty bool
}

var kernels = kind[trace.Dispatch]{
	table: trace.Dispatches, group: "Kernel", one: "launch", many: "launches",
	id: func(d *trace.Dispatch) trace.ID { return d.ID },
	traitsOf: func(_ *api.Set, d *trace.Dispatch) traits {
		return traits{
			name: d.Name, timing: d.Timing, startNS: d.StartNS, endNS: d.EndNS,
			other: d.GlobalSize, faulty: failedOrUnfinished(d.Status),
		}
	},
	nameColumn: "name", traitColumns: []string{"timing", "global_size", "status"},
	columns: []column[trace.Dispatch]{
		number("Id", 76, plain, func(d *trace.Dispatch) int64 { return int64(d.ID) }).
			explained("The dispatch's number in every view, in SQL and for --dispatch"),
		name("Kernel", 220, func(d *trace.Dispatch) trace.Str { return d.Name }, "name"),
		start(func(d *trace.Dispatch) int64 { return d.StartNS }),
		duration(func(d *trace.Dispatch) int64 { return trace.Duration(d.StartNS, d.EndNS) }),
		wait(func(d *trace.Dispatch) int64 { return trace.Duration(d.QueuedNS, d.StartNS) }),
		size("Global size", 124, func(d *trace.Dispatch) trace.Str { return d.GlobalSize }, "global_size").
			explained("In work-items"),
		size("Local size", 96, func(d *trace.Dispatch) trace.Str { return d.LocalSize }, "local_size").
			explained("Empty where the program left it to the driver"),
		queue(func(d *trace.Dispatch) trace.ID { return d.Queue }),
		status(func(d *trace.Dispatch) trace.Str {
			if d.Status == trace.StatusDone && d.Timing != trace.TimingMeasured && d.Timing != 0 {
				return d.Timing
			}
			return d.Status
		}, "timing"),
	},
}

var transfers = kind[trace.Transfer]{
	table: trace.Transfers, group: "Kind", one: "transfer", many: "transfers",
	id: func(x *trace.Transfer) trace.ID { return x.ID },
	traitsOf: func(_ *api.Set, x *trace.Transfer) traits {
		return traits{name: x.Kind, startNS: x.StartNS, endNS: x.EndNS, other: x.Name, faulty: failedOrUnfinished(x.Status)}
	},
	nameColumn: "kind", traitColumns: []string{"name", "status"},
	columns: []column[trace.Transfer]{
		number("Id", 76, plain, func(x *trace.Transfer) int64 { return int64(x.ID) }),
		name("Kind", 100, func(x *trace.Transfer) trace.Str { return x.Kind }, "kind"),
		text("Command", 180, func(x *trace.Transfer) trace.Str { return x.Name }, "name").growing(),
		start(func(x *trace.Transfer) int64 { return x.StartNS }),
		duration(func(x *trace.Transfer) int64 { return trace.Duration(x.StartNS, x.EndNS) }),
		number("Size", 90, units.Bytes, func(x *trace.Transfer) int64 { return x.Bytes }, "bytes"),
		number("Bandwidth", 104, rate, func(x *trace.Transfer) int64 { return whole(details.Bandwidth(x)) },
			"kind", "bytes", "start_ns", "end_ns"),
		wait(func(x *trace.Transfer) int64 { return trace.Duration(x.QueuedNS, x.StartNS) }),
		queue(func(x *trace.Transfer) trace.ID { return x.Queue }),
		status(func(x *trace.Transfer) trace.Str { return x.Status }),
	},
}

var calls = kind[trace.Call]{
	table: trace.Calls, group: "Function", one: "call", many: "calls",
	id: func(c *trace.Call) trace.ID { return c.ID },
	traitsOf: func(apis *api.Set, c *trace.Call) traits {
		return traits{
			name: c.Name, startNS: c.StartNS, endNS: c.EndNS, other: c.ResultName,
			faulty: apis.Failed(c) || c.EndNS == trace.Null,
		}
	},
	nameColumn: "name", traitColumns: []string{"api", "result", "result_name"},
	columns: []column[trace.Call]{
		number("Id", 84, plain, func(c *trace.Call) int64 { return int64(c.ID) }),
		name("Function", 220, func(c *trace.Call) trace.Str { return c.Name }, "name"),
		start(func(c *trace.Call) int64 { return c.StartNS }),
		duration(func(c *trace.Call) int64 { return trace.Duration(c.StartNS, c.EndNS) }),
		number("Thread", 80, plain, func(c *trace.Call) int64 { return c.TID }, "tid"),
		{
			Column: grid.Column{Title: "Result", Width: 190, Grow: true}, needs: []string{"result"},
			key: func(*trace.Trace) func(*trace.Call) int64 { return func(c *trace.Call) int64 { return c.Result } },
			cell: func(t source, c *trace.Call) (grid.Cell, error) {
				result, tone := details.Result(t.Trace, t.apis, c)
				return grid.Cell{Text: result, Tone: tone}, nil
			},
		},
		{
			Column: grid.Column{Title: "Arguments", Width: 260, Grow: true, Unsorted: true},
			cell: func(t source, c *trace.Call) (grid.Cell, error) {
				args, err := t.CallArgs(c.ID)
				return grid.Cell{Text: args.String(), Tone: theme.Quiet}, err
			},
		},
	},
}

func failedOrUnfinished(status trace.Str) bool {
	return status == trace.StatusFailed || status == trace.StatusUnfinished
}
