package workflows

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"github.com/google/uuid"

	"tracedeck/app"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
	"tracedeck/workflows"
)

// act changes the store in the background, after the edits that are waiting, and then reads it again.
func (p *page) act(title string, store func() error, succeeded func()) {
	p.saves.Now(title, store, func(err error) {
		if err != nil {
			p.host.Fail(title, err)
		} else {
			succeeded()
		}
		p.reload()
	})
}

func (p *page) askForNew() {
	p.askForName("New workflow", "My workflow", workflows.Workflow{Modules: workflows.Default().Modules})
}

func (p *page) askToDuplicate() {
	w := p.editor.draft
	p.askForName("Duplicate "+w.Name, w.Name+" copy", w)
}

func (p *page) askForName(title, proposal string, w workflows.Workflow) {
	widgets.Prompt(p.host.Window(), title, "Name", p.app.Store.FreeName(proposal), "Create", func(name string) error {
		if err := p.stored.nameIsFree(name, uuid.Nil); err != nil {
			return err
		}
		w.Name = name
		add := func() (err error) {
			w, err = p.app.Store.AddWorkflow(w)
			return err
		}
		p.act("Cannot add the workflow", add, func() { p.selected = w.ID })
		return nil
	})
}

func (p *page) askToDelete() {
	w := p.editor.draft
	question := "Its file is deleted. Captures made with it stay."
	bound := p.stored.boundTo(w)
	if len(bound) > 0 {
		question = fmt.Sprintf("It is bound to %s, which will go back to %s. %s",
			strings.Join(bound, ", "), workflows.Default().Name, question)
	}
	widgets.Confirm(p.host.Window(), "Delete "+w.Name+"?", question, "Delete workflow", func() {
		p.act("Cannot delete the workflow", func() error { return p.app.Store.DeleteWorkflow(w.ID.String(), len(bound) > 0) },
			func() { p.host.Notify("Deleted " + w.Name) })
	})
}

func (p *page) askToExport() {
	w := p.editor.draft
	chooser := widgets.Chooser{
		Title: "Export " + w.Name, Kind: widgets.NewFile, Start: workflows.FileName(w.Name), Extensions: []string{".toml"},
	}
	chooser.Show(p.host.Window(), func(path string) {
		p.act("Cannot export the workflow", func() error { return w.Export(path) }, func() {
			p.host.Notify("Exported to " + path)
		})
	})
}

func (p *page) askToImport() {
	chooser := widgets.Chooser{
		Title: "Import a workflow, or Radeon Developer Panel's settings.ini", Extensions: []string{".toml", ".ini"},
	}
	chooser.Show(p.host.Window(), func(path string) { p.importFile(path, false) })
}

func (p *page) importFile(path string, replace bool) {
	var report app.WorkflowImport
	var differs error
	p.act("Cannot import "+filepath.Base(path), func() (err error) {
		report, err = p.app.ImportWorkflows(path, replace)
		if errors.Is(err, workflows.ErrDiffers) {
			differs, err = err, nil
		}
		return err
	}, func() {
		if differs != nil {
			widgets.Confirm(p.host.Window(), "Replace your version?", "The "+differs.Error()+".", "Replace", func() {
				p.importFile(path, true)
			})
			return
		}
		if len(report.Workflows) > 0 {
			p.selected = report.Workflows[0].ID
		}
		p.host.SettingsChanged()
		ShowImport(p.host, path, report)
	})
}

// ShowImport tells what came of importing a file.
func ShowImport(h host.Host, path string, report app.WorkflowImport) {
	if len(report.Imported) == 1 && len(report.Kept)+len(report.Unmatched) == 0 {
		h.Notify("Imported " + report.Imported[0])
		return
	}
	sections := widgets.Column(theme.TextInset)
	for _, section := range report.Sections() {
		sections.Add(widgets.Tight(widgets.Heading(section.Title),
			widgets.NewLabel("•  "+strings.Join(section.Lines, "\n•  "), theme.Plain).Wrapped()))
	}
	widgets.ShowDialog(h.Window(), "Imported "+filepath.Base(path),
		"Close", fyne.NewSize(860, 600), container.NewVScroll(sections),
		widgets.CopyButton("Copy this list", report.String))
}
