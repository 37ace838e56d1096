package widgets

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

const messageWidth = 460

// Dialog is a modal sheet with a title and a row of buttons. Tooltips work in it, and Escape dismisses it.
type Dialog struct {
	// OnClosed is called once, however the dialog closes.
	OnClosed func()

	window  fyne.Window
	popup   *widget.PopUp
	buttons *fyne.Container
	tips    *fyne.Container
}

// dialogs are those on show, the topmost last.
var dialogs []*Dialog

// ShowDialog shows content above a button that closes the dialog and the given ones, which close it only if they
// call Close. The size is a wish: the dialog fits its content and the window.
func ShowDialog(
	window fyne.Window, title, dismiss string, size fyne.Size, content fyne.CanvasObject, buttons ...fyne.CanvasObject,
) *Dialog {
	d := &Dialog{window: window, tips: pushTipLayer()}
	cancel := NewButton(dismiss, nil, d.Close)
	d.buttons = container.NewHBox(append([]fyne.CanvasObject{layout.NewSpacer(), cancel}, buttons...)...)
	body := Rows(theme.TextInset, 1, Title(title).Truncated(), content, d.buttons)
	d.popup = widget.NewModalPopUp(container.NewStack(Inset(theme.Gap, theme.Gap-theme.Padding, body), d.tips), window.Canvas())
	size = size.Min(window.Canvas().Size().SubtractWidthHeight(2*theme.Gap, 2*theme.Gap))
	d.popup.Resize(fyne.NewSize(size.Width, d.popup.MinSize().Height)) // wraps the text, which settles the height
	d.popup.Show()
	d.popup.Resize(size)
	dialogs = append(dialogs, d)
	window.Canvas().Focus(cancel)
	return d
}

// Close removes the dialog, and any that it opened.
func (d *Dialog) Close() {
	at := slices.Index(dialogs, d)
	if at < 0 {
		return
	}
	for len(dialogs) > at+1 {
		DismissDialog()
	}
	dialogs = dialogs[:at]
	HideTip()
	tips.layers = slices.DeleteFunc(tips.layers, func(layer *fyne.Container) bool { return layer == d.tips })
	d.popup.Hide()
	if d.OnClosed != nil {
		d.OnClosed()
	}
}

// DialogShown reports whether a dialog is on show.
func DialogShown() bool { return len(dialogs) > 0 }

// DismissDialog closes the topmost dialog, and reports whether there was one.
func DismissDialog() bool {
	if len(dialogs) == 0 {
		return false
	}
	dialogs[len(dialogs)-1].Close()
	return true
}

func message(text string) *Label { return NewLabel(Shorten(text, 1500), theme.Plain).Wrapped() }

// ShowMessage tells the user something.
func ShowMessage(window fyne.Window, title, text string) {
	ShowDialog(window, title, "Close", fyne.NewSize(messageWidth, 0), message(text))
}

// ShowError shows why something could not be done, ready to copy.
func ShowError(window fyne.Window, title string, err error) {
	banner := NewBanner(theme.Bad, Shorten(err.Error(), 1500), CopyButton("Copy the message", err.Error))
	ShowDialog(window, title, "Close", fyne.NewSize(messageWidth+80, 0), banner)
}

// Confirm asks before something that cannot be undone. The verb is the label of the button that goes ahead.
func Confirm(window fyne.Window, title, text, verb string, confirmed func()) {
	var d *Dialog
	proceed := NewButton(verb, nil, func() {
		d.Close()
		confirmed()
	})
	proceed.Importance = widget.DangerImportance
	d = ShowDialog(window, title, "Cancel", fyne.NewSize(messageWidth, 0), message(text), proceed)
}

// Prompt asks for one line of text. While accept returns an error, the dialog stays and shows it.
func Prompt(window fyne.Window, title, name, initial, verb string, accept func(string) error) {
	var d *Dialog
	entry := NewEntry("", nil)
	entry.SetText(initial)
	field := NewField(name, entry)
	submit := func() {
		err := accept(entry.Text)
		field.SetError(err)
		if err == nil {
			d.Close()
		}
	}
	entry.OnSubmitted = func(string) { submit() }
	d = ShowDialog(window, title, "Cancel", fyne.NewSize(messageWidth, 160), field, PrimaryButton(verb, nil, submit))
	window.Canvas().Focus(entry)
	entry.TypedShortcut(&fyne.ShortcutSelectAll{})
}
