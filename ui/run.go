package ui

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"fyne.io/fyne/v2"
	fyneapp "fyne.io/fyne/v2/app"
	"go.uber.org/zap"

	"tracedeck/app"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// Run shows the panel with the given captures open, and returns once it is closed and every capture in progress is
// saved. It must be called on the main goroutine.
func Run(files []string) error {
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" {
		return errors.New(`the panel needs an X11 or Xwayland display, and DISPLAY is not set; ` +
			`"tracedeck" does the same in a terminal`)
	}
	a := app.Open()
	defer a.Close()
	a.Log.Info("the panel starts", zap.String("version", app.Version))

	fyneapp.SetMetadata(fyne.AppMetadata{
		ID: "tracedeck", Name: windowTitle, Version: app.Version, Icon: theme.Logo, Migrations: map[string]bool{"fyneDo": true},
	})
	toolkit := fyneapp.NewWithID("tracedeck")
	window, err := newWindow(toolkit)
	if err != nil {
		return err
	}
	window.SetMaster()
	f := newFrame(a, window)
	for _, file := range files {
		f.OpenCapture(file)
	}
	endQuietly(toolkit, window)
	toolkit.Lifecycle().SetOnStarted(func() {
		// Until the window is up, Fyne's complaints stay on stderr: they are all that says why it did not come up.
		zap.RedirectStdLog(a.Log.Named("toolkit"))
		quitOnSignals(f.quit)
	})
	window.ShowAndRun()
	widgets.LoopEnded()
	f.close() // a signal during the start ends the loop without closing the window
	return nil
}

// newWindow turns the panic with which Fyne meets a display that does not answer into an error.
func newWindow(toolkit fyne.App) (_ fyne.Window, err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf(`cannot open the display %q; "tracedeck" does the same in a terminal`, os.Getenv("DISPLAY"))
		}
	}()
	return toolkit.NewWindow(windowTitle), nil
}
