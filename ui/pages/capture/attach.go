package capture

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"tracedeck/app"
	"tracedeck/app/machine"
	engine "tracedeck/capture/engine"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

const processRefresh = 2 * time.Second

// attacher is the dialog that picks a running process.
type attacher struct {
	page     *Page
	on       machine.Machine
	dialog   *widgets.Dialog
	search   *widgets.Entry
	table    *grid.Table
	advice   *widgets.Banner
	plan     *planForm
	proceed  *widgets.Button
	useCPU   *widgets.Button
	listing  widgets.Latest[[]app.Process]
	all      []app.Process
	shown    []app.Process
	selected app.Process
	entry    application // the selected process's, with the workflow chosen here
}

// AskToAttach shows the list of processes.
func (p *Page) AskToAttach() { p.onMachine(p.showProcesses) }

func (p *Page) showProcesses(m machine.Machine) {
	title := "Attach to a running program"
	if m.Name() != "" {
		title += " on " + m.Name()
	}
	a := &attacher{page: p, on: m, advice: widgets.NewBanner(theme.Quiet, "")}
	a.search = widgets.SearchEntry("Search by name, pid or arguments", func(string) { a.filter(true) })
	a.search.OnSubmitted = func(string) { a.attach() }
	a.table = grid.New(
		grid.Column{Title: "Process", Width: 170}, grid.Column{Title: "PID", Width: 76, Numeric: true},
		grid.Column{Title: "Agent", Width: 130}, grid.Column{Title: "Command", Width: 200, Grow: true})
	a.table.Empty = "No process matches."
	a.table.OnSelect = func(row int) { a.choose(a.shown[row]) }
	a.table.OnActivate = func(int) { a.attach() }
	a.plan = newPlanForm(a.update, func(w workflows.Workflow) {
		a.entry.Workflow = w.ID
		a.plan.show(a.entry, p.stored.workflows)
		a.update()
	}, nil)
	a.plan.runsRow.Hide()
	a.plan.show(a.entry, p.stored.workflows)
	a.useCPU = widgets.NewButton("Use the CPU workflow", theme.IconChip, func() { a.plan.workflow.SetSelected("CPU") })
	a.proceed = widgets.PrimaryButton("Attach and capture", theme.IconAttach, a.attach)
	a.update()

	content := widgets.Rows(theme.TextInset, 1, a.search, widgets.Surface(a.table), a.advice, a.plan.object)
	a.dialog = widgets.ShowDialog(p.host.Window(), title, "Cancel", fyne.NewSize(860, 620), content, a.proceed)
	stop := widgets.Every(processRefresh, a.reload)
	a.dialog.OnClosed = func() {
		stop()
		a.listing.Cancel()
	}
	p.host.Window().Canvas().Focus(a.search)
	a.reload()
}

func (a *attacher) reload() {
	if a.listing.Busy() {
		return
	}
	a.listing.Run(func(context.Context) ([]app.Process, error) { return a.on.Processes() }, func(all []app.Process, err error) {
		first := a.all == nil
		a.all = all
		a.filter(first)
		if err != nil {
			a.advice.Set(theme.Bad, err.Error())
		}
	})
}

// filter keeps the selected process if it is still listed. Otherwise it selects the first if the user has just asked
// for that; a list that changes by itself must not put another process under the button.
func (a *attacher) filter(selectFirst bool) {
	a.shown = slices.DeleteFunc(slices.Clone(a.all), func(p app.Process) bool {
		return !widgets.Matches(fmt.Sprint(p.Name, " ", p.PID, " ", strings.Join(p.Args, " ")), a.search.Text)
	})
	a.table.SetRows(len(a.shown), func(i int) grid.Row { return processRow(a.shown[i]) })
	row := slices.IndexFunc(a.shown, func(p app.Process) bool { return p.PID == a.selected.PID })
	if row < 0 && selectFirst && len(a.shown) > 0 && (a.search.Text != "" || a.shown[0].Agent != engine.NoAgent) {
		row = 0
	}
	if row != a.table.Selected() {
		a.table.Select(row)
	}
	if row < 0 {
		a.choose(app.Process{})
	} else {
		a.choose(a.shown[row])
	}
}

func processRow(p app.Process) grid.Row {
	agent := [...]grid.Cell{
		engine.NoAgent: {Text: "none", Tone: theme.Quiet}, engine.Dormant: {Text: "dormant: ready", Tone: theme.Good},
		engine.Watched:  {Text: "being watched", Tone: theme.Accent},
		engine.Captured: {Text: "being captured", Tone: theme.Warning},
	}[p.Agent]
	command := grid.Cell{Text: units.Printable(strings.Join(p.Args, " ")), Tone: theme.Quiet}
	return grid.Row{Cells: []grid.Cell{{Text: units.Printable(p.Name)}, {Text: strconv.Itoa(p.PID)}, agent, command}}
}

func (a *attacher) choose(process app.Process) {
	if process.PID != a.selected.PID && process.PID != 0 {
		a.entry = a.on.BindingOf(process.Running).Application
		a.plan.show(a.entry, a.page.stored.workflows)
	}
	a.selected = process
	a.update()
}

// update says what attaching would capture, and allows it if that is anything.
func (a *attacher) update() {
	wanted, badPlan := a.plan.plan()
	name, possible := units.Printable(a.selected.Name), true
	tone, text := theme.Good, name+" can be captured as often as you like, and runs on afterwards."
	var actions []fyne.CanvasObject
	switch {
	case a.selected.PID == 0:
		tone = theme.Quiet
		text = "Choose a process. One has an agent if it was launched here, " +
			"or from a shell that has run " + a.on.Setup() + "."
		possible = false
	case a.selected.Agent == engine.Captured:
		tone, text, possible = theme.Warning, name+" is being captured already. Stop that capture first.", false
	case a.selected.Agent == engine.Watched:
		tone, text = theme.Accent, "Watch is capturing "+name+". Attaching saves that capture and starts another."
	case a.selected.Agent == engine.NoAgent && app.Samples(wanted.workflow):
		tone, text = theme.Accent, name+" has no agent, so the capture will hold its CPU samples and none of its GPU work."
	case a.selected.Agent == engine.NoAgent:
		tone = theme.Warning
		text = name + " has no agent, so its GPU work cannot be captured. " + engine.NoAgentAdvice
		possible = false
		actions = append(actions, a.useCPU)
	}
	a.advice.Set(tone, text, actions...)
	widgets.SetEnabled(a.proceed, possible && badPlan == nil)
}

func (a *attacher) attach() {
	if a.proceed.Disabled() {
		return
	}
	wanted, _ := a.plan.plan() // the button is off while it is bad
	request := wanted.request(a.entry)
	request.PID = a.selected.PID
	a.dialog.Close()
	a.page.start(a.on, "Cannot attach to "+a.selected.Name, func() (app.Request, error) { return request, nil })
}
