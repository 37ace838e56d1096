package capture

import (
	"cmp"
	"errors"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/internal/field"
	"tracedeck/ui/theme"
	"tracedeck/ui/triggeredit"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// plan says what to capture. Only the workflow is stored with the application; the rest lasts as a flag does.
type plan struct {
	workflow workflows.Workflow
	trigger  workflows.Trigger
	repeat   int
}

func (p plan) request(a application) app.Request {
	p.workflow.Trigger = p.trigger
	return app.Request{Application: a, Workflow: p.workflow, Repeat: p.repeat}
}

// planForm edits the plan of the selected application.
type planForm struct {
	object fyne.CanvasObject
	revert *widgets.Button
	keep   *widgets.Button

	offered  []workflows.Workflow
	bound    workflows.Workflow
	file     string
	drafts   map[string]planDraft // by File, for those that are not selected
	workflow *widget.Select
	boundRow *widgets.Field
	trigger  *triggeredit.Editor
	repeat   *widgets.Entry
	runsRow  *widgets.Field
}

type planDraft struct {
	trigger *workflows.Trigger // nil for the workflow's own
	repeat  string
}

func newPlanForm(changed func(), bind func(workflows.Workflow), keep func()) *planForm {
	f := &planForm{drafts: map[string]planDraft{}}
	edited := func() {
		f.update()
		changed()
	}
	f.workflow = widget.NewSelect(nil, func(string) { bind(f.offered[f.workflow.SelectedIndex()]) })
	f.trigger, f.repeat = triggeredit.New(edited), widgets.NewEntry("1", func(string) { edited() })
	f.boundRow = widgets.NewField("Workflow", f.workflow)
	f.runsRow = widgets.NewField("Runs", widgets.Columns(theme.Padding, 1, widgets.Sized(64, 0, f.repeat),
		widgets.Muted("in one capture, for a steadier comparison").Truncated()))
	f.keep = widgets.IconButton(theme.IconSave, "Save this trigger as a new workflow", keep)
	f.revert = widgets.IconButton(theme.IconHistory, "Go back to the workflow's trigger", func() {
		f.trigger.Set(f.bound.Trigger)
		edited()
	})
	widgets.AlignFields(append(f.trigger.Fields(), f.boundRow, f.runsRow)...)
	f.object = widgets.Column(theme.TextInset, f.boundRow, f.trigger, f.runsRow)
	return f
}

// boundWorkflow returns an application's workflow, or the default and the reason.
func boundWorkflow(a application, offered []workflows.Workflow) (workflows.Workflow, error) {
	id := cmp.Or(a.Workflow, workflows.Default().ID)
	if at := slices.IndexFunc(offered, func(w workflows.Workflow) bool { return w.ID == id }); at >= 0 {
		return offered[at], app.Offer.Available(offered[at])
	}
	return workflows.Default(), errors.New("the bound workflow is missing or damaged, so this one stands in")
}

func (f *planForm) draft() planDraft {
	draft := planDraft{repeat: f.repeat.Text}
	if trigger, err := f.trigger.Trigger(); err == nil && trigger != f.bound.Trigger {
		draft.trigger = &trigger
	}
	return draft
}

// show loads an application's plan. A trigger that the user changed stays until the binding changes.
func (f *planForm) show(a application, offered []workflows.Workflow) {
	bound, problem := boundWorkflow(a, offered)
	f.drafts[f.file] = f.draft()
	switch draft := f.drafts[a.File]; {
	case a.File != f.file:
		f.trigger.Set(*cmp.Or(draft.trigger, &bound.Trigger))
		f.repeat.Load(draft.repeat)
	case bound.ID != f.bound.ID || bound.Trigger != f.bound.Trigger:
		f.trigger.Set(bound.Trigger)
	}
	f.file, f.offered, f.bound = a.File, offered, bound
	f.workflow.Options, f.workflow.Selected = nil, bound.Name
	for _, w := range offered {
		f.workflow.Options = append(f.workflow.Options, w.Name)
	}
	f.workflow.Refresh()
	f.boundRow.SetError(problem)
	f.update()
}

func (f *planForm) update() {
	_, err := f.runs()
	f.runsRow.SetError(err)
	differs := f.draft().trigger != nil
	widgets.SetEnabled(f.revert, differs)
	widgets.SetEnabled(f.keep, differs)
}

func (f *planForm) runs() (int, error) {
	runs, err := field.ParseCount(f.repeat.Text)
	if err == nil && f.repeat.Text != "" && (runs == 0 || runs > maxRuns) {
		err = errors.New("must be from 1 to 1000")
	}
	return int(max(runs, 1)), err
}

const maxRuns = 1000

// plan returns what the form says, and what is wrong with it.
func (f *planForm) plan() (plan, error) {
	trigger, badTrigger := f.trigger.Trigger()
	runs, badRuns := f.runs()
	if badRuns != nil {
		runs, badRuns = 1, &field.Error{Name: "runs", Err: badRuns}
	}
	return plan{f.bound, trigger, runs}, errors.Join(badTrigger, badRuns)
}
