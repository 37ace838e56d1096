package trace_test

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// addRows adds a call and a reading for each number, with a checkpoint after every so many.
func addRows(t *testing.T, w *trace.Writer, count, every int64) {
	for n := int64(1); n <= count; n++ {
		w.AddCall(&trace.Call{ArgFormat: w.Str("n=%d"), StartNS: n}, n)
		trace.Sensors.Add(w, &trace.Sensor{TimeNS: n})
		if n%every == 0 {
			must(t, w.Checkpoint([]byte("state")))
		}
	}
}

func create(t *testing.T) *trace.Writer {
	w, err := trace.Create(filepath.Join(t.TempDir(), "a.tdk"))
	must(t, err)
	return w
}

func publish(t *testing.T, w *trace.Writer) string {
	path, err := w.Publish(filepath.Join(filepath.Dir(w.Path()), "a.tdk"), false)
	must(t, err)
	return path
}

// interrupt goes on from the last checkpoint, as a recovery does.
func interrupt(t *testing.T, w *trace.Writer) *trace.Writer {
	w.Close()
	w, _, err := trace.Resume(w.Path())
	must(t, err)
	return w
}

const countRows = `SELECT count(*), count(DISTINCT time_ns), max(time_ns) FROM sensors
	UNION ALL SELECT count(*), count(DISTINCT id), sum(args = 'n=' || start_ns) FROM calls`

func TestEveryRowBeforeACheckpointSurvivesOnce(t *testing.T) {
	for _, c := range [][3]int64{{25, 10, 20}, {17_000, 1000, 17_000}, {16_999, 1000, 16_000}} {
		w := create(t)
		addRows(t, w, c[0], c[1])
		tracetest.Expect(t, tracetest.Open(t, publish(t, interrupt(t, w))), countRows, fmt.Sprintf("%d|%[1]d|%[1]d\n%[1]d|%[1]d|%[1]d", c[2]))
	}
}

func TestFrequentCheckpointsLeaveTheFileAsSmall(t *testing.T) {
	var sizes []int64
	for _, every := range []int64{10, math.MaxInt64} {
		w := create(t)
		addRows(t, w, 3000, every)
		path := publish(t, w)
		tracetest.Expect(t, tracetest.Open(t, path), countRows, "3000|3000|3000\n3000|3000|3000")
		db, err := sql.Open("sqlite3", path)
		must(t, err)
		var blocks int
		must(t, db.QueryRow("SELECT count(*) FROM blocks").Scan(&blocks))
		must(t, db.Close())
		info, err := os.Stat(path)
		must(t, err)
		if sizes = append(sizes, info.Size()); blocks != 2 {
			t.Errorf("there are %d blocks", blocks)
		}
	}
	if sizes[0] > sizes[1]+4096 {
		t.Errorf("the sizes are %v", sizes)
	}
}

func TestARecoveryFindsWhatIsInAWindow(t *testing.T) {
	w := create(t)
	var window trace.Window
	for ns := range int64(10) {
		window.Add(w, ns, func() { trace.Sensors.Add(w, &trace.Sensor{TimeNS: ns}) })
		window.Forget(w, ns-2)
	}
	must(t, w.Checkpoint([]byte("state")))
	tracetest.Expect(t, tracetest.Open(t, publish(t, interrupt(t, w))), "SELECT time_ns FROM sensors", "7\n8\n9")
}
