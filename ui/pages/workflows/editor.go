package workflows

import (
	"cmp"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"tracedeck/app"
	"tracedeck/internal/field"
	"tracedeck/settings"
	"tracedeck/ui/theme"
	"tracedeck/ui/triggeredit"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

type workflow = workflows.Workflow

// editor shows one workflow. Each part is stored alone, so an edit that a command makes to another part meanwhile
// is kept.
type editor struct {
	page   *page
	object fyne.CanvasObject
	draft  workflow // as stored, with the valid edits since
	parts  []*part

	boundTo *widgets.Label
	savesAs *widgets.Label
	command widgets.CodeLine
}

// part is a control for one part of a workflow.
type part struct {
	key     string
	read    func() func(*workflow) error // returns the edit that the control now means
	load    func(workflow)               // shows a stored value, and whether it can be edited
	flag    func(error)
	flagged bool // the control holds a value that was not stored
}

func newEditor(p *page) *editor {
	e := &editor{
		page: p, boundTo: widgets.NewLabel("", theme.Plain).Wrapped(), savesAs: widgets.NewLabel("", theme.Plain).Truncated(),
		command: widgets.NewCodeLine(""),
	}
	name := e.textRow("Name", "", func(w workflow) string { return w.Name }, func(w *workflow, text string) error {
		w.Name = workflows.TidyName(text)
		return nil
	})
	description := e.textRow("Description", "What it is for",
		func(w workflow) string { return w.Description }, func(w *workflow, text string) error {
			w.Description = text
			return nil
		})
	output := e.textRow("Output", "The captures folder",
		func(w workflow) string { return w.Output }, func(w *workflow, text string) error {
			w.Output = text
			return nil
		}).WithHint("A folder, or a file ending in .tdk. It may hold " + workflows.MacroHelp + ".")
	about := widgets.Form(name, description, output, widgets.NewField("Saves as", e.savesAs),
		widgets.NewField("Bound to", e.boundTo))
	e.object = widgets.Column(theme.Gap-2,
		widgets.Card("", about),
		widgets.Halves(
			widgets.Card("What to record", e.newModules()),
			widgets.Rows(theme.Gap-2, 0,
				widgets.Card("When to record", widgets.Column(0, e.newTrigger())),
				widgets.Card("The same from a terminal", e.command.Object))))
	return e
}

func (e *editor) add(p *part) (changed func()) {
	e.parts = append(e.parts, p)
	return func() { e.edited(p) }
}

func (e *editor) textRow(label, placeholder string, get func(workflow) string, set func(*workflow, string) error) *widgets.Field {
	entry := widgets.NewEntry(placeholder, nil)
	row := widgets.NewField(label, entry)
	changed := e.add(&part{
		key: label, flag: row.SetError,
		read: func() func(*workflow) error {
			text := entry.Text
			return func(w *workflow) error { return set(w, text) }
		},
		load: func(w workflow) {
			// Text that already means the stored value stays as it is being typed.
			if typed := w; set(&typed, entry.Text) != nil || get(typed) != get(w) || w.ID != e.draft.ID {
				entry.Load(get(w))
			}
			widgets.SetEnabled(entry, !w.BuiltIn)
		},
	})
	entry.OnChanged, entry.OnLeft = func(string) { changed() }, e.page.saves.Flush
	return row
}

func (e *editor) newTrigger() fyne.CanvasObject {
	var trigger *triggeredit.Editor
	trigger = triggeredit.New(e.add(&part{
		key: "trigger", flag: func(error) {}, // the trigger editor flags its own fields
		read: func() func(*workflow) error {
			t, err := trigger.Trigger()
			return func(w *workflow) error { w.Trigger = t; return err }
		},
		load: func(w workflow) {
			trigger.Set(w.Trigger)
			trigger.SetEnabled(!w.BuiltIn)
		},
	}))
	return trigger
}

func (e *editor) saveKey(w workflow, p *part) string { return w.ID.String() + p.key }

// edited checks a part that the user has changed, and has it stored if it is valid.
func (e *editor) edited(p *part) {
	change, next := p.read(), e.draft
	err := change(&next)
	err = cmp.Or(err, app.Offer.Check(next), e.page.stored.nameIsFree(next.Name, next.ID))
	p.flag(field.Cause(err))
	p.flagged = err != nil
	if p.flagged {
		e.page.saves.Drop(e.saveKey(next, p))
		e.object.Refresh()
		return
	}
	e.draft = next
	e.describe()
	e.page.saves.Put(e.saveKey(next, p), func() error {
		_, err := e.page.app.Store.EditWorkflow(next.ID.String(), change)
		return err
	}, func(err error) {
		if err != nil {
			e.page.host.Fail("Cannot save "+next.Name, err)
		}
		e.page.reload()
	})
}

// show loads a stored workflow. If it is the one on show, what the user is in the middle of typing stays.
func (e *editor) show(w workflow) {
	for _, p := range e.parts {
		switch same := w.ID == e.draft.ID; {
		case same && p.flagged:
		case same && e.page.saves.Holds(e.saveKey(w, p)):
			_ = p.read()(&w) // it was valid when it was typed
		default:
			p.load(w)
			p.flag(nil)
			p.flagged = false
		}
	}
	e.draft = w
	e.describe()
}

// describe updates what follows from the draft.
func (e *editor) describe() {
	bound := e.page.stored.boundTo(e.draft)
	e.boundTo.SetText(cmp.Or(strings.Join(bound, ", "), "No application yet. Choose this workflow for one on the Capture page."))
	example := workflows.Macros{App: append(bound, "program")[0], Date: time.Now(), PID: 1234}
	path, _ := e.draft.OutputPath(e.page.stored.capturesDir, example) // a draft is valid
	e.savesAs.SetText(settings.Abbreviate(path))
	e.command.SetText(app.Offer.CommandLine(e.draft))
	e.object.Refresh()
}
