package machine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"tracedeck/app"
	"tracedeck/capture/engine"
	"tracedeck/settings"
	"tracedeck/workflows"
)

// outputGrace is how long the last output may take once a program has ended. Only descendants make it take that long.
const outputGrace = time.Second

// job is a capture that the host makes for its client.
type job struct {
	*slot
	run *app.Run
	// endless is set if only the client could start or end it.
	endless bool
	// outputs are nil for a program that was not launched here, and the second if both go to the first.
	outputs [2]*spill
	input   *os.File
	// programs are the program's ends of the pipes.
	programs []*os.File
	wrote    chan struct{}
	// drained is closed when the run has ended and its output is in the spills.
	drained chan struct{}
}

// spill takes a program's output as fast as it comes and keeps it on the host's disk, so that a slow or dead link
// never holds the program up.
type spill struct {
	file    *os.File
	size    atomic.Int64
	discard atomic.Bool
	wrote   chan<- struct{}
}

func (s *spill) Write(p []byte) (int, error) {
	if !s.discard.Load() {
		n, _ := s.file.Write(p) // a full disk loses output, and nothing else
		s.size.Add(int64(n))
	}
	select {
	case s.wrote <- struct{}{}:
	default:
	}
	return len(p), nil
}

// prepare makes a job, and fits the request to it. Either begin or abandon must follow.
func (s *service) prepare(order Order, request *app.Request) (*job, error) {
	slot, err := s.outbox().create()
	if err != nil {
		return nil, fmt.Errorf("there is no place for the capture: %w", err)
	}
	request.Application = order.Application
	request.PID = order.PID
	request.Workflow = order.Workflow
	request.Repeat = order.Repeat
	request.Output = filepath.Join(workflows.LiteralOutput(slot.dir), workflows.DefaultOutput)
	request.Detached = true
	request.Unlisted = true
	request.Application.Program = settings.ExpandHome(order.Application.Program) // as a shell here would have
	return &job{
		slot: slot, endless: order.PID != 0 || order.Workflow.Trigger.Paused || order.Workflow.Trigger.KeepLast > 0,
		wrote: make(chan struct{}, 1), drained: make(chan struct{}),
	}, nil
}

func (j *job) abandon() {
	j.closePipes()
	j.remove()
}

func (j *job) closePipes() {
	for _, file := range append(j.programs, j.input) {
		file.Close()
	}
}

// connect gives the program its standard files. The pumps end when every process has closed them.
func (j *job) connect(order Order, request *app.Request, spoolDir string, pumps *sync.WaitGroup) (err error) {
	if order.Input {
		request.Stdin, j.input, err = os.Pipe()
		if err != nil {
			return err
		}
		j.programs = append(j.programs, request.Stdin)
	}
	for i, target := range []**os.File{&request.Stdout, &request.Stderr} {
		if i > 0 && order.OneOutput {
			*target = request.Stdout
			break
		}
		file, err := os.CreateTemp(spoolDir, "output-")
		if err != nil {
			return err
		}
		os.Remove(file.Name())
		source, sink, err := os.Pipe()
		if err != nil {
			return errors.Join(err, file.Close())
		}
		j.outputs[i] = &spill{file: file, wrote: j.wrote}
		j.programs = append(j.programs, sink)
		*target = sink
		pumps.Go(func() {
			_, _ = io.Copy(j.outputs[i], source) // a spill takes anything
			source.Close()
		})
	}
	return nil
}

func (s *service) Start(order Order, started *Started) error {
	var request app.Request
	var pumps sync.WaitGroup
	j, err := s.prepare(order, &request)
	if err != nil {
		return err
	}
	spoolDir, err := s.app.Paths.SpoolDir()
	if err == nil && order.PID == 0 {
		err = j.connect(order, &request, spoolDir, &pumps)
	}
	if err == nil {
		j.run, err = s.app.Start(request)
	}
	*started = s.begin(j, &pumps, err)
	return nil
}

// begin sees a job through, unless its run did not start.
func (s *service) begin(j *job, pumps *sync.WaitGroup, failure error) Started {
	if failure != nil {
		j.abandon()
		return Started{Failure: failureOf(failure)}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs[j.id] = j
	pumped := make(chan struct{})
	go func() {
		<-j.run.Ended()
		j.closePipes()
		drained := sync.OnceFunc(func() { close(j.drained) })
		time.AfterFunc(outputGrace, drained)
		pumps.Wait()
		drained()
		close(pumped)
	}()
	s.busy.Go(func() {
		<-s.linked.Done()
		s.finishAlone(j)
		select {
		case <-pumped:
		case <-s.alive.Done():
		}
	})
	return Started{Job: j.id, Status: j.run.Status()}
}

// finishAlone leaves the capture in the outbox, with what the program has written, unless the client has taken it.
func (s *service) finishAlone(j *job) {
	j.input.Close()
	if j.endless || j.run.Status().Phase == engine.Paused {
		j.run.Stop()
	}
	select {
	case <-j.run.Saved():
	case <-s.alive.Done():
		j.run.Stop()
		<-j.run.Saved()
	}
	select {
	case <-j.drained:
	case <-time.After(outputGrace):
	}
	for i, output := range j.outputs {
		if output == nil {
			continue
		}
		output.discard.Store(true)
		if output.size.Load() > 0 {
			j.keep([...]string{"stdout", "stderr"}[i], io.NewSectionReader(output.file, 0, output.size.Load()))
		}
	}
	j.release()
}

// Follow returns what is new, after a short wait if nothing is.
func (s *service) Follow(from Position, u *Update) error {
	const mostBytes = 256 << 10
	j, err := s.job(from.Job)
	if err != nil {
		return err
	}
	unsent := func(i int) int64 {
		if j.outputs[i] == nil {
			return 0
		}
		return j.outputs[i].size.Load() - from.Offsets[i]
	}
	if unsent(0)+unsent(1) == 0 {
		next := j.run.Saved()
		if from.Phase >= engine.Saved {
			next = j.drained
		}
		select {
		case <-j.wrote:
		case <-next:
		case <-time.After(pollTime):
		}
	}
	over := isClosed(j.drained)
	for i, output := range j.outputs {
		if n := unsent(i); n > 0 {
			u.Output[i] = make([]byte, min(n, mostBytes))
			over = over && n <= mostBytes
			if _, err := output.file.ReadAt(u.Output[i], from.Offsets[i]); err != nil {
				return err
			}
		}
	}
	u.Status = j.run.Status()
	if u.Status.Phase >= engine.Saved {
		u.Result = j.run.Result()
		u.Status.Phase = engine.Saved
		u.Failure = failureOf(u.Result.Err)
		u.Result.Err = nil
	}
	if over {
		u.Status.Phase = engine.Ended
		u.Exit = j.run.Wait().Exit
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (s *service) Feed(in Input, _ *Nothing) error {
	j, err := s.job(in.Job)
	if err != nil {
		return err
	}
	if len(in.Bytes) == 0 {
		return j.input.Close()
	}
	_, err = j.input.Write(in.Bytes)
	return err
}

func (s *service) Obey(c Command, name *string) error {
	j, err := s.job(c.Job)
	if err != nil {
		return err
	}
	switch c.Method {
	case "Resume":
		err = j.run.Resume()
	case "Pause":
		err = j.run.Pause()
	case "Snapshot":
		*name, err = j.run.Snapshot(c.Name)
	case "Stop":
		j.run.Stop()
	case "LastRun":
		j.run.LastRun()
	case "Signal":
		j.run.Signal(syscall.Signal(c.Signal))
	case "Terminate":
		j.run.Terminate()
	default:
		err = fmt.Errorf("there is no command %q", c.Method)
	}
	return err
}
