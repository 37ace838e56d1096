package code

import (
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/widgets"
)

const ownSource = "The program's source"

// file is a text that went into a build, as it was then.
type file struct{ title, text string }

func filesOf(code trace.Code, includes []trace.CodeInclude) []file {
	files := []file{{ownSource, code.Source}}
	for _, include := range includes {
		if include.CodeHash != code.Hash || include.Source == "" {
			continue
		}
		title := units.Printable(include.Name)
		if slices.ContainsFunc(files, func(f file) bool { return f.title == title }) {
			title = units.Printable(include.Path)
		}
		files = append(files, file{title, include.Source})
	}
	return files
}

// offerFiles shows a program's own source, and a choice of the files that it included.
func (v *view) offerFiles(p *program) {
	var titles []string
	for _, f := range p.files {
		titles = append(titles, f.title)
	}
	v.file.SetOptions(titles)
	v.file.SetSelectedIndex(0)
	widgets.SetVisible(v.fileBox, len(titles) > 1)
}

func (v *view) shownFile() file { return v.programs[v.shown].files[v.file.SelectedIndex()] }
