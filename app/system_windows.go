package app

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/windows"

	"tracedeck/capture/agent"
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
	library, err := config.Unpack(agent.Library)
	if err != nil {
		return nil, err
	}
	if _, err := spool.PrepareRuntime(config.Runtime); err != nil {
		return nil, err
	}
	launch, err := config.Prepare(os.Environ(), path, library)
	if err != nil {
		return nil, err
	}
	return program.Program{
		Path: path, Args: command, Env: launch.Env, Agent: library, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}.Start(nil)
}

// renewShellAgent can do nothing: a shell passes on the agent that is loaded in it.
func (a *App) renewShellAgent() error { return nil }
