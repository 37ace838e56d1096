package meter

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sourceTimeout is how long a reader may take to start or to stop. One that takes longer is not waited for.
const sourceTimeout = 5 * time.Second

// Sampler reads readers at an interval, each on a goroutine of its own, so that a driver that hangs holds up no other.
type Sampler struct {
	now      func() int64
	interval time.Duration
	workers  []*worker
	on       atomic.Bool
	stop     chan struct{}

	mu       sync.Mutex
	problems []Problem
	taken    int // how many of the problems Take has returned
}

type worker struct {
	reader  Reader
	tracker tracker // under the sampler's lock
	// A value on wake asks for a read at once. Ready is closed after the first read, and done after the last.
	wake, ready, done chan struct{}
}

// Start takes the readers over, and returns once they answer. Sampling is off until Enable. Now gives the samples' times.
func Start(readers []Reader, interval time.Duration, now func() int64) *Sampler {
	s := &Sampler{now: now, interval: interval, stop: make(chan struct{})}
	for _, reader := range readers {
		w := &worker{reader: reader, wake: make(chan struct{}, 1), ready: make(chan struct{}), done: make(chan struct{})}
		w.tracker = tracker{longest: 2*interval + 2*time.Second, shortest: min(interval/2, 50*time.Millisecond)}
		s.workers = append(s.workers, w)
		go s.run(w)
	}
	s.await(func(w *worker) chan struct{} { return w.ready })
	return s
}

func (s *Sampler) await(signal func(*worker) chan struct{}) {
	deadline := time.Now().Add(sourceTimeout)
	for _, w := range s.workers {
		select {
		case <-signal(w):
		case <-time.After(time.Until(deadline)):
		}
	}
}

func (s *Sampler) run(w *worker) {
	defer close(w.done)
	defer w.reader.Close()
	s.read(w) // the first read only wakes the reader, and finds its problems
	close(w.ready)
	wasOn, stopped := false, false
	for !stopped {
		select {
		case <-time.After(s.interval):
		case <-w.wake:
		case <-s.stop:
			stopped = true
		}
		on := s.on.Load()
		if on || wasOn {
			s.sample(w, !on || stopped)
		}
		wasOn = on
	}
}

// read returns a reader's readings, and notes any problem that is new.
func (s *Sampler) read(w *worker) []Reading {
	readings, err := w.reader.Read()
	if err == nil {
		return readings
	}
	problem, ok := errors.AsType[Problem](err)
	if !ok {
		problem = Problem{Cause: err.Error()}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.problems, problem) {
		s.problems = append(s.problems, problem)
	}
	return readings
}

// sample stores a read. A gap follows the last one before a pause or the end.
func (s *Sampler) sample(w *worker, last bool) {
	readings := s.read(w)
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	w.tracker.add(now, readings)
	if last {
		w.tracker.end()
	}
}

// Enable starts or pauses sampling, with a read at once.
func (s *Sampler) Enable(on bool) {
	s.on.Store(on)
	for _, w := range s.workers {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// Take returns what has come since the last call: each sensor's samples in order, and what cannot be read.
func (s *Sampler) Take() (samples []Sample, problems []Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		samples = append(samples, w.tracker.out...)
		w.tracker.out = w.tracker.out[:0]
	}
	problems = slices.Clone(s.problems[s.taken:])
	s.taken = len(s.problems)
	return samples, problems
}

// Stop reads once more and closes the readers. Take has the rest.
func (s *Sampler) Stop() {
	close(s.stop)
	s.await(func(w *worker) chan struct{} { return w.done })
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		w.tracker.end()
	}
}
