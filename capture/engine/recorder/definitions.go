package recorder

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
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

// agentSource is a source that the agent records, with its API as a string of the capture.
type agentSource struct {
	source.Agent
	API trace.Str
}

func (r *Recorder) source(bit spool.API) *agentSource {
	if s := r.sources[bit]; s != nil {
		return s
	}
	return &agentSource{}
}

// readDefinitions reads all that there are. An agent defines a thing before it writes a record that refers to it, so
// after this an unknown id can only be one whose definition was dropped.
func (p *process) readDefinitions() {
	reader := p.Streams[0].reader
	for record := reader.Peek(); record != nil; record = reader.Peek() {
		if record.Kind() >= spool.KindString && record.Kind() <= spool.KindNotice || record.Kind() == spool.KindResources {
			p.define(record.Kind(), record.Definition())
		} else if record.Kind() >= spool.KindPipeline && record.Kind() <= spool.KindPipelineFact {
			p.definePipeline(record.Kind(), record.Definition())
		}
		if record.Kind() == spool.KindStack {
			p.defineStack(record.Definition())
		}
		reader.Skip()
	}
}

func (p *process) define(kind spool.Kind, d spool.Definition) {
	w := p.r.w
	switch kind {
	case spool.KindString:
		p.Strings[d.ID] = w.Str(d.Texts[0])
	case spool.KindFunction:
		id, bit, format := int(uint16(d.ID)), spool.API(d.Values[0]), d.Texts[1]
		letters := strings.ReplaceAll(strings.Join(verbs.FindAllString(format, -1), ""), "%", "")
		p.Functions = append(p.Functions, make([]function, max(0, id+1-len(p.Functions)))...)
		p.Functions[id] = function{
			Bit: bit, API: p.r.source(bit).API, Name: w.Str(d.Texts[0]), Format: w.Str(strings.ReplaceAll(format, "%e", "%s")),
			Verbs: letters, Named: strings.ContainsAny(letters, "se"),
		}
	case spool.KindQueue:
		if _, known := p.Queues[d.ID]; !known {
			id := trace.Queues.Put(w, trace.Queue{
				Process: p.ID, API: w.Text(p.r.source(spool.API(d.Values[0])).API),
				Device: strings.TrimSpace(d.Texts[0]), Name: d.Texts[1], DeviceType: d.Texts[2],
				DeviceID: d.Texts[3], WaveSize: cmp.Or(int64(d.Values[3]), trace.Null),
			})
			p.Queues[d.ID] = queue{id, d.Values[1], strings.TrimSpace(d.Texts[0])}
		}
	case spool.KindCode:
		p.Codes[d.ID] = w.Str(storeCode(w, &d))
	case spool.KindProperty:
		trace.KernelProperties.Put(w, trace.KernelProperty{
			Kernel: w.Text(p.Strings[uint32(d.Values[0])]), CodeHash: w.Text(p.Codes[uint32(d.Values[1])]),
			Device: p.Queues[uint32(d.Values[2])].Device, Name: d.Texts[0], Value: int64(d.Values[3]),
		})
	case spool.KindNotice:
		if w.Notice(d.Texts[0]); d.Values[0] != 0 {
			p.r.Obstructed = d.Texts[0]
		}
	case spool.KindResources:
		p.defineResources(&d)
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

func (p *process) function(id uint16) *function {
	if int(id) >= len(p.Functions) || p.Functions[id].Name == 0 {
		if p.readDefinitions(); int(id) >= len(p.Functions) {
			return &function{}
		}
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
