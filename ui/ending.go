package ui

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"fyne.io/fyne/v2"

	"tracedeck/ui/widgets"
)

// Fyne closes its queue of work for the UI thread with no lock. What is sent to it at that moment waits for ever or
// panics, so nothing may be sent once the event loop is about to end.

// endQuietly silences both senders: the panel's background work, and Fyne's own last event. That one saves Fyne's
// preferences, which the panel does not use.
func endQuietly(toolkit fyne.App, window fyne.Window) {
	window.SetOnClosed(widgets.LoopEnded)
	toolkit.Lifecycle().(interface{ SetOnStoppedHookExecuted(func()) }).SetOnStoppedHookExecuted(nil)
}

// quitOnSignals takes SIGINT and SIGTERM from Fyne, which would end the loop without closing the window. It is for
// when the loop has started.
func quitOnSignals(quit func()) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	signal.Reset(signals...)
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	asked, _ := signal.NotifyContext(context.Background(), signals...) // never stopped: a second signal must not cut a save short
	context.AfterFunc(asked, widgets.Coalesce(quit))
}
