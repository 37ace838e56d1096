package hotkey

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"tracedeck/settings"
)

// Listen calls pressed, from another goroutine, each time the key goes down, until stop is called.
func Listen(key settings.Hotkey, pressed func()) (stop func(), err error) {
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		return nil, ErrWayland
	}
	xgb.Logger.SetOutput(io.Discard) // it remarks on every display that needs no authority file
	conn, err := xgb.NewConn()
	if err != nil {
		return nil, fmt.Errorf("cannot reach the X display for the hotkey: %w", err)
	}
	root := xproto.Setup(conn).DefaultScreen(conn).Root
	if err := grab(conn, root, key); err != nil {
		conn.Close()
		return nil, err
	}
	go relay(conn, pressed)
	return func() {
		// Waiting for the server's answer makes the key free by the time stop returns.
		_ = xproto.UngrabKeyChecked(conn, xproto.GrabAny, root, xproto.ModMaskAny).Check()
		conn.Close()
	}, nil
}

func grab(conn *xgb.Conn, root xproto.Window, key settings.Hotkey) error {
	setup := xproto.Setup(conn)
	layout, err := xproto.GetKeyboardMapping(conn, setup.MinKeycode, byte(setup.MaxKeycode-setup.MinKeycode+1)).Reply()
	if err != nil {
		return fmt.Errorf("cannot read the keyboard's layout: %w", err)
	}
	at := slices.Index(layout.Keysyms, keysym(key.Key))
	if at < 0 {
		return fmt.Errorf("this keyboard has no %s key; choose another hotkey in Settings", key.Key)
	}
	code := setup.MinKeycode + xproto.Keycode(at/int(layout.KeysymsPerKeycode))
	var modifiers uint16
	for mask, held := range map[uint16]bool{
		xproto.ModMaskControl: key.Ctrl, xproto.ModMask1: key.Alt, xproto.ModMaskShift: key.Shift, xproto.ModMask4: key.Super,
	} {
		if held {
			modifiers |= mask
		}
	}
	// X counts Caps Lock and Num Lock as modifiers, so each state of theirs needs a grab.
	for _, locks := range []uint16{0, xproto.ModMaskLock, xproto.ModMask2, xproto.ModMaskLock | xproto.ModMask2} {
		grab := xproto.GrabKeyChecked(conn, false, root, modifiers|locks, code, xproto.GrabModeAsync, xproto.GrabModeAsync)
		if grab.Check() != nil {
			return errTaken(key)
		}
	}
	return nil
}

// relay ends when the connection closes.
func relay(conn *xgb.Conn, pressed func()) {
	var released xproto.Timestamp
	for {
		event, err := conn.WaitForEvent()
		switch event := event.(type) {
		case xproto.KeyReleaseEvent:
			released = event.Time
		case xproto.KeyPressEvent:
			if event.Time != released { // a held key repeats as a release and a press at one instant
				pressed()
			}
		case nil:
			if err == nil {
				return
			}
		}
	}
}

var namedKeysyms = map[string]xproto.Keysym{
	"Space": ' ', "Print": 0xff61, "Pause": 0xff13, "Insert": 0xff63,
	"Home": 0xff50, "End": 0xff57, "PageUp": 0xff55, "PageDown": 0xff56,
}

// keysym translates a key that settings.ParseHotkey has accepted.
func keysym(name string) xproto.Keysym {
	const f1 = 0xffbe
	if named, ok := namedKeysyms[name]; ok {
		return named
	}
	if n, err := strconv.Atoi(name[1:]); err == nil {
		return xproto.Keysym(f1 + n - 1)
	}
	return xproto.Keysym(strings.ToLower(name)[0])
}
