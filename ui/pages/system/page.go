// Package system is the System page: this machine's sensors as they are now, and the doctor's report on it, filled in
// as its checks finish, with the means to export it and to copy a bug report.
package system

import (
	"bytes"
	"context"
	"errors"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/app/doctor"
	"tracedeck/app/machine"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/atomicfile"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/ui/host"
	"tracedeck/ui/hostpicker"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const nameWidth = 116

var tones = map[source.Status]theme.Tone{
	source.Info: theme.Quiet, source.OK: theme.Good, source.Warning: theme.Warning, source.Failed: theme.Bad,
}

type page struct {
	host   host.Host
	app    *app.App
	report doctor.Report
	cancel context.CancelFunc
	// machine is the host to check, or "" for this one.
	machine string
	checks  int // counts those that were begun, since only the latest is shown

	object   fyne.CanvasObject
	verdict  *widgets.Banner
	progress fyne.CanvasObject
	cards    *fyne.Container
	rows     *fyne.Container // of the last card
	buttons  []*widgets.Button
}

// New returns the page, which starts to check at once.
func New(h host.Host, a *app.App) host.Content {
	p := &page{host: h, app: a, verdict: widgets.NewBanner(theme.Good, ""), cards: widgets.Column(theme.Gap - 2)}
	p.progress = widgets.Header(widgets.Columns(theme.Padding, 1, container.NewCenter(widgets.NewSpinner()),
		widgets.Muted("Probing drivers and taking a test capture…")),
		widgets.NewButton("Stop", nil, func() { p.cancel() }))
	p.buttons = []*widgets.Button{
		widgets.NewButton("Copy a bug report", theme.IconCopy, p.copyBugReport).
			WithTip("This report and the end of the log, as Markdown"),
		widgets.NewButton("Export as JSON…", theme.IconExport, p.askToExport),
		widgets.NewButton("Check again", theme.IconRefresh, p.check),
	}
	now := newLive(a)
	body := container.NewVScroll(widgets.Column(theme.Gap-2, now.object, p.cards))
	picker := hostpicker.New(h, a, func(name string) {
		p.machine = name
		widgets.SetVisible(now.object, name == "") // the sensors are this machine's
		p.cancel()
		p.check()
	})
	p.object = widgets.Page("System", widgets.Rows(theme.Gap-2, 2, p.verdict, p.progress, body),
		widgets.Sized(210, 0, picker.Object), p.buttons[0], p.buttons[1], p.buttons[2])
	p.check()
	return host.Content{
		Object: p.object,
		Shown: func() {
			now.start(p.object)
			picker.Reload()
		},
		Closed: func() {
			p.cancel()
			now.halt()
		},
	}
}

func (p *page) check() {
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel, p.report, p.cards.Objects = cancel, nil, nil
	p.setBusy(true)
	p.checks++
	name, check := p.machine, p.checks
	progress := widgets.Relay(func(sofar doctor.Report) {
		if check == p.checks {
			p.extend(sofar)
		}
	})
	widgets.Go(func() (doctor.Report, error) {
		m, err := machine.Open(ctx, p.app, name, machine.Options{})
		if err != nil {
			return nil, err
		}
		defer m.Close()
		return m.Doctor(ctx, progress)
	}, func(report doctor.Report, err error) {
		cancel()
		if check != p.checks {
			return
		}
		p.extend(report)
		p.setBusy(false)
		switch {
		case errors.Is(err, context.Canceled):
			p.verdict.Set(theme.Warning, "Stopped before every check had run.")
		case err != nil:
			p.verdict.Set(theme.Bad, "Cannot check "+name+": "+err.Error())
		case report.Count(source.Failed) > 0:
			p.verdict.Set(theme.Bad, report.Verdict()+" Each says below how to fix it.")
		case report.Count(source.Warning) > 0:
			p.verdict.Set(theme.Warning, report.Verdict())
		default:
			p.verdict.Set(theme.Good, report.Verdict())
		}
		p.object.Refresh()
	})
}

func (p *page) setBusy(busy bool) {
	p.verdict.Set(theme.Good, "")
	widgets.SetVisible(p.progress, busy)
	for _, button := range p.buttons {
		widgets.SetEnabled(button, !busy)
	}
	p.object.Refresh()
}

// extend shows the checks that the report has gained.
func (p *page) extend(report doctor.Report) {
	for i := len(p.report); i < len(report); i++ {
		if i == 0 || report[i].Section != report[i-1].Section {
			p.rows = widgets.Column(-theme.TextInset)
			p.cards.Add(widgets.Card(report[i].Section, p.rows))
		}
		p.rows.Add(newRow(report[i]))
		p.report = report[:i+1]
	}
	p.object.Refresh()
}

func newRow(c doctor.Check) fyne.CanvasObject {
	tone := tones[c.Status]
	icon := widget.NewIcon(nil)
	if c.Status != source.Info {
		icon.SetResource(theme.Tinted(tone.Icon(), tone))
	}
	text := widgets.Tight(widgets.NewLabel(units.Printable(c.Detail), theme.Plain).Wrapped())
	if c.Fix != "" {
		text.Add(widgets.NewLabel("Fix: "+units.Printable(c.Fix), tone).Wrapped())
	}
	name := widgets.Columns(0, 1, widgets.Inset(theme.Padding, 0, icon), widgets.Sized(nameWidth, 0, widgets.Muted(c.Name)))
	return widgets.Columns(0, 1, container.NewVBox(name), text)
}

func (p *page) copyBugReport() {
	report := p.report
	widgets.Go(func() (string, error) { return report.BugReport(p.app), nil }, func(text string, _ error) {
		fyne.CurrentApp().Clipboard().SetContent(text)
		p.host.Notify("The bug report is on the clipboard")
	})
}

func (p *page) askToExport() {
	report := p.report
	files := widgets.Chooser{Title: "Export the report", Kind: widgets.NewFile, Start: "tracedeck-system.json"}
	files.Show(p.host.Window(), func(path string) {
		widgets.Go(func() (string, error) {
			var text bytes.Buffer
			if err := report.Write(&text, tabular.JSON); err != nil {
				return "", err
			}
			return path, atomicfile.WriteFile(path, text.Bytes(), 0o644)
		}, func(_ string, err error) {
			if err != nil {
				p.host.Fail("Cannot export the report", err)
			} else {
				p.host.Notify("Exported to " + path)
			}
		})
	})
}
