package frames

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/frames"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// fewNodes is the size up to which a tree starts out wholly open.
const fewNodes = 500

// branch is an event or, with no id, a frame.
type branch struct {
	frames.Node
	open   bool
	rootNS int64 // the length that its bar is a share of
}

type tree struct {
	capture  *viewer.Capture
	object   fyne.CanvasObject
	table    *grid.Table
	branches []branch
	shown    []int
}

func newTree(c *viewer.Capture) *tree {
	t := &tree{capture: c, table: grid.New(
		grid.Column{Title: "Event", Width: 260, Grow: true, Unsorted: true},
		grid.Column{Title: "Command", Width: 190, Unsorted: true},
		grid.Column{Title: "Size", Width: 140, Unsorted: true},
		grid.Column{Title: "Start", Width: 90, Numeric: true, Unsorted: true},
		grid.Column{
			Title: "Time", Tip: "On the device; for a frame, from one present to the next",
			Width: 130, Numeric: true, Unsorted: true,
		},
		grid.Column{Title: "Progress", Width: 80, Unsorted: true},
	)}
	t.object, t.table.Empty = widgets.Surface(t.table), "Nothing was submitted here"
	t.table.OnToggle = func(row int) {
		b := &t.branches[t.shown[row]]
		b.open = !b.open
		t.flatten()
	}
	link(c, t.table, func(row int) *trace.QueueEvent { return &t.branches[t.shown[row]].QueueEvent })
	return t
}

// link makes a table's rows select their events, and show them on the timeline when activated.
func link(c *viewer.Capture, table *grid.Table, eventAt func(row int) *trace.QueueEvent) {
	with := func(act func(viewer.Event)) func(int) {
		return func(row int) {
			if row >= 0 && eventAt(row).Row != 0 {
				act(viewer.Event{Table: frames.TableOf(c.Trace, eventAt(row)), ID: eventAt(row).Row})
			}
		}
	}
	table.OnSelect = with(func(e viewer.Event) { c.Select(func(s *viewer.Selection) { s.Event = e }) })
	table.OnActivate = with(c.JumpToEvent)
}

// set puts the submits of each frame under a branch for it.
func (t *tree) set(nodes []frames.Node, all []frames.Frame, oneFrame bool) {
	known := map[frames.Scope]*frames.Frame{}
	for i := range all {
		known[frames.Scope{Process: all[i].Process, Index: all[i].Index}] = &all[i]
	}
	t.branches = t.branches[:0]
	var current *frames.Frame
	var rootNS int64
	for _, n := range nodes {
		f := known[frames.Scope{Process: n.Process, Index: n.Frame}]
		if f != nil && f != current {
			frame := trace.QueueEvent{Frame: f.Index, StartNS: f.StartNS, EndNS: f.EndNS}
			t.branches = append(t.branches, branch{Node: frames.Node{QueueEvent: frame}, open: oneFrame || len(all) == 1})
		}
		current = f
		if f != nil {
			n.Depth++
			rootNS = f.DeviceNS
		} else if n.Depth == 0 {
			rootNS = trace.Duration(n.StartNS, n.EndNS)
		}
		t.branches = append(t.branches, branch{n, len(nodes) <= fewNodes, rootNS})
	}
	t.table.Select(-1)
	t.flatten()
	t.follow(t.capture.Selection().Event)
}

func (t *tree) flatten() {
	t.shown = t.shown[:0]
	for i := 0; i < len(t.branches); {
		b := &t.branches[i]
		t.shown = append(t.shown, i)
		for i++; !b.open && i < len(t.branches) && t.branches[i].Depth > b.Depth; {
			i++
		}
	}
	t.table.SetRows(len(t.shown), t.row)
}

// follow opens the way to an event that another view has selected.
func (t *tree) follow(e viewer.Event) {
	at := slices.IndexFunc(t.branches, func(b branch) bool {
		return b.Row == e.ID && frames.TableOf(t.capture.Trace, &b.QueueEvent) == e.Table
	})
	if row := t.table.Selected(); at < 0 || row >= 0 && t.shown[row] == at {
		return
	}
	for i, depth := at, t.branches[at].Depth; i >= 0 && depth > 0; i-- {
		if b := &t.branches[i]; b.Depth < depth {
			b.open, depth = true, b.Depth
		}
	}
	t.flatten()
	t.table.Select(slices.Index(t.shown, at))
}

var progressTones = map[string]theme.Tone{trace.ProgressFinished: theme.Quiet, trace.ProgressInFlight: theme.Bad}

func (t *tree) row(row int) grid.Row {
	at, text := t.shown[row], t.capture.Trace.Text
	b := &t.branches[at]
	name := grid.Cell{Text: units.Printable(text(b.Name))}
	command := grid.Cell{Text: text(b.Command), Tone: theme.Quiet}
	switch {
	case b.ID == 0:
		name.Text = "Frame " + units.Count(b.Frame)
	case b.Command == 0:
		command.Text = text(b.Kind)
	case frames.IsDispatch(&b.QueueEvent):
		name.Swatch = text(b.Name)
	}
	ns, progress := trace.Duration(b.StartNS, b.EndNS), text(b.Progress)
	took := grid.Cell{Text: units.Duration(ns)}
	if ns > 0 && b.rootNS > 0 {
		took.Bar = min(1, float64(ns)/float64(b.rootNS))
	}
	state := grid.Leaf
	if at+1 < len(t.branches) && t.branches[at+1].Depth > b.Depth {
		state = grid.Collapsed
		if b.open {
			state = grid.Expanded
		}
	}
	return grid.Row{Depth: b.Depth, Branch: state, Cells: []grid.Cell{
		name, command, {Text: text(b.Detail)}, {Text: units.Duration(b.StartNS)}, took,
		{Text: strings.ReplaceAll(progress, "_", " "), Tone: progressTones[progress]},
	}}
}
