// Package details reads all that a capture knows about one event, and shows it in a panel with the ways on from it.
package details

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/api"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
)

// Field is one fact.
type Field struct {
	Name, Value string
	Tone        theme.Tone
	// Long gives the field a line to itself.
	Long bool
}

// Facts describes an event, or something else that has a name and fields.
type Facts struct {
	Event viewer.Event
	Name  string
	// Kind says what sort of thing it is.
	Kind   string
	Fields []Field
	// Call is the call that the event came from, or 0.
	Call     trace.ID
	CodeHash string
}

// Add appends a field, unless it has no value.
func (f *Facts) Add(name, value string) { f.addToned(name, value, theme.Plain) }

func (f *Facts) addToned(name, value string, tone theme.Tone) {
	if value != "" && value != units.Missing {
		f.Fields = append(f.Fields, Field{Name: name, Value: value, Tone: tone})
	}
}

// AddTimes appends a duration, a start and an end, as far as they are known.
func (f *Facts) AddTimes(startNS, endNS int64) {
	f.Add("Duration", units.Duration(trace.Duration(startNS, endNS)))
	f.Add("Start", units.Instant(startNS))
	f.Add("End", units.Instant(endNS))
}

// Text spells all the facts, one to a line.
func (f *Facts) Text() string {
	lines := []string{f.Name}
	for _, field := range f.Fields {
		lines = append(lines, field.Name+": "+field.Value)
	}
	return strings.Join(lines, "\n") + "\n"
}

// Read gathers the facts about an event. It is too slow for the UI thread.
func Read(t *trace.Trace, event viewer.Event) (Facts, error) {
	r := reader{Facts: Facts{Event: event}, Trace: t}
	r.Add("Id", strconv.FormatInt(int64(event.ID), 10))
	var err error
	switch event.Table {
	case trace.Calls.Name():
		err = r.call()
	case trace.Dispatches.Name():
		err = r.dispatch()
	case trace.Transfers.Name():
		err = r.transfer()
	case trace.Markers.Name():
		err = r.span(trace.Markers, "marker")
	case trace.Barriers.Name():
		err = r.span(trace.Barriers, "barrier")
	default:
		err = fmt.Errorf("the timeline does not show %s", event.Table)
	}
	return r.Facts, err
}

type reader struct {
	Facts
	*trace.Trace
	device string // as the driver names it
}

// Result spells what a call returned, with the code's name where the capture has it.
func Result(t *trace.Trace, apis *api.Set, c *trace.Call) (string, theme.Tone) {
	text, name := strconv.FormatInt(c.Result, 10), t.Text(c.ResultName)
	switch {
	case c.EndNS == trace.Null && c.StartNS != trace.Null:
		return "never returned", theme.Warning
	case c.Result == trace.Null:
		return cmp.Or(name, units.Missing), theme.Quiet
	case c.Result == 0:
		return cmp.Or(name, text), theme.Quiet
	case name != "":
		text = name + " (" + text + ")"
	}
	if apis.Failed(c) {
		return text, theme.Bad
	}
	return text, theme.Plain
}

// StatusTone is the tone for the status of a dispatch or a transfer.
func StatusTone(status trace.Str) theme.Tone {
	switch status {
	case trace.StatusFailed:
		return theme.Bad
	case trace.StatusUnfinished:
		return theme.Warning
	}
	return theme.Quiet
}

func (r *reader) call() error {
	c, err := trace.Calls.Get(r.Trace, r.Event.ID)
	if err != nil {
		return err
	}
	r.Name, r.Kind = r.Trace.Text(c.Name), r.Trace.Text(c.API)+" call"
	r.AddTimes(c.StartNS, c.EndNS)
	apis, err := api.Read(r.Trace)
	if err != nil {
		return err
	}
	result, tone := Result(r.Trace, apis, &c)
	r.addToned("Result", result, tone)
	r.thread(c.TID)
	args, err := r.CallArgs(c.ID)
	if text := args.String(); text != "" {
		r.Fields = append(r.Fields, Field{Name: "Arguments", Value: text, Long: true})
	}
	return err
}

func (r *reader) thread(tid int64) {
	if tid != trace.Null {
		r.Add("Thread", strconv.FormatInt(tid, 10))
	}
}

// command adds what all work on a queue has.
func (r *reader) command(queue trace.ID, status trace.Str, queuedNS, submitNS, startNS int64) error {
	if status != trace.StatusDone {
		r.addToned("Status", r.Trace.Text(status), StatusTone(status))
	}
	if startNS == trace.Null {
		r.Add("Queued", units.Instant(queuedNS))
	}
	r.Add("Queued to start", units.Duration(trace.Duration(queuedNS, startNS)))
	r.Add("Submitted to start", units.Duration(trace.Duration(submitNS, startNS)))
	queues, err := trace.Queues.Find(r.Trace, "id", strconv.FormatInt(int64(queue), 10))
	for _, q := range queues {
		r.Add("Queue", lanes.QueueLabel(q))
		r.Add("Device", analysis.DeviceName(q.Device, q.DeviceID, false))
		r.device = q.Device
	}
	return err
}

func (r *reader) dispatch() error {
	d, err := trace.Dispatches.Get(r.Trace, r.Event.ID)
	if err != nil {
		return err
	}
	text := r.Trace.Text
	r.Name = text(cmp.Or(d.Name, d.Kind))
	r.Kind = text(d.API) + " " + text(d.Kind)
	r.Call = d.Call
	r.CodeHash = text(d.CodeHash)
	r.AddTimes(d.StartNS, d.EndNS)
	if d.Timing != trace.TimingMeasured {
		r.addToned("Timing", text(d.Timing), theme.Warning)
	}
	r.Add("Global size", text(d.GlobalSize))
	r.Add("Local size", text(d.LocalSize))
	if d.Index != trace.Null && r.Meta(trace.MetaImportedAs) == "" {
		r.Add("To record it alone", fmt.Sprintf("--dispatches %d:%d", d.Index, d.Index+1))
	}
	return errors.Join(r.command(d.Queue, d.Status, d.QueuedNS, d.SubmitNS, d.StartNS), r.properties(), r.resources(d.Resources),
		trace.Counters.Each(r.Trace, func(c *trace.Counter) {
			if c.Dispatch == d.ID {
				r.Add(text(c.Name), units.Quantity(c.Value, ""))
			}
		}))
}

func (r *reader) resources(id trace.ID) error {
	rows, err := trace.KernelResources.Find(r.Trace, "id", strconv.FormatInt(int64(id), 10))
	for _, row := range rows {
		r.Add("Registers", units.Count(row.Registers))
		r.Add("Shared memory", units.Bytes(row.StaticSharedBytes+row.DynamicSharedBytes))
		r.Add("Private memory", units.Bytes(row.PrivateBytes))
		r.Add("Theoretical occupancy", units.Percent(row.Occupancy))
		r.Add("Occupancy limited by", row.LimitedBy)
	}
	return err
}

var propertyTitles = map[string]string{
	"preferred_group_multiple": "Group multiple", "max_group_size": "Largest group",
	"local_bytes": "Local memory", "private_bytes": "Private memory",
}

func (r *reader) properties() error {
	properties, err := trace.KernelProperties.Find(r.Trace, "kernel", r.Name)
	for _, p := range properties {
		value := units.Count(p.Value)
		if strings.HasSuffix(p.Name, "_bytes") {
			value = units.Bytes(p.Value)
		}
		if p.CodeHash == r.CodeHash && (p.Device == "" || p.Device == r.device) {
			r.Add(cmp.Or(propertyTitles[p.Name], p.Name), value)
		}
	}
	return err
}

// Bandwidth is that of a transfer. A map has none, as it need not move anything.
func Bandwidth(x *trace.Transfer) float64 {
	if x.Kind == trace.KindMap {
		return units.Bandwidth(trace.Null, 0)
	}
	return units.Bandwidth(x.Bytes, trace.Duration(x.StartNS, x.EndNS))
}

func (r *reader) transfer() error {
	x, err := trace.Transfers.Get(r.Trace, r.Event.ID)
	if err != nil {
		return err
	}
	r.Name = r.Trace.Text(x.Kind)
	r.Kind = r.Trace.Text(x.API) + " transfer"
	r.Call = x.Call
	r.AddTimes(x.StartNS, x.EndNS)
	r.Add("Size", units.Bytes(x.Bytes))
	r.Add("Bandwidth", units.Rate(Bandwidth(&x)))
	r.Add("Command", r.Trace.Text(x.Name))
	return r.command(x.Queue, x.Status, x.QueuedNS, x.SubmitNS, x.StartNS)
}

func (r *reader) span(table *trace.Events[trace.Range], kind string) error {
	m, err := table.Get(r.Trace, r.Event.ID)
	if err != nil {
		return err
	}
	r.Name, r.Kind, r.Call = r.Trace.Text(m.Name), kind, m.Call
	r.AddTimes(m.StartNS, m.EndNS)
	r.thread(m.TID)
	return r.command(m.Queue, m.Status, m.QueuedNS, m.SubmitNS, m.StartNS)
}
