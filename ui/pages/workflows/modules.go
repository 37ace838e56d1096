package workflows

import (
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/option"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// checkWidth lines a module's text up with the label of its check box.
const checkWidth = 22

// newModules returns a check box for each module, over its options while it is on.
func (e *editor) newModules() fyne.CanvasObject {
	modules := app.Offer.Modules
	checks, options := make([]*widget.Check, len(modules)), make([]fyne.CanvasObject, len(modules))
	problem := widgets.NewBanner(theme.Bad, "")
	changed := e.add(&part{
		key: "modules",
		read: func() func(*workflow) error {
			var on []string
			for i, module := range modules {
				widgets.SetVisible(options[i], checks[i].Checked)
				if checks[i].Checked {
					on = append(on, module.Name)
				}
			}
			return func(w *workflow) error { return app.Offer.SetModules(w, on) }
		},
		load: func(w workflow) {
			for i, module := range modules {
				loadCheck(checks[i], w.Has(module.Name), w)
				widgets.SetVisible(options[i], w.Has(module.Name))
			}
		},
		flag: func(err error) {
			problem.Set(theme.Bad, "")
			if err != nil {
				problem.Set(theme.Bad, "Not saved: "+err.Error())
			}
		},
	})
	column := widgets.Column(theme.Padding)
	for i, module := range modules {
		checks[i], options[i] = widget.NewCheck(module.Label, func(bool) { changed() }), e.newOptions(module)
		details := widgets.Column(0, widgets.Note(module.Description()).Small(), options[i])
		column.Add(widgets.Column(-theme.TextInset-2, checks[i],
			widgets.Columns(0, 1, widgets.Sized(checkWidth, 0, layout.NewSpacer()), details)))
	}
	column.Add(problem)
	return column
}

func loadCheck(check *widget.Check, checked bool, w workflow) {
	check.Checked = checked
	check.Refresh()
	widgets.SetEnabled(check, !w.BuiltIn)
}

func (e *editor) newOptions(module option.Module) fyne.CanvasObject {
	var rows []*widgets.Field
	for _, o := range module.Options {
		rows = append(rows, e.optionRow(o).WithHint(o.Help))
	}
	return widgets.Form(rows...)
}

func (e *editor) optionRow(o option.Option) *widgets.Field {
	get := func(w workflow) string { return w.Options.Text(o) }
	set := func(w *workflow, text string) error { return app.Offer.SetOption(w, o.Name, text) }
	if o.Name == source.CountersOption.Name {
		return e.withCounterPicker(e.textRow(o.Label, o.Default, get, set))
	}
	if !o.IsSwitch() && len(o.Choices) == 0 {
		return e.textRow(o.Label, o.Default, get, set)
	}
	var text string
	row := widgets.NewField(o.Label, nil)
	p := &part{key: o.Name, flag: row.SetError, read: func() func(*workflow) error {
		chosen := text
		return func(w *workflow) error { return set(w, chosen) }
	}}
	changed := e.add(p)
	choose := func(chosen string) {
		text = chosen
		changed()
	}
	if o.IsSwitch() {
		check := widget.NewCheck("", func(on bool) { choose(strconv.FormatBool(on)) })
		row.Control, p.load = check, func(w workflow) { loadCheck(check, get(w) == "true", w) }
		return row
	}
	selector := widget.NewSelect(o.Choices, choose)
	row.Control, p.load = selector, func(w workflow) {
		selector.Selected = get(w)
		selector.Refresh()
		widgets.SetEnabled(selector, !w.BuiltIn)
	}
	return row
}
