package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// Launcher is a host that can run kernels and programs.
type Launcher interface{ App() *app.App }

// launch is a dispatch that can be replayed or debugged.
type launch struct {
	id     trace.ID
	kernel string
	saved  bool
}

func (l launch) title() string {
	return fmt.Sprintf("%s, dispatch %d", units.Shorten(l.kernel, 24), l.id)
}

// launchBar chooses a dispatch of the program on show, and leads to its replay and its debugger.
type launchBar struct {
	*view
	object   fyne.CanvasObject
	choice   *widget.Select
	launches []launch
	trusted  bool // the user has agreed to run this capture's code
}

func newLaunchBar(v *view) *launchBar {
	b := &launchBar{view: v, choice: widget.NewSelect(nil, nil)}
	b.object = widgets.Columns(theme.Padding, -1, widgets.Sized(180, 0, b.choice),
		widgets.NewButton("Debug", theme.IconTerminal, b.debug).WithTip("Step through this dispatch on Oclgrind"),
		widgets.NewButton("Edit and replay", theme.IconPlay, b.replay).
			WithTip("Run this dispatch again by itself, with your changes"))
	return b
}

// offer lists a program's launches, with the wanted one chosen or else the first of a kernel.
func (b *launchBar) offer(p *program, wanted launch) {
	b.launches = p.launches
	at := slices.IndexFunc(b.launches, func(l launch) bool {
		return l.id == wanted.id || wanted.id == 0 && l.kernel == wanted.kernel
	})
	if at < 0 && wanted.id != 0 {
		at = len(b.launches)
		b.launches = append(slices.Clone(b.launches), wanted)
	}
	var titles []string
	for _, l := range b.launches {
		titles = append(titles, l.title())
	}
	b.choice.SetOptions(titles)
	b.choice.SetSelectedIndex(max(at, 0))
	_, canRun := b.capture.Host.(Launcher)
	widgets.SetVisible(b.object, canRun && p.launches != nil)
}

// chosen is the zero launch for a program that has none.
func (b *launchBar) chosen() launch {
	if at := b.choice.SelectedIndex(); at >= 0 {
		return b.launches[at]
	}
	return launch{}
}

func (b *launchBar) app() *app.App { return b.capture.Host.(Launcher).App() }

// loaded is a dispatch with its buffers, and what to call when they are no longer needed.
type loaded struct {
	*saved.Dispatch
	release func()
}

// load gets a dispatch's buffers. It asks first if the capture is not the user's own, or lacks them.
func (b *launchBar) load(verb string, l launch, use func(loaded)) {
	a, c := b.app(), b.capture
	widgets.Go(func() (string, error) { return a.Caution(c.Trace), nil }, func(caution string, _ error) {
		if b.trusted {
			caution = ""
		}
		switch {
		case c.Context.Err() != nil:
		case caution == "" && l.saved:
			b.fetch(verb, l, use)
		default:
			b.askToRun(verb, l, caution, func() {
				b.trusted = true
				b.fetch(verb, l, use)
			})
		}
	})
}

func (b *launchBar) askToRun(verb string, l launch, caution string, accepted func()) {
	t := b.capture.Trace
	title, label := "Run code from this capture?", "Trust it and "+verb
	content := widgets.Column(theme.Padding, widgets.NewBanner(theme.Warning, caution))
	if !l.saved {
		title = "Run the program again?"
		content.Add(widgets.Note(
			"This dispatch's buffers were not saved. To get them, the program is run again as far as the dispatch. " +
				"A workflow with Save buffers on spares this."))
		command := strings.TrimSpace(t.Meta(trace.MetaEnvironment) + " " + t.Meta(trace.MetaCommand))
		content.Add(widgets.NewLabel(units.Printable(command), theme.Plain).Mono().Wrapped())
		content.Add(widgets.Note(units.Printable("In the folder " + t.Meta(trace.MetaDirectory))))
	}
	if caution == "" {
		label = "Run"
	}
	var dialog *widgets.Dialog
	dialog = widgets.ShowDialog(b.capture.Host.Window(), title, "Cancel", fyne.NewSize(520, 0), content,
		widgets.PrimaryButton(label, theme.IconPlay, func() {
			dialog.Close()
			accepted()
		}))
}

func (b *launchBar) fetch(verb string, l launch, use func(loaded)) {
	a, c := b.app(), b.capture
	done := func(d loaded, err error) {
		switch {
		case err == nil && c.Context.Err() == nil:
			use(d)
		case err == nil:
			go d.release()
		case !errors.Is(err, context.Canceled):
			c.Host.Fail("Cannot "+verb+" "+l.title(), err)
		}
	}
	if l.saved {
		widgets.Go(func() (loaded, error) {
			d, err := saved.Load(c.Trace, l.id)
			return loaded{d, func() {}}, err
		}, done)
		return
	}
	widgets.RunWithProgress(c.Host.Window(), "Running the program",
		func(ctx context.Context, _ func(float64)) (d loaded, err error) {
			d.Dispatch, d.release, err = a.FetchAgain(ctx, app.Request{Detached: true}, c.Trace, l.id)
			return d, err
		}, done)
}

func (b *launchBar) replay() {
	paths, l := b.app().Paths, b.chosen()
	files := editFilesOf(paths, &b.programs[b.shown].Code)
	widgets.Go(files.read, func(stored edit, err error) {
		if err != nil {
			b.capture.Host.Fail("Cannot read your earlier edit", err)
			return
		}
		b.load("replay", l, func(d loaded) { b.enter(newReplayer(b.view, d, paths.Cache, files, stored)) })
	})
}

// debug stops at the selected line and, where that has a fault, in the work-item that shows it.
func (b *launchBar) debug() {
	var opening []string
	line := b.source.Selected() + 1
	for _, f := range b.programs[b.shown].faults {
		if f.Kernel == b.chosen().kernel && f.File == "" && f.Line == int64(line) {
			opening = []string{"workitem " + cmp.Or(f.WorkItem, "any"), fmt.Sprint("break ", line), "continue"}
		}
	}
	b.load("debug", b.chosen(), func(d loaded) { b.enter(newDebugger(b.view, d, b.app().Paths.Cache, opening)) })
}
