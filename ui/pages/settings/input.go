package settings

import (
	"cmp"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/app"
	"tracedeck/capture/library"
	"tracedeck/internal/field"
	"tracedeck/settings"
	"tracedeck/ui/widgets"
)

// input is the row of one setting.
type input struct {
	settings.Field
	page   *page
	row    *widgets.Field
	load   func(text string)
	text   string // as the user left it
	edited bool   // since it was last stored
}

func (p *page) rows(keys ...string) (rows []*widgets.Field) {
	for _, key := range keys {
		f, err := field.Find(settings.Fields(), key)
		if err != nil {
			panic(err) // the keys are constants of this package
		}
		in := &input{Field: f, page: p}
		in.row = widgets.NewField(f.Label, in.newControl())
		if !f.Switch && len(f.Choices) == 0 && !strings.HasPrefix(key, "viewers.") {
			in.row.WithHint(f.Help + ".")
		}
		p.inputs, rows = append(p.inputs, in), append(rows, in.row)
	}
	return rows
}

func sentenceCase(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func (in *input) newControl() fyne.CanvasObject {
	choose := func(text string) {
		in.typed(text)
		in.commit()
	}
	switch {
	case in.Switch:
		check := widget.NewCheck(in.Help, func(on bool) { choose(strconv.FormatBool(on)) })
		in.load = func(text string) { check.Checked = text == "true" }
		return check
	case len(in.Choices) > 0:
		selector := widget.NewSelect(nil, choose)
		for _, choice := range in.Choices {
			selector.Options = append(selector.Options, sentenceCase(choice))
		}
		in.load = func(text string) { selector.Selected = sentenceCase(text) }
		return selector
	}
	return in.newEntry()
}

func (in *input) newEntry() fyne.CanvasObject {
	entry := widgets.NewEntry(in.Example, in.typed)
	entry.OnLeft, entry.OnSubmitted, in.load = in.commit, func(string) { in.commit() }, entry.Load
	if fileType, ok := strings.CutPrefix(in.Name, "viewers."); ok {
		entry.PlaceHolder = cmp.Or(app.UsualViewer(fileType), "None")
		if fileType == library.TypeCapture {
			entry.PlaceHolder = "None besides the built-in viewer"
		}
		return widgets.WithBrowse(in.page.host.Window(), entry, widgets.Chooser{Title: "Choose the viewer for " + in.Label})
	}
	if in.Name == "source-root" {
		return widgets.WithBrowse(in.page.host.Window(), entry,
			widgets.Chooser{Title: "Choose the source root", Kind: widgets.Folder})
	}
	if in.Name == "captures-folder" {
		entry.PlaceHolder = settings.Abbreviate(settings.Defaults().CapturesDir(in.page.app.Paths))
		return widgets.WithBrowse(in.page.host.Window(), entry,
			widgets.Chooser{Title: "Choose the captures folder", Kind: widgets.Folder})
	}
	return entry
}

// typed flags a bad value at once, but stores nothing: a limit of 3 days must not apply on the way to 30.
func (in *input) typed(text string) {
	in.text, in.edited = text, true
	in.row.SetError(field.Cause(in.Set(&settings.Settings{}, text)))
}

func (in *input) commit() {
	p, text := in.page, in.text
	if !in.edited || in.Set(&settings.Settings{}, text) != nil {
		return
	}
	in.edited = false
	p.saves.Now(in.Name, func() error {
		_, err := p.app.EditSettings(func(s *settings.Settings) error { return in.Set(s, text) })
		return err
	}, func(err error) {
		p.failure("Cannot save the setting")(err)
		p.host.SettingsChanged()
		p.reload()
	})
}
