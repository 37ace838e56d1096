package control

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/windows"

	"tracedeck/internal/account"
	"tracedeck/internal/atomicfile"
)

// The pipe is made here, and not by go-winio, so that it works under Wine too. That package holds a pipe's name with an
// instance that Windows gives to no client. Wine gives it to the first, which is then never answered.

// A server's pipe has a random name, which stands in a file where a socket would be. Pipes share one name space, so
// nobody else can take the name first, and its list of rights admits only the user.
const pipePrefix = `\\.\pipe\tracedeck-`

type pipeName string

func (pipeName) Network() string  { return "pipe" }
func (n pipeName) String() string { return string(n) }

// pipe is one end of a connection.
type pipe struct {
	*os.File
	peer uint32
}

func (p pipe) LocalAddr() net.Addr  { return pipeName(p.Name()) }
func (p pipe) RemoteAddr() net.Addr { return pipeName(p.Name()) }

// newPipe leaves the peer at 0, which is nobody's, if the system does not tell it.
func newPipe(handle windows.Handle, name string, peerOf func(windows.Handle, *uint32) error) (p pipe) {
	_ = peerOf(handle, &p.peer)
	p.File = os.NewFile(uintptr(handle), name)
	return p
}

// listener always has an instance waiting, so the name never falls free. One goroutine calls Accept until it fails
// with net.ErrClosed.
type listener struct {
	path, name      string
	waiting         windows.Handle
	arrived, closed windows.Handle // events
	done            atomic.Bool
}

func listen(path string) (net.Listener, error) {
	l := &listener{path: path, name: pipePrefix + rand.Text()}
	var pipeErr, arrivedErr, closedErr error
	l.waiting, pipeErr = l.newInstance(windows.FILE_FLAG_FIRST_PIPE_INSTANCE)
	l.arrived, arrivedErr = windows.CreateEvent(nil, 1, 0, nil)
	l.closed, closedErr = windows.CreateEvent(nil, 1, 0, nil)
	err := errors.Join(pipeErr, arrivedErr, closedErr)
	if err == nil {
		err = atomicfile.WriteFile(path, []byte(l.name), 0o600)
	}
	if err != nil {
		l.release()
		return nil, fmt.Errorf("cannot make the pipe for %s: %w", path, err)
	}
	return l, nil
}

func (l *listener) newInstance(flags uint32) (windows.Handle, error) {
	private, err := account.Private()
	if err != nil {
		return 0, err
	}
	const access = windows.PIPE_ACCESS_DUPLEX | windows.FILE_FLAG_OVERLAPPED
	const mode = windows.PIPE_TYPE_BYTE | windows.PIPE_REJECT_REMOTE_CLIENTS
	return windows.CreateNamedPipe(windows.StringToUTF16Ptr(l.name), access|flags, mode,
		windows.PIPE_UNLIMITED_INSTANCES, requestBytes, requestBytes, 0, private)
}

func (l *listener) release() {
	for _, handle := range []windows.Handle{l.waiting, l.arrived, l.closed} {
		windows.Close(handle)
	}
}

func (l *listener) Accept() (net.Conn, error) {
	l.awaitClient()
	if l.done.Load() {
		_, _ = windows.WaitForSingleObject(l.closed, windows.INFINITE) // Close is then done with the event
		l.release()
		return nil, net.ErrClosed
	}
	next, err := l.newInstance(0)
	if err != nil {
		return nil, err
	}
	taken := l.waiting
	l.waiting = next
	return newPipe(taken, l.name, windows.GetNamedPipeClientProcessId), nil
}

// awaitClient also returns for one that has come and gone, whose connection then reads nothing.
func (l *listener) awaitClient() {
	request := pending(l.arrived)
	if !errors.Is(windows.ConnectNamedPipe(l.waiting, request), windows.ERROR_IO_PENDING) {
		return
	}
	first, err := windows.WaitForMultipleObjects([]windows.Handle{l.arrived, l.closed}, false, windows.INFINITE)
	if err != nil || first != 0 {
		_ = windows.CancelIoEx(l.waiting, request) // it may have just completed
	}
	_ = windows.GetOverlappedResult(l.waiting, request, new(uint32), true) // the system is done with request after this
}

// pending returns a request on the heap: the system writes to it later, and a goroutine's stack may move.
//
//go:noinline
func pending(event windows.Handle) *windows.Overlapped { return &windows.Overlapped{HEvent: event} }

func (l *listener) Close() error {
	if l.done.Swap(true) {
		return net.ErrClosed
	}
	os.Remove(l.path)
	return windows.SetEvent(l.closed)
}

func (l *listener) Addr() net.Addr { return pipeName(l.name) }

// dial does not let the server act as this user.
func dial(path string) (net.Conn, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	name, err := windows.UTF16PtrFromString(string(content))
	if err != nil || !strings.HasPrefix(string(content), pipePrefix) {
		return nil, os.ErrNotExist
	}
	const access = windows.GENERIC_READ | windows.GENERIC_WRITE
	const flags = windows.FILE_FLAG_OVERLAPPED | windows.SECURITY_SQOS_PRESENT | windows.SECURITY_IDENTIFICATION
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		handle, err := windows.CreateFile(name, access, 0, nil, windows.OPEN_EXISTING, flags, 0)
		if err == nil {
			return newPipe(handle, string(content), windows.GetNamedPipeServerProcessId), nil
		}
		if !errors.Is(err, windows.ERROR_PIPE_BUSY) || time.Now().After(deadline) {
			return nil, &os.PathError{Op: "connect", Path: path, Err: err}
		}
	}
}

// ownPeer returns the pid at the other end, or an error if that belongs to another user.
func ownPeer(conn net.Conn) (pid int, err error) {
	pid = int(conn.(pipe).peer)
	if !account.Owns(pid) {
		return 0, fmt.Errorf("the other end of the pipe, process %d, belongs to another user", pid)
	}
	return pid, nil
}
