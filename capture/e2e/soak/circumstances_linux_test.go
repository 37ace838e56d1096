package soak

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tracedeck/internal/testkit"
)

// trial is one run, as a circumstance sees it.
type trial struct {
	*testing.T
	user     *testkit.User
	random   *rand.Rand
	path     string
	recorder *testkit.Process
	pid      int // of the program
}

// circumstance makes a run hard in one way. Each of its steps may be nil.
type circumstance struct {
	name  string
	flags []string
	// launcher is the shell's command that runs "$@" and leaves its pid in a file. The default is exec.
	launcher string
	// The steps come before the program, after its first answer, and after the kills.
	before, during, after func(*trial)
	killsRecorder         bool
	// notice is part of the only notices allowed. With mayLose, a capture that has one may lack dispatches.
	notice  string
	mayLose bool
}

const plainLauncher = `echo $$ > pid; exec "$@" < input`

var circumstances = []circumstance{
	{name: "plain"},
	{name: "keep-last", flags: []string{"--keep-last", "1h"}},
	{
		name:     "PID namespace",
		launcher: `echo $$ > pid; exec unshare --map-root-user --pid --kill-child $MOUNT_PROC "$@" < input`,
		before:   func(t *trial) { t.user.Unshared("--pid", "true").Wait() },
		notice:   "outlived the program",
	},
	{
		name:     "background",
		launcher: `"$@" < input & echo $! > pid.new; mv pid.new pid; read line`,
		during:   func(t *trial) { t.recorder.Send("") },
		notice:   "outlived the program", mayLose: true,
	},
	{
		name:   "file size limit",
		during: func(t *trial) { limit(t.pid, unix.RLIMIT_FSIZE, 2048<<t.random.IntN(4)) },
		notice: "ulimit -f", mayLose: true,
	},
	{
		name:   "no descriptors",
		during: func(t *trial) { limit(t.pid, unix.RLIMIT_NOFILE, 3) },
		notice: "ulimit -n", mayLose: true,
	},
	{
		name:   "output fails",
		before: func(t *trial) { limit(t.recorder.PID, unix.RLIMIT_FSIZE, 16<<10) },
		notice: "could not be written",
	},
	{
		name:   "output folder removed",
		before: func(t *trial) { t.must(os.RemoveAll(filepath.Dir(t.path))) },
		notice: "capture",
	},
	{name: "damaged spool", killsRecorder: true, after: zeroAPage, notice: "damaged", mayLose: true},
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) do(step func(*trial)) {
	if step != nil {
		step(t)
	}
}

func limit(pid, resource int, most uint64) {
	_ = unix.Prlimit(pid, resource, &unix.Rlimit{Cur: most, Max: most}, nil) // it may have ended
}

// zeroAPage spares the last chunk of a stream, where a hole at the end cannot be told from a kill.
func zeroAPage(t *trial) {
	const page = 4096
	chunks, _ := filepath.Glob(filepath.Join(t.user.Spool, "2*/0/0.[1-9].*"))
	chunks = slices.DeleteFunc(chunks, func(path string) bool {
		at := strings.LastIndexByte(path, '.') + 1
		number, _ := strconv.Atoi(path[at:])
		next, _ := os.ReadFile(path[:at] + strconv.Itoa(number+1))
		return len(next) == 0 || next[0] == 0
	})
	if len(chunks) == 0 {
		return
	}
	path := chunks[t.random.IntN(len(chunks))]
	content, err := os.ReadFile(path)
	t.must(err)
	at := t.random.IntN(len(content)/page) * page
	clear(content[at : at+page])
	t.must(os.WriteFile(path, content, 0o600))
}
