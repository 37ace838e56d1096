// Package perfetto writes a capture as a Perfetto trace: a sequence of protobuf packets with track events. It needs
// so few of Perfetto's messages that it writes their fields by number.
package perfetto

import (
	"cmp"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// The field numbers, from perfetto_trace.proto, each named for its message and field.
const (
	tracePacket = 1

	packetTimestamp, packetSequenceID, packetTrackEvent, packetInternedData = 8, 10, 11, 12
	packetSequenceFlags, packetTrackDescriptor                              = 13, 60

	trackUUID, trackName, trackProcess, trackThread, trackParentUUID, trackCounter = 1, 2, 3, 4, 5, 8
	processPID, processName                                                        = 1, 6
	threadPID, threadTID, threadName                                               = 1, 2, 5
	counterUnitName                                                                = 6

	eventCategoryIIDs, eventAnnotations, eventType, eventNameIID, eventTrackUUID = 3, 4, 9, 10, 11
	eventDoubleCounterValue, eventFlowIDs, eventTerminatingFlowIDs               = 44, 47, 48
	annotationNameIID, annotationInt, annotationDouble, annotationString         = 1, 4, 5, 6

	internedCategories, internedEventNames, internedAnnotationNames = 1, 2, 3
	internedIID, internedName                                       = 1, 2
)

// The values of TrackEvent.type and TracePacket.sequence_flags.
const (
	sliceBegin, sliceEnd, counterValue = 1, 2, 4
	stateCleared, needsState           = 1, 2
)

// message is an encoded protobuf message.
type message []byte

func (m message) varint(field protowire.Number, n int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) fixed(field protowire.Number, bits uint64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), bits)
}

func (m message) text(field protowire.Number, text string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), strings.ToValidUTF8(text, "\uFFFD"))
}

func (m message) nested(field protowire.Number, inner message) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), inner)
}

type internKey struct {
	field protowire.Number
	text  string
}

type writer struct {
	job *emit.Job
	// zeroNS is the capture's time at the trace's 0, since Perfetto has no times before that.
	zeroNS   int64
	lastUUID int64
	untimed  int64
	iids     map[internKey]int64
	// interned holds the strings that the next packet must introduce. The others are buffers to use again.
	interned, event, annotation, packet message
}

// Export writes the trace. Its times count from the start of the capture, and events with no time are left out.
func Export(j *emit.Job) error {
	layout, err := emit.Arrange(j)
	if err != nil {
		return err
	}
	firstReadingNS, _, err := trace.Sensors.Bounds(j.Trace, "time_ns")
	if err != nil {
		return err
	}
	w := &writer{job: j, zeroNS: layout.EarliestNS, iids: map[internKey]int64{}}
	if firstReadingNS != trace.Null {
		w.zeroNS = min(w.zeroNS, firstReadingNS)
	}
	w.put(message{}.varint(packetSequenceFlags, stateCleared))
	uuids := w.describe(layout)
	if err := layout.Slices(func(s *emit.Slice) { w.slice(s, uuids[s.Track.Index]) }); err != nil {
		return err
	}
	if w.untimed > 0 {
		events := units.Counted(w.untimed, "event that has", "events that have")
		j.Notice("this format leaves out " + events + " no time; chrome and csv keep them")
	}
	return w.sensors()
}

func (w *writer) put(packet message) {
	w.packet = packet.varint(packetSequenceID, 1)
	_, _ = w.job.Out.Write(message(w.job.Out.AvailableBuffer()).nested(tracePacket, w.packet)) // the error sticks
}

// track adds a track with the fields given, and returns its uuid.
func (w *writer) track(fields message) int64 {
	w.lastUUID++
	w.put(message{}.nested(packetTrackDescriptor, fields.varint(trackUUID, w.lastUUID)))
	return w.lastUUID
}

func (w *writer) describe(layout *emit.Layout) (uuids []int64) {
	parents := map[*emit.Process]int64{}
	for _, p := range layout.Processes {
		parents[p] = w.track(message{}.nested(trackProcess, message{}.varint(processPID, p.Number).text(processName, p.Name)))
	}
	for _, track := range layout.Tracks {
		fields := message{}.varint(trackParentUUID, parents[track.Process]).text(trackName, track.Name)
		if track.TID == track.Number {
			fields = message{}.nested(trackThread,
				message{}.varint(threadPID, track.Process.Number).varint(threadTID, track.TID).text(threadName, track.Name))
		}
		uuids = append(uuids, w.track(fields))
	}
	return uuids
}

func (w *writer) intern(field protowire.Number, text string) int64 {
	iid, known := w.iids[internKey{field, text}]
	if !known {
		iid = int64(len(w.iids) + 1)
		w.iids[internKey{field, text}] = iid
		w.interned = w.interned.nested(field, message{}.varint(internedIID, iid).text(internedName, text))
	}
	return iid
}

func (w *writer) putEvent(ns int64, event message) {
	w.event = event
	packet := w.packet[:0].varint(packetTimestamp, ns-w.zeroNS).varint(packetSequenceFlags, needsState).nested(packetTrackEvent, event)
	if len(w.interned) > 0 {
		packet, w.interned = packet.nested(packetInternedData, w.interned), w.interned[:0]
	}
	w.put(packet)
}

func (w *writer) slice(s *emit.Slice, uuid int64) {
	if s.StartNS == trace.Null {
		w.untimed++
		return
	}
	event := w.event[:0].varint(eventType, sliceBegin).varint(eventTrackUUID, uuid).
		varint(eventNameIID, w.intern(internedEventNames, cmp.Or(s.Name, s.Category))).
		varint(eventCategoryIIDs, w.intern(internedCategories, s.Category))
	for _, arg := range s.Args {
		w.annotation = w.annotation[:0].varint(annotationNameIID, w.intern(internedAnnotationNames, arg.Name))
		switch arg.Type {
		case trace.IntValue:
			w.annotation = w.annotation.varint(annotationInt, arg.Int)
		case trace.FloatValue:
			w.annotation = w.annotation.fixed(annotationDouble, math.Float64bits(arg.Float))
		default:
			w.annotation = w.annotation.text(annotationString, arg.Text)
		}
		event = event.nested(eventAnnotations, w.annotation)
	}
	if s.FlowOut != 0 {
		event = event.fixed(eventFlowIDs, uint64(s.FlowOut))
	}
	if s.FlowIn != 0 {
		event = event.fixed(eventTerminatingFlowIDs, uint64(s.FlowIn))
	}
	w.putEvent(s.StartNS, event)
	if s.EndNS != trace.Null {
		w.putEvent(max(s.EndNS, s.StartNS), w.event[:0].varint(eventType, sliceEnd).varint(eventTrackUUID, uuid))
	}
}

func (w *writer) sensors() error {
	t, uuids := w.job.Trace, map[emit.Series]int64{}
	return emit.Readings(w.job, func(s *trace.Sensor) {
		series := emit.SeriesOf(s)
		if uuids[series] == 0 {
			uuids[series] = w.track(message{}.text(trackName, emit.SensorName(t, s)).
				nested(trackCounter, message{}.text(counterUnitName, t.Text(s.Unit))))
		}
		w.putEvent(s.TimeNS, w.event[:0].varint(eventType, counterValue).varint(eventTrackUUID, uuids[series]).
			fixed(eventDoubleCounterValue, math.Float64bits(s.Value)))
	})
}
