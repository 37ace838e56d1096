package pprof_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	runtimepprof "runtime/pprof"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"tracedeck/capture/formats"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

func importFiles(t *testing.T, contents ...[]byte) (*trace.Trace, error) {
	t.Helper()
	var paths []string
	for _, data := range contents {
		paths = append(paths, filepath.Join(t.TempDir(), "profile"))
		if err := os.WriteFile(paths[len(paths)-1], data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := formats.Import(t.Context(), paths, paths[0]+".tdk", nil); err != nil {
		return nil, err
	}
	return tracetest.Open(t, paths[0]+".tdk"), nil
}

func TestGoroutineProfileOfThisTest(t *testing.T) {
	var packed bytes.Buffer
	if err := runtimepprof.Lookup("goroutine").WriteTo(&packed, 0); err != nil {
		t.Fatal(err)
	}
	unpacker, _ := gzip.NewReader(bytes.NewReader(packed.Bytes()))
	plain, _ := io.ReadAll(unpacker)
	capture, err := importFiles(t, packed.Bytes(), plain)
	if err != nil {
		t.Fatal(err)
	}
	tracetest.Expect(t, capture, "SELECT name, unit FROM cpu_events", "goroutine|count")
	tracetest.Expect(t, capture, "SELECT total_weight FROM functions WHERE name LIKE '%."+t.Name()+"'", "2")
	tracetest.Expect(t, capture, "SELECT count(time_ns), count(DISTINCT process_id) FROM cpu_samples", "0|2")

	if _, err := importFiles(t, plain[:len(plain)-5]); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("a profile that is cut short gives %v", err)
	}
}

func TestValuesAndBareAddresses(t *testing.T) {
	encode := func(value int64) []byte {
		mapping := &pprof.Mapping{ID: 1, Start: 0x7000, Limit: 0x9000, Offset: 0x1000, File: "/opt/libx.so"}
		location := &pprof.Location{ID: 1, Mapping: mapping, Address: 0x7010}
		p := pprof.Profile{
			SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
			Sample:     []*pprof.Sample{{Location: []*pprof.Location{location}, Value: []int64{3, value}}, {Value: []int64{1, 10}}},
			Mapping:    []*pprof.Mapping{mapping}, Location: []*pprof.Location{location},
		}
		var out bytes.Buffer
		if err := p.Write(&out); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	capture, err := importFiles(t, encode(30))
	if err != nil {
		t.Fatal(err)
	}
	tracetest.Expect(t, capture, "SELECT name, self_samples, self_weight FROM functions", "libx.so+0x1010|3|30\n[unknown]|1|10")
	if _, err := importFiles(t, encode(-30)); err == nil || !strings.Contains(err.Error(), "negative values") {
		t.Errorf("a difference gives %v", err)
	}
}

func TestGperftools(t *testing.T) {
	const libraries = "00007000-00009000 r-xp 00001000 00:00 0 /opt/libx.so\n"
	words := []uint64{0, 3, 0, 1000, 0, 5, 2, 0x7010, 0x7101, 2, 2, 0x7020, 0x7101, 0, 1, 0}
	var wide, narrow []byte
	for _, word := range words {
		wide, narrow = binary.LittleEndian.AppendUint64(wide, word), binary.LittleEndian.AppendUint32(narrow, uint32(word))
	}
	const functions = "SELECT name, self_samples, total_weight FROM functions ORDER BY name"
	for _, data := range [][]byte{wide, narrow} {
		capture, err := importFiles(t, append(data, libraries...))
		if err != nil {
			t.Fatal(err)
		}
		tracetest.Expect(t, capture, functions, "libx.so+0x1010|5|5000000\nlibx.so+0x1020|2|2000000\nlibx.so+0x1100|0|7000000")
	}
	for data, want := range map[string]string{
		string(wide[:12*8]): "5000000",
		"heap profile: 1: 64 [2: 96] @ heapprofile\n1: 64 [2: 96] @ 0x7010\n\nMAPPED_LIBRARIES:\n" + libraries: "64",
	} {
		capture, err := importFiles(t, []byte(data))
		if err != nil {
			t.Fatal(err)
		}
		tracetest.Expect(t, capture, "SELECT sum(self_weight) FROM functions", want)
	}
}
