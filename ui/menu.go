package ui

import (
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// shortcut is a key with Ctrl and perhaps Shift. Fyne offers menus no other keys while an entry has the focus.
type shortcut struct {
	key   fyne.KeyName
	shift bool
}

func ctrl(key fyne.KeyName) shortcut      { return shortcut{key: key} }
func ctrlShift(key fyne.KeyName) shortcut { return shortcut{key, true} }

func pageShortcut(index int) shortcut { return ctrl(fyne.KeyName(strconv.Itoa(index + 1))) }

func (s shortcut) String() string {
	key := strings.Replace(string(s.key), string(fyne.KeyReturn), "Enter", 1)
	if s.shift {
		return "Ctrl+Shift+" + key
	}
	return "Ctrl+" + key
}

// menuGap parts a label from its shortcut, which Fyne sets almost touching.
const menuGap = "      "

// command is an entry of a menu. The zero value is a separator.
type command struct {
	label string
	keys  shortcut
	run   func()
}

type menu struct {
	name     string
	commands []command
}

func (f *frame) menus() []menu {
	var view []command
	for i, p := range pages {
		view = append(view, command{string(p.name), pageShortcut(i), func() { f.ShowPage(p.name) }})
	}
	return []menu{
		{"File", []command{
			{"Open…", ctrl(fyne.KeyO), f.chooseCapture},
			{"Import…", ctrl(fyne.KeyI), f.askToImport},
			{"Export…", ctrl(fyne.KeyE), f.askToExport},
			{"Compare…", ctrl(fyne.KeyD), f.AskToCompare},
			{},
			{"Close tab", ctrl(fyne.KeyW), func() { f.closeTab(f.current) }},
			{"Quit", ctrl(fyne.KeyQ), f.quit},
		}},
		{"Capture", []command{
			{"Add a program…", ctrl(fyne.KeyN), f.onCapturePage(f.capture.AskForProgram)},
			{"Launch and capture", ctrl(fyne.KeyR), f.onCapturePage(f.capture.Launch)},
			{label: "Capture the sample", run: f.onCapturePage(f.capture.LaunchSample)},
			{label: "Capture the ray-tracing sample", run: f.onCapturePage(f.capture.LaunchRaytracingSample)},
			{},
			{"Attach…", ctrl(fyne.KeyT), f.onCapturePage(f.capture.AskToAttach)},
			{"Watch on or off", ctrlShift(fyne.KeyT), f.capture.ToggleWatch},
			{},
			{"Start or pause", ctrl(fyne.KeyP), f.capture.TogglePause},
			{"Stop", ctrl(fyne.KeyS), f.capture.Stop},
		}},
		{"View", append(view, []command{
			{},
			{"Next tab", ctrl(fyne.KeyTab), func() { f.stepTab(1) }},
			{"Previous tab", ctrlShift(fyne.KeyTab), func() { f.stepTab(-1) }},
			{"Find", ctrl(fyne.KeyF), f.find},
			{},
			{"Log", ctrl(fyne.KeyL), f.toggleLog},
			{"Dark or light", ctrlShift(fyne.KeyD), f.toggleTheme},
		}...)},
		{"Help", []command{
			{"Keyboard shortcuts", ctrl(fyne.KeyK), f.showShortcuts},
			{label: "About Tracedeck", run: f.showAbout},
		}},
	}
}

func (f *frame) newMenu() *fyne.MainMenu {
	bar := fyne.NewMainMenu()
	for _, m := range f.menus() {
		items := make([]*fyne.MenuItem, len(m.commands))
		for i, c := range m.commands {
			items[i] = f.newMenuItem(c)
		}
		bar.Items = append(bar.Items, fyne.NewMenu(m.name, items...))
	}
	return bar
}

func (f *frame) newMenuItem(c command) *fyne.MenuItem {
	if c.run == nil {
		return fyne.NewMenuItemSeparator()
	}
	item := &fyne.MenuItem{Label: c.label + menuGap, IsQuit: c.label == "Quit"}
	item.Action = func() {
		if item.IsQuit || !widgets.DialogShown() { // shortcuts arrive from under a modal dialog too
			c.run()
		}
	}
	if c.keys.key != "" {
		keys := &desktop.CustomShortcut{KeyName: c.keys.key, Modifier: fyne.KeyModifierControl}
		if c.keys.shift {
			keys.Modifier |= fyne.KeyModifierShift
		}
		item.Shortcut = keys
	}
	return item
}

func (f *frame) onCapturePage(action func()) func() {
	return func() {
		f.ShowPage(host.Capture)
		action()
	}
}

func (f *frame) find() {
	if f.current.Find != nil {
		f.current.Find()
	} else if f.log.object.Visible() {
		f.window.Canvas().Focus(f.log.filter)
	}
}

func (f *frame) toggleTheme() {
	next := settings.ThemeDark
	if theme.Current().Dark {
		next = settings.ThemeLight
	}
	if _, err := f.app.EditSettings(func(s *settings.Settings) error { return s.Set("theme", next) }); err != nil {
		f.Fail("Cannot change the theme", err)
	}
	f.SettingsChanged()
}

func (f *frame) showShortcuts() {
	columns := container.NewGridWithColumns(2, widgets.Column(theme.Gap), widgets.Column(theme.Gap))
	for _, m := range f.menus() {
		group := widgets.Column(-theme.TextInset, widgets.Heading(m.name))
		for _, c := range m.commands {
			if c.keys.key != "" {
				group.Add(container.NewHBox(widgets.NewLabel(strings.TrimSuffix(c.label, "…"), theme.Plain),
					layout.NewSpacer(), widgets.Muted(c.keys.String())))
			}
		}
		shorter := columns.Objects[0].(*fyne.Container)
		if other := columns.Objects[1].(*fyne.Container); other.MinSize().Height < shorter.MinSize().Height {
			shorter = other
		}
		shorter.Add(widgets.Inset(theme.TextInset, 0, group))
	}
	widgets.ShowDialog(f.window, "Keyboard shortcuts", "Close", fyne.NewSize(680, 0), columns)
}

func (f *frame) showAbout() {
	logo := container.NewVBox(widgets.Sized(64, 64, widget.NewIcon(theme.Logo)))
	text := widgets.Tight(
		widgets.Heading("Tracedeck "+app.Version),
		widgets.Note("A profiler for GPU and CPU programs, under the MIT licence. "+
			"Whatever the panel does, the tracedeck command does too."),
	)
	widgets.ShowDialog(f.window, "About Tracedeck", "Close", fyne.NewSize(480, 0), widgets.Columns(theme.Gap, 1, logo, text))
}
