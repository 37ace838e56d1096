package program

/*
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define TD_WITNESS_NAME "signal-witness"
#define TD_WITNESS_PATIENCE_NS 50000000

// Signals are blocked, so one that has come is still pending when the question does.
static void answer_questions(void) {
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, 0);
    char number;
    char came = 0;
    while (write(1, &came, 1) == 1 && read(0, &number, 1) == 1) {
        sigemptyset(&set);
        sigaddset(&set, number);
        came = sigtimedwait(&set, 0, &(struct timespec){0, TD_WITNESS_PATIENCE_NS}) == number;
    }
    _exit(0);
}

// Go's runtime puts its own handlers on signals that were being ignored, so look before it starts.
uint32_t td_ignored_at_start;
__attribute__((constructor)) static void before_runtime(int count, char **arguments) {
    if (count == 1 && strcmp(arguments[0], TD_WITNESS_NAME) == 0)
        answer_questions();
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        if (sigaction(number, 0, &action) == 0 && action.sa_handler == SIG_IGN)
            td_ignored_at_start |= 1u << number;
    }
}
*/
import "C"

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SharesSignals says whether every signal to this process also reaches the programs that it launches.
const SharesSignals = false

// Notifications are the signals that tell a program something, and do not ask it to end.
var Notifications = []os.Signal{unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM}

func ignoredAtStart(number syscall.Signal) bool { return C.td_ignored_at_start&(1<<number) != 0 }

// keepIgnoring has the program find ignored what our parent ignored, as nohup or a background job does.
func keepIgnoring() {
	takenByGo := []syscall.Signal{
		unix.SIGQUIT, unix.SIGPIPE, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGXFSZ,
	}
	for _, number := range takenByGo {
		if ignoredAtStart(number) {
			signal.Ignore(number)
		}
	}
}

// Uninterruptible reports whether a launched program ignores SIGINT as this process was started to. A script starts
// its background jobs so.
func Uninterruptible(pid int) bool {
	return ignoredAtStart(unix.SIGINT) && inSignalSet(pid, "SigIgn", unix.SIGINT)
}

// inSignalSet reads one of a process's sets of signals: SigIgn has those that it ignores, and SigCgt those it catches.
func inSignalSet(pid int, set string, number syscall.Signal) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have ended
	_, rest, _ := strings.Cut(string(status), set+":\t")
	digits, _, _ := strings.Cut(rest, "\n")
	mask, _ := strconv.ParseUint(digits, 16, 64)
	return mask&(1<<(number-1)) != 0
}

// Signal sees to it that a signal reaches the process once, or its whole group if it has its own, unless it has
// ended. One that is Uninterruptible gets SIGTERM for SIGINT.
func (p *Process) Signal(number syscall.Signal) {
	select {
	case <-p.Done:
		return
	default:
	}
	switch {
	case p.detached && unix.Kill(-p.PID, number) == nil:
	case p.witness.saw(number) && inOurGroup(p.PID):
	case number == unix.SIGINT && Uninterruptible(p.PID):
		_ = p.process.Signal(unix.SIGTERM) // it may just have ended
	case number == unix.SIGINT && ignoredAtStart(unix.SIGINT) && inSignalSet(p.PID, "SigCgt", unix.SIGABRT):
		_ = p.process.Signal(number)
		go p.endIfUninterruptible()
	default:
		_ = p.process.Signal(number)
	}
}

// endIfUninterruptible follows a SIGINT to a program that may have only seemed to catch it. LLVM, which many drivers
// load, catches even an ignored signal, then removes all its handlers and raises the signal again. A program that
// ignores further interrupts while it tidies up keeps its other handlers, and is left alone.
func (p *Process) endIfUninterruptible() {
	const interval, patience = 10 * time.Millisecond, 5 * time.Second
	for range patience / interval {
		select {
		case <-p.Done:
			return
		case <-time.After(interval):
		}
		if Uninterruptible(p.PID) && !inSignalSet(p.PID, "SigCgt", unix.SIGABRT) {
			_ = p.process.Signal(unix.SIGTERM) // it may just have ended
			return
		}
	}
}

func inOurGroup(pid int) bool {
	group, err := unix.Getpgid(pid)
	return err == nil && group == unix.Getpgrp()
}

// A witness is an idle process beside the program in our group. A signal does not say whether it was sent to one
// process or to many, as by a terminal or a job scheduler, but one that the witness got too has reached the program.
// Its name is not ours, so that a signal sent by our name passes it by.
type witness struct {
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   io.Reader

	mu   sync.Mutex
	seen map[syscall.Signal]time.Time
}

func startWitness() (*witness, error) {
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{C.TD_WITNESS_NAME}}
	questions, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("cannot start the process that watches for signals: %w", err)
	}
	w := &witness{cmd: cmd, questions: questions, answers: answers, seen: map[syscall.Signal]time.Time{}}
	w.answer() // the first says that it is ready
	return w, nil
}

func (w *witness) answer() bool {
	var came [1]byte
	_, err := w.answers.Read(came[:])
	return err == nil && came[0] != 0
}

// saw allows for two signals in quick succession, which merge in the witness. A nil witness has seen nothing.
func (w *witness) saw(number syscall.Signal) bool {
	if w == nil {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	recently := time.Since(w.seen[number]) < C.TD_WITNESS_PATIENCE_NS
	if _, err := w.questions.Write([]byte{byte(number)}); err != nil || !w.answer() {
		return recently
	}
	w.seen[number] = time.Now()
	return true
}

func (w *witness) dismiss() {
	if w != nil {
		_ = w.cmd.Process.Kill() // it may have been killed with the group
		_ = w.cmd.Wait()
	}
}

// SignalName spells a signal as "SIGSEGV (segmentation fault)".
func SignalName(number int) string {
	if name := unix.SignalName(syscall.Signal(number)); name != "" {
		return fmt.Sprintf("%s (%v)", name, syscall.Signal(number))
	}
	return fmt.Sprintf("signal %d", number)
}
