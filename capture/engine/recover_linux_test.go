package engine_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	page     = 4096
	launches = 5000
)

// leaveSpool has a program run to its end after its recorder was killed.
func leaveSpool(t *testing.T, u *testkit.User, command []string) {
	t.Helper()
	p := startRecord(t, u, "", script(`echo $$; read line; exec "$@"`, command))
	p.Await("\n", 1)
	pid, err := strconv.Atoi(strings.TrimSpace(p.Output().Stdout))
	must(t, err)
	p.Signal(syscall.SIGKILL)
	p.Wait()
	p.Send("")
	testkit.Eventually(t, "the program to end", func() bool { _, err := program.Describe(pid); return err != nil })
}

func recoverAll(t *testing.T, u *testkit.User) *trace.Trace {
	t.Helper()
	outcome := u.Run("recover")
	expectStatus(t, outcome, 0)
	return tracetest.Open(t, strings.TrimSpace(outcome.Stdout))
}

func TestDamageCostsOneChunkAndIsTold(t *testing.T) {
	damages := map[string]func(*testing.T, string){
		"gone":        func(t *testing.T, path string) { must(t, os.Remove(path)) },
		"empty":       func(t *testing.T, path string) { must(t, os.Truncate(path, 0)) },
		"cut short":   func(t *testing.T, path string) { must(t, os.Truncate(path, page)) },
		"overwritten": func(t *testing.T, path string) { overwrite(t, path, 0, bytes.Repeat([]byte{0xff}, page)) },
	}
	for seed := range uint64(4) {
		at := int64(rand.New(rand.NewPCG(seed, 3)).IntN(15))
		damages[fmt.Sprint("page ", at, " zeroed")] = func(t *testing.T, path string) { overwrite(t, path, at*page, make([]byte, page)) }
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			leaveSpool(t, u, puppet(t, fmt.Sprint(launches, " launch finish")))
			damage(t, spoolFile(t, u, "0/0.1.2"))
			capture := recoverAll(t, u)
			tracetest.Expect(t, capture, "SELECT min(idx), max(idx), count(*) > 4000, min(queued_ns) > 0 FROM dispatches", "0|4999|1|1")
			missing := tracetest.Query(t, capture, fmt.Sprint("SELECT ", launches, " - count(*) FROM dispatches"))
			expectText(t, tracetest.Query(t, capture, notices), "damaged", missing+" of its 5000 dispatches")
		})
	}
}

func TestLostEndOfAStreamIsTold(t *testing.T) {
	u := newUser(t)
	leaveSpool(t, u, puppet(t, "20 launch finish"))
	overwrite(t, spoolFile(t, u, "0/0.1.0"), 0, make([]byte, 4*page))
	capture := recoverAll(t, u)
	expectText(t, tracetest.Query(t, capture, notices), "20 of its 20 dispatches")
}

func TestLostHeaderIsTold(t *testing.T) {
	u := newUser(t)
	leaveSpool(t, u, marks(t, "mark children"))
	overwrite(t, spoolFile(t, u, "0/1"), 0, make([]byte, 312))
	capture := recoverAll(t, u)
	tracetest.Expect(t, capture, markers, "mark|1")
	expectText(t, tracetest.Query(t, capture, notices), "header in the spool is damaged")
}

func TestSpoolWithADamagedManifest(t *testing.T) {
	for _, way := range []string{"recovered", "discarded"} {
		t.Run(way, func(t *testing.T) {
			u := newUser(t)
			leaveSpool(t, u, marks(t, "3 mark"))
			manifest := spoolFile(t, u, "manifest.json")
			must(t, os.Truncate(manifest, 0))
			if way == "discarded" {
				expectStatus(t, u.Run("recover", "--discard", filepath.Dir(manifest)), 0)
			} else {
				capture := recoverAll(t, u)
				tracetest.Expect(t, capture, markers, "mark|3")
				expectText(t, tracetest.Query(t, capture, notices), "manifest was damaged")
			}
			if _, err := os.Stat(filepath.Dir(manifest)); !errors.Is(err, os.ErrNotExist) {
				t.Errorf("the spool stays: %v", err)
			}
		})
	}
}

func TestRecoveryOfChildrenThatWereRetired(t *testing.T) {
	u := newUser(t)
	p := startRecord(t, u, "", marks(t, "2200 children wait 5 children wait"))
	p.Await("ready", 1)
	testkit.Eventually(t, "a checkpoint to free the first child", func() bool {
		first, _ := filepath.Glob(filepath.Join(u.Spool, "*/0/0"))
		return first == nil
	})
	p.Signal(syscall.SIGKILL)
	p.Wait()
	p.Send("")
	p.Await("ready", 2)
	capture := recoverAll(t, u)
	tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT process_id) FROM markers", "2205|2205")
	tracetest.Expect(t, capture, notices, "")
}

func TestRecordingGoesOnAfterTheOutputFails(t *testing.T) {
	u := newUser(t)
	u.Record("true") // unpacks the agent
	command := script(`ulimit -S -f unlimited; "$@"; exit 3`, marks(t, "1000000 mark wait 7 nest"))
	p := start(u, script(`ulimit -S -f 400; exec "$@"`, append([]string{testkit.Binary(t), "record", "-o", "out.tdk"}, command...)))
	p.Await("ready", 1)
	p.Await("cannot write", 1)
	p.Send("")
	expectStatus(t, p.Wait(), 125)
	capture := recoverAll(t, u)
	tracetest.Expect(t, capture, markers, "mark|1000000\nnested|7")
	expectText(t, tracetest.Query(t, capture, notices), "could not be written")
	expectText(t, capture.Meta(trace.MetaEnding), "status 3")
}

func TestOutputFolderThatIsRemovedLosesNothing(t *testing.T) {
	u := newUser(t)
	p := u.Start(testkit.Binary(t), append([]string{"record", "-o", "folder/out.tdk"}, marks(t, "7 nest 1000000 mark wait 2 nest")...)...)
	p.Await("ready", 1)
	testkit.Eventually(t, "a checkpoint to free the first chunk", func() bool {
		first, _ := filepath.Glob(filepath.Join(u.Spool, "*/0/0.1.0"))
		return first == nil
	})
	must(t, os.RemoveAll(filepath.Join(u.Dir, "folder")))
	p.Send("")
	expectStatus(t, p.Wait(), 125)
	recoverAll(t, u)
	tracetest.Expect(t, open(t, u, "folder/out.tdk"), markers, "mark|1000000\nnested|9")
}
