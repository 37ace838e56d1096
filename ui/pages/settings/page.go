// Package settings is the Settings page. Its rows are the fields of the settings package, so the page takes the same
// values as "tracedeck settings set", and each is stored when the user leaves it.
package settings

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/app"
	"tracedeck/capture/library"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

type page struct {
	host host.Host
	app  *app.App

	stored  stored
	loading widgets.Latest[stored]
	judging widgets.Latest[[]library.Entry]
	saves   widgets.Autosave

	object    fyne.CanvasObject
	inputs    []*input
	problem   *widgets.Banner
	retention *widgets.Banner
	folders   *fyne.Container
}

// stored is what the page reads from the user's files.
type stored struct {
	settings.Settings
	problems []error
	folders  []app.Folder
}

// New returns the page.
func New(h host.Host, a *app.App) host.Content {
	p := &page{
		host: h, app: a, problem: widgets.NewBanner(theme.Warning, ""), retention: widgets.NewBanner(theme.Warning, ""),
		folders: widgets.Column(0),
	}
	p.object = container.NewVScroll(widgets.Page("Settings", widgets.Column(theme.Gap-2, p.problem, p.newCards())))
	p.show(stored{Settings: settings.Defaults()})

	following, stop := context.WithCancel(context.Background())
	a.OnStoreChange(following, widgets.Coalesce(p.reload))
	p.reload()
	return host.Content{Object: p.object, Shown: p.reload, Closed: func() {
		stop()
		p.loading.Cancel()
		p.judging.Cancel()
		for _, in := range p.inputs {
			in.commit()
		}
		p.saves.Close()
	}}
}

func (p *page) newCards() fyne.CanvasObject {
	general := p.rows("theme", "auto-open", "hotkeys.capture", "log-level")
	storage := p.rows("captures-folder", "retention.days", "retention.size", "source-root")
	widgets.AlignFields(append(general, storage...)...)
	var viewers []*widgets.Field
	for _, fileType := range settings.ViewerTypes {
		viewers = append(viewers, p.rows("viewers."+fileType)...)
	}
	return widgets.Halves(
		widgets.Column(theme.Gap-2,
			widgets.Card("General", widgets.Form(general...)),
			widgets.Card("Captures", widgets.Column(theme.TextInset, widgets.Form(storage...), p.retention))),
		widgets.Column(theme.Gap-2,
			widgets.Card("External viewers", widgets.Column(0, widgets.Form(viewers...),
				widgets.Note("A program with any arguments. The file replaces {file}, or is added last.").Small())),
			widgets.Card("Where Tracedeck keeps its files", p.folders)))
}

func (p *page) reload() {
	p.loading.Run(func(context.Context) (stored, error) {
		return stored{p.app.Settings(), p.app.Problems(), p.app.Folders()}, nil
	}, func(s stored, _ error) {
		p.show(s)
		p.judgeRetention()
	})
}

func (p *page) show(s stored) {
	p.stored = s
	p.problem.Set(theme.Warning, widgets.DescribeProblems(s.problems))
	for _, in := range p.inputs {
		if !in.edited && !p.saves.Holds(in.Name) {
			in.load(in.Get(s.Settings))
		}
	}
	var rows []*widgets.Field
	for _, folder := range s.folders {
		rows = append(rows, p.folderRow(folder))
	}
	widgets.AlignFields(rows...)
	p.folders.Objects = nil
	for _, row := range rows {
		p.folders.Objects = append(p.folders.Objects, row)
	}
	p.object.Refresh()
}

func (p *page) folderRow(folder app.Folder) *widgets.Field {
	path := widgets.WithTip(widgets.NewLabel(units.Printable(settings.Abbreviate(folder.Path)), theme.Plain).Truncated(),
		"Holds "+folder.Holds)
	show := widgets.IconButton(theme.IconFolder, "Show the "+folder.Name+" folder", func() {
		p.saves.Now("show", func() error { return p.app.ShowFolder(folder.Path) }, p.failure("Cannot show the folder"))
	})
	row := widgets.NewField(sentenceCase(folder.Name), widgets.Header(path, show))
	row.SetError(folder.Err)
	return row
}

func (p *page) failure(title string) func(error) {
	return func(err error) {
		if err != nil {
			p.host.Fail(title, err)
		}
	}
}

// judgeRetention warns of what the limits will delete, before they do.
func (p *page) judgeRetention() {
	s := p.stored.Settings
	p.judging.Run(func(ctx context.Context) ([]library.Entry, error) {
		return p.app.Library().Expired(ctx, s.CapturesDir(p.app.Paths), app.RetentionOf(s))
	}, func(expired []library.Entry, err error) {
		defer p.object.Refresh()
		p.retention.Set(theme.Warning, "")
		if err != nil || len(expired) == 0 {
			return
		}
		what := library.Summary(expired)
		p.retention.Set(theme.Warning,
			fmt.Sprintf("These limits delete %s when a capture is next saved or opened. Pin those to keep.", what),
			widgets.NewButton("Delete now", nil, func() {
				widgets.Confirm(p.host.Window(), "Apply retention now?",
					"This deletes "+what+" from the disk.", "Delete", p.prune)
			}))
	})
}

func (p *page) prune() {
	p.saves.Now("prune", func() error {
		_, err := p.app.Prune(context.Background(), "")
		return err
	}, func(err error) {
		p.failure("Cannot apply retention")(err)
		p.judgeRetention()
	})
}
