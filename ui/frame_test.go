package ui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/storage"
	"go.uber.org/zap"

	"tracedeck/app"
	"tracedeck/app/apptest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/uitest"
	"tracedeck/ui/widgets"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newApp(t *testing.T) *app.App {
	t.Setenv("DISPLAY", "") // the hotkey is not to be taken from a real desktop
	return apptest.New(t)
}

func openFrame(t *testing.T, a *app.App) (*uitest.UI, *frame) {
	u := uitest.New(t)
	f := newFrame(a, u.Window())
	t.Cleanup(f.close)
	return u, f
}

// captureOf writes a capture with one dispatch, in a file named after its kernel.
func captureOf(t *testing.T, kernel string) string {
	built := tracetest.Build(t, func(w *trace.Writer) {
		row := trace.Dispatches.Blank()
		row.Name, row.Kind, row.Status, row.StartNS, row.EndNS = w.Str(kernel), w.Str("kernel"), w.Str("done"), 0, 1000
		trace.Dispatches.Add(w, &row)
	})
	path := filepath.Join(t.TempDir(), kernel+trace.Extension)
	check(t, os.Link(built.Path(), path))
	return path
}

func (f *frame) choose(t *testing.T, label string) {
	t.Helper()
	for _, menu := range f.window.MainMenu().Items {
		if at := slices.IndexFunc(menu.Items, func(item *fyne.MenuItem) bool { return item.Label == label+menuGap }); at >= 0 {
			menu.Items[at].Action()
			return
		}
	}
	t.Fatalf("no menu has %q", label)
}

func TestACaptureHasOneTabUntilItIsClosed(t *testing.T) {
	u, f := openFrame(t, newApp(t))
	first, second := captureOf(t, "first"), captureOf(t, "second")
	f.dropped(fyne.Position{}, []fyne.URI{storage.NewFileURI(first), storage.NewFileURI(second), storage.NewFileURI(first)})
	u.WaitForText("SQL")
	if got := f.OpenCaptures(); !slices.Equal(got, []string{first, second}) || f.current.path != first {
		t.Fatalf("tabs %v, showing %s", got, f.current.Title)
	}
	var ring []string
	for range 3 {
		f.choose(t, "Next tab")
		ring = append(ring, f.current.Title)
	}
	if !slices.Equal(ring, []string{"second", "Capture", "first"}) {
		t.Errorf("Next tab went to %v", ring)
	}
	u.Tap("Close first")
	f.choose(t, "Close tab")
	f.choose(t, "Close tab") // a page stays
	u.WaitForText("Capture your first program")
}

func TestADroppedProgramIsListed(t *testing.T) {
	u, f := openFrame(t, newApp(t))
	f.ShowPage(host.Settings)
	f.dropped(fyne.Position{}, []fyne.URI{storage.NewFileURI("/bin/sh")})
	u.WaitForText("tracedeck record -w Profiling -- /bin/sh")
}

func TestATabReplacesTheOneWithItsKey(t *testing.T) {
	u, f := openFrame(t, newApp(t))
	closed := 0
	for _, text := range []string{"old", "new"} {
		f.OpenTab(host.Tab{Key: "k", Title: "Compare", Content: host.Content{Object: widgets.Muted(text + " content"), Closed: func() { closed++ }}})
	}
	if len(f.tabs) != 1 || closed != 1 || !u.Shows("new content") || u.Shows("old content") {
		t.Errorf("%d tabs, %d closed, showing:\n%s", len(f.tabs), closed, u.Text())
	}
}

func TestAFileThatCannotBeOpenedSaysWhyAndLeavesNoTab(t *testing.T) {
	u, f := openFrame(t, newApp(t))
	path := captureOf(t, "cut")
	check(t, os.Truncate(path, 5000))
	f.OpenCapture(path)
	u.WaitForText("is truncated")
	if len(f.tabs) != 0 {
		t.Errorf("%d tabs", len(f.tabs))
	}
}

func TestTheWindowComesBackAsItWasLeft(t *testing.T) {
	a := newApp(t)
	u, f := openFrame(t, a)
	kept, removed := captureOf(t, "kept"), captureOf(t, "removed")
	f.OpenCapture(removed)
	f.OpenCapture(kept)
	u.WaitForText("SQL")
	f.ShowPage(host.Settings)
	f.choose(t, "Log")
	u.Window().Resize(fyne.NewSize(1111, 666))
	f.close()
	check(t, os.Remove(removed))

	u, f = openFrame(t, a)
	if size := u.Window().Canvas().Size(); size != fyne.NewSize(1111, 666) || f.page != host.Settings || !f.log.object.Visible() || !slices.Equal(f.OpenCaptures(), []string{kept}) {
		t.Errorf("size %v, page %s, log %v, tabs %v", size, f.page, f.log.object.Visible(), f.OpenCaptures())
	}
	u.Tap("kept")
	u.WaitForText("SQL")
}

func TestExportWritesTheChosenTableAndSeparator(t *testing.T) {
	u, f := openFrame(t, newApp(t))
	path := captureOf(t, "saxpy")
	f.OpenCapture(path)
	f.choose(t, "Export…")
	u.Choose("Format", "CSV of one table")
	u.Choose("Separator", "Semicolon")
	u.Tap("Export…")
	u.Tap("Save")
	u.WaitForText("Wrote ")
	written, err := os.ReadFile(filepath.Join(filepath.Dir(path), "saxpy.csv"))
	if err != nil || !strings.Contains(string(written), ";kernel;saxpy;") {
		t.Errorf("wrote %q, %v", written, err)
	}
}

func TestRetentionSparesOpenTabsAndSaysWhatItDeleted(t *testing.T) {
	a := newApp(t)
	_, err := a.EditSettings(func(s *settings.Settings) error { return s.Set("retention.days", "1") })
	check(t, err)
	check(t, os.MkdirAll(a.CapturesDir(), 0o700))
	lastYear := time.Now().AddDate(-1, 0, 0)
	old := func(name string) string {
		path := filepath.Join(a.CapturesDir(), name+trace.Extension)
		check(t, os.Rename(captureOf(t, name), path))
		check(t, os.Chtimes(path, lastYear, lastYear))
		return path
	}
	u, f := openFrame(t, a)
	shown := old("shown")
	f.OpenCapture(shown)
	u.WaitForText("SQL")
	forgotten := old("forgotten")
	f.OpenCapture(captureOf(t, "new"))
	u.WaitForText("Retention deleted " + forgotten)
	_, err = os.Stat(shown)
	check(t, err)
	if u.Tap("Dismiss"); u.Shows("Retention deleted") {
		t.Error("the notice stays")
	}
}

func TestTheLogIsFilteredByWordsAndLevel(t *testing.T) {
	a := newApp(t)
	u, f := openFrame(t, a)
	f.choose(t, "Log")
	a.Log.Info("saved a capture", zap.String("file", "saxpy"))
	a.Log.Warn("the disk is full")
	u.WaitForText("the disk is full")
	u.Type("Filter the log", "SAXPY saved")
	if got := f.log.console.Text(); !strings.Contains(got, "saved a capture") || strings.Contains(got, "disk") {
		t.Errorf("filtered by words:\n%s", got)
	}
	f.log.level.SetSelected("Warnings")
	u.WaitForText("No message matches")
}

func TestAThemeSetByACommandIsAppliedAtOnce(t *testing.T) {
	a := newApp(t)
	u, f := openFrame(t, a)
	_, err := a.EditSettings(func(s *settings.Settings) error { return s.Set("theme", "light") })
	check(t, err)
	u.WaitFor("the light theme", func() bool { return !theme.Current().Dark })
	if f.choose(t, "Dark or light"); !theme.Current().Dark || a.Settings().Theme != settings.ThemeDark {
		t.Errorf("the menu left the theme %s", a.Settings().Theme)
	}
}

func TestNoTwoCommandsShareAShortcut(t *testing.T) {
	_, f := openFrame(t, newApp(t))
	owner := map[shortcut]string{}
	for _, key := range []fyne.KeyName{fyne.KeyA, fyne.KeyC, fyne.KeyV, fyne.KeyX, fyne.KeyY, fyne.KeyZ} {
		owner[ctrl(key)] = "editing"
	}
	for _, m := range f.menus() {
		for _, c := range m.commands {
			if other := owner[c.keys]; other != "" && c.keys.key != "" {
				t.Errorf("%s is both %s and %s", c.keys, other, c.label)
			}
			owner[c.keys] = c.label
		}
	}
}
