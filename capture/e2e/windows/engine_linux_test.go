package windows

import (
	"os"
	"path/filepath"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/internal/wine"
)

func TestProcessEndsWithItsOwnLastThread(t *testing.T) {
	t.Parallel()
	capture, outcome := newUser(t).record(wine.Path(testkit.Path("build/windows/leave.exe")), "")
	if outcome.Status != 7 {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, capture, "SELECT name, count(*) FROM markers GROUP BY 1", "first|200000\nworker|1")
}

func TestLauncherThatHidesItsChildIsNamed(t *testing.T) {
	for launcher, reason := range map[string]string{
		"set TRACEDECK_RECORDING=\r\n" + linked + " launch finish 3000 sleep": "linked.exe uses OpenCL but was not captured",
		"start /b " + linked + " 20000 sleep":                                 "left linked.exe (pid ",
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			check(t, os.WriteFile(filepath.Join(u.Dir, "launcher.bat"), []byte(launcher+"\r\n"), 0o600))
			capture, _ := u.record("cmd", "/c launcher.bat")
			expectText(t, capture.Meta(trace.MetaEmptyReason), reason)
		})
	}
}
