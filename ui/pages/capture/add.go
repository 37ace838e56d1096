package capture

import (
	"errors"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/internal/field"
	"tracedeck/internal/words"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

var programChooser = widgets.Chooser{Title: "Choose the program", Kind: widgets.ExistingFile}

// parseCommand reads a program's path, whatever characters it holds, or else a command as it is typed in a shell.
func parseCommand(host, text string) (a application, err error) {
	text = strings.TrimSpace(text)
	if path := expandHome(host, text); text == "" || host == "" && checkProgram(host, path) == nil {
		return application{Program: path}, nil
	}
	typed, err := words.Split(text)
	if err != nil {
		return a, err
	}
	for len(typed) > 1 && isAssignment(typed[0]) {
		a.Env, typed = append(a.Env, typed[0]), typed[1:]
	}
	if len(typed) > 0 {
		a.Program, a.Args = expandHome(host, typed[0]), typed[1:]
	}
	// A bare name may be unknown here: it stands for any program of that name that Watch sees.
	if filepath.Base(a.Program) != a.Program {
		return a, checkProgram(host, a.Program)
	}
	return a, nil
}

func isAssignment(word string) bool {
	name, _, ok := strings.Cut(word, "=")
	return ok && name != "" && !strings.ContainsAny(name, "/ ")
}

// AskForProgram shows the dialog that adds an application.
func (p *Page) AskForProgram() {
	window := p.host.Window()
	var dialog *widgets.Dialog
	entry := widgets.NewEntry("clpeak --kernel-latency", nil)
	row := widgets.NewField("Command", p.withBrowse(entry, programChooser, p.site.name != "")).
		WithHint("A program or script, with its arguments as you would type them in a shell.")
	submit := func() {
		err := p.AddProgram(entry.Text)
		row.SetError(field.Cause(err))
		if err == nil {
			dialog.Close()
		}
	}
	entry.OnSubmitted = func(string) { submit() }
	dialog = widgets.ShowDialog(window, "Add a program", "Cancel",
		fyne.NewSize(600, 170), row, widgets.PrimaryButton("Add", nil, submit))
	window.Canvas().Focus(entry)
}

// AddProgram lists a command's program, or its script, and selects it. One that is listed already takes the arguments, if any.
func (p *Page) AddProgram(command string) error {
	wanted, err := parseCommand(p.site.name, command)
	if err != nil {
		return err
	}
	added, err := p.store().AddApplication(wanted)
	if errors.Is(err, workflows.ErrListed) {
		added, err = p.store().EditApplication(added.File, func(a *application) error {
			if len(wanted.Args) > 0 {
				a.Args = wanted.Args
			}
			if len(wanted.Env) > 0 {
				a.Env = wanted.Env
			}
			return nil
		})
		p.host.Notify(added.Name() + " was listed already")
	}
	if err == nil {
		p.selected = added.File
		p.reload()
	}
	return err
}

func (p *Page) askToRemove() {
	a := p.program.stored
	widgets.Confirm(p.host.Window(), "Remove "+a.Name()+" from the list?",
		"Its arguments and its binding are forgotten. The program and its captures stay.", "Remove", func() {
			if err := p.store().RemoveApplication(a.File); err != nil {
				p.host.Fail("Cannot remove "+a.Name(), err)
			}
			p.reload()
		})
}
