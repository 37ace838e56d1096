// Package workflows is the Workflows page: the list of workflows beside an editor that saves as the user types.
// It also imports and exports them.
package workflows

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/google/uuid"

	"tracedeck/app"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

const sidebarWidth = 224

type page struct {
	host host.Host
	app  *app.App

	stored   stored
	selected uuid.UUID
	loading  widgets.Latest[stored]
	saves    widgets.Autosave

	object   fyne.CanvasObject
	list     *widgets.ItemList
	title    *widgets.Label
	delete   *widgets.Button
	problems *widgets.Banner
	notice   *widgets.Banner
	editor   *editor
}

// stored is what the page reads from the user's files.
type stored struct {
	workflows    []workflows.Workflow
	applications []workflows.Application
	capturesDir  string
	problems     []error
}

// New returns the page.
func New(h host.Host, a *app.App) host.Content {
	p := &page{host: h, app: a, title: widgets.Title("").Truncated()}
	p.problems, p.notice = widgets.NewBanner(theme.Warning, ""), widgets.NewBanner(theme.Accent, "")
	p.editor = newEditor(p)
	p.object = widgets.Columns(0, 2, p.newSidebar(), widgets.Rule(), p.newMain())
	p.show(stored{workflows: []workflows.Workflow{workflows.Default()}})

	following, stop := context.WithCancel(context.Background())
	a.OnStoreChange(following, widgets.Coalesce(p.reload))
	p.reload()
	return host.Content{Object: p.object, Shown: p.reload, Closed: func() {
		stop()
		p.saves.Close()
	}}
}

func (p *page) newSidebar() fyne.CanvasObject {
	p.list = widgets.NewItemList(func(i int) {
		p.saves.Flush()
		p.selected = p.stored.workflows[i].ID
		p.show(p.stored)
	})
	header := widgets.Header(widgets.Heading("Workflows"), widgets.IconButton(theme.IconAdd, "New workflow", p.askForNew))
	importer := widgets.NewButton("Import…", theme.IconImport, p.askToImport).
		WithTip("A workflow's .toml file, or Radeon Developer Panel's settings.ini")
	return widgets.Sized(sidebarWidth, 0,
		widgets.Inset(theme.TextInset, theme.Gap-2, widgets.Rows(theme.Padding, 1, header, p.list, importer)))
}

func (p *page) newMain() fyne.CanvasObject {
	p.delete = widgets.NewButton("Delete", theme.IconDelete, p.askToDelete)
	actions := container.NewHBox(
		widgets.NewButton("Duplicate", theme.IconCopy, p.askToDuplicate),
		widgets.NewButton("Export…", theme.IconExport, p.askToExport).WithTip("One TOML file, fit to share in git"),
		p.delete)
	body := widgets.Column(theme.Gap-2, widgets.Header(p.title, container.NewCenter(actions)),
		p.problems, p.notice, p.editor.object)
	return container.NewVScroll(widgets.Inset(theme.Gap, theme.Gap-theme.Padding, body))
}

func (p *page) reload() {
	p.loading.Run(func(context.Context) (s stored, _ error) {
		s.workflows, s.problems = p.app.Store.Workflows()
		s.applications, _ = p.app.Store.Applications()
		s.capturesDir = p.app.CapturesDir()
		return s, nil
	}, func(s stored, _ error) { p.show(s) })
}

func (p *page) show(s stored) {
	p.stored = s
	at := max(0, slices.IndexFunc(s.workflows, func(w workflows.Workflow) bool { return w.ID == p.selected }))
	items := make([]widgets.Item, len(s.workflows))
	for i, w := range s.workflows {
		summary := strings.TrimSuffix(strings.TrimPrefix(w.Trigger.Sentence(), "Captures "), ".")
		switch {
		case app.Offer.Available(w) != nil:
			summary = "unavailable here"
		case w.BuiltIn:
			summary = "built in"
		}
		items[i] = widgets.Item{
			Icon:  theme.Tinted(theme.IconWorkflows, theme.Quiet),
			Title: w.Name, Detail: strings.ToUpper(summary[:1]) + summary[1:],
		}
	}
	p.list.SetItems(items, at)

	w := s.workflows[at]
	p.selected = w.ID
	p.title.SetText(w.Name)
	widgets.SetEnabled(p.delete, !w.BuiltIn)
	p.problems.Set(theme.Warning, widgets.DescribeProblems(s.problems))
	switch err := app.Offer.Available(w); {
	case err != nil:
		p.notice.Set(theme.Warning, "The "+err.Error()+".")
	case w.BuiltIn:
		p.notice.Set(theme.Accent, "A built-in workflow is read-only. Duplicate it to change its modules, trigger or output.")
	default:
		p.notice.Set(theme.Accent, "")
	}
	p.editor.show(w)
	p.object.Refresh()
}

// boundTo names the applications that capture with a workflow.
func (s stored) boundTo(w workflows.Workflow) (names []string) {
	for _, a := range s.applications {
		if a.Workflow == w.ID || a.Workflow == uuid.Nil && w.ID == workflows.Default().ID {
			names = append(names, a.Name())
		}
	}
	return names
}

// nameIsFree checks a name against the list on show. The store checks it again.
func (s stored) nameIsFree(name string, own uuid.UUID) error {
	name = workflows.TidyName(name)
	if app.Offer.Reserved(name) {
		return errors.New("this name is reserved for a built-in workflow")
	}
	if slices.ContainsFunc(s.workflows,
		func(w workflows.Workflow) bool { return w.ID != own && strings.EqualFold(w.Name, name) }) {
		return errors.New("there is already a workflow of this name")
	}
	return workflows.CheckName(name)
}
