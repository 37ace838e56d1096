package ui

import (
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"

	"tracedeck/ui/host"
	"tracedeck/ui/widgets"
)

const maxTabTitle = 40

// tabStrip is the row of closable tabs. It is hidden while there are none.
type tabStrip struct {
	object fyne.CanvasObject
	row    *fyne.Container
	scroll *container.Scroll
}

func newTabStrip() *tabStrip {
	s := &tabStrip{row: widgets.Columns(0, -1)}
	s.scroll = container.NewHScroll(s.row)
	s.object = widgets.Rows(0, 0, widgets.Chrome(s.scroll), widgets.Rule())
	s.object.Hide()
	return s
}

func (s *tabStrip) set(tabs []*view) {
	s.row.Objects = nil
	for _, v := range tabs {
		s.row.Objects = append(s.row.Objects, v.choice)
	}
	widgets.SetVisible(s.object, len(tabs) > 0)
	s.object.Refresh()
}

// reveal scrolls no further than it takes to see all of a tab.
func (s *tabStrip) reveal(tab fyne.CanvasObject) {
	left := tab.Position().X
	offset := min(left, max(s.scroll.Offset.X, left+tab.Size().Width-s.scroll.Size().Width))
	s.scroll.ScrollToOffset(fyne.NewPos(offset, 0))
}

// addTab puts a tab at the right end without selecting it.
func (f *frame) addTab(v *view) {
	v.choice = widgets.NewChoice(widgets.Shorten(v.Title, maxTabTitle), v.Icon, func() { f.showTab(v) })
	v.choice.Tip, v.choice.OnClosed = v.Tip, func() { f.closeTab(v) }
	f.tabs = append(f.tabs, v)
	f.tabsChanged()
}

func (f *frame) tabsChanged() {
	f.strip.set(f.tabs)
	f.layOut()
}

// layOut follows a change in what is shown above the body.
func (f *frame) layOut() { f.beside.Layout.Layout(f.beside.Objects, f.beside.Size()) }

func (f *frame) showTab(v *view) {
	f.show(v)
	f.strip.reveal(v.choice)
}

// place puts a view's object in the body, where only the current one is visible.
func (f *frame) place(v *view) {
	if !slices.Contains(f.body.Objects, v.Object) {
		f.body.Objects = append(f.body.Objects, v.Object)
	}
	if v != f.current {
		v.Object.Hide()
		return
	}
	v.Object.Resize(f.body.Size())
	v.Object.Show()
	v.Object.Refresh()
	canvas.Refresh(f.body) // an object that has never been drawn cannot ask for a frame itself
	if v.Shown != nil {
		v.Shown()
	}
}

// replaceContent swaps what a tab shows, such as the progress of opening for the capture.
func (f *frame) replaceContent(v *view, content host.Content) {
	f.body.Remove(v.Object)
	v.release()
	v.Content = content
	f.place(v)
}

// OpenTab implements host.Host.
func (f *frame) OpenTab(tab host.Tab) {
	if old := f.findTab(func(v *view) bool { return tab.Key != "" && v.Key == tab.Key }); old != nil {
		defer f.closeTab(old)
	}
	v := &view{Tab: tab}
	f.addTab(v)
	f.showTab(v)
}

func (f *frame) findTab(match func(*view) bool) *view {
	if at := slices.IndexFunc(f.tabs, match); at >= 0 {
		return f.tabs[at]
	}
	return nil
}

// closeTab does nothing for a page or a closed tab.
func (f *frame) closeTab(v *view) {
	at := slices.Index(f.tabs, v)
	if at < 0 {
		return
	}
	f.tabs = slices.Delete(f.tabs, at, at+1)
	f.tabsChanged()
	switch {
	case v != f.current:
	case len(f.tabs) == 0:
		f.ShowPage(f.page)
	default:
		f.showTab(f.tabs[min(at, len(f.tabs)-1)])
	}
	f.body.Remove(v.Object)
	v.release()
	if v.unhold != nil {
		v.unhold()
	}
}

// stepTab moves round the ring of the last page and the tabs.
func (f *frame) stepTab(step int) {
	ring := len(f.tabs) + 1
	if next := (slices.Index(f.tabs, f.current) + 1 + step + ring) % ring; next > 0 {
		f.showTab(f.tabs[next-1])
	} else {
		f.ShowPage(f.page)
	}
}
