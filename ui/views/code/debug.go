package code

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/kernel/debug"
	"tracedeck/capture/kernel/replay"
	"tracedeck/capture/report"
	"tracedeck/internal/units"
	"tracedeck/ui/codeview"
	"tracedeck/ui/grid"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const consoleLines = 2000

// debugger is the mode in which a dispatch is stepped through.
type debugger struct {
	loaded
	cache  string
	parent context.Context
	// session is nil while a command has it in the background. Cancelling ends it.
	session *debug.Session
	ctx     context.Context
	cancel  context.CancelFunc
	now     stop

	source    *codeview.View
	variables *grid.Table
	console   *widgets.Console
	lines     []widgets.Line
	status    *widgets.Label
	controls  []fyne.Disableable
}

// stop is what a session shows after some commands.
type stop struct {
	debug.State
	session     *debug.Session
	said        string
	breakpoints []int
	variables   []debug.Variable
}

func newDebugger(v *view, d loaded, cache string, opening []string) mode {
	g := &debugger{
		loaded: d, cache: cache, parent: v.capture.Context, cancel: func() {}, source: codeview.New(),
		status:  widgets.NewLabel("", theme.Plain).Truncated(),
		console: widgets.NewConsole("What the debugger and the kernel say appears here."),
		variables: grid.New(grid.Column{Title: "Variable", Width: 110, Mono: true, Unsorted: true},
			grid.Column{Title: "Value", Grow: true, Mono: true, Unsorted: true}),
	}
	g.source.SetText(d.Code.Source, d.Code.Language)
	g.source.Decorate, g.variables.Empty = g.decorate, "No variables here"
	button := func(label string, icon fyne.Resource, tip string, tapped func()) fyne.CanvasObject {
		b := widgets.NewButton(label, icon, tapped).WithTip(tip)
		g.controls = append(g.controls, b)
		return b
	}
	item := widgets.NewEntry("Work-item x,y,z", nil)
	command := widgets.NewEntry("A command, such as print a[3] or help", nil)
	item.OnSubmitted = func(text string) { g.do("workitem " + cmp.Or(strings.TrimSpace(text), "any")) }
	command.OnSubmitted = func(text string) {
		if g.session != nil {
			command.SetText("")
			g.say("> "+text, theme.Accent)
			g.do(text)
		}
	}
	bar := widgets.Columns(theme.Padding, 7, v.backButton(),
		button("Continue", theme.IconPlay, "Run to a breakpoint or a fault", func() { g.do("continue") }),
		button("Next", theme.IconDown, "Run one line, over calls", func() { g.do("next") }),
		button("Step", theme.IconNext, "Run one line, into calls", func() { g.do("step") }),
		button("Breakpoint", theme.IconDot, "Set or clear one at the selected line, or else the current one", g.toggle),
		widgets.IconButton(theme.IconRefresh, "Start the dispatch again", func() { g.start(g.breakCommands()) }),
		widgets.Sized(140, 0, item), g.status)
	g.start(opening)
	return mode{
		object: widgets.Rows(theme.TextInset, 1, bar, widgets.Surface(widgets.SplitRows(0.68,
			widgets.SplitColumns(0.72, g.source, g.variables),
			widgets.Inset(theme.Padding, theme.Padding, widgets.Rows(theme.Padding, 0, g.console, command))))),
		close: func() {
			g.cancel()
			g.source.Close()
			go d.release()
		},
	}
}

func (g *debugger) breakCommands() (commands []string) {
	for _, line := range g.now.breakpoints {
		commands = append(commands, fmt.Sprint("break ", line))
	}
	return commands
}

func (g *debugger) start(commands []string) {
	g.cancel()
	ctx, cancel := context.WithCancel(g.parent)
	g.cancel, g.ctx = cancel, ctx
	g.work("Starting on Oclgrind…", func() (*debug.Session, error) {
		return debug.Start(ctx, g.Dispatch, replay.Recorded(g.Dispatch), g.cache)
	}, commands)
}

func (g *debugger) do(command string) {
	if s := g.session; s != nil {
		g.work("Running…", func() (*debug.Session, error) { return s, nil }, []string{command})
	}
}

func (g *debugger) toggle() {
	defer g.source.Deselect() // which would hide the mark
	switch line := cmp.Or(g.source.Selected()+1, g.now.Line); {
	case line == 0:
		g.say("Select a line first.", theme.Quiet)
	case slices.Contains(g.now.breakpoints, line):
		g.do(fmt.Sprint("clear ", line))
	default:
		g.do(fmt.Sprint("break ", line))
	}
}

// work hands the session to the background for some commands.
func (g *debugger) work(activity string, session func() (*debug.Session, error), commands []string) {
	ctx := g.ctx
	g.setSession(nil)
	g.status.SetText(activity)
	widgets.Go(func() (now stop, err error) {
		now.session, err = session()
		if err != nil {
			return now, err
		}
		return obey(now.session, commands)
	}, func(now stop, err error) {
		if ctx.Err() == nil {
			g.arrive(now, err)
		}
	})
}

func obey(s *debug.Session, commands []string) (now stop, err error) {
	for i := 0; i < len(commands) && err == nil && !s.Ended; i++ {
		var said string
		said, err = s.Do(commands[i])
		now.said += said
	}
	if err == nil && !s.Ended {
		now.breakpoints, err = s.Breakpoints()
	}
	if err == nil {
		now.variables, err = s.Variables()
	}
	now.State, now.session = s.State, s
	return now, err
}

func (g *debugger) setSession(s *debug.Session) {
	g.session = s
	for _, control := range g.controls {
		widgets.SetEnabled(control, s != nil)
	}
}

func (g *debugger) arrive(now stop, err error) {
	g.say(now.said, theme.Plain)
	if err != nil {
		g.say(err.Error(), theme.Bad)
	}
	if err != nil || now.Ended {
		now = stop{State: debug.State{Ended: true}, breakpoints: g.now.breakpoints}
	}
	if now.Line > 0 && now.State != g.now.State {
		g.source.Select(now.Line - 1) // which scrolls to it
		g.source.Deselect()
	}
	g.now = now
	g.setSession(now.session)
	g.status.SetText(now.Where())
	if err != nil {
		g.status.SetText("The debugger has stopped.")
	}
	g.variables.SetRows(len(now.variables), func(i int) grid.Row {
		v := now.variables[i]
		return grid.Row{Cells: []grid.Cell{{Text: v.Name}, {Text: units.Shorten(units.Printable(v.Value), 200), Full: v.Value}}}
	})
	g.source.Refresh()
}

func (g *debugger) say(text string, tone theme.Tone) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			g.lines = append(g.lines, widgets.Line{Text: report.DiffLine(line), Tone: tone})
		}
	}
	g.lines = g.lines[max(0, len(g.lines)-consoleLines):]
	g.console.SetLines(slices.Clone(g.lines))
}

func (g *debugger) decorate(c *paint.Canvas, index int, row paint.Rect) {
	if index+1 == g.now.Line {
		c.Fill(row, theme.Mix(c.Palette.Surface, c.Palette.Warning, 0.25))
	}
	if slices.Contains(g.now.breakpoints, index+1) {
		dot(c, row, c.Palette.Bad)
	}
}
