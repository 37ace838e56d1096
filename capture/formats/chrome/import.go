package chrome

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

var (
	arrayForm  = regexp.MustCompile(`(?s)^\s*\[\s*(]?\s*$|,?\s*\{.*"ph"\s*:)`)
	objectForm = regexp.MustCompile(`(?s)^\s*\{.*"(traceEvents|deviceProperties|displayTimeUnit)"\s*:`)
)

// Detect reports whether a file is an array of trace events, or an object that holds one.
func Detect(s *ingest.Source) bool {
	head := s.Head()
	return arrayForm.Match(head) || objectForm.Match(head)
}

// reader reads one file.
type reader struct {
	b    *ingest.Builder
	path string
	in   window
	// event is the one being read. Its values point into the window.
	event  event
	baseNS int64
	// ours is set for an export of Tracedeck's own.
	ours       bool
	sawEvents  bool
	dispatched bool
	passedOver bool
	// tracedHIP is set for rocprof's trace of HIP, whose records have every kernel.
	tracedHIP bool
	host      string

	strs      map[string]trace.Str // by the value as it stands in the file
	processes map[string]*process
	lanes     map[string]*lane
	laneOrder []*lane
	laneKey   []byte
	async     map[string]*waiting
	// open counts the beginnings that wait for an end, and unmatched the ends that wait for a beginning.
	open, unmatched int
	pytorch         pytorch
	intercept       intercept
}

type event struct{ phase, category, name, pid, tid, ts, dur, id, args, sensor value }

func (e *event) set(key []byte, v value) {
	switch string(key) {
	case "ph":
		e.phase = v
	case "cat":
		e.category = v
	case "name":
		e.name = v
	case "pid":
		e.pid = v
	case "tid":
		e.tid = v
	case "ts":
		e.ts = v
	case "dur":
		e.dur = v
	case "id", "id2":
		e.id = v
	case "args":
		e.args = v
	case "sensor":
		e.sensor = v
	}
}

// Import reads a file. One that stops short gives the events before the cut, and a notice.
func Import(b *ingest.Builder, s *ingest.Source) error {
	r := &reader{
		b: b, path: s.Path, strs: map[string]trace.Str{}, processes: map[string]*process{}, lanes: map[string]*lane{},
		async: map[string]*waiting{}, pytorch: newPyTorch(), intercept: intercept{queues: map[string]*trace.Queue{}},
	}
	return b.Stream(s, func(text io.Reader) error {
		r.in.source = text
		before := b.Events()
		cut := r.document()
		if cut != nil && !errors.Is(cut, io.ErrUnexpectedEOF) {
			return cut
		}
		if err := r.finish(); err != nil {
			return err
		}
		if !r.dispatched && !r.ours && b.Events() > before {
			r.notice(`marks no event as a GPU kernel (with the category "kernel"), so there are no dispatches.`)
		}
		return cut
	})
}

func (r *reader) notice(text string) { r.b.Writer.Notice(filepath.Base(r.path) + " " + text) }

func (r *reader) document() error {
	c, err := r.in.next()
	if err == nil && c == '[' {
		err = r.events()
	} else if err == nil {
		r.in.drop(1)
		err = r.properties()
	}
	for errors.Is(err, errSyntax) || errors.Is(err, errLastEvent) {
		if errors.Is(err, errSyntax) && !r.passedOver {
			r.passedOver = true
			r.notice("has text outside its events that was passed over: " + err.Error() + ".")
		}
		if found, err := r.resume(); !found {
			return err
		}
		err = r.properties()
	}
	if err != nil {
		return err
	}
	_, err = r.in.next()
	if err == nil {
		return r.in.fault(errors.New("there is more after the end of the trace; keep each trace in a file of its own"))
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// properties reads on to the end of the file's object.
func (r *reader) properties() error {
	for {
		c, err := r.in.next()
		if err != nil {
			return err
		}
		if c == '}' {
			r.in.drop(1)
			return nil
		}
		if c != '"' {
			return r.in.fault(errSyntax)
		}
		key, err := r.in.take()
		if err == nil {
			err = r.property(key.text())
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) property(key string) error {
	var read func(value)
	switch key {
	case "traceEvents", "untimedEvents":
		return r.events()
	case "tracedeck":
		read = func(value) { r.ours = true }
	case "baseTimeNanoseconds":
		read = r.setBase
	case "otherData":
		read = r.ourMeta
	case "deviceProperties":
		read = r.pytorch.describeDevices
	case "distributedInfo":
		read = func(v value) { r.pytorch.rank = integer(v.member("rank")) }
	case "host_name":
		read = func(v value) { r.host = v.text() }
	default:
		return r.in.skip()
	}
	v, err := r.in.take()
	if err == nil {
		read(v)
	}
	return err
}

// setBase takes the time that the others count from. Some versions of PyTorch give it after the events.
func (r *reader) setBase(v value) {
	if baseNS := integer(v); baseNS > 0 && r.sawEvents {
		r.b.Anchor(baseNS)
	} else if baseNS > 0 {
		r.baseNS = baseNS
	}
}

var errNoEvent = errors.New("an array of event objects should be here")

func (r *reader) events() error {
	if c, err := r.in.next(); err != nil {
		return err
	} else if c != '[' {
		return r.in.fault(errNoEvent)
	}
	r.sawEvents = true
	parse := r.parseEvent
	r.in.drop(1)
	for {
		c, err := r.in.next()
		if err != nil {
			return err
		}
		if c == ']' {
			r.in.drop(1)
			return nil
		}
		length, err := r.in.measure(parse)
		if err != nil {
			if err := r.salvage(err); err != nil {
				return err
			}
			continue
		}
		if err := r.handle(&r.event); err != nil {
			r.b.Malformed(ingest.LeftOut, r.in.fault(err))
		}
		r.in.drop(length)
	}
}

// parseEvent sets the reader's event from the start of data, and returns its length.
func (r *reader) parseEvent(data []byte) int {
	if data[0] != '{' {
		return malformed
	}
	r.event = event{}
	length := parseObject(data, r.event.set)
	if length < 0 {
		return length
	}
	if next := skipSpace(data, length); next < len(data) && data[next] == '"' {
		return malformed // the brace was part of a name
	}
	return length
}

// integer reads a number, or gives trace.Null for anything else.
func integer(v value) int64 {
	if n, ok := ingest.Scaled(v.bare(), 0); ok {
		return n
	}
	return trace.Null
}

// nanoseconds reads a time in microseconds, which may be absent.
func nanoseconds(name string, v value) (int64, error) {
	if v == nil || string(v) == "null" {
		return trace.Null, nil
	}
	ns, ok := ingest.Scaled(v.bare(), 3)
	if !ok {
		return 0, fmt.Errorf("%s is %.40s, which is no time in microseconds", name, []byte(v))
	}
	return ns, nil
}

func (r *reader) str(v value) trace.Str {
	s, ok := r.strs[string(v)]
	if !ok {
		s = r.b.Str(v.text())
		r.strs[string(v)] = s
		r.b.Hold(len(v) - len(r.b.Writer.Text(s)) + ingest.EntryBytes)
	}
	return s
}
