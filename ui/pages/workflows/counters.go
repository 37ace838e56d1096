package workflows

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/app"
	"tracedeck/capture/sources"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// withCounterPicker puts a button beside the entry of a row of counters.
func (e *editor) withCounterPicker(row *widgets.Field) *widgets.Field {
	entry := row.Control.(*widgets.Entry)
	button := widgets.NewButton("Choose…", nil, func() { showCounterPicker(e.page.host.Window(), e.page.app, entry) }).
		WithTip("Choose among the counters of this machine's devices")
	p := e.parts[len(e.parts)-1]
	load := p.load
	p.load = func(w workflow) {
		load(w)
		widgets.SetEnabled(button, !w.BuiltIn)
	}
	row.Control = widgets.Header(entry, button)
	return row
}

// counterPicker starts with the portable names, which may be meant for another machine, and adds what the devices offer.
type counterPicker struct {
	all, shown []source.Counter
	here       map[string]bool // nil until the devices have answered
	chosen     []string

	search *widgets.Entry
	table  *grid.Table
	status *widgets.Label
	toggle *widgets.Button
}

func showCounterPicker(window fyne.Window, a *app.App, entry *widgets.Entry) {
	p := &counterPicker{all: sources.All.PortableCounters(), status: widgets.Muted("").Truncated(), table: grid.New(
		grid.Column{Title: "Chosen", Width: 64, Unsorted: true}, grid.Column{Title: "Counter", Width: 230, Unsorted: true},
		grid.Column{Title: "API", Width: 60, Unsorted: true}, grid.Column{Title: "Unit", Width: 96, Unsorted: true},
		grid.Column{Title: "Meaning", Width: 300, Grow: true, Unsorted: true})}
	names, _ := source.ParseCounters(entry.Text) // text that is no list chooses nothing
	for _, name := range names {
		p.choose(name)
	}
	p.search = widgets.SearchEntry("Search names and meanings", func(string) {
		p.table.Select(-1)
		p.table.ScrollTo(0)
		p.show()
	})
	p.toggle = widgets.NewButton("Add or remove", nil, p.flip).WithTip("The selected rows. A double click or Enter does the same")
	p.table.Order.Column, p.table.Empty = -1, "No counter matches"
	p.table.OnActivate, p.table.OnSelect = func(int) { p.flip() }, func(int) { p.toggle.Enable() }
	presets := widgets.MenuButton("Add a preset", nil, func() (items []*fyne.MenuItem) {
		for _, name := range p.presets() {
			items = append(items, fyne.NewMenuItem(name, func() { p.choose(name); p.show() }))
		}
		return items
	})
	reset := widgets.NewButton("Clear", nil, func() { p.chosen = nil; p.show() })
	problem := widgets.NewBanner(theme.Warning, "")
	content := widgets.Rows(theme.Padding, 2, widgets.Header(p.search, container.NewHBox(p.toggle, presets, reset)),
		problem, widgets.Surface(p.table), p.status)

	var dialog *widgets.Dialog
	dialog = widgets.ShowDialog(window, "Choose counters", "Cancel", fyne.NewSize(940, 580),
		content, widgets.PrimaryButton("Use these", nil, func() {
			entry.SetText(p.text())
			dialog.Close()
		}))
	ctx, cancel := context.WithCancel(context.Background())
	dialog.OnClosed = cancel
	p.show()
	widgets.Go(func() ([]source.Counter, error) {
		offered, problems := a.Counters(ctx)
		return offered, errors.Join(problems...)
	}, func(offered []source.Counter, err error) {
		p.add(offered)
		if err != nil {
			problem.Set(theme.Warning, err.Error())
		}
		p.show()
		content.Refresh()
	})
}

func (p *counterPicker) add(offered []source.Counter) {
	listed := map[string]bool{}
	for _, c := range p.all {
		listed[c.Name] = true
	}
	p.here = map[string]bool{}
	for _, c := range offered {
		if !listed[c.Name] {
			p.all = append(p.all, c)
		}
		listed[c.Name], p.here[c.Name] = true, true
	}
}

func (p *counterPicker) presets() (names []string) {
	for _, c := range p.all {
		names = append(names, c.Presets...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// members returns the counters that a preset or a name stands for.
func (p *counterPicker) members(name string) (names []string) {
	for _, c := range p.all {
		if c.IsNamed(name) {
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return []string{name}
	}
	return names
}

func (p *counterPicker) choose(name string) {
	for _, member := range p.members(name) {
		if !slices.Contains(p.chosen, member) {
			p.chosen = append(p.chosen, member)
		}
	}
}

// flip removes the selected rows if all are chosen, and otherwise adds them.
func (p *counterPicker) flip() {
	first, last := p.table.SelectedRange()
	if first < 0 {
		return
	}
	before, rows := len(p.chosen), p.shown[first:last+1]
	for _, c := range rows {
		p.choose(c.Name)
	}
	if len(p.chosen) == before {
		p.chosen = slices.DeleteFunc(p.chosen, func(name string) bool {
			return slices.ContainsFunc(rows, func(c source.Counter) bool { return c.Name == name })
		})
	}
	p.show()
}

// text spells the choice, with a preset in place of its members where that is shorter.
func (p *counterPicker) text() string {
	var words []string
	rest := slices.Clone(p.chosen)
	presets := p.presets()
	slices.SortStableFunc(presets, func(a, b string) int { return len(p.members(b)) - len(p.members(a)) })
	for _, preset := range presets {
		members := p.members(preset)
		others := slices.DeleteFunc(slices.Clone(rest), func(name string) bool { return slices.Contains(members, name) })
		unchosen := func(name string) bool { return !slices.Contains(p.chosen, name) }
		if len(others) < len(rest)-1 && !slices.ContainsFunc(members, unchosen) {
			words, rest = append(words, preset), others
		}
	}
	return strings.Join(append(words, rest...), " ")
}

func (p *counterPicker) show() {
	p.shown = slices.DeleteFunc(slices.Clone(p.all), func(c source.Counter) bool {
		return !widgets.Matches(c.Name+" "+c.Meaning+" "+c.API+" "+strings.Join(c.Presets, " "), p.search.Text)
	})
	p.table.SetRows(len(p.shown), p.row)
	widgets.SetEnabled(p.toggle, p.table.Selected() >= 0)
	status := units.Counted(int64(len(p.chosen)), "counter is chosen.", "counters are chosen.")
	if p.here == nil {
		status += " Asking the devices for theirs…"
	} else if slices.ContainsFunc(p.shown, func(c source.Counter) bool { return !p.here[c.Name] }) {
		status += " No device of this machine has the grey ones."
	}
	p.status.SetText(status)
}

func (p *counterPicker) row(index int) grid.Row {
	c, mark, tone := p.shown[index], grid.Cell{Tone: theme.Good}, theme.Plain
	if slices.Contains(p.chosen, c.Name) {
		mark.Text = "yes"
	}
	if p.here != nil && !p.here[c.Name] {
		tone = theme.Quiet
	}
	return grid.Row{
		Cells: []grid.Cell{
			mark, {Text: c.Name, Tone: tone}, {Text: c.API, Tone: tone},
			{Text: c.Unit, Tone: tone}, {Text: c.Meaning, Tone: tone},
		},
	}
}
