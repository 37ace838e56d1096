package captures

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/library"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

var typeNames = map[string]string{
	"rgp": "Radeon GPU Profiler profile", "rmv": "Radeon Memory Visualizer trace",
	"rra": "Radeon Raytracing Analyzer scene", "rgd": "Radeon GPU Detective crash dump",
}

// details shows the selected capture, and saves its tags and notes as they are typed.
type details struct {
	page   *page
	entry  library.Entry
	object fyne.CanvasObject

	content               fyne.CanvasObject
	name, folder, command *widgets.Label
	problem               *widgets.Banner
	external              *widgets.Button
	tags, notes           *widgets.Entry
	pinned                *widget.Check
}

func newDetails(p *page) *details {
	d := &details{
		page: p, name: widgets.Heading("").Wrapped(), folder: widgets.Note("").Small(),
		command: widgets.NewLabel("", theme.Plain).Mono().Small().Wrapped(), problem: widgets.NewBanner(theme.Warning, ""),
	}
	d.tags = widgets.NewEntry("Tags, with commas between", func(text string) {
		p.mark(d.entry, "tags", func(m *library.Marks) { m.Tags = library.ParseTags(text) })
	})
	d.notes = widgets.NewEntry("Notes", func(text string) { p.mark(d.entry, "notes", func(m *library.Marks) { m.Notes = text }) })
	d.notes.MultiLine, d.notes.Wrapping = true, fyne.TextWrapWord
	d.pinned = widget.NewCheck("Pinned: retention never deletes it", func(on bool) { p.pin(d.entry, on) })
	d.external = widgets.NewButton("Open in the external viewer", nil, func() { p.openExternally(d.entry) })
	buttons := widgets.Header(
		widgets.PrimaryButton("Open", theme.IconOpen, func() { p.host.OpenCapture(d.entry.Path) }),
		widgets.IconButton(theme.IconFolder, "Show in folder", func() { p.reveal(d.entry) }),
		widgets.IconButton(theme.IconEdit, "Rename…", func() { p.askToRename(d.entry) }),
		widgets.IconButton(theme.IconDelete, "Delete…", p.askToDelete))
	d.content = widgets.Rows(theme.TextInset, 6, widgets.Tight(d.name, d.folder, d.command),
		buttons, d.external, d.problem, d.pinned, d.tags, d.notes)
	d.content.Hide()
	d.object = widgets.Card("", container.NewVScroll(d.content))
	return d
}

// show loads an entry, or nothing for the zero one. What the user is in the middle of typing stays.
func (d *details) show(e library.Entry) {
	same := e.Path == d.entry.Path
	keeps := func(key string) bool { return same && d.page.saves.Holds(key+e.Path) }
	d.entry = e
	d.name.SetText(units.Printable(e.Name()))
	d.folder.SetText(units.Printable(settings.Abbreviate(filepath.Dir(e.Path))))
	d.command.SetText(units.Shorten(cmp.Or(typeNames[e.Type], e.Command), 200))
	d.problem.Set(theme.Warning, widgets.Shorten(e.Problem, 400))
	if !keeps("tags") && (!same || !slices.Equal(library.ParseTags(d.tags.Text), e.Tags)) {
		d.tags.Load(strings.Join(e.Tags, ", "))
	}
	if !keeps("notes") {
		d.notes.Load(e.Notes)
	}
	if !keeps("pin") {
		d.pinned.Checked = e.Pinned
	}
	widgets.SetVisible(d.command, d.command.Text() != "")
	widgets.SetVisible(d.external, d.page.hasSecondViewer(e))
	widgets.SetVisible(d.content, e.Path != "")
	d.object.Refresh()
}
