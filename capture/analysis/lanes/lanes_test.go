package lanes

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

func outline(x *Index) string {
	var out strings.Builder
	for _, lane := range x.Lanes {
		fmt.Fprintf(&out, "%s / %s / %s:", lane.Group.Title, lane.Track.Title, lane.Title)
		for depth, row := range lane.Rows {
			for i := range row.Len() {
				e := row.At(i)
				fmt.Fprintf(&out, " %s%s %d-%d%s%s", strings.Repeat(">", depth), x.Text(e.Label), e.StartNS, e.EndNS,
					only("!", e.Label&Failed != 0), only("?", e.Label&Unfinished != 0))
			}
		}
		if lane.Series != nil {
			fmt.Fprint(&out, " ", lane.Series.Scan(Window{0, 100, 4}, nil), lane.Series.Unit)
		}
		out.WriteString("\n")
	}
	return out.String()
}

func TestBuildPlacesEveryKindOfEvent(t *testing.T) {
	const null = trace.Null
	capture := tracetest.Build(t, func(w *trace.Writer) {
		w.SetMetaInt(trace.MetaDurationNS, 100)
		p := trace.Processes.Put(w, trace.Process{PID: 7, Name: "demo", Rank: null})
		q := trace.Queues.Put(w, trace.Queue{Process: p, Device: "chip"})
		trace.Threads.Put(w, trace.Thread{Process: p, TID: 7, Name: "main"})
		for _, c := range []trace.Call{{StartNS: 5, EndNS: 6, Result: -5}, {StartNS: 90, EndNS: null, Result: null}} {
			c.Process, c.TID, c.API, c.Name = p, 7, trace.APIOpenCL, w.Str("call")
			w.AddCall(&c)
		}
		for _, m := range [][2]int64{{20, 30}, {10, 20}, {10, 50}} {
			trace.Markers.Add(w, &trace.Range{Process: p, TID: 7, Name: w.Str("m"), StartNS: m[0], EndNS: m[1]})
		}
		for _, d := range []trace.Dispatch{
			{StartNS: 50, EndNS: 75, Status: trace.StatusDone},
			{StartNS: 0, EndNS: 25, Status: trace.StatusDone},
			{StartNS: null, EndNS: null, QueuedNS: 80, Status: trace.StatusUnfinished},
			{StartNS: null, EndNS: null, QueuedNS: 81, Status: trace.StatusDone},
		} {
			d.Process, d.Queue, d.Name = p, q, w.Str("k")
			id := trace.Dispatches.Add(w, &d)
			trace.Counters.Add(w, &trace.Counter{Dispatch: id, Name: w.Str("waves"), Value: float64(id)})
		}
		trace.Transfers.Add(w, &trace.Transfer{Process: p, StartNS: null, EndNS: null, QueuedNS: null})
		for _, s := range [][2]int64{{60, 9}, {0, 5}, {99, 7}} {
			trace.Sensors.Add(w, &trace.Sensor{Device: w.Str("chip"), Name: w.Str("power"), Unit: w.Str("W"), TimeNS: s[0], Value: float64(s[1])})
		}
	})
	x, err := Build(t.Context(), capture)
	if err != nil {
		t.Fatal(err)
	}
	want := `demo · pid 7 / Queue 1 · chip / Kernels: k 0-25 k 50-75 k 80-80?
demo · pid 7 / Thread 7 · main / Markers: m 10-50 >m 10-20 >m 20-30
demo · pid 7 / Thread 7 · main / Calls: call 5-6! call 90-100?
Counters of dispatches /  / waves: [{2 2} {+Inf -Inf} {1 1} {+Inf -Inf}]
chip /  / power: [{5 5} {5 5} {5 9} {7 9}]W
`
	if got := outline(x); got != want || x.Untimed != 2 || x.Events != 8 || x.StartNS != 0 || x.EndNS != 100 {
		t.Errorf("%d events and %d untimed from %d to %d:\n%s\nwant:\n%s", x.Events, x.Untimed, x.StartNS, x.EndNS, got, want)
	}
}

func laneOf(events []Event) *Lane {
	spans := newSpans(&Lane{})
	for _, e := range events {
		spans.Add(e)
	}
	spans.finish()
	return spans.lane
}

func someEvents(t *rapid.T) []Event {
	events := make([]Event, rapid.IntRange(1, 100).Draw(t, "count"))
	longest := rapid.SampledFrom([]int64{0, 5, 3000}).Draw(t, "longest")
	for i := range events {
		start := rapid.Int64Range(0, 2000).Draw(t, "start")
		events[i] = Event{start, start + rapid.Int64Range(0, longest).Draw(t, "length"), uint32(i + 1), 1}
	}
	return events
}

func TestRowsKeepEveryEventWithoutOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := someEvents(t)
		got := make([]Event, len(events))
		for _, row := range laneOf(events).Rows {
			for i := range row.Len() {
				if got[row.At(i).ID-1] = *row.At(i); i > 0 && row.At(i).StartNS < row.At(i-1).EndNS {
					t.Fatalf("%v overlaps %v", row.At(i), row.At(i-1))
				}
				if at := row.Nearest(row.At(i).StartNS, 0); at < 0 || row.At(at).StartNS != row.At(i).StartNS {
					t.Fatalf("%v is not found at its start", row.At(i))
				}
			}
		}
		if !slices.Equal(got, events) {
			t.Fatalf("the rows hold %v", got)
		}
	})
}

func TestScanShowsEveryEventAndAllItsTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row, start := laneOf(someEvents(t)).Rows[0], float64(rapid.IntRange(-100, 2000).Draw(t, "from"))+0.5
		w := Window{start, start + float64(rapid.IntRange(1, 9000).Draw(t, "span")), rapid.IntRange(1, 50).Draw(t, "columns")}
		var picture Picture
		row.Scan(w, nil, &picture)
		p := w.projection()
		var want, got float64
		touched := make([]bool, w.Columns)
		for i := range row.Len() {
			if from, to := p.at(row.At(i).StartNS), p.at(row.At(i).EndNS); to >= 0 && from < p.width {
				want += min(to, p.width) - max(from, 0)
				for x, last := p.columns(from, to); x <= last; x++ {
					touched[x] = true
				}
			}
		}
		for x, column := range picture.Columns {
			if got += float64(column.Busy); column.Empty() == touched[x] {
				t.Fatalf("column %d is %+v", x, column)
			}
		}
		if math.Abs(got-want) > 1e-3 {
			t.Fatalf("busy for %v columns, want %v", got, want)
		}
	})
}

func TestStepVisitsTheMarksInOrderOfTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := &Index{Lanes: []*Lane{laneOf(someEvents(t)), laneOf(someEvents(t))}}
		x.Lanes[1].order = 1
		marks, _ := x.mark(t.Context(), "", func(e *Event) bool { return e.ID%3 == 1 })
		var at Place
		for rank := 1; rank <= marks.Count; rank++ {
			next := marks.Step(at, true)
			if marks.Rank(next) != rank || rank > 1 && (marks.Step(next, false) != at || next.Event().StartNS < at.Event().StartNS) {
				t.Fatalf("step %d leads to %+v, of rank %d", rank, next.Event(), marks.Rank(next))
			}
			at = next
		}
		if marks.Rank(marks.Step(at, true)) != 1 {
			t.Fatal("the last mark does not lead to the first")
		}
	})
}

func TestOneFailureOrMatchShowsAmongMany(t *testing.T) {
	events := make([]Event, 3*chunkEvents)
	for i := range events {
		events[i] = Event{int64(i) * 10, int64(i)*10 + 9, uint32(i), 1}
	}
	events[100].Label, events[9000].Label = 2|Failed, 3
	x := &Index{Lanes: []*Lane{laneOf(events)}}
	marks, _ := x.MarkIDs(t.Context(), "", 9000)
	var picture Picture
	x.Lanes[0].Rows[0].Scan(Window{0, 1e6, 20}, marks, &picture)
	if c := picture.Columns; c[0].Label != 2|Failed || c[0].Marked || c[1].Label != 3 || !c[1].Marked {
		t.Errorf("the columns are %+v", c[:3])
	}
}

func TestDepthIsBounded(t *testing.T) {
	events := make([]Event, 3*MaxRows)
	for i := range events {
		events[i] = Event{StartNS: int64(i), EndNS: 1e6}
	}
	x := &Index{Lanes: []*Lane{laneOf(events)}}
	x.measure()
	if rows := x.Lanes[0].Rows; len(rows) != MaxRows || rows[MaxRows-1].Len() != 2*MaxRows+1 || x.CutShort != 2*MaxRows {
		t.Errorf("%d rows, the last with %d events, of which %d are cut short", len(rows), rows[len(rows)-1].Len(), x.CutShort)
	}
}

func TestTheLastValueLastsToTheEnd(t *testing.T) {
	s := &Series{levels: make([][]reading, 1)}
	s.Set(10, 4096)
	s.finish(100)
	if columns := s.Scan(Window{0, 100, 10}, nil); !columns[0].Empty() || columns[9].Max != 4096 {
		t.Errorf("the columns are %v", columns)
	}
}
