package formats

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// fixture returns a file of testdata, or the database that a .sql file there makes.
func fixture(t testing.TB, name string, moreSQL ...string) string {
	t.Helper()
	text := must[[]byte](t)(os.ReadFile(filepath.Join("testdata", name)))
	if filepath.Ext(name) != ".sql" {
		return string(text)
	}
	path := filepath.Join(t.TempDir(), "fixture")
	db := must[*sql.DB](t)(sql.Open("sqlite3", path+"?_sync=OFF"))
	defer db.Close()
	must[sql.Result](t)(db.Exec("PRAGMA page_size = 512;" + string(text) + strings.Join(moreSQL, ";")))
	return string(must[[]byte](t)(os.ReadFile(path)))
}

// save writes a file under a name that says nothing of its kind.
func save(t testing.TB, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "in?put #1")
	if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func imported(t testing.TB, inputs ...string) *trace.Trace {
	t.Helper()
	output := filepath.Join(t.TempDir(), "out.tdk")
	if err := Import(t.Context(), inputs, output, nil); err != nil {
		t.Fatal(err)
	}
	return tracetest.Open(t, output)
}

// expect takes queries, each followed by its result.
func expect(t *testing.T, capture *trace.Trace, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		tracetest.Expect(t, capture, pair[0], pair[1])
	}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

const (
	dispatchesQuery = `SELECT idx, d.name, start_ns, end_ns, global_size, local_size, call_id, d.api, device, q.name
		FROM dispatches d JOIN queues q ON q.id = queue_id ORDER BY d.process_id, idx`
	transfersQuery = "SELECT kind, bytes, call_id, start_ns, end_ns FROM transfers"
	markersQuery   = "SELECT name, tid, queue_id, start_ns, end_ns FROM markers"
	countersQuery  = "SELECT idx, c.name, value FROM counters c JOIN dispatches d ON d.id = dispatch_id ORDER BY process_id, idx, c.name"
	startQuery     = "SELECT value FROM meta WHERE key = 'start_unix_ns'"
	noticesQuery   = "SELECT message FROM notices"
)

func TestPyTorch(t *testing.T) {
	text := fixture(t, "pytorch.json")
	relative := strings.NewReplacer("1700000000000000", "0", "17000000000000", "", "1700000000000", "").Replace(text)
	for name, contents := range map[string]string{
		"plain": text, "gzipped": gzipped(text), "marked": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"bare inf":   strings.Replace(text, `(GB/s)": 0`, `(GB/s)": inf`, 1),
		"base first": strings.Replace(relative, "{", `{"baseTimeNanoseconds": 1700000000000000000,`, 1),
		"base last":  strings.Replace(relative, `"traceName"`, `"baseTimeNanoseconds": 1700000000000000000, "traceName"`, 1),
		"long extra": strings.Replace(text, `"pytorch.json"`, `[{"a": "`+strings.Repeat(`]\"`, ingest.MaxRecordBytes/2)+`"}]`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, imported(t, save(t, contents)),
				dispatchesQuery, "0|gemm|400000|500000|16x16x1|16x16x1|2|cuda|GPU 0: NVIDIA T1000|Stream 7\n"+
					"1|relu<float>(float*, int)|300001|302501|512x2x1|128x1x1|1|cuda|GPU 1: NVIDIA T1000|Stream 7",
				transfersQuery, "download|4|NULL|600000|600000\nfill|64|NULL|610000|611000",
				markersQuery, "aten::relu|900|NULL|10000|210000\nforward|NULL|2|400000|611000",
				"SELECT pid, name, rank FROM processes", "900|python3|3",
				"SELECT tid, name FROM threads", "900|main",
				"SELECT start_ns, result FROM calls", "100500|NULL\n50000|NULL",
				"SELECT value FROM kernel_properties WHERE name = 'registers'", "16",
				startQuery, "1700000000000000000", noticesQuery, "")
		})
	}
}

func TestChromeEvents(t *testing.T) {
	expect(t, imported(t, save(t, `[
		{"ph":"B","name":"outer \u00e9\n","pid":1,"tid":"io","ts":"10"}, {"ph":"B","name":"C:\dir","pid":1,"tid":"io","ts":11},
		{"ph":"E","pid":1,"tid":"io","ts":12}, {"ph":"E","pid":1,"tid":2,"ts":13}, {"ph":"i","name":"tick","pid":1,"tid":2,"ts":14},
		{"ph":"b","name":"load","cat":"net","id":"0x1","pid":1,"tid":2,"ts":15}, {"ph":"e","cat":"net","id":"0x1","pid":1,"tid":3,"ts":17},
		{"ph":"X","name":"backwards","pid":1,"tid":2,"ts":18,"dur":-1}, {"ph":"C","name":"heap","pid":1,"ts":19,"args":{"used":1.5,"note":"x"}},
		{},]`)),
		markersQuery, "C:\\dir|-2|NULL|1000|2000\ntick|2|NULL|4000|4000\nload|2|NULL|5000|7000\nbackwards|2|NULL|8000|NULL\n"+
			"outer é\n|-2|NULL|0|NULL",
		"SELECT name, time_ns, value FROM sensors", "heap used|9000|1.5",
		"SELECT tid, name FROM threads", "-2|io",
		"SELECT count(*) FROM notices", "3", startQuery, "NULL")
}

func TestUnterminatedTrace(t *testing.T) {
	expect(t, imported(t, save(t, strings.TrimSpace(fixture(t, "intercept.json")))),
		dispatchesQuery, "0|saxpy|5250|12375|NULL|NULL|2|opencl|Example CPU|IOQ 0x5000.0.0",
		transfersQuery, "upload|NULL|1|1000|5000",
		"SELECT name, args FROM calls", "clEnqueueWriteBuffer|NULL\nclEnqueueNDRangeKernel|saxpy",
		"SELECT count(*) FROM notices WHERE message LIKE '%stops short%'", "1")
}

func TestEveryCutKeepsTheWholeEvents(t *testing.T) {
	const event = `{"ph":"X", "cat":"kernel","name":"a\"}b","pid":0,"tid":1,"ts":1.5,"dur":2,"args":{"grid":[1,2]}}`
	head := `{"traceEvents":[` + event
	for cut := 0; cut <= len(event); cut += 3 {
		expect(t, imported(t, save(t, head+",\n"+event[:cut])), "SELECT count(*) FROM dispatches", fmt.Sprint(1+cut/len(event)))
	}
	packed := gzipped(head + strings.Repeat(","+event, 50000))
	expect(t, imported(t, save(t, packed[:len(packed)/2])), "SELECT count(*) BETWEEN 10000 AND 40000 FROM dispatches", "1")
}

func TestNsight(t *testing.T) {
	expect(t, imported(t, save(t, fixture(t, "nsys.sql"))),
		dispatchesQuery, "0|scale(float*)|220|290|320x6x1|32x2x1|2|cuda|GPU 1: NVIDIA B|Stream 7",
		transfersQuery, "upload|4096|1|110|140",
		markersQuery, "step|501|NULL|90|400\nready|501|NULL|95|95",
		"SELECT name, result FROM calls", "cudaMemcpy|0\ncudaLaunchKernel|0\ncudaLaunchKernel|9",
		"SELECT pid, p.name, tid, t.name FROM processes p, threads t", "500|scale|501|main",
		startQuery, "1700000000123456789")
	bare := fixture(t, "nsys.sql", "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL", "DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME",
		"DROP TABLE CUPTI_ACTIVITY_KIND_MEMCPY", "DROP TABLE NVTX_EVENTS")
	expect(t, imported(t, save(t, bare)), "SELECT value LIKE '%no events%' FROM meta WHERE key = 'empty_reason'", "1")
}

func TestRocpd(t *testing.T) {
	version4 := []string{
		"ALTER TABLE kernels RENAME agent_abs_index TO agent_absolute_index", "ALTER TABLE counters_collection RENAME value TO pmc_value",
		"ALTER TABLE counters_collection RENAME counter_name TO pmc_name", "ALTER TABLE counters_collection RENAME TO kernel_pmc_events",
	}
	for _, changes := range [][]string{nil, version4} {
		expect(t, imported(t, save(t, fixture(t, "rocpd.sql", changes...))),
			dispatchesQuery, "0|transpose(float*, int)|1200|1950|1024x1024x1|16x16x1|2|hip|GPU 0: AMD Instinct|Queue 1\n"+
				"0|transpose(float*, int)|2000|2800|1024x1024x1|16x16x1|NULL|hip|GPU 1: gfx90a|Stream 4",
			transfersQuery, "upload|4194304|1|200|800", markersQuery, `step "1"|71|NULL|0|4000`,
			countersQuery, "0|SQ_WAVES|16384\n0|SQ_WAVES|128",
			"SELECT pid, name, host FROM processes", "70|transpose|node1\n70|transpose|node2")
	}
}

func TestRocprofv3Folder(t *testing.T) {
	expect(t, imported(t, "testdata/rocprofv3", "testdata/rocprofv3/88_kernel_trace.csv"),
		dispatchesQuery, "0|void fill<float, 4>(float*, int)|1500|1751|64x32x1|8x8x1|2|hip|GPU 0: AMD Radeon|Queue 1\n"+
			"1|reduce(float const*, float*)|2002|2503|4096x1x1|256x1x1|3|hip|GPU 0: AMD Radeon|Stream 2",
		countersQuery, "0|SQ_WAVES|32\n1|L2CacheHit|87.5\n1|SQ_WAVES|64",
		transfersQuery, "upload|NULL|1|100|800", markersQuery, "solve|88|NULL|950|9000", "SELECT pid FROM processes", "88")
	expect(t, imported(t, "testdata/rocprofv3/88_counter_collection.csv"),
		"SELECT idx, start_ns, timing, global_size FROM dispatches", "0|NULL|NULL|2048x1x1\n1|NULL|NULL|4096x1x1")
}

func TestARunInTwoFormsCountsOnce(t *testing.T) {
	database, kernels := fixture(t, "rocpd.sql"), fixture(t, "rocprofv3/88_kernel_trace.csv")
	converted := "Guid," + strings.ReplaceAll(strings.TrimSpace(kernels), "\n", "\na,")
	const counts = "SELECT count(*), (SELECT count(*) FROM notices) FROM dispatches"
	expect(t, imported(t, folderOf(t, "node/88_results.db", database, "node/88_kernel_trace.csv", kernels)), counts, "2|1")
	expect(t, imported(t, folderOf(t, "node/88_results.db", database, "converted/out_kernel_trace.csv", converted)), counts, "2|1")
	expect(t, imported(t, folderOf(t, "node/70_results.db", database, "node/88_kernel_trace.csv", kernels)), counts, "4|0")
}

func TestAFileAndALinkToItCountOnce(t *testing.T) {
	folder := folderOf(t, "monday.json", fixture(t, "xla.json"))
	if err := os.Symlink("monday.json", filepath.Join(folder, "latest.json")); err != nil {
		t.Skip(err) // Windows lets few users make one
	}
	expect(t, imported(t, folder), "SELECT count(*) FROM dispatches", "1")
}

func TestCodeXLTrace(t *testing.T) {
	expect(t, imported(t, save(t, strings.Replace(strings.ReplaceAll(fixture(t, "codexl.atp"), "\n", "\r\n"), "\n", "", 9))),
		dispatchesQuery, "0|copy<float, 2>|10000|10750|256x1x1|64x1x1|NULL|hsa|gfx803|Queue 0\n"+
			"1|saxpy|6000|8500|32x32x1|NULL|3|opencl|Ellesmere|Queue 1",
		transfersQuery, "upload|4096|2|2300|3900", markersQuery, "launch|300|NULL|4500|9100\nwhole run|300|NULL|0|11000",
		"SELECT group_concat(result) FROM calls", "0,0,0,-54,0",
		"SELECT args FROM calls WHERE id = 1", "0x0000000002001000;CL_MEM_READ_WRITE;4096;NULL;CL_SUCCESS",
		"SELECT value FROM meta WHERE key = 'command'", "/lab/saxpy 1024", noticesQuery, "")
}

func TestRefusals(t *testing.T) {
	kernels, database := fixture(t, "rocprofv3/88_kernel_trace.csv"), fixture(t, "nsys.sql")
	for _, c := range []struct{ contents, want string }{
		{"", "it is empty"},
		{"a,b\n1,2\n", "it reads its own captures; Nsight"},
		{"MINI\x01\x00\x00\x00" + strings.Repeat("\x00", 64), "AMD memory trace"},
		{"NVIDIA Tegra Profiler Report 2024", "nsys export"},
		{fixture(t, "rocprofv3/88_kernel_stats.csv"), "only rocprof's totals"},
		{database[:len(database)/2], "truncated"},
		{gzipped(database), "unpack it"},
		{`[{"ph":"X","ts":"soon"}]`, `ts is "soon", which is no time`},
		{`[{"ph":"X","ts":1}][{"ph":"X","ts":1}]`, "more after the end"},
		{gzipped(`[{"ph":"X","name":"` + strings.Repeat("n", ingest.MaxRecordBytes) + `"}]`), "limit of 16 MiB"},
		{gzipped(kernels + strings.Repeat("n", 2*ingest.MaxRecordBytes)), "limit of 16 MiB"},
		{strings.Replace(kernels, "9007199254742003", "9.0072E+15", 1), `line 2: Start_Timestamp is "9.0072E+15", which a spreadsheet has rounded`},
		{strings.Replace(kernels, "Kernel_Name", "Kernel", 1), "has no column Kernel_Name"},
		{strings.Replace(kernels, "End_Timestamp", "End", 1), "only one of the columns"},
		{"Method,ExecutionOrder,Time\nk,1,2,5\nk,2,3,5\n", "line 2: the header has 3 columns and this row more"},
		{"Method;ExecutionOrder;Time\nk;1;1.250\n", `line 2: Time is "1.250", which may have a decimal mark or a thousands separator`},
	} {
		output := save(t, "precious")
		err := Import(t.Context(), []string{save(t, c.contents)}, output, nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "in?put #1") {
			t.Errorf("%.50q: got %v, want the file's name and %q", c.contents, err, c.want)
		}
		expectUntouched(t, output, "precious")
	}
}

func expectUntouched(t *testing.T, path, contents string) {
	t.Helper()
	if left := must[[]os.DirEntry](t)(os.ReadDir(filepath.Dir(path))); len(left) != 1 || string(must[[]byte](t)(os.ReadFile(path))) != contents {
		t.Errorf("the file was changed, or something was left beside it: %v", left)
	}
}

func TestImportNeverReplacesItsInput(t *testing.T) {
	input := save(t, fixture(t, "rocprof.csv"))
	if err := Import(t.Context(), []string{filepath.Dir(input)}, input, nil); err == nil {
		t.Error("the import succeeded")
	}
	expectUntouched(t, input, fixture(t, "rocprof.csv"))
}

// manyEvents has kernels in reverse order, each before its call, and more than fit in memory at once.
func manyEvents(launches int) string {
	var text strings.Builder
	text.WriteString("[")
	for n := launches; n > 0; n-- {
		fmt.Fprintf(&text, `{"ph":"X","cat":"kernel","name":"k%d","pid":0,"tid":7,"ts":%d5,"dur":1,"args":{"correlation":%d}},`, n%7, n, n)
		fmt.Fprintf(&text, `{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":%d0,"dur":1,"args":{"correlation":%d}},`, n, n)
	}
	return text.String() + "]"
}

func TestLongImport(t *testing.T) {
	input, output := save(t, manyEvents(20000)), filepath.Join(t.TempDir(), "out.tdk")
	var shares []float64
	if err := Import(t.Context(), []string{input}, output, func(share float64) { shares = append(shares, share) }); err != nil {
		t.Fatal(err)
	}
	if len(shares) < 10 || !slices.IsSorted(shares) || shares[len(shares)-1] != 1 {
		t.Errorf("progress went %v", shares)
	}
	expect(t, tracetest.Open(t, output), `SELECT count(*) FROM dispatches d JOIN calls c ON c.id = call_id
		WHERE d.start_ns = c.start_ns + 5000 AND c.start_ns = idx * 10000`, "20000")

	for _, stopAt := range []float64{0.2, 0.8} {
		ctx, cancel := context.WithCancel(t.Context())
		output := save(t, "precious")
		err := Import(ctx, []string{input}, output, func(share float64) {
			if share > stopAt {
				cancel()
			}
		})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled at %v: got %v", stopAt, err)
		}
		expectUntouched(t, output, "precious")
	}
}

func TestRealFiles(t *testing.T) {
	const folder = "../../../shared/samples"
	if _, err := os.Stat(folder); err != nil {
		t.Skip("there are no real files in", folder)
	}
	for name, want := range map[string]string{
		"rocprofv3_kernel_trace.csv": "7|795453", "rocprof_v1_results.csv": "56|9025354",
		"kineto_cuda_alexnet.json.gz": "79|10692000", "nsys_2024.6_nvfuser.sqlite": "19|393539", "kineto_mi300_bert.json.gz": "60|388344",
	} {
		expect(t, imported(t, filepath.Join(folder, name)), "SELECT count(*), sum(end_ns - start_ns) FROM dispatches", want)
	}
}
