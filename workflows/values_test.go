package workflows

import (
	"strings"
	"testing"
	"time"
)

func TestOutputPath(t *testing.T) {
	t.Setenv("HOME", "/home/ő")
	macros := Macros{App: "sax py", Date: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), PID: 42, Host: "node1"}
	for output, want := range map[string]string{
		"":                               "/captures/sax py-20260304-050607.tdk",
		"$(APP_NAME)":                    "/captures/sax py/sax py-20260304-050607.tdk",
		"~/runs/{App}.{pid}.TDK":         "/home/ő/runs/sax py.42.TDK",
		"/x/{workflow}/{host}{rank}.tdk": "/x/.._lab/node10.tdk",
		"/x/{{app}-{1}.tdk":              "/x/{app}-{1}.tdk",
	} {
		if got, err := (Workflow{Name: "../lab", Output: output}).OutputPath("/captures", macros); err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", output, got, err, want)
		}
	}
	if _, err := ExpandOutput("{ap}.tdk", macros); err == nil || !strings.Contains(err.Error(), "{ap} is not a macro") {
		t.Errorf("a mistyped macro gives %v", err)
	}
}

func TestParseCPUs(t *testing.T) {
	for text, want := range map[string]string{"": "", "3": "3", "8, 0 - 3,2": "0-3,8", "1,2,3,1023": "1-3,1023"} {
		if got, err := ParseCPUs(text); err != nil || got.String() != want {
			t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"a", "3-1", "-1", "1,,2", "0-99999999999", "1-2-3", "1--2"} {
		if got, err := ParseCPUs(text); err == nil {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestWatchAdmits(t *testing.T) {
	w := Watch{WatchAny, []string{"kwin_*", "a.out", "test?", "/opt/*/bin/*", "[x]"}}
	for program, want := range map[string]bool{
		"/usr/bin/KWin_x11": false, "/b/a.out": false, "/b/axout": true, "/b/test1": false, "/b/test12": true,
		"/opt/a/b/bin/tool": false, "/kwin_dir/saxpy": true, "/b/x": true, "/b/[x]": false,
	} {
		if got := w.Admits(program, false); got != want {
			t.Errorf("%s: admitted is %v", program, got)
		}
	}
	if w.Mode = WatchListed; w.Admits("/b/saxpy", false) || !w.Admits("/b/saxpy", true) || w.Admits("/b/a.out", true) {
		t.Error("listed mode admits the wrong programs")
	}
}
