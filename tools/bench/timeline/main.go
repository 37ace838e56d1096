// Command timeline measures how fast a huge capture opens and draws, against the flat SQLite export of the same
// events and against a capture a hundred times smaller.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"fyne.io/fyne/v2/test"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/formats"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/views/timeline"
)

const fewEvents = 100_000

var (
	events = flag.Int("events", 10_000_000, "the `number` of events in the large capture")
	keep   = flag.String("keep", "", "a `folder` in which the captures stay for the next run")
)

func main() {
	test.NewApp()
	benchkit.Main(run)
}

func run(scratch string) error {
	folder := cmp.Or(*keep, scratch)
	large, small := filepath.Join(folder, fmt.Sprint(*events, ".tdk")), filepath.Join(folder, fmt.Sprint(fewEvents, ".tdk"))
	flat := large + ".sqlite"
	err := errors.Join(ensure(large, func() error { return generate(large, *events) }),
		ensure(small, func() error { return generate(small, fewEvents) }), ensure(flat, func() error { return export(large, flat) }))
	if err != nil {
		return err
	}
	few, err := open(small)
	if err != nil {
		return err
	}
	many, err := measureOpening(large, flat)
	if err == nil {
		measureFrames(many, few)
	}
	return err
}

func ensure(path string, create func() error) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return create()
}

func export(capture, output string) error {
	t, err := trace.Open(capture)
	if err != nil {
		return err
	}
	defer t.Close()
	format, err := formats.FindExporter("sqlite", "")
	if err != nil {
		return err
	}
	return formats.Export{Format: format}.ToFile(context.Background(), t, output)
}

// opened is a capture on show.
type opened struct {
	index  *lanes.Index
	scene  *timeline.Scene
	canvas paint.Canvas
}

func open(path string) (*opened, error) {
	t, err := trace.Open(path)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	index, err := lanes.Build(context.Background(), t)
	if err != nil {
		return nil, err
	}
	o := &opened{index: index, scene: timeline.NewScene(index)}
	o.draw()
	return o, nil
}

func (o *opened) draw() time.Duration {
	return processorTime(func() {
		o.canvas.Reset(1920, 1080, 1, theme.Current())
		o.scene.Draw(&o.canvas)
	})
}

// scan reads the least that a timeline needs of each event: its id, lane, name and times.
func scan(path string) error {
	db, err := sql.Open("sqlite3", path)
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.Query(`SELECT id, tid, name, start_ns, end_ns FROM calls
		UNION ALL SELECT id, queue_id, name, start_ns, end_ns FROM dispatches
		UNION ALL SELECT id, queue_id, kind, start_ns, end_ns FROM transfers
		UNION ALL SELECT id, tid, name, start_ns, end_ns FROM markers`)
	if err != nil {
		return err
	}
	defer rows.Close()
	var id, lane, startNS, endNS int64
	var name string
	for rows.Next() && err == nil {
		err = rows.Scan(&id, &lane, &name, &startNS, &endNS)
	}
	return errors.Join(err, rows.Err())
}

func heapBytes() int64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// peakHeap returns by how much the heap grew at most while work ran, garbage included.
func peakHeap(work func()) int64 {
	debug.FreeOSMemory()
	before, peak, done := heapBytes(), int64(0), make(chan struct{})
	go func() { work(); close(done) }()
	for {
		select {
		case <-done:
			return max(peak, heapBytes()) - before
		case <-time.After(2 * time.Millisecond):
			peak = max(peak, heapBytes())
		}
	}
}

// measureOpening sets elapsed time against the scan's processor time, so a busy machine can only lower the ratio.
func measureOpening(capture, flat string) (o *opened, err error) {
	var opening, working []time.Duration
	var peak int64
	for range 5 {
		o = nil
		peak = max(peak, peakHeap(func() {
			began := time.Now()
			working = append(working, allProcessorTime(func() { o, err = open(capture) }))
			opening = append(opening, time.Since(began))
		}))
		if err != nil {
			return nil, err
		}
	}
	scanning, fastest := processorTime(func() { err = scan(flat) }), slices.Min(opening)
	fmt.Printf("opening %s events to the first frame: %v, scanning the flat export: %v, %.1fx faster\n",
		units.Count(o.index.Events), fastest, scanning, float64(scanning)/float64(fastest))
	fmt.Printf("opening's processor time on all cores together: %v, %.1fx less than the scan's\n",
		benchkit.Median(working), float64(scanning)/float64(benchkit.Median(working)))
	fmt.Printf("peak memory: %.1f bytes an event\n", float64(peak)/float64(o.index.Events))
	return o, err
}

// look shows about a number of events, or all if there are fewer, at a place from 0 to 1.
func (o *opened) look(shown int64, place float64) {
	whole := float64(o.index.EndNS - o.index.StartNS)
	length := whole * min(1, float64(shown)/float64(o.index.Events))
	start := float64(o.index.StartNS) + place*(whole-length)
	o.scene.Span = timeline.Span{StartNS: start, EndNS: start + length}
}

// measureFrames takes turns between the captures, and moves on each frame so that none finds its events in a cache.
func measureFrames(many, few *opened) {
	const frames = 41
	for shown := int64(*events); shown >= 10; shown /= 10 {
		var large, small []time.Duration
		for frame := range frames {
			many.look(shown, float64(frame)/frames)
			few.look(shown, float64(frame)/frames)
			large, small = append(large, many.draw()), append(small, few.draw())
		}
		fmt.Printf("a 1920x1080 frame with %10s events in view: %v against %v, %.2fx\n",
			units.Count(shown), benchkit.Median(large), benchkit.Median(small), float64(benchkit.Median(large))/float64(benchkit.Median(small)))
	}
}
