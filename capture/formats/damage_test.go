package formats

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const droppedQuery = "SELECT value FROM meta WHERE key = 'dropped_events'"

func kernelEvent(ts, dur, correlation int) string {
	return fmt.Sprintf(`{"cat":"kernel","name":"k","ph":"X","pid":0,"tid":7,"ts":%d,"dur":%d,"args":{"stream":7,"correlation":%d}}`,
		ts, dur, correlation)
}

func TestAMalformedEventCostsOnlyItself(t *testing.T) {
	for event, name := range map[string]string{
		`{"ph":"X","name":"open "a.txt" now","ts":1,"dur":1}`:           `open "a.txt" now`,
		`{"name":"f("x", 1)","ph":"X","ts":1,"dur":1}`:                  `f("x", 1)`,
		`{"ph":"X","name":"odd","ts":1,"args":{"in":["5" disk", [1]]}}`: "odd",
		`{"ph":"X","name":"{"k": "v", "n": [{"a": 1}]}","ts":1}`:        "",
		`{"ph":"X","name":"C:\dir\","ts":1}`:                            "",
		`{"ph":"X","name":"cut`:                                         "",
		`{"ph":"X","ts":1,"args":{"a":1`:                                "",
		`{"ph":"X","ts":1,"args":{"a":[1,2`:                             "",
		`{"ph":"X","ts":"soon"}`:                                        "",
		`Segmentation fault`:                                            "",
	} {
		good := kernelEvent(5, 1, 0)
		dropped := "NULL"
		if name == "" {
			dropped = "1"
		}
		head := `{"traceEvents":[` + good + ",\n"
		capture := imported(t, save(t, head+event+",\n"+good+`],"host_name":"node"}`))
		expect(t, capture, "SELECT count(*) FROM dispatches", "2", "SELECT name FROM markers", name, droppedQuery, dropped,
			fmt.Sprintf("SELECT message LIKE '%%: 1. The first is at byte %d,%%' FROM notices", len(head)), "1",
			"SELECT value FROM meta WHERE key = 'host'", "node")
	}
}

func TestReadingGoesOnAfterDamageAtTheEdges(t *testing.T) {
	good, bad := kernelEvent(5, 1, 0), `{"name":"{"a": 1}","ph":"X","ts":1}`
	for text, dropped := range map[string]string{
		`{"traceEvents":[` + good + "," + bad + `],"host_name":"node"}`:              "1",
		`{"traceEvents":[` + bad + "," + bad + "," + good + `],"host_name":"node"}`:  "2",
		`{"note":{"a":"5" disk"},"traceEvents":[` + good + `],"host_name":"node"}`:   "NULL",
		`{"traceEvents":[` + good + `],"traceName":"a "b".json","host_name":"node"}`: "NULL",
	} {
		expect(t, imported(t, save(t, text)), "SELECT host FROM dispatches JOIN processes p ON p.id = process_id", "node",
			droppedQuery, dropped, "SELECT count(*) FROM notices", "1")
	}
}

func TestUnescapedQuotesInATable(t *testing.T) {
	const header = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n"
	row := func(name string) string { return `"MARKER_CORE_API","` + name + "\",3,3,1,10,20\n" }
	for _, name := range []string{`read "x"`, `{"a": "b", "c": 1}`, `5" disk`, `a","b`, `x",1,2`, "two\nlines", "two\n\"lines\" here"} {
		expect(t, imported(t, save(t, header+row(name)+row("next"))), "SELECT name, end_ns FROM markers", name+"|10\nnext|10")
	}
}

func TestAMalformedRowCostsOnlyItself(t *testing.T) {
	kernels := fixture(t, "rocprofv3/88_kernel_trace.csv")
	const count = "SELECT count(*) FROM dispatches"
	for _, c := range []struct{ contents, query, want, notice string }{
		{kernels[:len(kernels)-40], count, "1", "left out: 1. The first is line 3: the header has 22 columns and this row 11"},
		{strings.Replace(kernels, "\n", "\n\"KERNEL_DISPATCH\",\"Age\n", 1), count, "2", "left out: 1. The first is line 2: the row's quotes"},
		{kernels + ",,,,,,,,,,,,,,,,,,,,,sum\n", count, "2", "line 4: Kernel_Name is empty"},
		{strings.Replace(kernels, "4096", "many", 1), "SELECT global_size FROM dispatches", "NULL\n64x32x1", `line 2: Grid_Size_X is "many"`},
		{strings.Replace(kernels, "9007199254742504", "18446744073709551615", 1), "SELECT end_ns FROM dispatches", "NULL\n251", "too large"},
		{strings.Replace(fixture(t, "rocprof.csv"), "12.5", "#DIV/0!", 1), "SELECT count(value) FROM counters", "3", `VALUBusy is "#DIV/0!"`},
		{strings.Replace(fixture(t, "codexl.atp"), "700005700", "soon", 1), "SELECT count(*) FROM calls", "4", "line 21: the entry is incomplete"},
	} {
		expect(t, imported(t, save(t, c.contents)), c.query, c.want,
			"SELECT instr(message, '"+strings.ReplaceAll(c.notice, "'", "''")+"') > 0 FROM notices", "1")
	}
	header, rows, _ := strings.Cut(kernels, "\n")
	packed := gzipped(header + "\n" + strings.Repeat(rows, 10000))
	expect(t, imported(t, save(t, packed[:len(packed)/2])), "SELECT count(*) > 1000 FROM dispatches", "1",
		"SELECT count(*) FROM notices WHERE message LIKE '%stops short%'", "1")
}

func TestImpossibleTimesAreDoubted(t *testing.T) {
	const times, durationQuery = "SELECT start_ns / 1000, end_ns / 1000 FROM dispatches", "SELECT value / 1000 FROM meta WHERE key = 'duration_ns'"
	for _, c := range []struct {
		first, second, want, duration, notices string
	}{
		{kernelEvent(0, 3e6, 1), kernelEvent(50, 20, 2), "0|NULL\n50|70", "70", "1"},
		{kernelEvent(0, 3e6, 2), kernelEvent(2e6, 20, 1), "NULL|NULL\n0|20", "20", "1"},
		{kernelEvent(0, 3e6, 1), kernelEvent(50, 20, 1), "0|3000000\n50|70", "3000000", "0"}, // branches of one graph
		{strings.Replace(kernelEvent(0, 3e6, 1), "stream", "s", 1), strings.Replace(kernelEvent(50, 20, 2), "stream", "s", 1), "0|3000000\n50|70", "3000000", "0"},
		{kernelEvent(0, 80, 1), kernelEvent(50, 20, 2), "0|80\n50|70", "80", "0"},
		{kernelEvent(0, 9e15, 1), kernelEvent(50, 20, 2), "0|NULL\n50|70", "70", "1"},
	} {
		expect(t, imported(t, save(t, "["+c.first+","+c.second+"]")), times, c.want, durationQuery, c.duration,
			"SELECT count(*) FROM notices", c.notices)
	}
}

func TestSmallFilesCannotExhaustMemory(t *testing.T) {
	long := gzipped(strings.Repeat("n", 8<<20)) // gzip members can be joined
	repeated := func(before func(n int) string, after string) string {
		text := gzipped(`[{"ph":"i"}`)
		for n := range 200 {
			text += gzipped(before(n)) + long + gzipped(after)
		}
		return text
	}
	const view = "DROP TABLE StringIds; CREATE VIEW StringIds AS "
	for name, c := range map[string]struct{ contents, want string }{
		"names":      {repeated(func(n int) string { return fmt.Sprint(`,{"ph":"i","name":"`, n) }, `"}`), "MiB of memory"},
		"threads":    {repeated(func(n int) string { return fmt.Sprint(`,{"ph":"i","tid":"`, n) }, `"}`), "MiB of memory"},
		"open spans": {repeated(func(int) string { return `,{"ph":"B","ts":1,"args":"` }, `"}`), "MiB of memory"},
		"samples":    {gzipped("\x0a\x04\x08\x01\x10\x02" + strings.Repeat("\x12\x00", 2<<20)), "MiB of memory"},
		"endless view": {
			fixture(t, "nsys.sql", view+"WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 'x' AS value FROM n"),
			"table StringIds",
		},
		"wide view": {
			fixture(t, "nsys.sql", view+"SELECT 1 AS id, zeroblob(8e6) AS value FROM sqlite_master, sqlite_master"), "far more than the file holds",
		},
	} {
		err := Import(t.Context(), []string{save(t, c.contents)}, filepath.Join(t.TempDir(), "out.tdk"), nil)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.200v, want %q", name, err, c.want)
		}
	}
}
