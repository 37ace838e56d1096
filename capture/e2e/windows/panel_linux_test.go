package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/internal/wine"
	"tracedeck/ui/uitest/xvfb"
)

// It runs first and alone, since a prefix keeps the display of the first program that asks for one.
func TestPanel(t *testing.T) {
	u, display := newUser(t), xvfb.Start(t, 1400, 900)
	u.speakHungarian()
	u.Setenv("DISPLAY=" + display.Name)
	p := u.startPuppet("env", linked)
	u.run("record", "-o", "first.tdk", linked, "3", "launch", "ten", "print")
	panel := u.startUnderWine(testkit.Path("bin/windows/tracedeck-panel.exe"), wine.Path(filepath.Join(u.Dir, "first.tdk")))
	window := display.WaitForWindow(panel.PID, testkit.Patience)
	testkit.Eventually(t, "the capture to be shown", func() bool {
		log, _ := os.ReadFile(appData("Local/Tracedeck/state/tracedeck.log")) // there is none at first
		return strings.Contains(string(log), "opened a capture") && strings.HasPrefix(display.Xdotool("getwindowname", window), "first ")
	})
	testkit.Eventually(t, "the window to be drawn", func() bool {
		shades := map[byte]bool{}
		for _, shade := range display.Picture().Pix {
			shades[shade] = true
		}
		return len(shades) > 100
	})

	p.do("2 launch finish")
	display.Xdotool("windowfocus", "--sync", window, "key", "ctrl+shift+F8")
	testkit.Eventually(t, "the hotkey to start a capture", func() bool { return u.start("ctl", "resume").Wait().Status == 0 })
	p.do("ten finish")
	var saved []string
	display.Xdotool("key", "ctrl+shift+F8")
	testkit.Eventually(t, "the hotkey to save it", func() bool {
		saved, _ = filepath.Glob(appData("Local/Tracedeck/captures/linked*.tdk")) // the pattern is valid
		return saved != nil
	})
	tracetest.Expect(t, tracetest.Open(t, saved[0]), dispatches, "2:add_ten")

	display.Xdotool("key", "ctrl+q")
	if outcome := panel.Wait(); outcome.Status != 0 {
		t.Errorf("%+v", outcome)
	}
}
