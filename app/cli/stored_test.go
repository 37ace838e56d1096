package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"tracedeck/app"
	"tracedeck/capture/trace"
)

func init() { app.Init() }

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tracedeck": func() { os.Exit(Main()) }})
}

// TestStoredData runs the commands that edit workflows, applications, settings and the library, in a home folder
// with an awkward name and under a locale with a decimal comma.
func TestStoredData(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/stored",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, `Ödön's "home"`)
			env.Setenv("HOME", home)
			env.Setenv("CONFIG", filepath.Join(home, ".config/tracedeck"))
			env.Setenv("DATA", filepath.Join(home, ".local/share/tracedeck"))
			env.Setenv("LC_ALL", "hu_HU.UTF-8")
			env.Setenv("TZ", "UTC")
			env.Setenv("TRACEDECK_RUNTIME_DIR", t.TempDir())
			env.Setenv("TRACEDECK_SPOOL_DIR", filepath.Join(env.WorkDir, "spool"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"oldcapture": writeOldCapture},
	})
}

// writeOldCapture is the script command "oldcapture FILE APPLICATION DAYS", which writes a capture of that age.
func writeOldCapture(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	days, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	w, err := trace.Create(path)
	ts.Check(err)
	taken := time.Now().AddDate(0, 0, -days)
	w.SetMeta(trace.MetaApplication, args[1])
	w.SetMeta(trace.MetaWorkflow, "Profiling")
	w.SetMetaInt(trace.MetaStartUnixNS, taken.UnixNano())
	_, err = w.Publish(path, true)
	ts.Check(err)
	ts.Check(os.Chtimes(path, taken, taken))
}
