// Package ui is the panel's frame: the rail of pages, the tabs of open captures, the menus, the log pane and the status
// bar. It knows the pages and the viewer, which know it only as a host.Host.
package ui

import (
	"cmp"
	"context"
	"os"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"go.uber.org/zap"

	"tracedeck/app"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/pages/capture"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const (
	windowTitle = "Tracedeck"
	railWidth   = 76
	logPaneName = "log" // in the window's saved state
)

var (
	defaultSize = fyne.NewSize(1280, 720)
	// smallestBody does not depend on what is on show: Fyne would enlarge the window for any content that asked.
	smallestBody = fyne.NewSize(820, 240)
)

// frame is the window's content, and the host of every page and tab.
type frame struct {
	app    *app.App
	window fyne.Window
	state  settings.Window

	capture *capture.Page
	pages   map[host.Page]*view
	tabs    []*view
	page    host.Page // on show, unless a tab is
	current *view

	beside *fyne.Container // what is beside the rail
	body   *fyne.Container
	strip  *tabStrip
	split  *widgets.Split
	log    *logPane
	status *statusBar

	notices noticeBar

	stopFollowing      context.CancelFunc
	remembered, closed bool
}

// view is a page or a tab. Its content is made when it is first shown.
type view struct {
	host.Tab
	choice *widgets.Choice
	build  func() host.Content
	path   string      // of the capture in a tab
	file   os.FileInfo // as it was when the tab read it
	unhold func()      // lets retention delete it again
}

func newFrame(a *app.App, window fyne.Window) *frame {
	f := &frame{app: a, window: window, state: a.Paths.LoadWindow(), pages: map[host.Page]*view{}}
	f.notices.Banner = widgets.NewBanner(theme.Warning, "")
	a.OnNotice(widgets.Relay(f.showNotice))
	theme.Apply(theme.Mode(a.Settings().Theme))
	f.body, f.strip = container.New(fillLayout{smallestBody}), newTabStrip()
	f.log, f.status = newLogPane(a, f.toggleLog), newStatusBar(f.toggleLog)
	widgets.SetVisible(f.log.object, f.state.Shown[logPaneName])
	f.split = widgets.SplitRows(cmp.Or(f.state.Splits[logPaneName], 0.72), f.body, f.log.object)

	f.capture = capture.New(f, a, f.state, f.status.activity.SetText)
	f.beside = widgets.Rows(0, 2, f.strip.object, f.notices.Banner, f.split)
	main := widgets.Columns(0, 2, f.newRail(), widgets.Rule(), f.beside)
	window.SetPadded(false)
	window.SetIcon(theme.Logo)
	window.SetMainMenu(f.newMenu())
	window.SetContent(widgets.WithTipLayer(widgets.Rows(0, 0, main, widgets.Rule(), f.status.object)))
	window.Resize(rememberedSize(f.state))
	window.SetOnDropped(f.dropped)
	window.SetCloseIntercept(f.quit)
	window.Canvas().SetOnTypedKey(func(e *fyne.KeyEvent) {
		if e.Name == fyne.KeyEscape {
			widgets.DismissDialog()
		}
	})

	var following context.Context
	following, f.stopFollowing = context.WithCancel(context.Background())
	a.OnStoreChange(following, widgets.Coalesce(f.SettingsChanged))
	f.SettingsChanged()
	f.restoreTabs()
	f.ShowPage(host.Page(f.state.Page))
	f.capture.OfferRecovery()
	f.offerRDPImport()
	return f
}

// rememberedSize is the default unless the state holds one that a window could have.
func rememberedSize(state settings.Window) fyne.Size {
	const largest = 16384
	if state.Width > 0 && state.Width < largest && state.Height > 0 && state.Height < largest {
		return fyne.NewSize(state.Width, state.Height)
	}
	return defaultSize
}

// fillLayout gives every visible object all the room, and asks for a fixed minimum.
type fillLayout struct{ minimum fyne.Size }

func (l fillLayout) MinSize([]fyne.CanvasObject) fyne.Size { return l.minimum }

func (fillLayout) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	for _, object := range objects {
		if object.Visible() {
			object.Resize(size)
		}
	}
}

func (f *frame) newRail() fyne.CanvasObject {
	rail := widgets.Column(0)
	for i, p := range pages {
		v := &view{Tab: host.Tab{Title: string(p.name)}, build: func() host.Content { return p.build(f, f.app) }}
		if p.name == host.Capture {
			v.Content = f.capture.Content
		}
		v.choice = widgets.NewChoice(v.Title, p.icon, func() { f.ShowPage(p.name) })
		v.choice.Stacked, v.choice.Tip = true, p.tip+" ("+pageShortcut(i).String()+")"
		if p.name == host.Settings {
			rail.Add(layout.NewSpacer())
		}
		rail.Add(v.choice)
		f.pages[p.name] = v
	}
	return widgets.Chrome(widgets.Sized(railWidth, 0, rail))
}

// show brings a page or a tab to the front.
func (f *frame) show(v *view) {
	widgets.HideTip()
	if f.current != v {
		f.window.Canvas().Unfocus()
		if f.current != nil {
			f.current.choice.SetSelected(false)
			f.current.Object.Hide()
		}
	}
	f.current = v
	if v.Object == nil {
		v.Content = v.build()
	}
	f.place(v)
	v.choice.SetSelected(true)
	f.window.SetTitle(v.Title + " – " + windowTitle)
}

// Window implements host.Host.
func (f *frame) Window() fyne.Window { return f.window }

// ShowPage implements host.Host.
func (f *frame) ShowPage(page host.Page) {
	if f.pages[page] == nil {
		page = pages[0].name
	}
	f.page = page
	f.show(f.pages[page])
}

// Notify implements host.Host.
func (f *frame) Notify(message string) { f.status.notify(message) }

// Fail implements host.Host.
func (f *frame) Fail(title string, err error) {
	f.app.Log.Error(title, zap.Error(err))
	widgets.ShowError(f.window, title, err)
}

// SettingsChanged implements host.Host.
func (f *frame) SettingsChanged() {
	if f.closed {
		return
	}
	current := f.app.Settings()
	theme.Apply(theme.Mode(current.Theme))
	f.capture.Apply(current)
}

func (f *frame) toggleLog() {
	widgets.SetVisible(f.log.object, !f.log.object.Visible())
	f.log.update()
	f.split.Refresh()
}

// quit closes the window, which stays responsive until the captures in progress are saved.
func (f *frame) quit() {
	f.saveState()
	f.capture.Finish(func() {
		f.close()
		f.window.Close()
	})
}

// close remembers the window's state, saves the captures in progress and releases what the pages and tabs hold.
func (f *frame) close() {
	if f.closed {
		return
	}
	f.closed = true
	f.stopFollowing()
	f.log.unsubscribe()
	f.saveState()
	for _, v := range f.tabs {
		v.release()
	}
	for _, v := range f.pages {
		v.release()
	}
}

func (v *view) release() {
	if v.Closed != nil {
		v.Closed()
	}
}

// saveState keeps the state as it was when closing began.
func (f *frame) saveState() {
	if f.remembered {
		return
	}
	f.remembered = true
	size := f.window.Canvas().Size()
	state := settings.Window{
		Width: size.Width, Height: size.Height, Page: string(f.page), Tabs: f.OpenCaptures(),
		Splits: map[string]float64{logPaneName: f.split.Share},
		Shown:  map[string]bool{logPaneName: f.log.object.Visible()},
	}
	f.capture.Remember(&state)
	if err := f.app.Paths.SaveWindow(state); err != nil {
		f.app.Log.Warn("cannot remember the window's state", zap.Error(err))
	}
}
