// Package compare is the tab that sets two captures side by side, or two kernels of one: how each kernel's time
// changed, how sure that is, and how its source differs.
package compare

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/capture/analysis/compare"
	"tracedeck/internal/words"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

type page struct {
	host       host.Host
	app        *app.App
	base, next *side
	pairs      *pairing
	bySize     *widget.Check
	results    *results
	body       *fyne.Container
	latest     widgets.Latest[outcome]
}

// side is the choice of one capture.
type side struct {
	entry *widgets.Entry
	field *widgets.Field
	// path is the choice in force, and capture what was read of it, if anything yet.
	path    string
	capture *compare.Capture
}

type outcome struct {
	base, next       *compare.Capture
	baseErr, nextErr error
	pairs            []compare.Pair
	comparison       *compare.Comparison
}

// Open shows the Compare tab. Either path may be empty; with one capture, its kernels can be paired with each other.
func Open(h host.Host, a *app.App, base, next string) {
	p := &page{host: h, app: a, results: newResults(), body: container.NewStack()}
	p.base = p.newSide("Base", "The capture from before the change", base)
	p.next = p.newSide("New", "The capture from after it", next)
	p.pairs = newPairing(p.update)
	p.bySize = widget.NewCheck("Group by launch size", p.results.groupBySize)
	swap := widgets.NewButton("Swap", nil, p.swap).WithTip("Swap base and new")
	object := widgets.Inset(theme.Gap, theme.Gap, widgets.Rows(theme.Gap/2, 2,
		widgets.Header(widgets.Halves(p.base.field, p.next.field), container.NewVBox(swap)),
		widgets.Header(p.pairs.object, p.bySize, widgets.CopyButton("Copy the command for this comparison", p.command)),
		p.body,
	))
	h.OpenTab(host.Tab{
		Key: "compare", Title: "Compare", Icon: theme.IconCompare,
		Content: host.Content{Object: object, Closed: p.latest.Cancel},
	})
	p.update()
}

func (p *page) newSide(name, hint, path string) *side {
	s := &side{entry: widgets.NewEntry(hint, nil), path: path}
	s.showPath()
	choose := func(path string) {
		s.path, s.capture = strings.TrimSpace(path), nil
		if s.path != "" {
			s.path = settings.Absolute(s.path)
		}
		s.showPath()
		p.update()
	}
	s.entry.OnSubmitted = choose
	s.entry.OnLeft = func() {
		if strings.TrimSpace(s.entry.Text) != settings.Abbreviate(s.path) {
			choose(s.entry.Text)
		}
	}
	menu := widgets.MenuButton("", theme.IconOpen, func() []*fyne.MenuItem {
		var items []*fyne.MenuItem
		for _, open := range p.host.OpenCaptures() {
			items = append(items, fyne.NewMenuItem(filepath.Base(open), func() { choose(open) }))
		}
		return append(items, fyne.NewMenuItem("Browse…", func() {
			chooser := widgets.Chooser{Title: name + " capture", Kind: widgets.FileOrFolder, Start: p.app.CapturesDir()}
			if s.path != "" {
				chooser.Start = filepath.Dir(s.path)
			}
			chooser.Show(p.host.Window(), choose)
		}))
	}).WithTip("Choose the " + strings.ToLower(name) + " capture")
	s.field = widgets.NewField(name, widgets.Header(s.entry, menu))
	return s
}

func (s *side) showPath() { s.entry.Load(settings.Abbreviate(s.path)) }

func (p *page) swap() {
	p.base.path, p.next.path = p.next.path, p.base.path
	p.base.capture, p.next.capture = p.next.capture, p.base.capture
	p.base.showPath()
	p.next.showPath()
	p.pairs.swap()
	p.update()
}

func (p *page) show(object fyne.CanvasObject) {
	p.body.Objects = []fyne.CanvasObject{object}
	p.body.Refresh()
}

// update compares again, reading only the captures that it does not have.
func (p *page) update() {
	base := *p.base
	next := *p.next
	pairs := slices.Clone(p.pairs.chosen)
	if base.path != "" && base.capture == nil || next.path != "" && next.capture == nil {
		p.show(container.NewCenter(widgets.Columns(0, -1, widgets.NewSpinner(), widgets.Muted("Reading the captures…"))))
	}
	p.latest.Run(func(ctx context.Context) (outcome, error) { return p.work(ctx, base, next, pairs) }, p.done)
}

// work runs in the background.
func (p *page) work(ctx context.Context, base, next side, pairs []compare.Pair) (o outcome, err error) {
	o.base, o.baseErr = p.read(ctx, base)
	o.next, o.nextErr = o.base, o.baseErr
	if next.path != base.path {
		o.next, o.nextErr = p.read(ctx, next)
	}
	if from, to := o.sides(); o.baseErr == nil && o.nextErr == nil && from != nil {
		o.pairs = slices.DeleteFunc(pairs, func(pair compare.Pair) bool { return !from.Has(pair.Old) || !to.Has(pair.New) })
		o.comparison, err = compare.Compare(from, to, o.pairs...)
	}
	return o, err
}

// sides gives the one capture twice when there is no other.
func (o outcome) sides() (base, next *compare.Capture) {
	return cmp.Or(o.base, o.next), cmp.Or(o.next, o.base)
}

func (p *page) read(ctx context.Context, s side) (*compare.Capture, error) {
	if s.capture != nil || s.path == "" {
		return s.capture, nil
	}
	t, err := p.app.OpenCapture(ctx, s.path, nil)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return compare.Read(ctx, t)
}

func (p *page) done(o outcome, err error) {
	p.base.capture, p.next.capture = o.base, o.next
	p.base.field.SetError(o.baseErr)
	p.next.field.SetError(o.nextErr)
	base, next := o.sides()
	if o.comparison == nil {
		p.pairs.offer(nil, nil, p.pairs.chosen)
	} else {
		p.pairs.offer(base.Names(), next.Names(), o.pairs)
	}
	switch {
	case err != nil:
		p.show(widgets.EmptyState(theme.IconCompare, "Nothing to compare", "Neither capture has a dispatch or a CPU sample."))
	case o.comparison == nil:
		p.show(widgets.EmptyState(theme.IconCompare, "Choose two captures",
			"Capture the program before and after a change, and choose the two files above. Kernels are matched by name."))
	case len(o.comparison.Kernels)+len(o.comparison.Functions) == 0:
		p.show(widgets.EmptyState(theme.IconCompare, "Choose another capture, or pair two kernels",
			"With one capture you can compare two of its kernels, such as a naive and a tuned version."))
	default:
		p.results.set(o.comparison)
		p.show(p.results.object)
	}
}

func (p *page) command() string {
	command := []string{"tracedeck", "compare"}
	for _, path := range []string{p.base.path, p.next.path} {
		if path != "" {
			command = append(command, path)
		}
	}
	for _, pair := range p.pairs.chosen {
		command = append(command, "--pair", pair.Old+"="+pair.New)
	}
	if p.bySize.Checked {
		command = append(command, "--by-size")
	}
	return words.Join(command...)
}
