// Package analyze is the Analyze page: it compiles a source, or a capture's program, for the chosen chips, and again
// whenever the source is saved. It shows each kernel's figures, its instructions beside the source, and its occupancy,
// and sets chips and versions side by side.
package analyze

import (
	"context"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/compile"
	"tracedeck/internal/units"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// Page is the page.
type Page struct {
	widget.BaseWidget
	host host.Host
	app  *app.App

	machine       compile.Machine
	compiling     widgets.Latest[[]*analyze.Build]
	stopFollowing context.CancelFunc
	// baseline is an earlier outcome that the user keeps for comparison.
	builds, baseline []*analyze.Build
	// trusted are the files whose code the user has agreed to compile.
	trusted []string

	object        *fyne.Container
	form          *form
	results       *results
	empty         fyne.CanvasObject
	banner        *widgets.Banner
	status        *widgets.Label
	spinner, stop fyne.CanvasObject
	keep          *widgets.Button
}

const (
	keepLabel = "Keep as baseline"
	dropLabel = "Drop the baseline"
)

// New returns the page.
func New(h host.Host, a *app.App) host.Content {
	p := &Page{
		host: h, app: a, stopFollowing: func() {}, results: newResults(),
		banner: widgets.NewBanner(theme.Bad, ""), status: widgets.Muted(""), spinner: widgets.NewSpinner(),
	}
	p.form = newForm(h.Window(), &p.machine, p.analyze, p.show)
	p.stop = widgets.NewButton("Stop", nil, func() {
		p.compiling.Cancel()
		p.setStatus("Stopped", false)
	})
	p.keep = widgets.NewButton(keepLabel, theme.IconPin, p.toggleBaseline).
		WithTip("Keep these figures, and show the next ones beside them")
	p.empty = widgets.EmptyState(theme.IconChip, "Analyze a kernel, with no GPU",
		"Choose an OpenCL C, GLSL, SPIR-V, HIP or CUDA file, or a capture, "+
			"to see its registers, occupancy and instructions on each chip.",
		widgets.PrimaryButton("Choose a file…", theme.IconOpen, func() { p.form.browse(p.form.source) }))
	body := widgets.Rows(theme.TextInset, 2, p.form.object, p.banner, container.NewStack(p.empty, p.results.object))
	p.object = widgets.Page("Analyze", body, p.spinner, p.status, p.stop, p.keep,
		widgets.NewButton("Analyze again", theme.IconRefresh, p.analyze).WithTip("Saving the source or a header does this too"))
	p.ExtendBaseWidget(p)
	p.setStatus("", false)
	p.show()
	return host.Content{Object: p, Closed: func() {
		p.stopFollowing()
		p.compiling.Cancel()
		p.form.close()
		p.results.close()
	}}
}

// CreateRenderer implements fyne.Widget.
func (p *Page) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(p.object) }

// Open analyses the program of a capture that has a hash, with the options that were recorded, and selects a kernel.
func (p *Page) Open(capture, hash, kernel string) {
	p.form.setProgram(capture, hash)
	p.results.wanted = kernel
	p.analyze()
}

func (p *Page) setStatus(text string, busy bool) {
	p.status.SetText(text)
	widgets.SetVisible(p.spinner, busy)
	widgets.SetVisible(p.stop, busy)
	p.object.Refresh()
}

func (p *Page) analyze() {
	p.stopFollowing()
	p.compiling.Cancel()
	request, err := p.form.request()
	if err != nil || request.Paths == nil {
		p.finish(nil, err)
		return
	}
	following, stop := context.WithCancel(context.Background())
	p.stopFollowing = stop
	saved := widgets.Coalesce(func() {
		if following.Err() == nil {
			p.analyze()
		}
	})
	p.setStatus("Compiling…", true)
	unasked := slices.DeleteFunc(slices.Clone(request.Paths), func(path string) bool { return slices.Contains(p.trusted, path) })
	var caution string
	p.compiling.Run(func(ctx context.Context) ([]*analyze.Build, error) {
		caution = p.app.CautionFiles(unasked...)
		if caution != "" {
			return nil, nil
		}
		return p.app.Analyze(ctx, following, &p.machine, request, saved)
	}, func(builds []*analyze.Build, err error) {
		p.finish(builds, err)
		if caution != "" {
			p.askToTrust(unasked, caution)
		}
	})
}

func (p *Page) askToTrust(paths []string, caution string) {
	p.banner.Set(theme.Warning, caution, widgets.NewButton("Trust it and compile", nil, func() {
		p.trusted = append(p.trusted, paths...)
		p.analyze()
	}))
	p.object.Refresh()
}

func (p *Page) finish(builds []*analyze.Build, err error) {
	p.builds = builds
	status := ""
	for _, b := range slices.Backward(builds) {
		status = "Analyzed at " + time.Now().Format(time.TimeOnly)
		if b.Err != nil {
			err = b.Failure()
		}
	}
	p.banner.Set(theme.Bad, "")
	if err != nil {
		p.banner.Set(theme.Bad, widgets.Shorten(units.Printable(err.Error()), 400))
	}
	p.show()
	p.results.showLog(builds)
	p.setStatus(status, false)
}

// show works out the rows again, which needs no compiler.
func (p *Page) show() {
	var rows []*analyze.Row
	// A baseline alone would pass for the outcome.
	if slices.ContainsFunc(p.builds, func(b *analyze.Build) bool { return b.Err == nil }) {
		rows = analyze.Rows(slices.Concat(p.baseline, p.builds), p.form.launch)
	}
	p.results.show(rows, p.builds)
	widgets.SetVisible(p.empty, p.builds == nil)
	widgets.SetVisible(p.results.object, p.builds != nil)
	widgets.SetEnabled(p.keep, p.baseline != nil || rows != nil)
	p.object.Refresh()
}

func (p *Page) toggleBaseline() {
	if p.baseline != nil {
		p.baseline = nil
		p.keep.SetText(keepLabel)
	} else {
		for _, b := range p.builds {
			kept := *b
			kept.Version = "baseline " + b.Version
			p.baseline = append(p.baseline, &kept)
		}
		p.keep.SetText(dropLabel)
	}
	p.show()
}
