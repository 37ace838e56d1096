// Package viewer is the inside of a capture's tab: a bar of the views that the capture's data supports, and the
// selection that follows from one view into the others. It knows no view itself; package views lists them.
package viewer

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// The titles of the views that others lead to.
const (
	Timeline = "Timeline"
	Kernels  = "Kernels"
	Code     = "Code"
)

// View is one way of looking at a capture.
type View struct {
	Title string
	Icon  fyne.Resource
	// Table names the table whose events the view lists, if it does.
	Table string
	// Supports reports whether a capture has anything for the view. It runs in the background. Nil means always.
	Supports func(*trace.Trace) bool
	// Open builds the view when it is first shown. It must return at once: see Load.
	Open func(*Capture) Pane
}

// HasRows is the Supports of a view that needs one table of events. A table that cannot be read counts as having
// rows, so that its view shows why.
func HasRows[T any](table *trace.Events[T]) func(*trace.Trace) bool {
	return func(t *trace.Trace) bool {
		count, err := table.Count(t)
		return count > 0 || err != nil
	}
}

// Pane is an open view. Every function is optional, and is called on the UI thread.
type Pane struct {
	Object fyne.CanvasObject
	// Follow is told each change of the selection while the view is on show, its own changes included, and what
	// changed meanwhile when the view comes to the front.
	Follow func(before, now Selection)
	// Reveal brings the selection into sight, when the user has asked to see it in this view.
	Reveal func()
	// Shown is called each time the view comes to the front, after Follow.
	Shown func()
	// Find moves the focus to the view's search box.
	Find func()
	// Closed stops background work.
	Closed func()
}

// Capture is an open capture as its views see it. Call its methods on the UI thread only.
type Capture struct {
	Trace *trace.Trace
	Host  host.Host
	// Context ends when the tab closes.
	Context context.Context

	bar       *widgets.TabBar
	body      *fyne.Container
	chips     *fyne.Container
	tabs      []*tab
	front     *tab
	selection Selection
}

type tab struct {
	View
	pane Pane
	seen Selection
}

// New returns the content of a tab that offers views of a trace, and closes the trace when it is closed itself.
func New(h host.Host, t *trace.Trace, views ...View) host.Content {
	ctx, cancel := context.WithCancel(context.Background())
	c := &Capture{Trace: t, Host: h, Context: ctx, body: container.NewStack(), chips: widgets.Columns(theme.Padding, -1)}
	c.bar = widgets.NewTabBar(func(index int) { c.bringForward(c.tabs[index]) })
	widgets.Go(func() ([]View, error) {
		return slices.DeleteFunc(slices.Clone(views), func(v View) bool { return v.Supports != nil && !v.Supports(t) }), nil
	}, func(supported []View, _ error) {
		if ctx.Err() == nil {
			c.offer(supported)
		}
	})
	// The chips give way rather than widen the window.
	chips := container.NewHScroll(container.NewHBox(layout.NewSpacer(), container.NewCenter(c.chips)))
	top := widgets.Inset(theme.Padding, 0, widgets.Columns(theme.Gap, 1, c.bar.Object, chips))
	return host.Content{
		Object: widgets.Rows(0, 2, top, widgets.Rule(), c.body),
		Shown:  func() { c.tellFront(func(p Pane) func() { return p.Shown }) },
		Find:   func() { c.tellFront(func(p Pane) func() { return p.Find }) },
		Closed: func() {
			cancel()
			for _, tab := range c.tabs {
				call(tab.pane.Closed)
			}
			go t.Close() // waits for reads that are under way
		},
	}
}

func call(fn func()) {
	if fn != nil {
		fn()
	}
}

func (c *Capture) tellFront(pick func(Pane) func()) {
	if c.front != nil {
		call(pick(c.front.pane))
	}
}

func (c *Capture) offer(views []View) {
	for _, view := range views {
		c.tabs = append(c.tabs, &tab{View: view})
		c.bar.Add(view.Title, view.Icon)
	}
	if len(views) > 0 {
		c.bar.Select(0)
	}
}

func (c *Capture) index(title string) int {
	return slices.IndexFunc(c.tabs, func(t *tab) bool { return t.Title == title })
}

// Has reports whether the capture has the view with a title.
func (c *Capture) Has(title string) bool { return c.index(title) >= 0 }

// Show brings the view with a title to the front, and reports whether the capture has it.
func (c *Capture) Show(title string) bool {
	index := c.index(title)
	if index >= 0 {
		c.bar.Select(index)
	}
	return index >= 0
}

func (c *Capture) bringForward(t *tab) {
	c.front = nil
	if t.pane.Object == nil {
		t.pane = t.Open(c)
	}
	c.front = t
	c.Host.Window().Canvas().Unfocus()
	c.body.Objects = []fyne.CanvasObject{t.pane.Object}
	c.body.Refresh()
	c.follow()
	call(t.pane.Shown)
}

// Focus gives the keyboard to a control of the view on show, even before that has been drawn.
func (c *Capture) Focus(control fyne.Focusable) {
	// Fyne complains of a control that is not in the window, as when another tab came forward while this one loaded.
	if !fyne.CurrentApp().Driver().AbsolutePositionForObject(c.body).IsZero() {
		c.Host.Window().Canvas().Focus(control)
	}
}

// showChips names each part of the selection that narrows the views, with a way to drop it.
func (c *Capture) showChips() {
	c.chips.Objects = nil
	add := func(text, what string, drop func(*Selection)) {
		button := widgets.IconButton(theme.Tinted(theme.IconClose, theme.Quiet), "Clear the selected "+what, func() {
			c.Select(drop)
		})
		label := widgets.WithTip(widgets.NewLabel(units.Shorten(text, 26), theme.Plain).Small(), text)
		c.chips.Objects = append(c.chips.Objects, chip(widgets.Columns(-theme.Padding, -1, container.NewCenter(label), button)))
	}
	s := c.selection
	if s.Set != nil {
		add(s.Set.Title, "events", func(s *Selection) { s.Set = nil })
	}
	if s.Kernel != "" {
		add(s.Kernel, "kernel", func(s *Selection) { s.Kernel = "" })
	}
	if !s.Range.Empty() {
		add("Range of "+units.Duration(s.Range.EndNS-s.Range.StartNS), "range", func(s *Selection) { s.Range = Range{} })
	}
	c.chips.Refresh()
}
