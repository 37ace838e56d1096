// Package chrome reads and writes Chrome's trace event JSON. PyTorch's profiler and many other tools write it, each
// marking its GPU kernels in a way of its own. An export carries every column in its arguments, so it imports back.
package chrome

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
)

// dialectVersion is the version of the arguments that an export adds to the format.
const dialectVersion = 1

// object builds one JSON object.
type object []byte

func (o object) key(name string) object {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(o.quoted(name), ':')
}

func (o object) quoted(text string) object {
	o, _ = jsontext.AppendQuote(o, text) // invalid UTF-8 is replaced, which is all that the error says
	return o
}

func (o object) text(name, text string) object { return o.key(name).quoted(text) }

func (o object) number(name string, n int64) object {
	if n == trace.Null {
		return o
	}
	return strconv.AppendInt(o.key(name), n, 10)
}

func (o object) float(name string, value float64) object {
	return strconv.AppendFloat(o.key(name), value, 'g', -1, 64)
}

// micros spells nanoseconds as microseconds, exactly.
func (o object) micros(name string, ns int64) object {
	o = o.key(name)
	if ns < 0 {
		o = append(o, '-')
		ns = -ns
	}
	o = strconv.AppendInt(o, ns/1000, 10)
	return append(o, '.', byte('0'+ns/100%10), byte('0'+ns/10%10), byte('0'+ns%10))
}

func (o object) open(name string) object { return append(o.key(name), '{') }
func (o object) close() object           { return append(o, '}') }

func (o object) on(track *emit.Track) object {
	return o.number("pid", track.Process.Number).number("tid", track.Number)
}

type writer struct {
	job     *emit.Job
	scratch object
	started bool
	// untimed holds the events that have no place on a timeline, which viewers skip and an import reads.
	untimed []byte
}

// Export writes a capture as a JSON object. Times count from its baseTimeNanoseconds, as in PyTorch's files, which
// keeps them exact in viewers that read numbers as floats.
func Export(j *emit.Job) error {
	layout, err := emit.Arrange(j)
	if err != nil {
		return err
	}
	w := &writer{job: j}
	if err := w.header(); err != nil {
		return err
	}
	w.describe(layout)
	if err := layout.Slices(w.slice); err != nil {
		return err
	}
	if err := w.sensors(); err != nil {
		return err
	}
	_, err = fmt.Fprintf(j.Out, "\n],\"untimedEvents\":[%s\n]}\n", w.untimed)
	return err
}

func (w *writer) header() error {
	meta, err := trace.Meta.All(w.job.Trace)
	if err != nil {
		return err
	}
	head := object("{").number("tracedeck", dialectVersion).text("displayTimeUnit", "ns").
		number("baseTimeNanoseconds", w.job.Trace.MetaInt(trace.MetaStartUnixNS)).open("otherData")
	for _, entry := range meta {
		if entry.Value != "" {
			head = head.text(entry.Key, entry.Value)
		}
	}
	_, err = w.job.Out.Write(append(head.close().key("traceEvents"), '['))
	return err
}

func (w *writer) event(phase, name string) object {
	return append(w.scratch[:0], ",\n{"...).text("ph", phase).text("name", name)
}

func (w *writer) put(event object) {
	w.scratch = event.close()
	if !w.started {
		event, w.started = w.scratch[1:], true
	} else {
		event = w.scratch
	}
	_, _ = w.job.Out.Write(event) // the error sticks
}

func (w *writer) describe(layout *emit.Layout) {
	for _, p := range layout.Processes {
		w.put(w.event("M", "process_name").number("pid", p.Number).open("args").text("name", p.Name).
			number("pid", p.PID).text("host", p.Host).number("rank", p.Rank).number("exit_code", p.ExitCode).
			number("signal", p.Signal).number("run", p.Run).close())
	}
	for _, track := range layout.Tracks {
		e := w.event("M", "thread_name").on(track).open("args").text("name", track.Name)
		if q := track.Queue; q != nil {
			e = e.number("queue_id", int64(q.ID)).text("queue", q.Name).text("api", q.API).text("device", q.Device).
				text("device_type", q.DeviceType).text("device_id", q.DeviceID).number("wave_size", q.WaveSize)
		} else {
			e = e.number("tid", track.TID).text("thread", track.ThreadName)
		}
		w.put(e.close())
		w.put(w.event("M", "thread_sort_index").on(track).open("args").number("sort_index", int64(track.Index)).close())
	}
}

func (w *writer) slice(s *emit.Slice) {
	phase := "X"
	if s.EndNS == trace.Null {
		phase = "B" // which viewers show as "did not finish"
	}
	e := w.event(phase, s.Name).text("cat", s.Category).on(s.Track)
	if s.StartNS != trace.Null {
		e = e.micros("ts", s.StartNS)
		if phase == "X" {
			e = e.micros("dur", s.EndNS-s.StartNS)
		}
	}
	e = e.open("args")
	for _, arg := range s.Args {
		switch arg.Type {
		case trace.IntValue:
			e = e.number(arg.Name, arg.Int)
		case trace.FloatValue:
			e = e.float(arg.Name, arg.Float)
		default:
			e = e.text(arg.Name, arg.Text)
		}
	}
	e = e.close()
	if s.StartNS == trace.Null {
		e = e.close()
		if w.untimed == nil {
			e = e[1:]
		}
		w.untimed = append(w.untimed, e...)
		return
	}
	w.put(e)
	if flow := cmp.Or(s.FlowOut, s.FlowIn); flow != 0 {
		phase = "s"
		if s.FlowOut == 0 {
			phase = "f"
		}
		w.put(w.event(phase, "launch").text("cat", "flow").text("bp", "e").number("id", int64(flow)).on(s.Track).micros("ts", s.StartNS))
	}
}

// sensorProcess is the made-up process that holds the counter tracks.
const sensorProcess = 1<<31 - 1

// sensors writes each series as a counter. Viewers plot every argument of a counter, so the parts of its name stand
// beside them.
func (w *writer) sensors() error {
	t, named := w.job.Trace, false
	return emit.Readings(w.job, func(s *trace.Sensor) {
		if !named {
			w.put(w.event("M", "process_name").number("pid", sensorProcess).open("args").text("name", "Sensors").close())
			named = true
		}
		w.put(w.event("C", emit.SensorName(t, s)).number("pid", sensorProcess).micros("ts", s.TimeNS).
			open("args").float("value", s.Value).close().
			open("sensor").text("host", t.Text(s.Host)).text("device", t.Text(s.Device)).
			text("name", t.Text(s.Name)).text("unit", t.Text(s.Unit)).close())
	})
}
