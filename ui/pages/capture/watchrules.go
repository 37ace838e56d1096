package capture

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	engine "tracedeck/capture/engine"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// watchSetup is what lets a shell's programs connect.
const watchSetup = engine.ShellSetup

var watchModeLabels = map[workflows.WatchMode]string{
	workflows.WatchAny: "Any program", workflows.WatchListed: "Listed programs only",
}

// editWatchRules shows the dialog that says which programs Watch captures.
func (p *Page) editWatchRules() {
	rules, err := p.app.Store.Watch()
	if err != nil {
		p.host.Fail("Cannot read the watch rules", err)
		return
	}
	mode := &widget.RadioGroup{
		Options:  []string{watchModeLabels[workflows.WatchAny], watchModeLabels[workflows.WatchListed]},
		Selected: watchModeLabels[rules.Mode], Horizontal: true, Required: true,
	}
	blocklist := widgets.NewEntry("Nothing is blocked", nil)
	blocklist.MultiLine = true
	blocklist.SetMinRowsVisible(9)
	blocklist.SetText(strings.Join(rules.Blocklist, "\n"))

	var dialog *widgets.Dialog
	save := func() {
		_, err := p.app.Store.EditWatch(func(w *workflows.Watch) error {
			w.Mode, w.Blocklist = workflows.WatchAny, strings.Split(blocklist.Text, "\n")
			if mode.Selected == watchModeLabels[workflows.WatchListed] {
				w.Mode = workflows.WatchListed
			}
			return nil
		})
		if err != nil {
			p.host.Fail("Cannot save the watch rules", err)
			return
		}
		dialog.Close()
	}
	content := widgets.Column(theme.TextInset,
		widgets.Note("While Watch is on, a program started from a prepared shell or IDE is captured by its binding, "+
			"from its first call."),
		widgets.Form(
			widgets.NewField("Prepare with", widgets.NewCodeLine(watchSetup).Object),
			widgets.NewField("Capture", mode),
			widgets.NewField("Never capture", blocklist).
				WithHint("One name a line. * is any text and ? any character; a line with a slash matches the whole path."),
		))
	dialog = widgets.ShowDialog(p.host.Window(), "Watch rules", "Cancel", fyne.NewSize(640, 0), content,
		widgets.NewButton("Restore the default list", nil, func() {
			blocklist.SetText(strings.Join(workflows.DefaultBlocklist(), "\n"))
		}),
		widgets.PrimaryButton("Save", nil, save))
}
