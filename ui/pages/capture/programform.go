package capture

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources"
	"tracedeck/capture/sources/source"
	"tracedeck/internal/field"
	"tracedeck/internal/words"
	"tracedeck/settings"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

type application = workflows.Application

// programFields are the parts of an application that are typed.
var programFields = []field.Field[application]{
	{
		Name: "program", Label: "Program", Example: "A path, or a name on PATH",
		Get: func(a application) string { return abbreviate(a.Host, a.Program) },
		Parse: func(a *application, text string) error {
			a.Program = expandHome(a.Host, strings.TrimSpace(text))
			return nil
		},
	},
	{
		Name: "args", Label: "Arguments", Example: "None",
		Get:   func(a application) string { return words.Join(a.Args...) },
		Parse: func(a *application, text string) (err error) { a.Args, err = words.Split(text); return err },
	},
	{
		Name: "dir", Label: "Folder", Example: "The panel's own, or home on a host",
		Get:   func(a application) string { return abbreviate(a.Host, a.Dir) },
		Parse: parseFolder,
	},
	{
		Name: "env", Label: "Environment", Example: `NAME=value OTHER="two words"`,
		Get:   func(a application) string { return words.Join(a.Env...) },
		Parse: func(a *application, text string) (err error) { a.Env, err = words.Split(text); return err },
	},
	{
		Name: "cpus", Label: "CPUs", Example: "All, or a list such as 0-3,8",
		Get:   func(a application) string { return a.CPUs.String() },
		Parse: func(a *application, text string) (err error) { a.CPUs, err = workflows.ParseCPUs(text); return err },
	},
}

func parseFolder(a *application, text string) error {
	a.Dir = strings.TrimSpace(text)
	if a.Dir == "" || a.Host != "" {
		return nil
	}
	a.Dir = settings.Absolute(a.Dir)
	if info, err := os.Stat(a.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s", a.Dir)
	}
	return nil
}

// expandHome leaves a host's paths to that host, as abbreviate does.
func expandHome(host, path string) string {
	if host != "" {
		return path
	}
	return settings.ExpandHome(path)
}

func abbreviate(host, path string) string {
	if host != "" {
		return path
	}
	return settings.Abbreviate(path)
}

// checkProgram says why a program could not be launched. A host says so at the launch.
func checkProgram(host, name string) error {
	if host != "" {
		return nil
	}
	_, err := program.Find(name, "")
	return err
}

// programForm edits how an application is launched. Each field is stored alone when the user leaves it, so an edit
// that a command makes to another field meanwhile is kept.
type programForm struct {
	object fyne.CanvasObject
	stored application
	inputs []*programInput
	apis   *widget.CheckGroup
	apiRow *widgets.Field
	save   func(change func(*application) error) error
}

type programInput struct {
	field.Field[application]
	entry  *widgets.Entry
	row    *widgets.Field
	edited bool // since it was last stored
}

func newProgramForm(
	withBrowse func(*widgets.Entry, widgets.Chooser, bool) fyne.CanvasObject,
	changed func(),
	save func(func(*application) error) error,
) *programForm {
	f := &programForm{save: save}
	choosers := map[string]widgets.Chooser{
		"program": programChooser, "dir": {Title: "Choose the working folder", Kind: widgets.Folder},
	}
	var rows []*widgets.Field
	for _, part := range programFields {
		in := &programInput{Field: part}
		in.entry = widgets.NewEntry(part.Example, func(string) {
			in.edited = true
			in.row.SetError(in.apply(new(f.stored)))
			changed()
		})
		in.entry.OnLeft = func() { _ = f.commit(in) } // which flags the field
		in.entry.OnSubmitted = func(string) { in.entry.OnLeft() }
		in.row = widgets.NewField(part.Label, in.entry)
		if chooser, ok := choosers[part.Name]; ok {
			in.row.Control = withBrowse(in.entry, chooser, false)
		}
		f.inputs, rows = append(f.inputs, in), append(rows, in.row)
	}
	f.apis = &widget.CheckGroup{Horizontal: true, Options: labelsOfAPIs(application{}), OnChanged: f.filterAPIs}
	f.apiRow = widgets.NewField("APIs", f.apis).WithHint(apisNote())
	f.object = widgets.Form(append(rows, f.apiRow)...)
	return f
}

// apisNote says which APIs this system has, if it lacks any.
func apisNote() string {
	if len(sources.All.Elsewhere().APIs()) == 0 {
		return ""
	}
	here := strings.Join(sources.All.Here().APIs().Titles(), " and ")
	return fmt.Sprintf("On %s only %s; the others need a Linux host.", source.SystemName(), here)
}

func labelsOfAPIs(a application) (labels []string) {
	for _, s := range sources.All.APIs() {
		if a.Captures(s.API) {
			labels = append(labels, s.Title)
		}
	}
	return labels
}

func (f *programForm) filterAPIs(labels []string) {
	var apis []string
	for _, s := range sources.All.APIs() {
		if slices.Contains(labels, s.Title) {
			apis = append(apis, s.API)
		}
	}
	switch len(apis) {
	case 0:
		f.apiRow.SetError(errors.New("at least one API must stay on"))
		f.apis.Selected = labelsOfAPIs(f.stored)
		f.apis.Refresh()
		return
	case len(f.apis.Options):
		apis = nil // which takes in the APIs of later releases too
	}
	f.apiRow.SetError(f.save(func(a *application) error { a.APIs = apis; return nil }))
}

// apply puts the typed text into a, and returns what is wrong with it.
func (in *programInput) apply(a *application) error {
	if err := in.Set(a, in.entry.Text); err != nil {
		return field.Cause(err)
	}
	return field.Cause(a.Validate())
}

// show loads an entry. If it is the one on show, whatever the user is in the middle of typing stays.
func (f *programForm) show(a application) {
	same := a.File == f.stored.File
	f.stored = a
	for _, in := range f.inputs {
		if same && in.edited {
			continue
		}
		// Text that already means the stored value stays in the user's own quoting.
		if typed := a; in.Set(&typed, in.entry.Text) != nil || in.Get(typed) != in.Get(a) {
			in.entry.Load(in.Get(a))
		}
		in.edited = false
		in.row.SetError(nil)
		if in.Name == "program" {
			in.row.SetError(checkProgram(a.Host, a.Program))
		}
	}
	if !same {
		f.apiRow.SetError(nil)
	}
	f.apis.Selected = labelsOfAPIs(a)
	f.apis.Refresh()
}

func (f *programForm) commit(in *programInput) error {
	if !in.edited {
		return nil
	}
	in.edited = false
	if err := field.Cause(f.save(in.apply)); err != nil {
		in.edited = true
		in.row.SetError(err)
		return fmt.Errorf("%s: %w", in.Label, err)
	}
	return nil
}

// commitAll stores every edited field, and returns the errors of those that cannot be.
func (f *programForm) commitAll() (err error) {
	for _, in := range f.inputs {
		err = errors.Join(err, f.commit(in))
	}
	return err
}

// typed returns the application with every valid edit, stored or not.
func (f *programForm) typed() application {
	a := f.stored
	for _, in := range f.inputs {
		if next := a; in.edited && in.apply(&next) == nil {
			a = next
		}
	}
	return a
}
