package formats

import (
	"context"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const awkward = "=cmd|'/C calc'!A0 \"q\" \\ <script>alert(1)</script>,;\n\xff\x01é"

// everything builds a capture with a row of every kind that an export shows.
func everything(t testing.TB) *trace.Trace {
	return tracetest.Build(t, func(w *trace.Writer) {
		const null = trace.Null
		for key, value := range map[string]string{
			trace.MetaStartUnixNS: "1700000000123456789", trace.MetaDurationNS: "9000", trace.MetaApplication: "saxpy",
			trace.MetaCommand: "./saxpy -n,=1 'two words'", trace.MetaDirectory: "/lab", trace.MetaEnvironment: "A=1", trace.MetaHost: "lab",
		} {
			trace.Meta.Put(w, trace.MetaEntry{Key: key, Value: value})
		}
		trace.Processes.Put(w, trace.Process{PID: 40, Name: "saxpy", Host: "lab", Rank: null, Signal: null})
		trace.Processes.Put(w, trace.Process{PID: 40, Name: awkward, Rank: 1, ExitCode: null, Signal: 9, Run: 1})
		trace.Threads.Put(w, trace.Thread{Process: 1, TID: 41, Name: "worker"})
		trace.Queues.Put(w, trace.Queue{Process: 1, API: "opencl", Device: "A GPU", Name: "Queue 1", DeviceType: "gpu", DeviceID: "0000:3b:00.0", WaveSize: 64})
		trace.Queues.Put(w, trace.Queue{Process: 2, API: "vulkan", WaveSize: trace.Null, Device: awkward})
		trace.Codes.Put(w, trace.Code{Hash: "ab12", Language: "opencl-c", Source: "kernel void saxpy() {} // " + awkward, Binary: []byte{0, 1}})
		w.AddCall(&trace.Call{
			Process: 1, TID: 41, API: trace.APIOpenCL, Name: w.Str("clEnqueueNDRangeKernel"), ArgFormat: w.Str("queue=%x n=%d 007 5%%"),
			StartNS: 1001, EndNS: 1500, ResultName: w.Str("CL_SUCCESS"),
		}, 0xbeef, -3)
		w.AddCall(&trace.Call{Process: 1, TID: 41, API: trace.APIOpenCL, Name: w.Str("clFinish"), StartNS: 1500, EndNS: null, Result: null})
		first := trace.Dispatch{
			Process: 1, Index: 5, API: trace.APIOpenCL, Queue: 1, Kind: trace.KindKernel, Name: w.Str("saxpy"), Call: 1,
			QueuedNS: 1100, SubmitNS: 1200, StartNS: 2001, EndNS: 3003, Status: trace.StatusDone, Timing: trace.TimingMeasured,
			GlobalSize: w.Str("1024x1x1"), LocalSize: w.Str("64x1x1"), CodeHash: w.Str("ab12"),
		}
		overlapping, unfinished, draw := first, first, trace.Dispatches.Blank()
		overlapping.Index, overlapping.Name, overlapping.StartNS, overlapping.EndNS, overlapping.LocalSize = 6, w.Str(awkward), 2500, 4000, 0
		unfinished.Index, unfinished.StartNS, unfinished.EndNS, unfinished.Status = 7, null, null, trace.StatusUnfinished
		draw.Process, draw.Queue, draw.Index, draw.Kind, draw.Name, draw.StartNS, draw.EndNS = 2, 2, 0, trace.KindDraw, w.Str("sky"), 5000, 5000
		for _, d := range []trace.Dispatch{first, overlapping, draw, unfinished} {
			trace.Dispatches.Add(w, &d)
		}
		trace.Counters.Add(w, &trace.Counter{Dispatch: 1, Name: w.Str("Wavefronts"), Value: 16})
		trace.Counters.Add(w, &trace.Counter{Dispatch: 2, Name: w.Str(awkward), Value: 0.1})
		trace.Transfers.Add(w, &trace.Transfer{
			Process: 1, API: trace.APIOpenCL, Queue: 1, Kind: trace.KindUpload, Name: w.Str("clEnqueueWriteBuffer"), Bytes: 4096,
			QueuedNS: 10, SubmitNS: null, StartNS: 500, EndNS: 900, Status: trace.StatusDone,
		})
		trace.Markers.Add(w, &trace.Range{Process: 1, TID: 41, Name: w.Str("step"), StartNS: 1001, EndNS: 1500, QueuedNS: null, SubmitNS: null})
		trace.Barriers.Add(w, &trace.Range{Process: 1, TID: 41, Queue: 1, Name: w.Str("wait"), StartNS: 4000, EndNS: 4100, QueuedNS: 20, SubmitNS: 30})
		trace.Frames.Add(w, &trace.Frame{Process: 2, Index: 3, StartNS: 4000, EndNS: 8000})
		trace.Sensors.Add(w, &trace.Sensor{Host: w.Str("lab"), Device: w.Str("A GPU"), Name: w.Str("power"), Unit: w.Str("W"), TimeNS: 7, Value: 61.5})
		if err := analysis.Annotate(w); err != nil {
			t.Fatal(err)
		}
	})
}

func exporter(t testing.TB, name string) Export {
	return Export{Format: must[Exporter](t)(FindExporter(name, ""))}
}

func exported(t testing.TB, capture *trace.Trace, export Export) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out?put #1")
	if err := export.ToFile(t.Context(), capture, path); err != nil {
		t.Fatal(err)
	}
	return string(must[[]byte](t)(os.ReadFile(path)))
}

func validText(t *testing.T, capture *trace.Trace, query string) string {
	return strings.ToValidUTF8(tracetest.Query(t, capture, query), "\uFFFD")
}

func TestGoldenExports(t *testing.T) {
	semicolons, calls := exporter(t, "codexl"), exporter(t, "csv")
	semicolons.Separator, calls.Table = ';', "CALLS"
	capture := everything(t)
	for name, export := range map[string]Export{"codexl.csv": semicolons, "dispatches.csv": exporter(t, "csv"), "calls.csv": calls} {
		got, path := exported(t, capture, export), filepath.Join("testdata", "golden", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(string(must[[]byte](t)(os.ReadFile(path))), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		in := csv.NewReader(strings.NewReader(got))
		in.Comment = '#'
		if export.Separator != 0 {
			in.Comma = export.Separator
		}
		for _, row := range must[[][]string](t)(in.ReadAll()) {
			for _, cell := range row {
				if strings.HasPrefix(cell, "=") || !utf8.ValidString(cell) {
					t.Errorf("%s has the cell %q", name, cell)
				}
			}
		}
	}
}

func TestChromeComesBackTheSame(t *testing.T) {
	capture := everything(t)
	text := exported(t, capture, exporter(t, "chrome"))
	if !json.Valid([]byte(text)) || !utf8.ValidString(text) {
		t.Fatalf("not valid JSON:\n%s", text)
	}
	back := imported(t, save(t, text))
	for _, table := range strings.Fields("processes threads queues calls dispatches counters transfers markers barriers frames sensors") {
		expect(t, back, "SELECT * FROM "+table, validText(t, capture, "SELECT * FROM "+table))
	}
	const meta = "SELECT * FROM meta WHERE key != 'imported_from' ORDER BY key"
	expect(t, back, meta, validText(t, capture, meta))
}

func TestCodeXLComesBackWithItsDurations(t *testing.T) {
	capture := everything(t)
	const query = "SELECT name, end_ns - start_ns, global_size, local_size FROM dispatches ORDER BY process_id, idx"
	for _, separator := range ",;\t|" {
		export := exporter(t, "codexl")
		export.Separator = separator
		expect(t, imported(t, save(t, exported(t, capture, export))), query, validText(t, capture, query),
			"SELECT value FROM counters", "16\n0.1")
	}
}

func TestSQLiteHoldsWhatQueriesSee(t *testing.T) {
	for _, capture := range []*trace.Trace{everything(t), imported(t, save(t, manyEvents(200)))} {
		path := filepath.Join(t.TempDir(), "flat")
		if err := exporter(t, "sqlite").ToFile(t.Context(), capture, path); err != nil {
			t.Fatal(err)
		}
		db := must[*sql.DB](t)(sql.Open("sqlite3", path))
		defer db.Close()
		for _, table := range trace.Tables() {
			query := `SELECT ifnull(group_concat(quote("` + strings.Join(table.Columns, `") || quote("`) + `")), '') FROM ` + table.Name
			var got string
			if err := db.QueryRow(query).Scan(&got); err != nil || got != validText(t, capture, query) {
				t.Errorf("%s holds %q (%v), want %q", table.Name, got, err, validText(t, capture, query))
			}
		}
	}
}

func TestHTMLStandsAlone(t *testing.T) {
	page := exported(t, everything(t), exporter(t, "html"))
	for _, want := range []string{"<h1>saxpy</h1>", "<svg", "1.00 µs", "4.00 KiB", "kernel void saxpy()", "&lt;script&gt;", "SIGKILL"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, unwanted := range []string{"<script", "http:", "https:", "src=", "href=", "ZgotmplZ", "NaN", "\xff"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
	if long := exported(t, imported(t, save(t, manyEvents(20000))), exporter(t, "html")); len(long) > 300<<10 {
		t.Errorf("the page of a long capture has %d bytes", len(long))
	}
}

func TestEmptyCaptureExports(t *testing.T) {
	capture := tracetest.Build(t, func(*trace.Writer) {})
	for _, name := range strings.Fields("chrome perfetto csv sqlite codexl html") {
		if text := exported(t, capture, exporter(t, name)); text == "" || name == "chrome" && !json.Valid([]byte(text)) {
			t.Errorf("%s gave %q", name, text)
		}
	}
}

func TestFailedExportLosesNothing(t *testing.T) {
	capture := imported(t, save(t, manyEvents(10000)))
	for _, name := range strings.Fields("chrome perfetto csv sqlite codexl html") {
		ctx, cancel := context.WithCancel(t.Context())
		export := exporter(t, name)
		precious := exported(t, everything(t), export)
		output := save(t, precious)
		export.Progress = func(float64) { cancel() }
		if err := export.ToFile(ctx, capture, output); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
		expectUntouched(t, output, precious)
	}
	for output, want := range map[string]string{
		capture.Path(): "is the file being read", "/dev/full": "cannot write /dev/full: no space left",
		t.TempDir(): "is a directory", filepath.Join(t.TempDir(), "absent", "x"): "absent/x: no such file",
	} {
		if err := exporter(t, "chrome").ToFile(t.Context(), capture, output); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", output, err, want)
		}
	}
}

func TestAnExportSaysWhatItsFormatCannotHold(t *testing.T) {
	capture := tracetest.Build(t, func(w *trace.Writer) {
		trace.Dispatches.Add(w, new(trace.Dispatches.Blank()))
		for i, value := range []float64{1, math.NaN(), 2, math.NaN()} { // the last is the end of the series, and no gap
			trace.Sensors.Add(w, &trace.Sensor{Name: w.Str("power"), TimeNS: int64(i), Value: value})
		}
	})
	const gap = "the sensors have 1 gap, which this format cannot show: viewers hold the last value there"
	for format, want := range map[string][]string{
		"chrome":   {gap},
		"perfetto": {"this format leaves out 1 event that has no time; chrome and csv keep them", gap},
		"csv":      nil,
	} {
		var notices []string
		export := exporter(t, format)
		export.Notice = func(text string) { notices = append(notices, text) }
		if err := export.ToStream(t.Context(), capture, io.Discard); err != nil || !slices.Equal(notices, want) {
			t.Errorf("%s says %q, %v", format, notices, err)
		}
	}
}
