package workflows

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"tracedeck/internal/atomicfile"
	"tracedeck/internal/field"
	"tracedeck/internal/tomlfile"
	"tracedeck/settings"
)

// workflowFile is a workflow as TOML. Triggers and options go through the parsers that flags use.
type workflowFile struct {
	Version     int            `toml:"version"`
	ID          string         `toml:"id"`
	Name        string         `toml:"name"`
	Description string         `toml:"description,omitempty"`
	Modules     []string       `toml:"modules"`
	Output      string         `toml:"output,omitempty"`
	Trigger     tomlfile.Table `toml:"trigger,omitempty"`
	Options     tomlfile.Table `toml:"options,omitempty"`
}

func (w Workflow) toFile() workflowFile {
	file := workflowFile{
		Version: tomlfile.Version, ID: w.ID.String(), Name: w.Name, Description: w.Description, Modules: w.Modules,
		Output: w.Output, Trigger: tomlfile.Table{}, Options: tomlfile.Table{},
	}
	for _, f := range TriggerFields {
		if text := f.Get(w.Trigger); text != f.Get(Trigger{}) {
			file.Trigger.Put(f.Name, text)
		}
	}
	for name, text := range w.Options {
		file.Options.Put(name, text)
	}
	return file
}

// TOML returns the workflow as the text of its file.
func (w Workflow) TOML() ([]byte, error) { return tomlfile.Encode(w.toFile(), w.source) }

// Export writes the workflow to a file that Import reads. It replaces only another workflow.
func (w Workflow) Export(path string) error {
	err := atomicfile.CheckReplace(path, "a workflow", func([]byte) bool {
		source, err := tomlfile.Read(path)
		var file workflowFile
		return err == nil && source.Decode(&file) == nil &&
			(file.ID != "" || file.Name != "" || file.Modules != nil || file.Trigger != nil)
	})
	if err != nil {
		return err
	}
	return w.write(path)
}

func (w Workflow) write(path string) error {
	text, err := w.TOML()
	if err != nil {
		return err
	}
	return tomlfile.Replace(path, text)
}

// Parse reads a workflow file in which every key may be missing: the name defaults to that of the file.
func (o Offer) Parse(source tomlfile.Source) (Workflow, error) {
	file := workflowFile{Modules: []string{ModuleProfiling}}
	if err := source.Decode(&file); err != nil {
		return Workflow{}, err
	}
	if strings.TrimSpace(source.Text) == "" {
		return Workflow{}, source.Blame(fmt.Errorf("the file is empty"))
	}
	name := TidyName(cmp.Or(file.Name, strings.TrimSuffix(filepath.Base(source.Path), filepath.Ext(source.Path))))
	w := Workflow{
		ID: idOf(name), Name: name, Description: file.Description, Output: file.Output, File: source.Path, source: source.Text,
	}
	if err := o.fill(&w, file); err != nil {
		return Workflow{}, source.Blame(err)
	}
	return w, nil
}

func (o Offer) fill(w *Workflow, file workflowFile) (err error) {
	if file.ID != "" {
		w.ID, err = uuid.Parse(file.ID)
		if err != nil || w.ID == uuid.Nil {
			return field.Errorf("id", "%q is not a UUID; remove the line to get one", file.ID)
		}
	}
	if err := o.SetModules(w, file.Modules); err != nil {
		return err
	}
	if err := file.Trigger.Each(w.Trigger.Set); err != nil {
		return field.Within("trigger", err)
	}
	setOption := func(name, text string) error { return o.SetOption(w, name, text) }
	if err := file.Options.Each(setOption); err != nil {
		return field.Within("options", err)
	}
	return w.Validate()
}

type applicationFile struct {
	Version  int      `toml:"version"`
	Host     string   `toml:"host,omitempty"`
	Program  string   `toml:"program"`
	Args     []string `toml:"args,omitempty"`
	Dir      string   `toml:"cwd,omitempty"`
	Env      []string `toml:"env,omitempty"`
	CPUs     string   `toml:"cpus,omitempty"`
	APIs     []string `toml:"apis,omitempty"`
	Workflow string   `toml:"workflow,omitempty"`
}

func (a Application) toFile() applicationFile {
	file := applicationFile{tomlfile.Version, a.Host, a.Program, a.Args, a.Dir, a.Env, a.CPUs.String(), a.APIs, ""}
	if a.Workflow != uuid.Nil {
		file.Workflow = a.Workflow.String()
	}
	return file
}

func (o Offer) parseApplication(source tomlfile.Source) (a Application, err error) {
	var file applicationFile
	if err := source.Decode(&file); err != nil {
		return a, err
	}
	a = Application{Host: file.Host, Program: file.Program, Args: file.Args, Dir: file.Dir, Env: file.Env, File: source.Path}
	if a.Host == "" {
		a.Program = settings.ExpandHome(a.Program)
		a.Dir = settings.ExpandHome(a.Dir)
	}
	for _, api := range file.APIs {
		a.APIs = append(a.APIs, strings.ToLower(api))
	}
	a.CPUs, err = ParseCPUs(file.CPUs)
	if err != nil {
		return a, source.Blame(&field.Error{Name: "cpus", Err: err})
	}
	if file.Workflow != "" {
		a.Workflow, err = uuid.Parse(file.Workflow)
		if err != nil {
			return a, source.Blame(field.Errorf("workflow",
				"%q is not the id of a workflow; \"tracedeck workflow show\" prints it", file.Workflow))
		}
	}
	if err := o.CheckApplication(a); err != nil {
		return a, source.Blame(err)
	}
	return a, nil
}
