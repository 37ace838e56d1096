// Package testkit runs the real tracedeck binary on real programs in tests, as a user whose folders are the test's own.
package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// Patience is how long a test waits for what should take a moment. It is generous, for loaded machines.
const Patience = 2 * time.Minute

// Path returns the absolute path of a file in the repository.
func Path(elements ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../..", filepath.Join(elements...))
}

// startEnv is the environment before any test changed it, which the compilers need.
var startEnv = os.Environ()

var built sync.Map

// build runs a command that makes output, once in this process. Test binaries take turns.
func build(t testing.TB, output string, command ...string) string {
	t.Helper()
	once, _ := built.LoadOrStore(output, sync.OnceValue(func() error {
		if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
			return err
		}
		turn := flock.New(output + ".lock")
		if err := turn.Lock(); err != nil {
			return err
		}
		defer turn.Close()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Env = Path(), startEnv
		if said, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, said)
		}
		return nil
	}))
	if err := once.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return output
}

// Binary builds tracedeck, with the race detector if the test has it.
func Binary(t testing.TB) string {
	t.Helper()
	output, flags := Path("build/test/tracedeck"), []string{"go", "build", "-tags", "sqlite_vtable"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		output = Path("build/test/race/tracedeck")
		flags = append(flags, "-race")
	}
	return build(t, output, append(flags, "-o", output, "./app/cmd/tracedeck")...)
}

// Compile builds a C file, given by its path in the repository, into a program named after it. The flags come last, so
// they can name libraries.
func Compile(t testing.TB, source string, flags ...string) string {
	t.Helper()
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	output := Path("build/test", fmt.Sprintf("%016x", xxhash.Sum64String(fmt.Sprint(source, flags))), name)
	// The rename spares a copy that another test binary is running.
	return build(t, output, append([]string{
		"sh", "-c", `out=$1; shift; cc -o "$out.new" "$@" && mv "$out.new" "$out"`, "sh", output,
		"-O1", "-g", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-pthread", "-I" + Path("capture/agent/include"), source,
	}, flags...)...)
}

// User is someone with empty folders, who runs commands in Dir.
type User struct {
	t   testing.TB
	Dir string
	Env []string
	// Spool and Runtime are the user's spool and runtime folders.
	Spool, Runtime string
}

// NewUser makes one for the length of a test. PoCL's kernel cache is shared between users, to save time.
func NewUser(t testing.TB) *User {
	t.Helper()
	dir, err := os.MkdirTemp("", "td") // short enough for sockets, unlike the test's own
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	u := &User{t: t, Dir: dir, Spool: filepath.Join(dir, "spool"), Runtime: filepath.Join(dir, "run")}
	u.Env = slices.DeleteFunc(slices.Clone(startEnv), func(entry string) bool {
		return strings.HasPrefix(entry, "XDG_") || strings.HasPrefix(entry, "TRACEDECK_") || strings.HasPrefix(entry, "OPENCL_LAYERS=")
	})
	u.Setenv("HOME="+dir, "TRACEDECK_SPOOL_DIR="+u.Spool, "TRACEDECK_RUNTIME_DIR="+u.Runtime,
		"POCL_CACHE_DIR="+Path("build/test/pocl"), "GORACE=atexit_sleep_ms=0")
	return u
}

// Setenv adds NAME=VALUE entries to the user's environment.
func (u *User) Setenv(entries ...string) { u.Env = append(u.Env, entries...) }

// Command prepares any program to run as the user.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = u.Dir, slices.Clone(u.Env)
	return cmd
}

// Outcome is what a command did. Status is what a shell would put in $?.
type Outcome struct {
	Stdout, Stderr string
	Status         int
}

// Run runs tracedeck to its end.
func (u *User) Run(args ...string) Outcome {
	u.t.Helper()
	return u.Start(Binary(u.t), args...).Wait()
}

// Record runs "tracedeck record" with the arguments, expects status 0, and opens the capture.
func (u *User) Record(args ...string) *trace.Trace {
	u.t.Helper()
	capture, outcome := u.TryRecord(args...)
	if outcome.Status != 0 {
		u.t.Fatalf("record %q: status %d\n%s", args, outcome.Status, outcome.Stderr)
	}
	return capture
}

// TryRecord is Record for any status, as long as a capture is saved.
func (u *User) TryRecord(args ...string) (*trace.Trace, Outcome) {
	u.t.Helper()
	path := filepath.Join(u.t.TempDir(), "capture.tdk")
	outcome := u.Run(append([]string{"record", "-o", path}, args...)...)
	if _, err := os.Stat(path); err != nil {
		u.t.Fatalf("record %q saved nothing: status %d\n%s", args, outcome.Status, outcome.Stderr)
	}
	return tracetest.Open(u.t, path), outcome
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// lack fails the test in CI, where everything must be there, and skips it elsewhere.
func lack(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Installed returns the path of something that "make test" installs from conda-forge.
func Installed(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(Path(path)); err != nil {
		lack(t, `%s is missing: "make test" installs it with micromamba`, path)
	}
	return Path(path)
}

// Unshared starts a command as root in a namespace of its own, of the kind that a flag of unshare names. That needs no
// privilege, but a chroot and many containers forbid it.
func (u *User) Unshared(flag string, command ...string) *Process {
	u.t.Helper()
	if said, err := u.Command("unshare", "--map-root-user", flag, "true").CombinedOutput(); err != nil {
		lack(u.t, "this needs user namespaces: %v: %s", err, said)
	}
	return u.Start("unshare", append([]string{"--map-root-user", flag}, command...)...)
}
