package soak

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// slowShare is how many runs there are for each of these, which take seconds.
const slowShare = 50

// TestChildrenAndALastThread kills the recorder while a program runs up to 2,000 children and then ends with a thread
// that is not its first.
func TestChildrenAndALastThread(t *testing.T) {
	for seed := range 1 + *runs/slowShare {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			u, random := testkit.NewUser(t), rand.New(rand.NewPCG(uint64(seed), 3))
			children := 1 + random.IntN(2000)
			recorder := u.Start(testkit.Binary(t), "record", "-o", "out.tdk", "sh", "-c", `echo $$; exec "$@" < /dev/null`, "sh",
				testkit.Compile(t, "testdata/engine/marks.c", "-ldl"), "mark", strconv.Itoa(children), "children", "leave")
			recorder.Await("\n", 1)
			time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
			recorder.Signal(syscall.SIGKILL)
			pid, _ := strconv.Atoi(strings.Fields(recorder.Wait().Stdout)[0])
			awaitEnd(t, pid)
			recoverAll(t, u)
			capture := tracetest.Open(t, filepath.Join(u.Dir, "out.tdk"))
			tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT process_id) FROM markers", fmt.Sprint(children+2, "|", children+1))
			tracetest.Expect(t, capture, "SELECT message FROM notices", "")
		})
	}
}

// TestWatcherThatIsHeldUp stops a watcher for about as long as a program waits for one.
func TestWatcherThatIsHeldUp(t *testing.T) {
	s := subjects(t)[0]
	for seed := range 1 + *runs/slowShare {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			u, random := testkit.NewUser(t), rand.New(rand.NewPCG(uint64(seed), 4))
			watcher := u.Start(testkit.Binary(t), "watch", "-o", "out.tdk")
			watcher.Await("watching for programs", 1)
			watcher.Signal(syscall.SIGSTOP)
			p := u.Start("sh", append([]string{"-c", `eval "$("$0" env)"; exec "$@"`, testkit.Binary(t)}, s.command...)...)
			p.Send(s.line)
			time.Sleep(2500*time.Millisecond + time.Duration(random.Int64N(int64(1500*time.Millisecond))))
			watcher.Signal(syscall.SIGCONT)
			watcher.Await("capturing", 1)
			p.Send(s.line)
			p.Await(s.answer, 2)
			p.Signal(syscall.SIGKILL)
			watcher.Await("tracedeck: saved", 1)
			s.expect(t, filepath.Join(u.Dir, "out.tdk"), 2*s.dispatches, circumstance{notice: "The watcher took", mayLose: true})
		})
	}
}

func awaitEnd(t *testing.T, pid int) {
	testkit.Eventually(t, "the program to end", func() bool { _, err := program.Describe(pid); return err != nil })
}

func recoverAll(t *testing.T, u *testkit.User) {
	if outcome := u.Run("recover"); outcome.Status != 0 {
		t.Fatalf("%+v", outcome)
	}
	if spools, _ := filepath.Glob(filepath.Join(u.Spool, "2*")); spools != nil {
		t.Errorf("left behind: %v", spools)
	}
}
