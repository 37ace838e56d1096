package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"tracedeck/capture/trace"
)

// earlyErrors completes the captures from before APIs were stored. Those hold their findings and statistics already,
// so a reader lacks only what an error is. It is part of the file format, and never changes.
var earlyErrors = map[trace.Str]Errors{
	trace.APIVulkan: {Except: []int64{-1000001004, -1000069000}},
	trace.APICUDA:   {Positive: true, Except: []int64{600}},
	trace.APIHIP:    {Positive: true, Except: []int64{600}},
}

// Store adds an API's description to a capture. Only the functions that it lists are stored.
func Store(w *trace.Writer, calls Calls) {
	text, _ := json.Marshal(calls) // it holds only strings and whole numbers
	trace.APIDescriptions.Put(w, trace.APIDescription{JSON: string(text)})
}

// Set is what is known of the APIs of one capture. Only Failed is safe for concurrent use.
type Set struct {
	t     *trace.Trace
	known map[string]*Calls
	// used has the parts of known that have been asked for.
	used map[string]*Calls
}

// Read returns the APIs that a capture describes. A newer description takes the place of the capture's.
func Read(t *trace.Trace, newer ...Calls) (*Set, error) {
	rows, err := trace.APIDescriptions.All(t)
	if err != nil {
		return nil, err
	}
	s := &Set{t: t, known: map[string]*Calls{}, used: map[string]*Calls{}}
	for _, row := range rows {
		if err := s.add(row); err != nil {
			return nil, fmt.Errorf("%s is damaged: its description of an API cannot be read: %w", t.Path(), err)
		}
	}
	for _, calls := range newer {
		s.known[calls.API] = &calls
	}
	return s, nil
}

func (s *Set) add(row trace.APIDescription) error {
	var calls Calls
	if err := json.Unmarshal([]byte(row.JSON), &calls); err != nil {
		return err
	}
	if earlier := s.known[calls.API]; earlier != nil {
		calls.Functions = union(earlier.Functions, calls.Functions)
		calls.Causes = union(earlier.Causes, calls.Causes)
	}
	s.known[calls.API] = &calls
	return nil
}

func union[V any](a, b map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}

// Failed reports whether a call returned an error. It needs the api and result columns.
func (s *Set) Failed(c *trace.Call) bool {
	return c.Result != 0 && c.Result != trace.Null && s.errorsOf(c.API).Include(c.Result)
}

func (s *Set) errorsOf(api trace.Str) Errors {
	if calls := s.known[s.t.Text(api)]; calls != nil {
		return calls.Errors
	}
	return earlyErrors[api]
}

// use returns an API's description and the part of it that will be stored. Both are empty for an unknown API.
func (s *Set) use(api trace.Str) (known, used *Calls) {
	name := s.t.Text(api)
	known = s.known[name]
	if known == nil {
		return new(Calls), new(Calls)
	}
	if s.used[name] == nil {
		s.used[name] = &Calls{
			API: name, Errors: known.Errors, Lanes: known.Lanes, Group: known.Group,
			Functions: map[string]Function{}, Causes: map[string]string{},
		}
	}
	return known, s.used[name]
}

// Function says what a function does.
func (s *Set) Function(api, name trace.Str) Function {
	known, used := s.use(api)
	text := s.t.Text(name)
	f, listed := known.Functions[text]
	if !listed && known.Describe != nil {
		f = known.Describe(text)
	}
	if f != (Function{}) {
		used.Functions[text] = f
	}
	return f
}

// Cause gives the usual cause of an error and its remedy, or "".
func (s *Set) Cause(api, errorName trace.Str) string {
	known, used := s.use(api)
	text := s.t.Text(errorName)
	cause := known.Causes[text]
	if cause != "" {
		used.Causes[text] = cause
	}
	return cause
}

// Lanes is the number of work-items that run in step on every device of an API, or zero.
func (s *Set) Lanes(api trace.Str) int64 {
	known, _ := s.use(api)
	return known.Lanes
}

// Group is an API's word for a work-group.
func (s *Set) Group(api trace.Str) string {
	known, _ := s.use(api)
	return cmp.Or(known.Group, "work-group")
}

// StoreUsed replaces the capture's descriptions with all that the set has been asked, which is what the same analysis
// will need again.
func (s *Set) StoreUsed(w *trace.Writer) {
	trace.APIDescriptions.Clear(w)
	for _, name := range slices.Sorted(maps.Keys(s.used)) {
		Store(w, *s.used[name])
	}
}
