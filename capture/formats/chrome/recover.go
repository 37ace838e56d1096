package chrome

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"tracedeck/capture/formats/ingest"
)

// After text that is no JSON, quotes and brackets say nothing of where one is. Reading goes on at the next object that
// has a phase or, failing that, at the next key of the file that matters.

var (
	phaseKey = []byte(`"ph"`)
	knownKey = regexp.MustCompile(`"(traceEvents|untimedEvents|baseTimeNanoseconds|deviceProperties|distributedInfo|host_name)"\s*:`)
)

// maxTries is how many objects are looked at for a phase.
const maxTries = 1 << 10

var (
	errNoMoreEvents = errors.New("from here on the events are not valid JSON")
	errLastEvent    = errors.New("the last event is malformed")
)

// nextEvent returns the position of the first event after the start of data, or cutShort.
func nextEvent(data []byte) int {
	const phaseWithinBytes = 1 << 14
	at := 0
	for range maxTries {
		length := bytes.IndexByte(data[at+1:], '{')
		if length < 0 {
			break
		}
		at += 1 + length
		if value(data[at:min(at+phaseWithinBytes, len(data))]).member("ph") != nil {
			return at
		}
	}
	return cutShort
}

// salvage passes over the event at the start of the window, which could not be parsed for a cause, and reads what it
// can of it. It returns errLastEvent if no event follows, or the cause if that was the end of the file or a limit.
func (r *reader) salvage(cause error) error {
	length, err := r.in.measure(nextEvent)
	switch {
	case err == nil:
	case !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, ingest.ErrLongRecord):
		return err
	case bytes.Count(r.in.unread, phaseKey) > maxTries:
		return r.in.fault(errNoMoreEvents)
	case errors.Is(cause, errSyntax):
		r.mend(r.in.unread)
		return errLastEvent
	default:
		return cause
	}
	r.mend(r.in.unread[:length])
	r.in.drop(length)
	return nil
}

// mend reads the events of a text whose only fault is quotes that are not escaped, and counts the others.
func (r *reader) mend(text []byte) {
	fault, lost := r.in.fault(errSyntax), max(bytes.Count(text, phaseKey), 1)
	for text = escapeQuotes(text); lost > 0 && len(text) > 0 && text[0] == '{'; lost-- {
		length := r.parseEvent(text)
		if length < 0 || r.event.phase == nil || r.handle(&r.event) != nil {
			break
		}
		r.b.Malformed(ingest.Mended, r.in.place())
		text = bytes.TrimLeft(text[length:], ", \t\r\n")
	}
	for range lost {
		r.b.Malformed(ingest.LeftOut, fault)
	}
}

// escapeQuotes escapes each quote within a string that what follows it shows not to be the string's end.
func escapeQuotes(text []byte) []byte {
	mended, inString := make([]byte, 0, len(text)), false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\' && at+1 < len(text):
			mended = append(mended, c)
			at++
		case c == '"' && inString && !endsString(text, at+1):
			mended = append(mended, '\\')
		case c == '"':
			inString = !inString
		}
		mended = append(mended, text[at])
	}
	return mended
}

// endsString is mayFollowString that also looks past a comma, for the sake of a name such as f("a", 1).
func endsString(text []byte, at int) bool {
	at = skipSpace(text, at)
	if at == len(text) || text[at] != ',' {
		return mayFollowString(text, at)
	}
	next := skipSpace(text, at+1)
	return next == len(text) || strings.IndexByte(`"{[`, text[next]) >= 0
}

// resume moves to the next key of the file that matters, and reports whether there is one.
func (r *reader) resume() (found bool, err error) {
	const longestKey = 64
	for {
		if at := knownKey.FindIndex(r.in.unread); at != nil {
			r.in.drop(at[0])
			return true, nil
		}
		r.in.drop(max(len(r.in.unread)-longestKey, 0))
		if err := r.in.extend(); errors.Is(err, io.ErrUnexpectedEOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}
