package codexl

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

var traceStart = regexp.MustCompile(`(?im)^\s*TraceFileVersion\s*=`)

// DetectTrace reports whether a file is an application trace.
func DetectTrace(s *ingest.Source) bool { return traceStart.Match(s.Head()) }

// atp reads an application trace. After "name=value" lines it has sections, each a list of blocks: a thread's id, a
// count, and that many entries. A call is an entry of two sections, one with its arguments and one with its times.
type atp struct {
	b        *ingest.Builder
	process  *trace.Process
	settings map[string]string

	api trace.Str
	// entry reads a line of the section. It is nil above the first, and in those that are passed over.
	entry func(line string) error
	// perThread is clear in the section that is one block with no thread.
	perThread   bool
	tid         int64
	left        int64 // the entries that the block still owes
	expectCount bool

	// texts holds, for each thread, the calls' lines that wait for their times.
	texts   map[threadOf][]string
	calls   int64
	markers []trace.Range // those that have begun
}

type threadOf struct {
	api trace.Str
	tid int64
}

// ImportTrace reads an application trace.
func ImportTrace(b *ingest.Builder, s *ingest.Source) error {
	r := &atp{b: b, process: b.Process(s.Path, trace.Null), settings: map[string]string{}, texts: map[threadOf][]string{}}
	err := b.Stream(s, func(text io.Reader) error {
		err := ingest.Lines(text, r.line)
		if err == nil && (r.left > 0 || r.expectCount) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
	r.closeMarkers()
	describe(b, r.process, func(name string) string { return r.settings[strings.ToLower(name)] })
	return err
}

func (r *atp) line(number int, line string) (err error) {
	line = strings.TrimSpace(line)
	switch {
	case line == "":
	case strings.HasPrefix(line, "====="):
		r.startSection(strings.ToLower(line))
	case r.entry == nil:
		name, value, ok := strings.Cut(line, "=")
		if ok && r.api == 0 && r.b.Within(len(r.settings), "header lines") && r.b.Hold(len(line)) {
			r.settings[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
		}
	case r.left > 0:
		r.left--
		if err := r.entry(line); err != nil {
			r.b.Malformed(ingest.LeftOut, fmt.Errorf("line %d: %w", number, err))
		}
	case r.expectCount || !r.perThread:
		r.expectCount = false
		r.left, err = strconv.ParseInt(line, 10, 64)
		if err != nil {
			return fmt.Errorf("the number of entries should be here, not %.40q", line)
		}
	default:
		r.closeMarkers()
		r.expectCount = true
		r.tid, err = strconv.ParseInt(line, 10, 64)
		if err != nil {
			return fmt.Errorf("a thread's id should be here, not %.40q", line)
		}
	}
	return nil
}

func (r *atp) startSection(title string) {
	r.closeMarkers()
	r.api, r.left, r.perThread, r.expectCount = trace.APIOpenCL, 0, true, false
	if strings.Contains(title, "hsa ") {
		r.api = r.b.Str("hsa")
	}
	switch {
	case strings.Contains(title, "kernel timestamp"):
		r.entry, r.perThread = r.hsaKernel, false
	case strings.Contains(title, "timestamp"):
		r.entry = r.timedCall
	case strings.Contains(title, "perfmarker"):
		r.entry = r.marker
	case strings.Contains(title, "api trace"), strings.Contains(title, "profiler trace"):
		r.entry = r.callText
	default:
		r.entry = nil
	}
}

func (r *atp) callText(line string) error {
	r.b.Hold(ingest.EntryBytes + len(line))
	thread := threadOf{r.api, r.tid}
	r.texts[thread] = append(r.texts[thread], line)
	return nil
}

var (
	// A name that fills its column runs into the number after it.
	timedCallLine = regexp.MustCompile(`^\d+\s+(\S+\s+|\S*\D)(\d+)\s+(\d+)\s*(.*)$`)
	callTextLine  = regexp.MustCompile(`^(?:(.*?) = )?(\w+) \( ?(.*?) ?\)(?:\s*/\*.*)?$`)
	errLine       = errors.New("the entry is incomplete, or not as CodeXL writes it")
)

// number reads digits, and gives trace.Null for too many of them.
func number(digits string) int64 {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	return trace.Null
}

// instant reads a time, which is 0 when it was not taken.
func instant(digits string) int64 {
	if ns := number(digits); ns != 0 {
		return ns
	}
	return trace.Null
}

// nextCallText takes the line that has the arguments of the thread's next call, and returns its parts or nil.
func (r *atp) nextCallText() []string {
	thread := threadOf{r.api, r.tid}
	texts := r.texts[thread]
	if len(texts) == 0 {
		return nil
	}
	r.texts[thread] = texts[1:]
	return callTextLine.FindStringSubmatch(texts[0])
}

func (r *atp) timedCall(line string) error {
	parts := timedCallLine.FindStringSubmatch(line)
	text := r.nextCallText()
	if parts == nil {
		return errLine
	}
	name, args := strings.TrimSpace(parts[1]), ""
	call := trace.Call{
		Process: r.process.ID, TID: r.tid, API: r.api, Name: r.b.Str(name), StartNS: instant(parts[2]), EndNS: instant(parts[3]),
		Result: trace.Null,
	}
	if text != nil && text[2] == name {
		var resultName string
		call.Result, resultName = resultOf(text[1], text[3])
		call.ResultName, args = r.b.Str(resultName), text[3]
	}
	r.calls++
	r.b.AddCall(&call, ingest.Link(r.calls), args)
	switch {
	case name == "hsa_amd_memory_async_copy":
		r.hsaCopy(strings.Fields(parts[4]))
	case parts[4] != "" && r.api == trace.APIOpenCL:
		return r.command(name, parts[4])
	}
	return nil
}

func (r *atp) marker(line string) error {
	const begin, end, endRenamed = "clBeginPerfMarker", "clEndPerfMarker", "clEndPerfMarkerEx"
	switch words := strings.Fields(line); {
	case words[0] == begin && len(words) >= 3:
		m := trace.Markers.Blank()
		m.Process, m.TID, m.Name, m.StartNS = r.process.ID, r.tid, r.b.Str(unescape(words[1])), instant(words[2])
		r.markers = append(r.markers, m)
		r.b.Within(len(r.markers), "markers open at once")
	case words[0] != end && words[0] != endRenamed || len(words) < 2:
		return errLine
	case len(r.markers) > 0:
		m := &r.markers[len(r.markers)-1]
		m.EndNS = instant(words[1])
		if len(words) > 2 {
			m.Name = r.b.Str(unescape(words[2]))
		}
		r.b.AddMarker(m)
		r.markers = r.markers[:len(r.markers)-1]
	}
	return nil
}

func (r *atp) closeMarkers() {
	for i := range r.markers {
		r.b.AddMarker(&r.markers[i])
	}
	r.markers = nil
}
