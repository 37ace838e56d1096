package windows

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/internal/wine"
)

var (
	tracedeck = testkit.Path("bin/windows/tracedeck.exe")
	linked    = wine.Path(testkit.Path("build/windows/linked.exe"))
	loads     = wine.Path(testkit.Path("build/windows/loads.exe"))
)

// TestMain gives all tests one running prefix, whose user has no data yet.
func TestMain(m *testing.M) {
	if _, err := os.Stat(tracedeck); err != nil {
		if log.Printf(`%v: "make test" builds it`, err); os.Getenv("CI") != "" {
			os.Exit(1)
		}
		return
	}
	stop, err := wine.Boot(testkit.Path())
	if err != nil {
		log.Fatal(err)
	}
	defer stop()
	for _, folder := range []string{"Local/Tracedeck", "Roaming/Tracedeck", "Roaming/RadeonDeveloperPanel"} {
		os.RemoveAll(appData(folder))
	}
	m.Run()
}

func appData(path string) string {
	found, _ := filepath.Glob(testkit.Path("build/windows/.prefix/drive_c/users/*/AppData/Roaming")) // one user has it
	return filepath.Join(filepath.Dir(found[0]), path)
}

// user has a spool and a runtime folder of their own, with names that no single code page holds.
type user struct {
	*testkit.User
	t *testing.T
}

func newUser(t *testing.T) user {
	u := user{testkit.NewUser(t), t}
	u.Spool, u.Runtime = filepath.Join(u.Dir, "tekercső 線"), filepath.Join(u.Dir, "futású 走")
	u.Setenv(wine.Environment(testkit.Path())...)
	u.Setenv("DISPLAY=", "LC_ALL=C.UTF-8", "TRACEDECK_SPOOL_DIR="+wine.Path(u.Spool), "TRACEDECK_RUNTIME_DIR="+wine.Path(u.Runtime))
	return u
}

func (u user) speakHungarian() {
	u.Setenv("LOCPATH="+testkit.Path("build/windows/locales"), "LC_ALL=hu_HU.UTF-8")
}

func (u user) start(args ...string) *testkit.Process {
	u.t.Helper()
	return u.startUnderWine(append([]string{tracedeck}, args...)...)
}

var mayFixAddresses = exec.Command("setarch", "-R", "true").Run() == nil

// startUnderWine turns random addresses off where that is allowed. Debian's Wine has no preloader, so a process cannot
// start when Linux happens to put its heap where Windows' shared page belongs.
func (u user) startUnderWine(command ...string) *testkit.Process {
	u.t.Helper()
	if mayFixAddresses {
		return u.Start("setarch", append([]string{"-R", "wine"}, command...)...)
	}
	return u.Start("wine", command...)
}

// run expects status 0, and returns all that was printed.
func (u user) run(args ...string) string {
	u.t.Helper()
	outcome := u.start(args...).Wait()
	if outcome.Status != 0 {
		u.t.Fatalf("%q: %+v", args, outcome)
	}
	return outcome.Stdout + outcome.Stderr
}

func (u user) open(name string) *trace.Trace {
	u.t.Helper()
	return tracetest.Open(u.t, filepath.Join(u.Dir, name))
}

// record splits the program's words at spaces.
func (u user) record(program, words string, flags ...string) (*trace.Trace, testkit.Outcome) {
	u.t.Helper()
	name := filepath.Base(u.t.TempDir()) + ".tdk"
	args := append(append([]string{"record", "-o", name}, flags...), program)
	outcome := u.start(append(args, strings.Fields(words)...)...).Wait()
	expectText(u.t, outcome.Stderr, "tracedeck: saved")
	return u.open(name), outcome
}

func expectText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		if !strings.Contains(got, text) {
			t.Fatalf("no %q in:\n%s", text, got)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dispatches lists each as its index and name, and marks one that has no time or began before its call.
const dispatches = `SELECT group_concat(d.idx || ':' || d.name || iif(status = 'done' AND d.start_ns >= c.start_ns AND d.end_ns > d.start_ns, '', '?'), ' ')
	FROM dispatches d JOIN calls c ON c.id = d.call_id`
