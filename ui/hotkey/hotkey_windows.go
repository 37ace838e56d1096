package hotkey

/*
#include <windows.h>

// The thread gets its queue before anyone can post to it.
static BOOL take_key(UINT modifiers, UINT key) {
	MSG message;
	PeekMessageW(&message, NULL, WM_USER, WM_USER, PM_NOREMOVE);
	return RegisterHotKey(NULL, 1, modifiers | 0x4000, key); // MOD_NOREPEAT
}

// False when the thread is told to quit.
static BOOL await_key(void) {
	MSG message;
	while (GetMessageW(&message, NULL, 0, 0) > 0)
		if (message.message == WM_HOTKEY)
			return TRUE;
	UnregisterHotKey(NULL, 1);
	return FALSE;
}
*/
import "C"

import (
	"runtime"
	"strconv"

	"tracedeck/settings"
)

// Listen calls pressed, from another goroutine, each time the key goes down, until stop is called.
func Listen(key settings.Hotkey, pressed func()) (stop func(), err error) {
	var modifiers C.UINT
	masks := map[C.UINT]bool{C.MOD_CONTROL: key.Ctrl, C.MOD_ALT: key.Alt, C.MOD_SHIFT: key.Shift, C.MOD_WIN: key.Super}
	for mask, held := range masks {
		if held {
			modifiers |= mask
		}
	}
	listening := make(chan C.DWORD)
	go func() {
		defer close(listening)
		runtime.LockOSThread() // the key belongs to a thread, which ends with this goroutine
		if C.take_key(modifiers, virtualKey(key.Key)) == 0 {
			return
		}
		listening <- C.GetCurrentThreadId()
		for C.await_key() != 0 {
			pressed()
		}
	}()
	thread, ok := <-listening
	if !ok {
		return nil, errTaken(key)
	}
	return func() {
		if C.PostThreadMessageW(thread, C.WM_QUIT, 0, 0) != 0 {
			<-listening // the key is then free
		}
	}, nil
}

var namedKeys = map[string]C.UINT{
	"Space": C.VK_SPACE, "Print": C.VK_SNAPSHOT, "Pause": C.VK_PAUSE, "Insert": C.VK_INSERT,
	"Home": C.VK_HOME, "End": C.VK_END, "PageUp": C.VK_PRIOR, "PageDown": C.VK_NEXT,
}

// virtualKey translates a key that settings.ParseHotkey has accepted.
func virtualKey(name string) C.UINT {
	if named, ok := namedKeys[name]; ok {
		return named
	}
	if n, err := strconv.Atoi(name[1:]); err == nil {
		return C.UINT(C.VK_F1 + n - 1)
	}
	return C.UINT(name[0])
}
