// Package triggeredit is the form for a trigger. The user picks a common kind and may add further conditions; the
// form flags a bad value beside its field, and says in a sentence what will be captured.
package triggeredit

import (
	"cmp"
	"errors"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/internal/field"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// Editor is a widget that edits a trigger.
type Editor struct {
	widget.BaseWidget

	onChanged func()
	kinds     []kind
	kind      kind
	parts     []*part
	selector  *widget.Select
	add       *widgets.Button
	sentence  *widgets.Label
	fields    []*widgets.Field
	form      *fyne.Container
}

// New returns an editor that shows the whole run. onChanged, which may be nil, is called after each edit by the
// user, valid or not.
func New(onChanged func()) *Editor {
	e := &Editor{onChanged: onChanged, kinds: allKinds, sentence: widgets.NewLabel("", theme.Accent).Wrapped()}
	e.kind = e.kinds[0]
	e.selector = widget.NewSelect(nil, func(string) { e.switchKind(e.kinds[e.selector.SelectedIndex()]) })
	for _, k := range e.kinds {
		e.selector.Options = append(e.selector.Options, k.label)
	}
	e.add = widgets.MenuButton("Condition", theme.IconAdd, e.conditions).
		WithTip("Narrow the trigger further: all conditions must hold")
	e.fields = []*widgets.Field{widgets.NewField("Trigger", widgets.Header(e.selector, e.add))}
	for i, f := range workflows.TriggerFields {
		e.parts = append(e.parts, newPart(f, e.changed, func() {
			e.parts[i].show(false, "")
			e.changed()
		}))
		e.fields = append(e.fields, e.parts[i].row)
	}
	e.fields = append(e.fields, widgets.NewField("", e.sentence))
	e.form = widgets.Form(e.fields...)
	e.ExtendBaseWidget(e)
	e.update()
	return e
}

// CreateRenderer implements fyne.Widget.
func (e *Editor) CreateRenderer() fyne.WidgetRenderer { return widget.NewSimpleRenderer(e.form) }

// Fields returns the editor's rows, for widgets.AlignFields.
func (e *Editor) Fields() []*widgets.Field { return slices.Clone(e.fields) }

// Set shows a trigger. If the form already means that trigger, it stays as the user typed it.
func (e *Editor) Set(t workflows.Trigger) {
	if current, err := e.Trigger(); err == nil && current == t {
		return
	}
	set := map[string]bool{}
	for _, p := range e.parts {
		set[p.Name] = p.Get(t) != p.Get(workflows.Trigger{})
	}
	e.kind = kindOf(e.kinds, func(part string) bool { return set[part] })
	for _, p := range e.parts {
		p.show(set[p.Name] || slices.Contains(e.kind.parts, p.Name), p.Get(t))
	}
	e.update()
}

// Trigger returns the trigger in the form, or a *field.Error for its first bad value.
func (e *Editor) Trigger() (workflows.Trigger, error) {
	t, problems := e.parse()
	if len(problems) > 0 {
		return t, problems[0]
	}
	return t, nil
}

// SetEnabled makes the editor editable or read-only.
func (e *Editor) SetEnabled(enabled bool) {
	controls := []fyne.Disableable{e.selector, e.add}
	for _, p := range e.parts {
		controls = append(append(controls, p.remove), p.inputs...)
	}
	for _, control := range controls {
		widgets.SetEnabled(control, enabled)
	}
}

func (e *Editor) parse() (t workflows.Trigger, problems []*field.Error) {
	note := func(err error) {
		if bad, ok := errors.AsType[*field.Error](err); ok {
			problems = append(problems, bad)
		}
	}
	for _, p := range e.parts {
		note(p.Set(&t, p.text()))
	}
	note(t.Validate())
	return t, problems
}

// switchKind replaces the old kind's parts with the new one's. Added conditions stay, unless the whole run is chosen.
func (e *Editor) switchKind(next kind) {
	if next.label == e.kind.label {
		return
	}
	t, _ := e.parse()
	for _, p := range e.parts {
		switch {
		case slices.Contains(next.parts, p.Name):
			text := p.Get(t)
			if text == p.Get(workflows.Trigger{}) {
				text = ""
			}
			p.show(true, cmp.Or(text, next.initial[p.Name]))
		case slices.Contains(e.kind.parts, p.Name) || len(next.parts) == 0:
			p.show(false, "")
		}
	}
	e.kind = next
	e.changed()
}

func (e *Editor) conditions() (items []*fyne.MenuItem) {
	for _, p := range e.parts {
		if p.row.Visible() {
			continue
		}
		items = append(items, fyne.NewMenuItem(p.Label, func() {
			p.show(true, "")
			if p.Switch {
				p.load("true")
			}
			e.changed()
			if canvas := fyne.CurrentApp().Driver().CanvasForObject(e); canvas != nil {
				canvas.Focus(p.inputs[0].(fyne.Focusable))
			}
		}))
	}
	return items
}

func (e *Editor) changed() {
	e.update()
	if e.onChanged != nil {
		e.onChanged()
	}
}

// update brings the selector, the flags and the sentence in line with the parts.
func (e *Editor) update() {
	e.selector.Selected = e.kind.label
	t, problems := e.parse()
	for _, p := range e.parts {
		var problem error
		if i := slices.IndexFunc(problems, func(bad *field.Error) bool { return bad.Name == p.Name }); i >= 0 {
			problem = problems[i].Err
		}
		p.row.SetError(problem)
		widgets.SetVisible(p.remove, !slices.Contains(e.kind.parts, p.Name))
	}
	e.sentence.SetText(t.Sentence())
	widgets.SetVisible(e.fields[len(e.fields)-1], len(problems) == 0)
	e.Refresh()
}
