package sensors

import (
	"path/filepath"
	"testing"
	"time"

	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

type countingOutput struct {
	source.Output
	w         *trace.Writer
	collected int64
}

func (o *countingOutput) Writer() *trace.Writer { return o.w }
func (o *countingOutput) Collected(n int64)     { o.collected += n }

func TestTheLastSecondsOutlastASlowSave(t *testing.T) {
	w, err := trace.Create(filepath.Join(t.TempDir(), "last.tdk"))
	if err != nil {
		t.Fatal(err)
	}
	defer w.Discard()
	clock := 10 * time.Second
	c := New(Options{KeepLast: 2 * time.Second, Alone: true}).(*collector)
	c.now = func() int64 { return int64(clock) }
	c.sampler = meter.Start(nil, time.Hour, c.now)
	c.waiting = []meter.Sample{{TimeNS: int64(7 * time.Second)}, {TimeNS: int64(9 * time.Second)}}
	out := &countingOutput{w: w}
	if err := c.Drain(out); err != nil {
		t.Fatal(err)
	}
	clock += time.Minute // while another collector closes
	if err := c.Close(out, nil); err != nil {
		t.Fatal(err)
	}
	if out.collected != 1 {
		t.Errorf("%d samples were stored, want the one of the last 2 s", out.collected)
	}
}
