package program

/*
#cgo CFLAGS: -D_WIN32_WINNT=0x0A00
#include "enter_windows.h"

static bool enter(uintptr_t process, uintptr_t thread, const wchar_t *library) {
	return !td_can_enter((HANDLE)process) || td_enter((HANDLE)process, (HANDLE)thread, library);
}

static bool set_affinity(uintptr_t process, DWORD_PTR wanted) {
	DWORD_PTR own, system;
	return GetProcessAffinityMask((HANDLE)process, &own, &system) && wanted & system &&
	       SetProcessAffinityMask((HANDLE)process, wanted & system);
}

// Go's runtime turns error dialogs and reports off for this process, so look before it starts.
UINT td_error_mode_at_start;
__attribute__((constructor)) static void note_error_mode(void) { td_error_mode_at_start = GetErrorMode(); }

static void be_nice(void) { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL); }
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// WaysAroundExit says how a process ends without its agent hearing of it.
const WaysAroundExit = "by TerminateProcess or an exception"

const notExecutable = "its name does not end in .exe, .bat or another extension of PATHEXT"

// exceptionName returns "" for a status that is not one of the system's errors.
func exceptionName(code int) string {
	if code>>16 != 0xC000 && windows.NTStatus(code) != windows.STATUS_BREAKPOINT {
		return ""
	}
	return cmp.Or(exceptionNames[windows.NTStatus(code)], "an exception")
}

var exceptionNames = map[windows.NTStatus]string{
	windows.STATUS_ACCESS_VIOLATION:       "an access violation",
	windows.STATUS_STACK_OVERFLOW:         "a stack overflow",
	windows.STATUS_INTEGER_DIVIDE_BY_ZERO: "a division by zero",
	windows.STATUS_ILLEGAL_INSTRUCTION:    "an illegal instruction",
	windows.STATUS_HEAP_CORRUPTION:        "a corrupted heap",
	windows.STATUS_STACK_BUFFER_OVERRUN:   "abort or a failed security check",
	windows.STATUS_BREAKPOINT:             "a breakpoint",
	windows.STATUS_CONTROL_C_EXIT:         "Ctrl+C",
	windows.STATUS_DLL_NOT_FOUND:          "the lack of a DLL that it needs",
	windows.STATUS_ENTRYPOINT_NOT_FOUND:   "the lack of a function in one of its DLLs",
}

// Start launches the program. With a before function, the process first exists without having run, and goes on only if
// before returns nil.
func (p Program) Start(before func(pid int) error) (*Process, error) {
	cmd := p.command()
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	if p.Detached {
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP
	}
	if err := startWithErrorMode(cmd); err != nil {
		return nil, startError(p.Path, err)
	}
	if err := p.release(cmd.Process.Pid, before); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), ignoreExit(cmd.Wait()))
	}
	process := &Process{PID: cmd.Process.Pid, detached: p.Detached, process: cmd.Process, Done: make(chan struct{})}
	go func() {
		defer close(process.Done)
		if ignoreExit(cmd.Wait()) == nil {
			process.Exit.Code = cmd.ProcessState.ExitCode()
		}
	}()
	return process, nil
}

var errorModeLock sync.Mutex

// startWithErrorMode has the program inherit the mode that it would have had from our parent.
func startWithErrorMode(cmd *exec.Cmd) error {
	errorModeLock.Lock()
	defer errorModeLock.Unlock()
	own := windows.SetErrorMode(uint32(C.td_error_mode_at_start))
	defer windows.SetErrorMode(own)
	return cmd.Start()
}

func startError(path string, err error) error {
	switch {
	case errors.Is(err, windows.ERROR_BAD_EXE_FORMAT), errors.Is(err, windows.ERROR_EXE_MACHINE_TYPE_MISMATCH):
		return fmt.Errorf("%s %w: it is not a program for this machine; for a script, name its interpreter first",
			path, ErrNotExecutable)
	case errors.Is(err, windows.ERROR_ELEVATION_REQUIRED):
		return fmt.Errorf("%s %w: it asks for an administrator's rights, so Tracedeck must be started with them too",
			path, ErrNotExecutable)
	}
	return fmt.Errorf("%s %w: %w", path, ErrNotExecutable, err)
}

// release prepares a suspended process and lets it run. One that cannot take the agent runs without, and Inspect
// tells why.
func (p Program) release(pid int, before func(pid int) error) error {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_SET_INFORMATION|
		windows.PROCESS_VM_OPERATION|windows.PROCESS_VM_WRITE, false, uint32(pid))
	if err != nil {
		return fmt.Errorf("cannot open the new process: %w", err)
	}
	defer windows.Close(process)
	thread, err := firstThread(pid)
	if err != nil {
		return fmt.Errorf("cannot open the new process's thread: %w", err)
	}
	defer windows.Close(thread)
	var cpus C.DWORD_PTR
	for _, cpu := range p.CPUs {
		cpus |= 1 << cpu
	}
	if len(p.CPUs) > 0 && !C.set_affinity(C.uintptr_t(process), cpus) {
		return noSuchCPUs(p.CPUs)
	}
	library := (*C.wchar_t)(windows.StringToUTF16Ptr(p.Agent))
	if p.Agent != "" && !C.enter(C.uintptr_t(process), C.uintptr_t(thread), library) {
		return fmt.Errorf("cannot put the agent into %s: security software may have forbidden it", p.Path)
	}
	if before != nil {
		if err := before(pid); err != nil {
			return err
		}
	}
	_, err = windows.ResumeThread(thread)
	return err
}

// firstThread finds the thread again whose handle os.StartProcess has closed.
func firstThread(pid int) (windows.Handle, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return 0, err
	}
	defer windows.Close(snapshot)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil; err = windows.Thread32Next(snapshot, &entry) {
		if int(entry.OwnerProcessID) == pid {
			return windows.OpenThread(windows.THREAD_SET_CONTEXT|windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		}
	}
	return 0, err
}

// Signal ends the process, with its descendants if it is detached, whatever the signal: Windows has no way to ask.
func (p *Process) Signal(syscall.Signal) {
	select {
	case <-p.Done:
		return
	default:
	}
	var descendants []int
	if p.detached {
		descendants = Family(p.PID)[1:]
	}
	_ = p.process.Kill() // it may just have ended, like the others
	for _, pid := range descendants {
		if process, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
			_ = windows.TerminateProcess(process, 1)
			windows.Close(process)
		}
	}
}

// SignalName spells a signal by its number. No process ends by one here.
func SignalName(number int) string { return fmt.Sprintf("signal %d", number) }

// SharesSignals says whether every signal to this process also reaches the programs that it launches. All are events
// of the console.
const SharesSignals = true

// Notifications are the signals that tell a program something, and do not ask it to end.
var Notifications []os.Signal

// Uninterruptible is always false: nothing interrupts this process and not its program.
func Uninterruptible(int) bool { return false }

// A witness is not needed where signals are shared.
type witness struct{}

// BeNice lowers the priority of the calling goroutine's thread for good. The thread ends with the goroutine.
func BeNice() {
	runtime.LockOSThread()
	C.be_nice()
}
