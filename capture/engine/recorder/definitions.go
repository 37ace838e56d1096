package recorder

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

type function struct {
	Bit               spool.API
	API, Name, Format trace.Str
	Verbs             string
	// Named says whether any verb is %s or %e.
	Named bool

	results, constants names
}

// names remembers what a source called a number. The last one is at hand, since it is nearly always asked again.
type names struct {
	known     map[int64]trace.Str
	lastValue int64
	last      trace.Str
}

type queue struct {
	ID     trace.ID
	Clock  uint64
	Device string
}

var verbs = regexp.MustCompile(`%.`)

// readDefinitions reads all that there are. An agent defines a thing before it writes a record that refers to it, so
// after this an unknown id can only be one whose definition was dropped.
func (p *process) readDefinitions() {
	reader := p.Streams[0].reader
	for record := reader.Peek(); record != nil; record = reader.Peek() {
		p.define(record)
		reader.Skip()
	}
}

func (p *process) define(record spool.Record) {
	w := p.r.w
	switch kind := record.Kind(); kind {
	case spool.KindString:
		d := record.Definition()
		p.Strings[d.ID] = w.Str(d.Texts[0])
	case spool.KindFunction:
		p.defineFunction(record.Definition())
	case spool.KindQueue:
		p.defineQueue(record.Definition())
	case spool.KindCode:
		d := record.Definition()
		p.Codes[d.ID] = w.Str(p.r.storeCode(&d))
	case spool.KindProperty:
		p.storeProperty(record.Definition())
	case spool.KindNotice:
		p.storeNotice(record.Definition())
	case spool.KindResources:
		p.defineResources(record.Definition())
	case spool.KindPipeline, spool.KindStage, spool.KindPipelineFact:
		p.definePipeline(kind, record.Definition())
	case spool.KindStack:
		p.defineStack(record.Definition())
	}
}

func (p *process) defineFunction(d spool.Definition) {
	w := p.r.w
	id, bit := int(uint16(d.ID)), spool.API(d.Values[0])
	name, format := d.Texts[0], d.Texts[1]
	letters := strings.ReplaceAll(strings.Join(verbs.FindAllString(format, -1), ""), "%", "")
	for len(p.Functions) <= id {
		p.Functions = append(p.Functions, function{})
	}
	p.Functions[id] = function{
		Bit: bit, API: p.r.source(bit).API, Name: w.Str(name), Format: w.Str(strings.ReplaceAll(format, "%e", "%s")),
		Verbs: letters, Named: strings.ContainsAny(letters, "se"),
	}
}

func (p *process) defineQueue(d spool.Definition) {
	if _, known := p.Queues[d.ID]; known {
		return
	}
	w := p.r.w
	row := trace.Queue{
		Process: p.ID, API: w.Text(p.r.source(spool.API(d.Values[0])).API),
		Device: strings.TrimSpace(d.Texts[0]), Name: d.Texts[1], DeviceType: d.Texts[2],
		DeviceID: d.Texts[3], WaveSize: cmp.Or(int64(d.Values[3]), trace.Null),
	}
	p.Queues[d.ID] = queue{ID: trace.Queues.Put(w, row), Clock: d.Values[1], Device: row.Device}
}

func (p *process) storeProperty(d spool.Definition) {
	w := p.r.w
	trace.KernelProperties.Put(w, trace.KernelProperty{
		Kernel: w.Text(p.Strings[uint32(d.Values[0])]), CodeHash: w.Text(p.Codes[uint32(d.Values[1])]),
		Device: p.Queues[uint32(d.Values[2])].Device, Name: d.Texts[0], Value: int64(d.Values[3]),
	})
}

func (p *process) storeNotice(d spool.Definition) {
	message, isObstacle := d.Texts[0], d.Values[0] != 0
	p.r.w.Notice(message)
	if isObstacle {
		p.r.Obstructed = message
	}
}

// lookUp finds what an id stands for, reading new definitions if need be. Id 0 stands for nothing.
func lookUp[V any](p *process, defined map[uint32]V, id uint32) V {
	value, ok := defined[id]
	if !ok && id != 0 {
		p.readDefinitions()
		value = defined[id]
	}
	return value
}

func (p *process) text(id uint32) string {
	s := lookUp(p, p.Strings, id) // first, since it may add a string
	return p.r.w.Text(s)
}

func (p *process) function(id uint16) *function {
	if int(id) >= len(p.Functions) || p.Functions[id].Name == 0 {
		p.readDefinitions()
	}
	if int(id) >= len(p.Functions) {
		return &function{}
	}
	return &p.Functions[id]
}

func (n *names) get(value int64, name func() trace.Str) trace.Str {
	if n.known != nil && value == n.lastValue {
		return n.last
	}
	s, ok := n.known[value]
	if !ok {
		ensure(&n.known)
		s = name()
		n.known[value] = s
	}
	n.lastValue, n.last = value, s
	return s
}

func (r *Recorder) resultName(f *function, result int64) trace.Str {
	return f.results.get(result, func() trace.Str {
		if name := r.source(f.Bit).ResultName; name != nil {
			return r.w.Str(name(r.w.Text(f.Name), result))
		}
		return 0
	})
}

func (r *Recorder) constantName(f *function, value uint64) trace.Str {
	return f.constants.get(int64(value), func() trace.Str {
		if name := r.source(f.Bit).ConstantName; name != nil {
			if text := name(r.w.Text(f.Name), value); text != "" {
				return r.w.Str(text)
			}
		}
		return r.w.Str(fmt.Sprintf("%#x", value))
	})
}
