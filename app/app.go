package app

import (
	"sync"

	"go.uber.org/zap"

	"tracedeck/settings"
	"tracedeck/workflows"
)

// App holds the user's stored data and the log. It is safe for concurrent use.
type App struct {
	Paths settings.Paths
	Store *workflows.Store // workflows, applications and the watch rules
	Log   *zap.Logger
	Logs  *LogBuffer // the latest entries of Log

	settings *settings.Store
	level    zap.AtomicLevel
	logFile  *logFile
	// answering counts the captures that "tracedeck ctl" can still reach.
	answering sync.WaitGroup

	mu            sync.Mutex
	notify        func(text string)
	settingsFault string   // the last that notify was told of
	held          []string // see Hold
}

// Open returns the App of the user who runs this process.
func Open() *App { return OpenIn(settings.UserPaths()) }

// OpenIn returns an App that keeps its data in paths. It writes nothing and cannot fail, so a capture works with a
// read-only home or damaged files.
func OpenIn(paths settings.Paths) *App {
	a := &App{
		Paths:    paths,
		Store:    workflows.NewStore(paths.Config, Offer),
		settings: settings.NewStore(paths.Config),
		level:    zap.NewAtomicLevel(),
	}
	a.startLog()
	a.Settings()
	return a
}

// Close waits for the captures in progress to be saved, and releases the files that the App has opened.
func (a *App) Close() {
	a.answering.Wait()
	a.logFile.close()
}

// OnNotice has notify called, from any goroutine, with what the user must be told though they did not ask: that
// retention deleted a capture, or that a setting could not be read.
func (a *App) OnNotice(notify func(text string)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.notify = notify
	a.settingsFault = ""
}

func (a *App) notice(text string) {
	a.mu.Lock()
	notify := a.notify
	a.mu.Unlock()
	if notify != nil {
		notify(text)
	}
}

// Settings reads the settings as they are now. Defaults stand in for what is damaged, of which it gives notice once.
func (a *App) Settings() settings.Settings {
	loaded, err := a.settings.Load()
	a.setLogLevel(loaded.LogLevel)
	var fault string
	if err != nil {
		fault = err.Error()
	}
	a.mu.Lock()
	told := a.settingsFault
	a.settingsFault = fault
	a.mu.Unlock()
	if fault != "" && fault != told {
		a.notice("warning: " + fault)
	}
	return loaded
}

// EditSettings applies change to the stored settings.
func (a *App) EditSettings(change func(*settings.Settings) error) (settings.Settings, error) {
	edited, err := a.settings.Edit(change)
	if err == nil {
		a.setLogLevel(edited.LogLevel)
	}
	return edited, err
}

// CapturesDir returns the folder for captures that are given no other place. It may not exist yet.
func (a *App) CapturesDir() string { return a.Settings().CapturesDir(a.Paths) }

// Problems returns one error, with file and line, for each stored file that did not load.
func (a *App) Problems() []error {
	problems := a.Store.Problems()
	if _, err := a.settings.Load(); err != nil {
		problems = append(problems, err)
	}
	return problems
}
