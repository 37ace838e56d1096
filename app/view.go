package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"

	"tracedeck/capture/formats"
	"tracedeck/capture/library"
	"tracedeck/capture/trace"
	"tracedeck/settings"
)

const panelName = "tracedeck-panel"

// earlyFailure is how long a viewer is watched, so that one which cannot start is reported.
const earlyFailure = 500 * time.Millisecond

// UsualViewer returns the program that opens a file type when the settings name none, or "".
func UsualViewer(fileType string) string {
	viewers := map[string]string{
		"rgp": "RadeonGPUProfiler",
		"rmv": "RadeonMemoryVisualizer",
		"rra": "RadeonRaytracingAnalyzer",
	}
	return viewers[fileType]
}

// View opens a file in the external viewer that its type has, or else in the panel. It does not wait for either.
func (a *App) View(path string) error {
	if library.IsAMD(path) || a.Settings().Viewers[library.TypeOf(path)] != "" {
		return a.ViewExternally(path)
	}
	return a.ViewInPanel(path)
}

// ViewInPanel starts the panel with a capture, or with another tool's file that it can import.
func (a *App) ViewInPanel(path string) error {
	t, err := trace.Open(path)
	if err == nil {
		t.Close()
	} else if errors.Is(err, trace.ErrForeign) {
		_, err = formats.Find([]string{path})
	}
	if err != nil {
		return err
	}
	if !HasDisplay() {
		return errors.New(`there is no display for the panel; "tracedeck report" shows a capture in the terminal`)
	}
	self, _ := os.Executable()
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), panelName), panelName} {
		if panel, err := exec.LookPath(candidate); err == nil {
			return a.startDetached(panel, settings.Absolute(path))
		}
	}
	return fmt.Errorf(`%s is neither beside this program nor on PATH; "make" builds it`, panelName)
}

// ViewExternally lists a file in the library and hands it to the viewer for its type.
func (a *App) ViewExternally(path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	a.Catalogue(path)
	fileType := cmp.Or(library.TypeOf(path), library.TypeCapture)
	advice := fmt.Sprintf(`choose one in Settings, or with "tracedeck settings set viewers.%s COMMAND"`, fileType)
	setting := cmp.Or(a.Settings().Viewers[fileType], UsualViewer(fileType))
	if setting == "" {
		return fmt.Errorf("there is no viewer for .%s files: %s", fileType, advice)
	}
	words, err := settings.ViewerCommand(setting, settings.Absolute(path))
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return fmt.Errorf("cannot run %s, the viewer for .%s files (%w): %s", words[0], fileType, errors.Unwrap(err), advice)
	}
	return a.startDetached(words...)
}

// ShowFolder opens the desktop's file manager on a folder.
func (a *App) ShowFolder(folder string) error {
	folder = settings.Absolute(folder)
	if _, err := os.Stat(folder); err != nil {
		return err
	}
	if err := a.openOnDesktop(folder); err != nil {
		return fmt.Errorf("cannot show %s: %w", folder, err)
	}
	return nil
}

// startDetached starts a program that outlives this one. Its output goes to a nameless file: a pipe would kill it
// once we are gone.
func (a *App) startDetached(words ...string) error {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.SysProcAttr = Detached()
	output, err := os.CreateTemp("", "tracedeck-viewer-")
	if err == nil {
		if os.Remove(output.Name()) != nil { // Windows removes no open file
			defer os.Remove(output.Name())
		}
		defer output.Close()
		cmd.Stdout, cmd.Stderr = output, output
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	a.Log.Info("started a viewer", zap.Strings("command", words))
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err = <-ended:
	case <-time.After(earlyFailure):
		return nil
	}
	if err != nil {
		said := make([]byte, 1000)
		n, _ := output.ReadAt(said, 0)
		return fmt.Errorf("%s failed (%w) %s", words[0], err, strings.TrimSpace(string(said[:n])))
	}
	return nil
}
