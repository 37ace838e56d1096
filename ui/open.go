package ui

import (
	"bytes"
	"context"
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"go.uber.org/zap"

	"tracedeck/capture/library"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/views"
	"tracedeck/ui/widgets"
)

// OpenCapture implements host.Host.
func (f *frame) OpenCapture(path string) {
	path = settings.Absolute(path)
	if library.IsAMD(path) {
		f.viewExternally(path)
		return
	}
	v := f.captureTab(path)
	if v != nil && v.file != nil && !unchanged(path, v.file) {
		f.closeTab(v)
		v = nil
	}
	if v == nil {
		v = f.addCaptureTab(path)
	}
	f.showTab(v)
}

func unchanged(path string, before os.FileInfo) bool {
	now, err := os.Stat(path)
	return err != nil || os.SameFile(now, before) && now.ModTime().Equal(before.ModTime())
}

func (f *frame) viewExternally(path string) {
	widgets.Go(func() (string, error) { return path, f.app.ViewExternally(path) }, func(_ string, err error) {
		if err != nil {
			f.Fail("Cannot open "+filepath.Base(path), err)
		} else {
			f.Notify("Handed " + filepath.Base(path) + " to its viewer")
		}
	})
}

func (f *frame) captureTab(path string) *view {
	return f.findTab(func(v *view) bool { return v.path == path })
}

// addCaptureTab adds a tab that reads its file when it is first shown.
func (f *frame) addCaptureTab(path string) *view {
	title := units.Printable(strings.TrimSuffix(filepath.Base(path), trace.Extension))
	v := &view{path: path, Tab: host.Tab{Title: title, Tip: settings.Abbreviate(path), Icon: theme.IconTimeline}}
	v.unhold = f.app.Hold(path)
	v.build = func() host.Content { return f.load(v) }
	f.addTab(v)
	return v
}

// load starts to read a tab's file, and returns what the tab shows meanwhile.
func (f *frame) load(v *view) host.Content {
	ctx, cancel := context.WithCancel(context.Background())
	progress := widgets.NewProgress("Opening "+filepath.Base(v.path)+"…", func() { f.closeTab(v) })
	v.file, _ = os.Stat(v.path) // opening reports what is wrong
	widgets.Go(func() (*trace.Trace, error) {
		t, err := f.app.OpenCapture(ctx, v.path, progress.Report)
		if err == nil && t.Path() == v.path {
			f.app.Catalogue(v.path)
		}
		return t, err
	}, func(t *trace.Trace, err error) {
		switch {
		case ctx.Err() != nil && err == nil:
			t.Close()
		case ctx.Err() != nil:
		case err != nil:
			f.closeTab(v)
			f.Fail("Cannot open "+filepath.Base(v.path), err)
		default:
			f.app.Log.Info("opened a capture", zap.String("file", v.path))
			f.replaceContent(v, views.New(f, t))
		}
	})
	return host.Content{Object: container.NewCenter(widgets.Sized(420, 0, progress.Object)), Closed: cancel}
}

// OpenCaptures implements host.Host.
func (f *frame) OpenCaptures() (paths []string) {
	for _, v := range f.tabs {
		if v.path != "" {
			paths = append(paths, v.path)
		}
	}
	return paths
}

// CloseCapture implements host.Host.
func (f *frame) CloseCapture(path string) { f.closeTab(f.captureTab(settings.Absolute(path))) }

func (f *frame) restoreTabs() {
	for _, path := range f.state.Tabs {
		if _, err := os.Stat(path); err == nil && f.captureTab(path) == nil {
			f.addCaptureTab(path)
		}
	}
}

func (f *frame) chooseCapture() {
	widgets.Chooser{Title: "Open a capture or another profiler's file", Kind: widgets.FileOrFolder}.Show(f.window, f.OpenCapture)
}

// dropped lists the programs among the files, and opens the rest.
func (f *frame) dropped(_ fyne.Position, files []fyne.URI) {
	for _, file := range files {
		if !isProgram(file.Path()) {
			f.OpenCapture(file.Path())
		} else if err := f.capture.AddProgram(file.Path()); err != nil {
			f.Fail("Cannot add "+file.Name(), err)
		} else {
			f.ShowPage(host.Capture)
		}
	}
}

// isProgram reads the file's start, because on some disks every file counts as executable.
func isProgram(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(elf.ELFMAG)))) // what cannot be read is no program
	return string(start) == elf.ELFMAG || bytes.HasPrefix(start, []byte("#!")) ||
		bytes.HasPrefix(start, []byte("MZ")) && strings.EqualFold(filepath.Ext(path), ".exe")
}
