package cuda_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/analysis"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/report"
	"tracedeck/capture/sources/cuda"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/tabular"
	"tracedeck/internal/testkit"
)

// replay reads a spool that was recorded on a GPU. Of its plan it takes only the two ends, which count the processes
// and hold the clocks, so that the trigger's fields between them are free to change.
func replay(t *testing.T, scene string) *trace.Trace {
	t.Helper()
	const headBytes, tailBytes = 40, 32 + 2048 + 1024
	dir := filepath.Join(t.TempDir(), "spool")
	recording, err := spool.Create(dir, spool.Plan{})
	if err != nil {
		t.Fatal(err)
	}
	recording.Close()
	path := filepath.Join(dir, "plan")
	plan, errFresh := os.ReadFile(path)
	errUnpack := exec.Command("tar", "-C", dir, "--no-same-owner", "-xzf", testkit.Path("capture/sources/cuda/testdata", scene+".spool.tar.gz")).Run()
	recorded, err := os.ReadFile(path)
	if err = errors.Join(errFresh, errUnpack, err); err != nil {
		t.Fatal(err)
	}
	copy(plan, recorded[:headBytes])
	copy(plan[len(plan)-tailBytes:], recorded[len(recorded)-tailBytes:])
	if err := os.WriteFile(path, plan, 0o600); err != nil {
		t.Fatal(err)
	}
	if recording, err = spool.Open(dir); err != nil {
		t.Fatal(err)
	}
	defer recording.Close()
	return tracetest.Build(t, func(w *trace.Writer) {
		origin, _ := recording.Readings()
		r := recorder.New(recording, w, recorder.Options{Sources: []source.Source{cuda.Source}, OriginNS: origin.NS, Rebooted: true})
		defer r.Close()
		if err := errors.Join(r.Finish(func(int64) {}), r.Checkpoint(), analysis.Annotate(w, cuda.Calls)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestReplayTour(t *testing.T) {
	capture := replay(t, "tour")
	expectTour(t, capture)
	tracetest.Expect(t, capture, "SELECT (end_ns - start_ns) / 10000 FROM dispatches WHERE idx = 11", "1000")
	tracetest.Expect(t, capture, "SELECT remedy LIKE '%1024 threads%' FROM findings WHERE rule = 'failed_call'", "1")
	expectReport(t, capture, "occupancy", "43.1 KiB 0 B 5 31.2% shared memory")
}

// expectTour checks a capture of the scene "tour".
func expectTour(t *testing.T, capture *trace.Trace) {
	t.Helper()
	const graph = "first()|32x1x1|32x1x1|cudaGraphLaunch\nsecond()|64x1x1|32x1x1|cudaGraphLaunch\nfirst()|96x1x1|32x1x1|cudaGraphLaunch\n"
	const scale = "void scale<float>(float*, float)|65536x1x1|256x1x1|cudaLaunchKernel\n"
	const spin = "spin|1x1x1|1x1x1|cudaLaunchKernel"
	const graphTransfers = "\nfill|4096|cudaGraphLaunch\ncopy|4096|cudaGraphLaunch"
	for query, want := range map[string]string{
		"SELECT d.name, global_size, local_size, c.name FROM dispatches d JOIN calls c ON c.id = call_id ORDER BY idx": scale + scale + scale +
			"tiled|512x2x1|128x1x1|cudaLaunchKernel\n" + graph + graph + spin + "\n" + spin,
		"SELECT min(idx), max(idx), sum(d.start_ns >= c.start_ns AND d.end_ns > d.start_ns) FROM dispatches d JOIN calls c ON c.id = call_id": "0|11|12",
		"SELECT kind, bytes, c.name FROM transfers t JOIN calls c ON c.id = call_id WHERE t.end_ns > t.start_ns ORDER BY t.id": "fill|262144|cudaMemset\n" +
			"upload|262144|cudaMemcpy\ndownload|262144|cudaMemcpy" + graphTransfers + graphTransfers,
		"SELECT count(*) FROM transfers": "7",
		"SELECT q.name, q.api, device_type FROM dispatches JOIN queues q ON q.id = queue_id WHERE idx = 3":              "worker|cuda|gpu",
		"SELECT name FROM markers WHERE status = 'done' ORDER BY start_ns":                                              "scaling\nreplays",
		"SELECT name, args FROM calls WHERE result != 0":                                                                "cudaLaunchKernel|grid=1x1x1 block=4096x1x1 shared=0 stream=0x0",
		"SELECT count(*) FROM calls WHERE name = 'cudaMemcpy' AND args LIKE '%size=262144 kind=cudaMemcpyHostToDevice'": "1",
		"SELECT result_name FROM calls WHERE name = 'cudaStreamSynchronize'":                                            "cudaSuccess",
		"SELECT static_shared_bytes, dynamic_shared_bytes, registers > 0, limited_by FROM dispatches JOIN kernel_resources r " +
			"ON r.id = resources_id WHERE idx = 3": "4096|40000|1|shared memory",
		"SELECT occupancy = 1, limited_by FROM kernel_resources WHERE kernel LIKE '%scale%'": "1|threads",
		"SELECT count(*) FROM notices": "0",
	} {
		tracetest.Expect(t, capture, query, want)
	}
}

func TestReplayCounters(t *testing.T) {
	capture := replay(t, "copied")
	tracetest.Expect(t, capture, "SELECT name, timing, end_ns > start_ns FROM dispatches WHERE idx < 2", "copy|replayed|1\ncopy|replayed|1")
	tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT name) FROM counters", "21|7")
	tracetest.Expect(t, capture, "SELECT CAST(round(value / 1048576) AS INT) FROM counters WHERE name = 'bytes_read' AND dispatch_id = 2", "256")
	tracetest.Expect(t, capture, "SELECT message FROM findings WHERE rule = 'bound_by' ORDER BY 1",
		"copy is bound by memory.\nvoid scale<float>(float*, float) is bound by latency.")
	expectReport(t, capture, "counters", "copy 2 9,437,184 ")
}

func expectReport(t *testing.T, capture *trace.Trace, name, want string) {
	t.Helper()
	view, err := report.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	table, err := view.Table(capture)
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := table.Write(&text, tabular.Text); err != nil || !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
		t.Errorf("no %q in the view (%v):\n%s", want, err, &text)
	}
}
