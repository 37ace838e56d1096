package ui

import (
	"fmt"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"
	"go.uber.org/zap/zapcore"

	"tracedeck/app"
	"tracedeck/settings"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// logLevels are the choices of the pane's filter, from zapcore.DebugLevel upwards.
var logLevels = []string{"Everything", "Information", "Warnings", "Errors"}

// logPane shows the latest of the log, filtered by level and by words.
type logPane struct {
	object      fyne.CanvasObject
	unsubscribe func()

	logs    *app.LogBuffer
	filter  *widgets.Entry
	level   *widget.Select
	console *widgets.Console
}

func newLogPane(a *app.App, hide func()) *logPane {
	p := &logPane{logs: a.Logs, console: widgets.NewConsole("")}
	p.filter = widgets.SearchEntry("Filter the log", func(string) { p.update() })
	p.level = &widget.Select{Options: logLevels, Selected: logLevels[0], OnChanged: func(string) { p.update() }}
	bar := widgets.Columns(theme.Padding, 1,
		widgets.Heading("Log"), widgets.Muted(settings.Abbreviate(a.LogFile())).Truncated(),
		widgets.Sized(240, 0, p.filter), widgets.Sized(130, 0, p.level),
		widgets.CopyButton("Copy these lines", p.console.Text), widgets.IconButton(theme.IconClose, "Hide the log", hide))
	p.object = widgets.Rows(0, 1, widgets.Chrome(widgets.Inset(theme.Padding, 3, bar)), p.console)
	p.unsubscribe = a.Logs.Subscribe(widgets.Coalesce(p.update))
	p.update()
	return p
}

func (p *logPane) update() {
	if !p.object.Visible() {
		return
	}
	least, words := zapcore.DebugLevel+zapcore.Level(p.level.SelectedIndex()), p.filter.Text
	entries := p.logs.Entries()
	var lines []widgets.Line
	for _, entry := range entries {
		text := fmt.Sprintf("%s %-5s %s", entry.Time.Format(time.TimeOnly), entry.Level, entry.Text)
		if entry.Level >= least && widgets.Matches(text, words) {
			for line := range strings.SplitSeq(text, "\n") {
				lines = append(lines, widgets.Line{Text: line, Tone: levelTone(entry.Level)})
			}
		}
	}
	p.console.SetHint("No message matches the filter.")
	if len(entries) == 0 {
		p.console.SetHint("Nothing has been logged yet. Settings has the log level.")
	}
	p.console.SetLines(lines)
}

func levelTone(level zapcore.Level) theme.Tone {
	switch level {
	case zapcore.DebugLevel:
		return theme.Quiet
	case zapcore.InfoLevel:
		return theme.Plain
	case zapcore.WarnLevel:
		return theme.Warning
	}
	return theme.Bad
}
