package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/chip"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/trace"
	"tracedeck/internal/words"
	"tracedeck/settings"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// form holds what the user asks for. What needs a compiler counts once it is entered or left, and the launch as it
// is typed.
type form struct {
	object                        fyne.CanvasObject
	window                        fyne.Window
	source, other, chips, options *widgets.Entry
	groupSize, localBytes         *widgets.Field
	language                      *widget.Select
	changed                       func()
	asked                         [5]string // the texts of the last request
	program, capture              string    // one program of a capture, for as long as that is the source
	launch                        analyze.Launch
	listing                       widgets.Latest[[]analyze.Target]
}

const byName = "By name"

func newForm(window fyne.Window, machine *compile.Machine, changed, launchChanged func()) *form {
	f := &form{window: window, changed: changed}
	entry := func(placeholder string) *widgets.Entry {
		e := widgets.NewEntry(placeholder, nil)
		e.OnLeft, e.OnSubmitted = f.commit, func(string) { changed() }
		return e
	}
	f.source, f.other = entry("A kernel's file, or a capture"), entry("Another version")
	f.chips, f.options = entry("gfx1030, or sm_86 for CUDA"), entry("-DTILE=16 -I include -cl-std=CL2.0")
	languages := []string{byName}
	for _, l := range compile.Languages {
		languages = append(languages, l.Title())
	}
	f.language = widget.NewSelect(languages, func(string) { f.commit() })
	f.language.Selected, f.language.PlaceHolder, f.asked = byName, byName, [5]string{4: byName}
	f.groupSize = f.number("Group size", "auto", func(l *analyze.Launch) *int64 { return &l.GroupSize }, launchChanged)
	f.localBytes = f.number("Added local bytes", "0", func(l *analyze.Launch) *int64 { return &l.LocalBytes }, launchChanged)

	beside := func(e *widgets.Entry, icon fyne.Resource, tip string, tapped func()) fyne.CanvasObject {
		return widgets.Columns(0, 0, e, widgets.IconButton(icon, tip, tapped))
	}
	source := widgets.NewField("Source", beside(f.source, theme.IconOpen, "Choose a source", func() { f.browse(f.source) }))
	other := widgets.NewField("Compare with",
		beside(f.other, theme.IconOpen, "Choose another version", func() { f.browse(f.other) }))
	chips := widgets.NewField("Chips", beside(f.chips, theme.IconChip, "Choose chips", func() { f.chooseChips(machine) }))
	options := widgets.NewField("Options", f.options)
	widgets.AlignFields(source, chips)
	widgets.AlignFields(other, options)
	language := widgets.NewField("Language", f.language)
	f.object = widgets.Columns(theme.Padding, 0,
		widgets.Halves(widgets.Column(theme.Padding, source, chips), widgets.Column(theme.Padding, other, options)),
		widgets.Column(theme.Padding, language, widgets.Columns(theme.Padding, 1, f.groupSize, f.localBytes)))
	return f
}

// number returns a field for one of the launch's values. While its text is bad, the value stays as it was.
func (f *form) number(name, placeholder string, in func(*analyze.Launch) *int64, changed func()) (field *widgets.Field) {
	entry := widgets.NewEntry(placeholder, func(text string) {
		launch := f.launch
		n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(text), "0"), 10, 64)
		*in(&launch) = n
		if err != nil {
			err = fmt.Errorf("%q is no whole number", text)
		} else {
			err = launch.Check()
		}
		if err == nil {
			f.launch = launch
		}
		field.SetError(err)
		changed()
	})
	field = widgets.NewField(name, widgets.Sized(64, 0, entry))
	return field
}

func (f *form) close() { f.listing.Cancel() }

func (f *form) texts() [5]string {
	return [5]string{f.source.Text, f.other.Text, f.chips.Text, f.options.Text, f.language.Selected}
}

func (f *form) commit() {
	if f.texts() != f.asked {
		f.changed()
	}
}

func (f *form) browse(e *widgets.Entry) {
	extensions := append(slices.Collect(maps.Keys(compile.Extensions)), trace.Extension)
	chooser := widgets.Chooser{Title: "Choose a kernel or a capture", Kind: widgets.ExistingFile, Extensions: extensions}
	if f.source.Text != "" {
		chooser.Start = settings.Absolute(f.source.Text)
	}
	chooser.Show(f.window, func(path string) {
		e.Load(settings.Abbreviate(path))
		f.program = ""
		f.changed()
	})
}

func (f *form) setProgram(capture, hash string) {
	f.capture, f.program = settings.Abbreviate(capture), hash
	f.source.Load(f.capture)
	f.other.Load("")
	f.options.Load("")
	chips, _ := chip.FindAll(f.chips.Text) // a bad list goes too
	f.chips.Load(chip.Names(slices.DeleteFunc(chips, func(c *chip.Chip) bool { return c.Vendor != chip.AMD })))
}

// request has no paths while there is no source. The other version comes first, as it is the base of a comparison.
func (f *form) request() (r analyze.Request, err error) {
	f.asked = f.texts()
	if strings.TrimSpace(f.source.Text) == "" {
		return r, nil
	}
	for _, e := range []*widgets.Entry{f.other, f.source} {
		if path := strings.TrimSpace(e.Text); path != "" {
			r.Paths = append(r.Paths, settings.Absolute(path))
		}
	}
	if f.source.Text == f.capture {
		r.Program = f.program
	}
	r.Language, _ = compile.FindLanguage(f.language.Selected) // byName is none
	r.Options, err = words.Split(f.options.Text)
	if err != nil {
		return r, fmt.Errorf("the options cannot be read: %w", err)
	}
	r.Chips, err = chip.FindAll(f.chips.Text)
	return r, err
}

func (f *form) chooseChips(machine *compile.Machine) {
	chosen, _ := chip.FindAll(f.chips.Text) // a bad list is replaced
	list := widgets.Column(0, widgets.Muted("Asking the compilers…"))
	var dialog *widgets.Dialog
	dialog = widgets.ShowDialog(f.window, "Chips", "Cancel", fyne.NewSize(760, 560), container.NewVScroll(list),
		widgets.PrimaryButton("Analyze", nil, func() {
			dialog.Close()
			f.chips.Load(chip.Names(chosen))
			f.changed()
		}))
	var missing []error
	f.listing.Run(func(ctx context.Context) (targets []analyze.Target, _ error) {
		targets, missing = analyze.Targets(ctx, machine)
		return targets, nil
	}, func(targets []analyze.Target, _ error) {
		list.Objects = nil
		for _, t := range targets {
			box := widget.NewCheck(t.Name, nil)
			box.Checked = slices.Contains(chosen, t.Chip)
			box.OnChanged = func(on bool) {
				chosen = slices.DeleteFunc(chosen, func(c *chip.Chip) bool { return c == t.Chip })
				if on {
					chosen = append(chosen, t.Chip)
				}
			}
			var languages []string
			for _, l := range t.Languages {
				languages = append(languages, l.Title())
			}
			list.Objects = append(list.Objects,
				widgets.Columns(0, 2, widgets.Sized(110, 0, box), widgets.Sized(90, 0, widgets.Muted(t.Family)),
					widgets.NewLabel(t.Products, theme.Plain),
					widgets.Inset(theme.Gap, 0, widgets.Muted(strings.Join(languages, ", ")))))
		}
		for _, err := range missing {
			list.Objects = append(list.Objects, widgets.Note(err.Error()))
		}
		list.Refresh()
	})
}
