package widgets

import (
	"slices"
	"time"
)

const autosaveDelay = 400 * time.Millisecond

// Autosave stores a form's edits in the background and in order, once typing pauses. The zero value is ready to use.
type Autosave struct {
	waiting []edit
	storing map[string]int
	timer   *time.Timer
	idle    chan struct{} // closed when every edit handed to the background is stored
}

type edit struct {
	key   string
	store func() error
	done  func(error)
}

// Put replaces any waiting edit of the same key. Done gets the outcome on the UI thread.
func (s *Autosave) Put(key string, store func() error, done func(error)) {
	s.Drop(key)
	s.waiting = append(s.waiting, edit{key, store, done})
	if s.timer != nil {
		s.timer.Stop()
	}
	s.timer = After(autosaveDelay, s.Flush)
}

// Now stores an edit without a pause, after all earlier ones.
func (s *Autosave) Now(key string, store func() error, done func(error)) {
	s.Drop(key)
	s.waiting = append(s.waiting, edit{key, store, done})
	s.Flush()
}

// Drop forgets a waiting edit, as when further typing has made its value bad.
func (s *Autosave) Drop(key string) {
	s.waiting = slices.DeleteFunc(s.waiting, func(e edit) bool { return e.key == key })
}

// Holds reports whether an edit is not stored yet, so that its control must not be loaded from the store.
func (s *Autosave) Holds(key string) bool {
	return s.storing[key] > 0 || slices.ContainsFunc(s.waiting, func(e edit) bool { return e.key == key })
}

// Flush starts to store the waiting edits.
func (s *Autosave) Flush() {
	if s.timer != nil {
		s.timer.Stop()
	}
	if s.storing == nil {
		s.storing = map[string]int{}
	}
	for _, e := range s.waiting {
		earlier, stored := s.idle, make(chan struct{})
		s.idle = stored
		s.storing[e.key]++
		Go(func() (struct{}, error) {
			defer close(stored)
			if earlier != nil {
				<-earlier
			}
			return struct{}{}, e.store()
		}, func(_ struct{}, err error) {
			s.storing[e.key]--
			e.done(err)
		})
	}
	s.waiting = nil
}

// Close stores every edit before it returns, for a window that is closing.
func (s *Autosave) Close() {
	s.Flush()
	if s.idle != nil {
		<-s.idle
	}
}
