// Package xvfb gives a test an X display of its own, and a keyboard and mouse for it.
package xvfb

import (
	"bufio"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// Display is a running Xvfb.
type Display struct {
	// Name is the value for DISPLAY.
	Name string

	t    testing.TB
	size image.Point
}

// Start runs a display on a free number until the test ends.
func Start(t testing.TB, width, height int) *Display {
	t.Helper()
	xgb.Logger.SetOutput(io.Discard)
	server := exec.Command("Xvfb", "-displayfd", "1", "-noreset", "-nolisten",
		"tcp", "-screen", "0", fmt.Sprintf("%dx%dx24", width, height))
	ready, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatalf("cannot start Xvfb: %v", err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM) // lets it remove its socket
		_ = server.Wait()
	})
	number, err := bufio.NewReader(ready).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb named no display: %v", err)
	}
	return &Display{Name: ":" + strings.TrimSpace(number), t: t, size: image.Pt(width, height)}
}

// Xdotool runs xdotool on the display and returns what it prints.
func (d *Display) Xdotool(args ...string) string {
	d.t.Helper()
	output, err := d.xdotool(args...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("xdotool %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (d *Display) xdotool(args ...string) *exec.Cmd {
	command := exec.Command("xdotool", args...)
	command.Env = append(os.Environ(), "DISPLAY="+d.Name, "LC_ALL=C.UTF-8")
	return command
}

// WaitForWindow returns the id of a process's window once it is on the screen.
func (d *Display) WaitForWindow(pid int, patience time.Duration) string {
	d.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if id, err := d.xdotool("search", "--onlyvisible", "--limit", "1", "--pid", strconv.Itoa(pid)).Output(); err == nil {
			return strings.TrimSpace(string(id))
		}
	}
	d.t.Fatalf("process %d showed no window", pid)
	return ""
}

func (d *Display) connect() *xgb.Conn {
	d.t.Helper()
	conn, err := xgb.NewConnDisplay(d.Name)
	d.check(err)
	return conn
}

func (d *Display) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatalf("display %s: %v", d.Name, err)
	}
}

// RequestClose does to a window what a window manager's close button does.
func (d *Display) RequestClose(window uint32) {
	d.t.Helper()
	conn := d.connect()
	defer conn.Close()
	atom := func(name string) xproto.Atom {
		reply, err := xproto.InternAtom(conn, false, uint16(len(name)), name).Reply()
		d.check(err)
		return reply.Atom
	}
	event := xproto.ClientMessageEvent{
		Format: 32, Window: xproto.Window(window), Type: atom("WM_PROTOCOLS"),
		Data: xproto.ClientMessageDataUnionData32New([]uint32{uint32(atom("WM_DELETE_WINDOW")), 0, 0, 0, 0}),
	}
	d.check(xproto.SendEventChecked(conn, false, event.Window, 0, string(event.Bytes())).Check())
}

// Picture returns what is on the screen.
func (d *Display) Picture() *image.RGBA {
	d.t.Helper()
	conn := d.connect()
	defer conn.Close()
	root := xproto.Drawable(xproto.Setup(conn).DefaultScreen(conn).Root)
	asked := xproto.GetImage(conn, xproto.ImageFormatZPixmap, root, 0, 0, uint16(d.size.X), uint16(d.size.Y), ^uint32(0))
	reply, err := asked.Reply()
	d.check(err)
	pix := reply.Data
	for i := 0; i < len(pix); i += 4 { // the server's order is blue, green, red, unused
		pix[i], pix[i+2], pix[i+3] = pix[i+2], pix[i], 0xff
	}
	return &image.RGBA{Pix: pix, Stride: 4 * d.size.X, Rect: image.Rectangle{Max: d.size}}
}
