package viewer

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"

	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// Load returns a pane that shows a sign of activity while read runs in the background, and then what build makes of
// the result, or else the error. The built pane is told of the selection as if it had been there from the start.
func Load[T any](c *Capture, activity string, read func(context.Context) (T, error), build func(T) Pane) Pane {
	var inner Pane
	var seen Selection
	var wantsReveal bool
	holder := container.NewStack(Busy(activity))
	catchUp := func(_, now Selection) {
		if before := seen; inner.Follow != nil && before != now {
			seen = now
			inner.Follow(before, now)
		}
	}
	widgets.Go(func() (T, error) { return read(c.Context) }, func(result T, err error) {
		switch {
		case c.Context.Err() != nil:
			return
		case err != nil:
			inner.Object = widgets.EmptyState(theme.IconError, "This view cannot be shown", err.Error())
		default:
			inner = build(result)
		}
		holder.Objects = []fyne.CanvasObject{inner.Object}
		holder.Refresh()
		catchUp(seen, c.selection)
		if c.front.pane.Object == holder {
			call(inner.Shown)
		}
		if wantsReveal {
			call(inner.Reveal)
		}
	})
	return Pane{
		Object: holder,
		Follow: catchUp,
		Reveal: func() {
			wantsReveal = true
			call(inner.Reveal)
		},
		Shown:  func() { call(inner.Shown) },
		Find:   func() { call(inner.Find) },
		Closed: func() { call(inner.Closed) },
	}
}

// Busy is what a view shows while it reads.
func Busy(activity string) fyne.CanvasObject {
	return container.NewCenter(widgets.Columns(0, -1, widgets.NewSpinner(), widgets.Muted(activity)))
}

func chip(content fyne.CanvasObject) fyne.CanvasObject {
	return widgets.Painted(widgets.Inset(2, -2, content), func(r *canvas.Rectangle, p *theme.Palette) {
		r.FillColor, r.CornerRadius = p.Selection, theme.Radius
	})
}
