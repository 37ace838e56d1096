// Package uitest runs pages under Fyne's test driver as a user would: by the names on screen. The test's goroutine
// is the UI thread, and what background work hands to fyne.Do runs there whenever the test waits.
package uitest

import (
	"image/png"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// Patience is how long a test waits for a condition. It allows for a heavily loaded machine.
const Patience = 2 * time.Minute

// UI is an application with one window. As a host.Host it records what a page asks of the frame.
type UI struct {
	Opened   []string // paths given to OpenCapture and not closed since
	Tabs     []host.Tab
	Page     host.Page
	Notices  []string
	Failures []error
	Reloads  int // calls of SettingsChanged

	t      testing.TB
	window fyne.Window
	driver *driver
}

// driver queues what the test driver would run at once on the calling goroutine.
type driver struct {
	fyne.Driver
	mu    sync.Mutex
	queue []func()
}

func (d *driver) DoFromGoroutine(fn func(), wait bool) {
	done := make(chan struct{})
	d.mu.Lock()
	d.queue = append(d.queue, func() { fn(); close(done) })
	d.mu.Unlock()
	if wait {
		<-done
	}
}

type application struct {
	fyne.App
	driver *driver
}

func (a application) Driver() fyne.Driver { return a.driver }

// New starts an application in the dark theme. Fyne has one current application, so such tests cannot be parallel.
func New(t testing.TB) *UI {
	base := test.NewApp()
	u := &UI{t: t, driver: &driver{Driver: base.Driver()}}
	fyne.SetCurrentApp(&application{base, u.driver})
	theme.Apply(theme.Dark)
	u.window = base.NewWindow("test")
	u.window.SetPadded(false)
	t.Cleanup(func() {
		for widgets.DismissDialog() {
			continue
		}
	})
	return u
}

// Show fills the window with content, at the size that a page has on a 1280×720 screen.
func (u *UI) Show(content fyne.CanvasObject) {
	u.window.SetContent(widgets.WithTipLayer(content))
	u.window.Resize(fyne.NewSize(1204, 650))
}

// Drain runs what is waiting for the UI thread.
func (u *UI) Drain() {
	u.driver.mu.Lock()
	queue := u.driver.queue
	u.driver.queue = nil
	u.driver.mu.Unlock()
	for _, fn := range queue {
		fn()
	}
}

// WaitFor acts as the UI thread until the condition holds, and fails the test if it never does.
func (u *UI) WaitFor(what string, condition func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		u.Drain()
		if condition() {
			return
		}
		if time.Now().After(deadline) {
			u.t.Fatalf("gave up waiting for %s; the window shows:\n%s", what, u.Text())
		}
	}
}

// root is what the user can reach: the topmost dialog or menu, or else the window's content.
func (u *UI) root() fyne.CanvasObject { return Roots(u.window.Canvas())[0] }

// Text returns all that the user can read, one text a line.
func (u *UI) Text() string { return strings.Join(Texts(u.root()), "\n") }

// Shows reports whether text is on screen, alone or within a longer one.
func (u *UI) Shows(text string) bool { return strings.Contains(u.Text(), text) }

// WaitForText waits until text is on screen.
func (u *UI) WaitForText(text string) {
	u.t.Helper()
	u.WaitFor("the text "+text, func() bool { return u.Shows(text) })
}

// Control waits for the enabled control with the given name, as Named finds it.
func (u *UI) Control(name string) (control fyne.CanvasObject) {
	u.t.Helper()
	u.WaitFor("a control named "+name, func() bool {
		control = Named(u.root(), name)
		return control != nil
	})
	return control
}

// Tap clicks the named control.
func (u *UI) Tap(name string) {
	u.t.Helper()
	control := u.Control(name)
	if tappable, ok := control.(fyne.Tappable); ok {
		test.TapAt(tappable, fyne.NewPos(theme.Gap, control.Size().Height/2))
	} else {
		u.t.Fatalf("%s is a %T, which cannot be clicked", name, control)
	}
}

// Type replaces the text of the named entry.
func (u *UI) Type(name, text string) {
	u.t.Helper()
	control := u.Control(name)
	entry, ok := control.(interface {
		fyne.Focusable
		SetText(string)
	})
	if !ok {
		u.t.Fatalf("%s is a %T, which cannot be typed in", name, control)
	}
	u.window.Canvas().Focus(entry)
	entry.SetText(text)
}

// Press sends a key to the control that has the focus.
func (u *UI) Press(key fyne.KeyName) { u.window.Canvas().Focused().TypedKey(&fyne.KeyEvent{Name: key}) }

// Choose picks an option of the named drop-down list.
func (u *UI) Choose(name, option string) {
	u.t.Helper()
	list, ok := u.Control(name).(*widget.Select)
	if !ok {
		u.t.Fatalf("%s is no drop-down list", name)
	}
	u.WaitFor(name+" to offer "+option, func() bool { return slices.Contains(list.Options, option) })
	list.SetSelected(option)
}

// Screenshot draws the window into a PNG file, without a display.
func (u *UI) Screenshot(path string) {
	u.t.Helper()
	for range 3 { // the real driver lays out again whenever wrapped text changes a minimum size
		u.window.Content().Refresh()
		u.root().Refresh()
	}
	file, err := os.Create(path)
	if err != nil {
		u.t.Fatal(err)
	}
	defer file.Close()
	if err := png.Encode(file, u.window.Canvas().Capture()); err != nil {
		u.t.Fatal(err)
	}
}
