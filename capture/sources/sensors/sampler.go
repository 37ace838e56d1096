package sensors

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// patience is how long a source may take to start or to stop. One that takes longer is not waited for.
const patience = 5 * time.Second

// Sampler reads sources at an interval, each on a goroutine of its own, so that a driver that hangs holds up no other.
type Sampler struct {
	now      func() int64
	interval time.Duration
	workers  []*worker
	on       atomic.Bool
	stop     chan struct{}

	mu       sync.Mutex
	problems []Problem
	told     int
}

type worker struct {
	source            Source
	tracker           tracker // under the sampler's lock
	poke, ready, done chan struct{}
}

// Start takes the sources over, and returns once they answer. Sampling is off until Enable. Now gives the samples' times.
func Start(sources []Source, interval time.Duration, now func() int64) *Sampler {
	s := &Sampler{now: now, interval: interval, stop: make(chan struct{})}
	for _, source := range sources {
		limits := tracker{longest: 2*interval + 2*time.Second, shortest: min(interval/2, 50*time.Millisecond)}
		w := &worker{source, limits, make(chan struct{}, 1), make(chan struct{}), make(chan struct{})}
		s.workers = append(s.workers, w)
		go s.run(w)
	}
	s.await(func(w *worker) chan struct{} { return w.ready })
	return s
}

func (s *Sampler) await(signal func(*worker) chan struct{}) {
	deadline := time.Now().Add(patience)
	for _, w := range s.workers {
		select {
		case <-signal(w):
		case <-time.After(time.Until(deadline)):
		}
	}
}

func (s *Sampler) run(w *worker) {
	defer close(w.done)
	defer w.source.Close()
	s.read(w, false, false)
	close(w.ready)
	for was, stopped := false, false; !stopped; {
		select {
		case <-time.After(s.interval):
		case <-w.poke:
		case <-s.stop:
			stopped = true
		}
		on := s.on.Load()
		if on || was {
			s.read(w, true, on && !stopped)
		}
		was = on
	}
}

func (s *Sampler) read(w *worker, keep, goOn bool) {
	readings, err := w.source.Read()
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		problem := Problem{Cause: err.Error()}
		if errors.As(err, &problem); !slices.Contains(s.problems, problem) {
			s.problems = append(s.problems, problem)
		}
	}
	if keep {
		w.tracker.add(now, readings)
	}
	if !goOn {
		w.tracker.end()
	}
}

// Enable starts or pauses sampling, with a read at once.
func (s *Sampler) Enable(on bool) {
	s.on.Store(on)
	for _, w := range s.workers {
		select {
		case w.poke <- struct{}{}:
		default:
		}
	}
}

// Take returns what has come since the last call: each sensor's samples in order, and what cannot be read.
func (s *Sampler) Take() (samples []Sample, problems []Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		samples, w.tracker.out = append(samples, w.tracker.out...), w.tracker.out[:0]
	}
	problems, s.told = slices.Clone(s.problems[s.told:]), len(s.problems)
	return samples, problems
}

// Stop reads once more and closes the sources. Take has the rest.
func (s *Sampler) Stop() {
	close(s.stop)
	s.await(func(w *worker) chan struct{} { return w.done })
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.workers {
		w.tracker.end()
	}
}
