package app

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
)

// HasDisplay reports whether this process can show a window.
func HasDisplay() bool { return true }

// Detached keeps a console's Ctrl+C and closing from a child.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

func (a *App) openOnDesktop(folder string) error {
	path, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return err
	}
	// The shell's extensions need COM on the calling thread. S_FALSE says that it was up already, and counts too.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = windows.CoInitializeEx(0, windows.COINIT_APARTMENTTHREADED|windows.COINIT_DISABLE_OLE1DDE)
	if err == nil || errors.Is(err, syscall.Errno(windows.S_FALSE)) {
		defer windows.CoUninitialize()
	}
	return windows.ShellExecute(0, windows.StringToUTF16Ptr("explore"), path, nil, nil, windows.SW_SHOWNORMAL)
}

// StartDormant starts a program on this console, such as a shell or an IDE, with a dormant agent in it and in all
// that it starts.
func (a *App) StartDormant(command []string) (*program.Process, error) {
	path, err := program.Find(command[0], "")
	if err != nil {
		return nil, err
	}
	config, err := a.engine()
	if err != nil {
		return nil, err
	}
	library, err := engine.Unpack(config.Folders, agent.Library)
	if err != nil {
		return nil, err
	}
	if _, err := spool.PrepareRuntime(config.Runtime); err != nil {
		return nil, err
	}
	launch, err := engine.Prepare(config.Folders, os.Environ(), path, library)
	if err != nil {
		return nil, err
	}
	return program.Program{
		Path: path, Args: command, Env: launch.Env, Agent: library, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}.Start(nil)
}

// renewShellAgent can do nothing: a shell passes on the agent that is loaded in it.
func (a *App) renewShellAgent() error { return nil }

// It comes first, so that no other source answers for something that Windows lacks.
func init() {
	collectorMakers = append([]func(*App, Request) (func() engine.Collector, error){refuseUnavailable}, collectorMakers...)
}

// refuseUnavailable keeps what Windows lacks from becoming an empty capture. All goes on, and says what it left out.
func refuseUnavailable(_ *App, request Request) (func() engine.Collector, error) {
	w := request.Workflow
	switch {
	case w.Available() != nil:
		return nil, fmt.Errorf("the %w", w.Available())
	case w.Option(OptionHIP) == "on":
		return nil, errors.New("HIP is unavailable on Windows: it is captured through AMD's rocprofv3, which runs only on Linux")
	case !request.Application.Captures("opencl"):
		return nil, fmt.Errorf("the application's entry allows only %s, which is unavailable on Windows: only OpenCL is captured here",
			strings.Join(request.Application.APIs, " and "))
	case w.Lacking() == nil:
		return nil, nil
	}
	var notices lacking
	for _, m := range w.Lacking() {
		notices.texts = append(notices.texts, fmt.Sprintf("The %s module is %s.", m.Label, m.Unavailable()))
	}
	return func() engine.Collector { return notices }, nil
}

// lacking tells the capture's reader which modules are missing.
type lacking struct {
	atClose
	texts []string
}

func (l lacking) Close(out engine.Output, _ func(string, int, int)) error {
	for _, text := range l.texts {
		out.Writer().Notice(text)
	}
	return nil
}
