// Package capture is the Capture page: the user's applications, how each is launched and what is captured from it,
// and the programs that are being captured now, whether launched here, attached to or seen by Watch.
package capture

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/internal/field"
	"tracedeck/internal/words"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

const (
	sidebarWidth  = 224
	recentWidth   = 270
	monitorHeight = 240 // the least; the page scrolls rather than give it less

	// The switches' names in the window's saved state.
	watchName    = "watch"
	stopEndsName = "stop-ends-program"
)

// Page is the Capture page. It lives as long as the window, since captures go on while other pages are on show.
type Page struct {
	host.Content
	host     host.Host
	app      *app.App
	settings settings.Settings
	activity func(string)

	stored   stored
	selected string // an application's File
	loading  widgets.Latest[stored]

	sessions          []*session
	current           *session // on show in the monitor
	recorders         recorders
	starting, polling bool
	closing           bool
	lastSaved         time.Time

	site              *site
	list              *widgets.ItemList
	remove            *widgets.Button
	problems, ownTurn *widgets.Banner
	welcome, setup    fyne.CanvasObject
	program           *programForm
	plan              *planForm
	stopEnds          *widget.Check
	command           widgets.CodeLine
	monitor           *monitor
	recent            *recentList
	watch             *watchSwitch
	hotkey            *hotkeyNote
}

// stored is what the page reads from the user's files.
type stored struct {
	applications []application
	workflows    []workflows.Workflow
	problems     []error
}

// New returns the page as it was left. Activity is told in a few words what is being captured, or "".
func New(h host.Host, a *app.App, state settings.Window, activity func(string)) *Page {
	p := &Page{host: h, app: a, activity: activity, selected: state.Application}
	p.site = p.newSite()
	p.program = newProgramForm(p.withBrowse, p.updateCommand, p.editApplication)
	p.plan = newPlanForm(p.updateCommand, p.bind, p.keepTrigger)
	p.stopEnds = &widget.Check{Text: "Stop also ends the program", Checked: state.Shown[stopEndsName]}
	p.command, p.recent, p.problems = widgets.NewCodeLine(""), newRecentList(h), widgets.NewBanner(theme.Warning, "")
	p.monitor, p.watch, p.hotkey = newMonitor(p), p.newWatchSwitch(), &hotkeyNote{Label: widgets.Note("").Small()}

	following, stop := context.WithCancel(context.Background())
	a.OnStoreChange(following, widgets.Coalesce(p.reload))
	a.OnLibraryChange(following, widgets.Coalesce(p.reloadRecent))
	p.Content = host.Content{
		Object: widgets.Columns(0, 2, p.newSidebar(), widgets.Rule(), p.newMain()),
		Shown:  p.reload,
		Closed: func() {
			stop()
			p.close()
		},
	}
	p.reload()
	p.setWatching(state.Shown[watchName])
	return p
}

// close returns once every capture in progress is saved.
func (p *Page) close() {
	_ = p.program.commitAll() // nobody is left to tell of a bad value
	p.hotkey.drop()
	p.closing = true
	p.site.connecting.Cancel()
	p.recorders.saveAll()
	for _, remote := range p.site.remotes {
		remote.Close()
	}
	for _, s := range p.sessions {
		s.removeOutput()
	}
}

// Remember adds the page's part to the window's state.
func (p *Page) Remember(state *settings.Window) {
	state.Application, state.Shown[watchName] = p.selected, p.watch.on && p.site.name == ""
	state.Shown[stopEndsName] = p.stopEnds.Checked
}

// commitOrSay stores the form before another entry takes it.
func (p *Page) commitOrSay() {
	if err := p.program.commitAll(); err != nil {
		p.host.Notify("Not saved. " + strings.ReplaceAll(err.Error(), "\n", "; "))
	}
}

func (p *Page) newSidebar() fyne.CanvasObject {
	p.list = widgets.NewItemList(func(i int) {
		file := p.stored.applications[i].File
		p.commitOrSay()
		p.selected = file
		p.showStored(p.stored)
	})
	p.remove = widgets.IconButton(theme.IconRemove, "Remove the selected program from the list", p.askToRemove)
	header := widgets.Header(widgets.Heading("Applications"), p.remove,
		widgets.IconButton(theme.IconAdd, "Add a program (Ctrl+N)", p.AskForProgram))
	elsewhere := widgets.Column(2, widgets.Heading("Started elsewhere"),
		widgets.NewButton("Attach…", theme.IconAttach, p.AskToAttach).
			WithTip("Capture a program that is running already (Ctrl+T)"),
		p.watch.object, p.hotkey.Label)
	return widgets.Sized(sidebarWidth, 0, widgets.Inset(theme.TextInset, theme.Gap-2,
		widgets.Rows(theme.Padding, 3, p.site.object, widgets.Rule(), header, p.list, widgets.Rule(), elsewhere)))
}

func (p *Page) newMain() fyne.CanvasObject {
	p.welcome = widgets.EmptyState(theme.IconCapture, "Capture your first program",
		"Tracedeck records a program's GPU calls, dispatches and transfers, with no change to the program. "+
			"The bundled sample compares a naive and a tuned reduction.",
		widgets.PrimaryButton("Add a program", theme.IconAdd, p.AskForProgram),
		widgets.NewButton("Capture the sample", theme.IconPlay, p.LaunchSample))
	p.ownTurn = widgets.NewBanner(theme.Accent, "To launch a program of your own from here, add it to the list.",
		widgets.PrimaryButton("Add a program", theme.IconAdd, p.AskForProgram))
	launch := widgets.PrimaryButton("Launch and capture", theme.IconPlay, p.Launch).WithTip("Ctrl+R")
	stopRow := widgets.NewField("", p.stopEnds)
	widgets.AlignFields(p.plan.runsRow, stopRow)
	p.setup = widgets.Column(theme.Gap,
		widgets.Halves(
			widgets.Card("What to launch", p.program.object),
			widgets.Card("What to capture", widgets.Column(theme.TextInset, p.plan.object, stopRow), p.plan.revert, p.plan.keep)),
		widgets.Columns(theme.Gap, 1, container.NewVBox(launch), p.command.Object))
	p.recent.object = widgets.Sized(recentWidth, 0, p.recent.object)
	for _, part := range []fyne.CanvasObject{p.welcome, p.ownTurn, p.setup, p.monitor.object, p.recent.object} {
		part.Hide() // until the files are read
	}
	below := container.NewStack(p.welcome,
		widgets.Columns(theme.Gap, 0, widgets.Sized(0, monitorHeight, p.monitor.object), p.recent.object))
	return container.NewScroll(widgets.Inset(theme.Gap, theme.Gap,
		widgets.Rows(theme.Gap, 3, p.problems, p.ownTurn, p.setup, below)))
}

// arrange shows the parts that there is something for.
func (p *Page) arrange() {
	listed, active := len(p.stored.applications) > 0, len(p.sessions) > 0
	widgets.SetEnabled(p.remove, listed)
	widgets.SetVisible(p.setup, listed)
	widgets.SetVisible(p.recent.object, listed)
	widgets.SetVisible(p.monitor.object, listed || active)
	widgets.SetVisible(p.ownTurn, !listed && active)
	widgets.SetVisible(p.welcome, !listed && !active)
	p.Object.Refresh()
}

func (p *Page) sessionsChanged() {
	p.monitor.rebuild()
	p.arrange()
	p.updateActivity()
}

func (p *Page) reload() {
	store := p.store()
	p.site.picker.Reload()
	p.loading.Run(func(context.Context) (s stored, _ error) {
		s.applications, _ = store.Applications()
		s.workflows, _ = p.app.Store.Workflows()
		s.problems = p.app.Problems()
		return s, nil
	}, func(s stored, _ error) { p.showStored(s) })
}

func (p *Page) showStored(s stored) {
	p.stored = s
	at := slices.IndexFunc(s.applications, func(a application) bool { return a.File == p.selected })
	if at < 0 && len(s.applications) > 0 {
		at = 0
	}
	items := make([]widgets.Item, len(s.applications))
	for i, a := range s.applications {
		bound, _ := boundWorkflow(a, s.workflows)
		items[i] = widgets.Item{Icon: theme.Tinted(theme.IconTerminal, theme.Quiet), Title: a.Name(), Detail: bound.Name}
		if place := placeAmong(s.applications, a); place != "" {
			items[i].Detail += " · " + place
		}
	}
	p.list.SetItems(items, at)
	p.problems.Set(theme.Warning, widgets.DescribeProblems(s.problems))
	if at >= 0 {
		a := s.applications[at]
		p.selected = a.File
		p.program.show(a)
		p.plan.show(a, s.workflows)
		p.updateCommand()
		p.reloadRecent()
	}
	p.arrange()
}

// editApplication changes the selected entry in the store and on the page.
func (p *Page) editApplication(change func(*application) error) error {
	edited, err := p.app.Store.On(p.program.stored.Host).EditApplication(p.program.stored.File, change)
	if err != nil {
		return err
	}
	p.selected = edited.File
	for i, a := range p.stored.applications {
		if a.File == edited.File {
			p.stored.applications[i] = edited
		}
	}
	p.showStored(p.stored)
	p.reload() // which replaces a reading that began before the edit
	return nil
}

func (p *Page) bind(w workflows.Workflow) {
	if err := p.editApplication(func(a *application) error { a.Workflow = w.ID; return nil }); err != nil {
		p.host.Fail("Cannot bind the workflow", err)
		p.reload()
	}
}

// keepTrigger makes a workflow of the form's trigger, and binds it.
func (p *Page) keepTrigger() {
	wanted, _ := p.plan.plan() // the button is off while the trigger is bad
	w := wanted.workflow
	w.Trigger, w.Description = wanted.trigger, ""
	widgets.Prompt(p.host.Window(), "Save as a workflow", "Name",
		p.app.Store.FreeName(p.program.stored.Name()), "Save", func(name string) error {
			w.Name = strings.TrimSpace(name)
			added, err := p.app.Store.AddWorkflow(w)
			if err == nil {
				p.stored.workflows = append(p.stored.workflows, added)
				p.bind(added)
			}
			return field.Cause(err)
		})
}

func (p *Page) updateCommand() {
	wanted, _ := p.plan.plan() // its fields flag what is bad
	line := workflows.CommandLine(wanted.workflow, wanted.trigger, p.program.typed())
	if wanted.repeat > 1 {
		line = strings.Replace(line, " record ", fmt.Sprintf(" record --repeat %d ", wanted.repeat), 1)
	}
	if p.site.name != "" {
		line = strings.Replace(line, " record ", " record --host "+words.Join(p.site.name)+" ", 1)
	}
	p.command.SetText(line)
}

// placeAmong tells an application from another of its name, by its folder or else by that of its interpreter.
// It is "" for one whose name is enough.
func placeAmong(all []application, a application) string {
	at := slices.IndexFunc(all, func(other application) bool { return other.File != a.File && other.Name() == a.Name() })
	if at < 0 {
		return ""
	}
	path := cmp.Or(a.Script(), a.Program)
	if a.Script() == all[at].Script() {
		path = a.Program
	}
	folder := filepath.Dir(path)
	return filepath.Join(filepath.Base(filepath.Dir(folder)), filepath.Base(folder))
}
