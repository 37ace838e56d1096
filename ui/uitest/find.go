package uitest

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/widgets"
)

// Roots returns the layers of a window, the topmost first.
func Roots(c fyne.Canvas) []fyne.CanvasObject {
	roots := []fyne.CanvasObject{c.Content()}
	for _, overlay := range c.Overlays().List() {
		roots = append([]fyne.CanvasObject{overlay}, roots...)
	}
	return roots
}

// walk visits the visible objects in reading order, and the parts of those for which visit returns true.
func walk(object fyne.CanvasObject, visit func(fyne.CanvasObject) bool) {
	if object == nil || !object.Visible() || !visit(object) {
		return
	}
	var parts []fyne.CanvasObject
	switch object := object.(type) {
	case *fyne.Container:
		parts = object.Objects
	case fyne.Widget:
		parts = test.WidgetRenderer(object).Objects()
	}
	for _, part := range parts {
		walk(part, visit)
	}
}

// All returns the visible objects of a type.
func All[T any](root fyne.CanvasObject) (found []T) {
	walk(root, func(object fyne.CanvasObject) bool {
		if match, ok := object.(T); ok {
			found = append(found, match)
		}
		return true
	})
	return found
}

// Texts returns what is written on the visible objects, whole even where it is wrapped or truncated. A widget that
// draws its own text takes part by having a method Texts() []string.
func Texts(root fyne.CanvasObject) (texts []string) {
	walk(root, func(object fyne.CanvasObject) bool {
		switch object := object.(type) {
		case interface{ Texts() []string }:
			texts = append(texts, object.Texts()...)
		case *widgets.Label:
			texts = append(texts, object.Text())
		case *widget.RichText:
			texts = append(texts, object.String())
		case *canvas.Text:
			texts = append(texts, object.Text)
		default:
			return true
		}
		return false
	})
	return texts
}

// Named returns the enabled control that a user would know by the name: a button's label or tooltip, a field's name
// or an entry's placeholder; failing that, whatever can be clicked and shows that text. It returns nil if there is none.
func Named(root fyne.CanvasObject, name string) fyne.CanvasObject {
	var labelled, showing fyne.CanvasObject
	walk(root, func(object fyne.CanvasObject) bool {
		if labelled != nil || disabled(object) {
			return false
		}
		labelled = controlNamed(object, name)
		if labelled != nil {
			return false
		}
		if _, ok := object.(fyne.Tappable); ok && (showing == nil || contains(showing, object)) {
			for _, text := range Texts(object) {
				if text == name {
					showing = object // the innermost wins
				}
			}
		}
		return true
	})
	if labelled != nil {
		return labelled
	}
	return showing
}

func disabled(object fyne.CanvasObject) bool {
	control, ok := object.(fyne.Disableable)
	return ok && control.Disabled()
}

func contains(outer, inner fyne.CanvasObject) (found bool) {
	walk(outer, func(object fyne.CanvasObject) bool {
		found = found || object == inner
		return !found
	})
	return found
}

func controlNamed(object fyne.CanvasObject, name string) fyne.CanvasObject {
	var match bool
	switch control := object.(type) {
	case *widgets.Button:
		match = control.Text == name || control.Tip == name
	case *widgets.Choice:
		match = control.Text == name
	case *widgets.Entry:
		match = control.PlaceHolder == name
	case *widget.Entry:
		match = control.PlaceHolder == name
	case *widgets.Field:
		if inputs := All[fyne.Focusable](control.Control); control.Name == name && len(inputs) > 0 {
			if input := inputs[0].(fyne.CanvasObject); !disabled(input) {
				return input
			}
		}
	}
	if match {
		return object
	}
	return nil
}
