// Package captures is the Captures page: the library as a table that can be searched, filtered and sorted, beside the
// details, tags and notes of the selected capture.
package captures

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/capture/library"
	"tracedeck/settings"
	"tracedeck/ui/grid"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const (
	detailsWidth    = 300
	allApplications = "All applications"
	allWorkflows    = "All workflows"
)

type page struct {
	host host.Host
	app  *app.App

	query    library.Query
	listing  listing
	selected string // a path
	loading  widgets.Latest[listing]
	saves    widgets.Autosave

	alive           context.Context
	syncing, resync bool

	object                 fyne.CanvasObject
	search                 *widgets.Entry
	applications, workflow *widget.Select
	table                  *grid.Table
	total                  *widgets.Label
	problem                *widgets.Banner
	details                *details
	browser, welcome       fyne.CanvasObject
}

// listing is the answer to a query.
type listing struct {
	entries  []library.Entry
	facets   library.Facets
	settings settings.Settings
	filtered bool
}

// New returns the page.
func New(h host.Host, a *app.App) host.Content {
	alive, stop := context.WithCancel(context.Background())
	p := &page{host: h, app: a, alive: alive, total: widgets.Muted(""), problem: widgets.NewBanner(theme.Bad, "")}
	p.details = newDetails(p)
	p.browser = widgets.Rows(theme.TextInset, 1, p.newFilters(),
		widgets.Columns(theme.Gap-2, 0, widgets.Surface(p.newTable()), widgets.Sized(detailsWidth, 0, p.details.object)))
	p.welcome = widgets.EmptyState(theme.IconLibrary, "No captures yet",
		"Every capture that you take is listed here. To list one from elsewhere, or an AMD trace, drop it on the window.",
		widgets.PrimaryButton("Capture a program", theme.IconCapture, func() { h.ShowPage(host.Capture) }))
	p.welcome.Hide()
	p.object = widgets.Page("Captures", widgets.Rows(theme.TextInset, 1, p.problem, container.NewStack(p.browser, p.welcome)),
		p.total, widgets.IconButton(theme.IconRefresh, "Look for new, moved and removed files", p.refresh),
		widgets.NewButton("Merge…", nil, p.askToMerge).WithTip("Join the selected captures into one"),
		widgets.NewButton("Open a file…", theme.IconOpen, func() {
			widgets.Chooser{Title: "Open a capture or an AMD trace", Kind: widgets.FileOrFolder}.Show(h.Window(), h.OpenCapture)
		}))

	a.OnLibraryChange(alive, widgets.Coalesce(func() {
		if p.object.Visible() {
			p.refresh()
		}
	}))
	p.refresh()
	return host.Content{
		Object: p.object, Shown: p.refresh, Find: func() { h.Window().Canvas().Focus(p.search) },
		Closed: func() {
			stop()
			p.loading.Cancel()
			p.saves.Close()
		},
	}
}

func (p *page) newFilters() fyne.CanvasObject {
	p.search = widgets.SearchEntry("Search captures", func(text string) {
		p.query.Search = text
		p.reload()
	})
	filter := func(all string, value *string) *widget.Select {
		selector := &widget.Select{Options: []string{all}, Selected: all}
		selector.OnChanged = func(chosen string) {
			*value = chosen
			if selector.SelectedIndex() == 0 {
				*value = ""
			}
			p.reload()
		}
		return selector
	}
	p.applications, p.workflow = filter(allApplications, &p.query.Application), filter(allWorkflows, &p.query.Workflow)
	pinned := widget.NewCheck("Pinned only", func(on bool) {
		p.query.Pinned = on
		p.reload()
	})
	return widgets.Columns(theme.TextInset, 0, p.search, widgets.Sized(190, 0, p.applications),
		widgets.Sized(190, 0, p.workflow), pinned)
}

// refresh shows the catalogue as it is, and again once it agrees with the disk.
func (p *page) refresh() {
	p.reload()
	p.resync = p.syncing
	if p.syncing {
		return
	}
	p.syncing = true
	widgets.Go(func() (bool, error) { return p.app.SyncLibrary(p.alive) }, func(changed bool, err error) {
		p.syncing = false
		switch {
		case p.alive.Err() != nil:
		case err != nil:
			p.problem.Set(theme.Bad, "The library cannot be updated: "+err.Error())
			p.object.Refresh()
		case p.resync:
			p.refresh()
		case changed || len(p.listing.entries) == 0:
			p.reload()
		}
	})
}

func (p *page) reload() {
	q := p.query
	p.loading.Run(func(ctx context.Context) (l listing, err error) {
		l.settings, l.filtered = p.app.Settings(), q != library.Query{Order: q.Order, Reverse: q.Reverse}
		l.entries, err = p.app.Library().List(ctx, q)
		if err == nil {
			l.facets, err = p.app.Library().Facets(ctx)
		}
		return l, err
	}, func(l listing, err error) {
		p.problem.Set(theme.Bad, "")
		if err != nil {
			p.problem.Set(theme.Bad, "The library cannot be read: "+err.Error())
		}
		p.show(l)
	})
}

func (p *page) show(l listing) {
	before := p.table.Selected()
	p.listing = l
	p.applications.SetOptions(append([]string{allApplications}, l.facets.Applications...))
	p.workflow.SetOptions(append([]string{allWorkflows}, l.facets.Workflows...))
	p.table.Empty = "No capture matches."
	if !l.filtered {
		p.table.Empty = "Looking for captures…"
	}
	p.table.SetRows(len(l.entries), func(i int) grid.Row { return rowOf(l.entries[i]) })
	at := slices.IndexFunc(l.entries, func(e library.Entry) bool { return e.Path == p.selected })
	if at < 0 {
		at = min(max(before, 0), len(l.entries)-1)
	}
	if at != p.table.Selected() {
		p.table.Select(at)
	}
	p.selectRow(at)

	p.total.SetText(library.Summary(l.entries))
	empty := len(l.entries) == 0 && !l.filtered && !p.syncing
	widgets.SetVisible(p.total, !empty)
	widgets.SetVisible(p.browser, !empty)
	widgets.SetVisible(p.welcome, empty)
	p.object.Refresh()
}

func (p *page) selectRow(row int) {
	var e library.Entry
	if row >= 0 {
		e = p.listing.entries[row]
	}
	if e.Path != p.selected {
		p.saves.Flush()
	}
	p.selected = e.Path
	p.details.show(e)
}
