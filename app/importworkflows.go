package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tracedeck/internal/field"
	"tracedeck/internal/tomlfile"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/workflows"
	"tracedeck/workflows/rdp"
)

// WorkflowImport says what came of importing a file.
type WorkflowImport struct {
	Workflows []workflows.Workflow // as they are stored now
	Imported  []string             // a line for each workflow, application and setting
	Kept      []string             // what the user already had in another form, which stays
	Unmatched []string             // what had no equivalent
}

// ImportSection is a titled part of a WorkflowImport.
type ImportSection struct {
	Title string
	Lines []string
}

// Sections returns the parts of the report that are not empty.
func (r WorkflowImport) Sections() []ImportSection {
	all := []ImportSection{{"Imported", r.Imported}, {"Kept as you have it", r.Kept}, {"No equivalent", r.Unmatched}}
	return slices.DeleteFunc(all, func(s ImportSection) bool { return len(s.Lines) == 0 })
}

// String returns the report for a terminal.
func (r WorkflowImport) String() string {
	var text strings.Builder
	for _, section := range r.Sections() {
		fmt.Fprintf(&text, "%s:\n", section.Title)
		for _, line := range section.Lines {
			fmt.Fprintf(&text, "  %s\n", units.Printable(line))
		}
	}
	return text.String()
}

// ImportWorkflows reads a workflow's TOML file or Radeon Developer Panel's settings.ini. It overwrites nothing that
// the user has set unless replace is true, and importing a file twice adds nothing.
func (a *App) ImportWorkflows(path string, replace bool) (report WorkflowImport, err error) {
	source, err := tomlfile.Read(path)
	if err != nil {
		return report, err
	}
	if rdp.Recognises(source) {
		return a.importRDP(source, replace)
	}
	w, err := Offer.Parse(source)
	if err != nil {
		return report, err
	}
	w, err = a.Store.Import(w, replace)
	if err != nil {
		return report, err
	}
	report.addWorkflow(w)
	return report, nil
}

func (r *WorkflowImport) addWorkflow(w workflows.Workflow) {
	line := fmt.Sprintf("workflow %q: %s", w.Name, w.Trigger.Sentence())
	if w.Output != "" {
		line += " Saves to " + w.Output
	}
	r.Workflows = append(r.Workflows, w)
	r.Imported = append(r.Imported, line)
}

func (a *App) importRDP(source tomlfile.Source, replace bool) (report WorkflowImport, err error) {
	contents, err := rdp.Parse(source)
	if err != nil {
		return report, err
	}
	report.Unmatched = contents.Unmatched
	stored := map[string]workflows.Workflow{}
	for _, w := range contents.Workflows {
		name := w.Name
		if Offer.Reserved(name) {
			w.Name += " (RDP)"
		}
		w, err = a.Store.Import(w, replace)
		switch {
		case errors.Is(err, workflows.ErrDiffers):
			report.Kept = append(report.Kept, fmt.Sprintf("workflow %q", w.Name))
		case err != nil:
			return report, err
		default:
			report.addWorkflow(w)
		}
		stored[strings.ToLower(name)] = w
	}
	for _, entry := range contents.Applications {
		w, ok := stored[strings.ToLower(entry.Workflow)]
		if !ok && entry.Workflow != "" {
			report.Unmatched = append(report.Unmatched,
				fmt.Sprintf("the binding of %s to %q, a workflow that was not imported", entry.Name, entry.Workflow))
		}
		if err := a.importApplication(&report, entry.Name, w, replace); err != nil {
			return report, err
		}
	}
	_, err = a.EditSettings(func(s *settings.Settings) error {
		for _, setting := range contents.Settings {
			report.importSetting(s, setting, replace)
		}
		return nil
	})
	return report, err
}

// importApplication lists a program and binds it to w, which is the zero workflow for no binding.
func (a *App) importApplication(report *WorkflowImport, program string, w workflows.Workflow, replace bool) error {
	entry, err := a.Store.AddApplication(workflows.Application{Program: program, Workflow: w.ID})
	if errors.Is(err, workflows.ErrListed) {
		entry, err = a.Store.EditApplication(program, func(listed *workflows.Application) error {
			if replace || listed.Workflow == uuid.Nil {
				listed.Workflow = w.ID
			}
			return nil
		})
	}
	switch {
	case err != nil:
		return err
	case entry.Workflow != w.ID:
		report.Kept = append(report.Kept, "the binding of "+program)
	case w.ID == uuid.Nil:
		report.Imported = append(report.Imported, "application "+program)
	default:
		report.Imported = append(report.Imported, fmt.Sprintf("application %s, bound to %q", program, w.Name))
	}
	return nil
}

func (r *WorkflowImport) importSetting(s *settings.Settings, setting rdp.Setting, replace bool) {
	changed := *s
	f, err := field.Find(settings.Fields(), setting.Key)
	if err == nil {
		err = f.Set(&changed, setting.Value)
	}
	switch {
	case err != nil:
		r.Unmatched = append(r.Unmatched, "the setting "+err.Error())
	case replace || f.Get(*s) == f.Get(settings.Defaults()) || f.Get(*s) == f.Get(changed):
		*s = changed
		r.Imported = append(r.Imported, fmt.Sprintf("setting %s = %s", f.Name, f.Get(changed)))
	default:
		r.Kept = append(r.Kept, fmt.Sprintf("setting %s = %s", f.Name, f.Get(*s)))
	}
}
