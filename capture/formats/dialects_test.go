package formats

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// folderOf takes names, each followed by the file's contents.
func folderOf(t *testing.T, pairs ...string) string {
	folder := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(folder, pairs[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pairs[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

const devicesQuery = `SELECT DISTINCT host, device, device_id, wave_size FROM queues q JOIN processes p ON p.id = process_id ORDER BY 1, 2`

func TestDevicesHaveTheirIdentity(t *testing.T) {
	nsight := fixture(t, "nsys.sql", "ALTER TABLE TARGET_INFO_GPU ADD busLocation DEFAULT '0000:3B:00.0'",
		"ALTER TABLE TARGET_INFO_GPU ADD threadsPerWarp DEFAULT 32")
	rocpd := fixture(t, "rocpd.sql", "ALTER TABLE rocpd_info_agent ADD extdata",
		`UPDATE rocpd_info_agent SET extdata = '{"domain": 1, "location_id": 38145, "wave_front_size": 64}' WHERE guid = 'a'`)
	agents := "Logical_Node_Id,Agent_Type,Name,Wave_Front_Size,Location_Id,Domain\n1,GPU,gfx1100,32,768,0\n"
	kernels := fixture(t, "rocprofv3/88_kernel_trace.csv")
	for input, want := range map[string]string{
		save(t, nsight):                                  "NULL|GPU 1: NVIDIA B|0000:3b:00.0|32",
		save(t, rocpd):                                   "node1|GPU 0: AMD Instinct|0001:95:00.1|64\nnode2|GPU 1: gfx90a|#1|NULL",
		save(t, fixture(t, "rocm.json")):                 "node7|GPU 2: AMD Instinct|#2|64",
		save(t, fixture(t, "intercept.json")):            "NULL|Example CPU|#0.0|NULL",
		save(t, fixture(t, "codexl.csv")):                "NULL|Tahiti1|NULL|NULL",
		save(t, "KernelName,gpu-id,wave_size\nk,2,64\n"): "NULL|GPU 2|#2|64",
		folderOf(t, "a/8_agent_info.csv", agents, "a/8_kernel_trace.csv", kernels, "b/8_kernel_trace.csv", kernels): "" +
			"a|GPU 0: gfx1100|0000:03:00.0|32\nb|Agent 1|#1|NULL",
		folderOf(t, "pmc_1/8_kernel_trace.csv", kernels, "pmc_2/9_kernel_trace.csv", kernels): "NULL|Agent 1|#1|NULL",
	} {
		expect(t, imported(t, input), devicesQuery, want)
	}
}

func TestPyTorchOnROCm(t *testing.T) {
	expect(t, imported(t, save(t, fixture(t, "rocm.json"))),
		"SELECT name, global_size, local_size, call_id FROM dispatches", "Cijk|4096x2x1|128x1x1|1\nattention|512x1x1|64x1x1|2",
		"SELECT kind, bytes, call_id FROM transfers", "download|8|3\nfill|256|4",
		"SELECT kernel, device, name, value FROM kernel_properties", "attention|GPU 2: AMD Instinct|local_bytes|2048",
		"SELECT DISTINCT pid FROM dispatches JOIN processes p ON p.id = process_id", "31", noticesQuery, "")
}

func TestRocprofTrace(t *testing.T) {
	expect(t, imported(t, save(t, fixture(t, "rocprof.json"))),
		dispatchesQuery, "0|saxpy(int, float*)|9150|12400|NULL|NULL|NULL|hip|GPU 1|Stream 3",
		transfersQuery, "upload|NULL|NULL|1101|3903", markersQuery, "solve|52|NULL|0|20000",
		"SELECT name, tid, args, start_ns FROM calls", "hipMemcpy|52|sizeBytes(64)|1001",
		"SELECT name, start_ns FROM barriers", "<barrier packet>|13000", noticesQuery, "")
}

func TestXLA(t *testing.T) {
	expect(t, imported(t, save(t, fixture(t, "xla.json"))),
		dispatchesQuery, "0|fusion_3|9000|16500|128x2x1|32x1x1|1|NULL|GPU 1|Stream 21",
		transfersQuery, "download|96|NULL|19000|21000\nfill|16|NULL|22000|23000",
		"SELECT name FROM markers", "jit_step\nPjitFunction(step)",
		"SELECT name, value FROM kernel_properties ORDER BY name", "local_bytes|192\nregisters|40", noticesQuery, "")
}

func TestInterceptLayerModes(t *testing.T) {
	const head = `[{"ph":"M","name":"clintercept_start_time","pid":4,"tid":0,"args":{"start_time":77}},
		{"ph":"M","name":"thread_name","pid":4,"tid":1.1,"args":{"name":"IOQ 0xa.0.1 Card (CL_DEVICE_TYPE_GPU)"}},
		{"ph":"X","pid":4,"tid":4,"name":"clEnqueueNDRangeKernel( clAdd )","ts":0,"dur":1,"args":{"id":6}}`
	const second = `,{"ph":"M","name":"thread_name","pid":4,"tid":10.1,"args":{"name":"OOQ 0xb.0.1 Card (CL_DEVICE_TYPE_GPU)"}}`
	const name = "clAdd SIMD16 GWS[ 64 x 2 ] LWS[ 8 x 1 ]"
	command := func(tid, stage string, ts int) string {
		return fmt.Sprintf(`,{"ph":"X","pid":4,"tid":%s,"name":"%s%s","ts":%d,"dur":2,"args":{"id":6}}`, tid, name, stage, ts)
	}
	stages := func(tid string) string {
		return command(tid, " (Queued)", 1) + command(tid, " (Submitted)", 3) + command(tid, " (Execution)", 5)
	}
	for events, want := range map[string]string{
		command("1.1", "", 5):                 "NULL|NULL|IOQ 0xa.0.1",
		command(`"`+name+`"`, "", 5):          "NULL|NULL|IOQ 0xa.0.1",
		second + command(`"`+name+`"`, "", 5): "NULL|NULL|Any queue",
		second + stages("1.10"):               "1000|3000|OOQ 0xb.0.1",
		stages(`"` + name + `"`):              "1000|3000|IOQ 0xa.0.1",
	} {
		expect(t, imported(t, save(t, head+events+"]")),
			`SELECT d.name, global_size, local_size, call_id, start_ns, end_ns, device, queued_ns, submit_ns, q.name
			FROM dispatches d JOIN queues q ON q.id = queue_id`, "clAdd|64x2x1|8x1x1|1|5000|7000|Card|"+want, markersQuery, "")
	}
}

func TestInterceptLayerOnAnIntelGPU(t *testing.T) {
	const events = `[{"ph":"M","name":"thread_name","pid":4,"tid":1.1,"args":{"name":"IOQ 0xa.0.1 Arc(TM) A770 (CL_DEVICE_TYPE_GPU) (F:0 I:0)"}},
		{"ph":"M","name":"thread_name","pid":4,"tid":2.1,"args":{"name":"IOQ 0xb.0.1 Arc(TM) A770 (CL_DEVICE_TYPE_GPU) (F:1 I:0)"}},
		{"ph":"M","name":"thread_name","pid":4,"tid":3.1,"args":{"name":"IOQ 0xc.1.0 Xeon (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU)"}},
		{"ph":"X","pid":4,"tid":2.1,"name":"clEnqueueMemcpyINTEL( MtoD; 64 bytes )","ts":0,"dur":1},
		{"ph":"X","pid":4,"tid":2.1,"name":"clEnqueueMemcpyINTEL( DtoH )","ts":2,"dur":1},
		{"ph":"X","pid":4,"tid":2.1,"name":"clEnqueueMemcpyINTEL( DtoD )","ts":4,"dur":1}]`
	expect(t, imported(t, save(t, events)), "SELECT DISTINCT device, device_type FROM queues", "Arc(TM) A770|gpu\nXeon|cpu",
		"SELECT kind, bytes FROM transfers", "upload|64\ndownload|NULL\ncopy|NULL")
}

func TestCountersOfOneNameAreToldApartByID(t *testing.T) {
	const events = `[{"ph":"C","name":"heap","id":"1","pid":4,"ts":0,"args":{"value":5}},
		{"ph":"C","name":"heap","id":"2","pid":4,"ts":0,"args":{"value":7}}]`
	expect(t, imported(t, save(t, events)), "SELECT name, value FROM sensors", "heap 1|5\nheap 2|7")
}

func TestSpansPairByNameAndTime(t *testing.T) {
	const spans = "SELECT name, tid, start_ns / 1000, end_ns / 1000 FROM markers ORDER BY 3"
	event := func(phase, name string, ts int) string {
		return fmt.Sprintf(`{"ph":"%s","name":"%s","cat":"c","id":9,"pid":1.0,"tid":2.0,"ts":%d}`, phase, name, ts)
	}
	events := []string{event("b", "read", 0), event("b", "decode", 2), event("e", "read", 4), event("e", "decode", 9)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 8 {
		expect(t, imported(t, save(t, "["+strings.Join(events, ",")+"]")), spans, "read|2|0|4\ndecode|2|2|9")
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	reversed := []string{event("E", "", 8), event("E", "", 5), event("B", "inner", 3), event("B", "outer", 0), event("E", "", -1e15)}
	expect(t, imported(t, save(t, "["+strings.Join(reversed, ",")+"]")), spans, "outer|2|0|8\ninner|2|3|5")
	expect(t, imported(t, save(t, "["+event("b", "start", 0)+","+event("e", "done", 1)+"]")), spans, "start|2|0|1")
}

func TestEarlyCodeXLTable(t *testing.T) {
	const table = "Method, ExecutionOrder, GlobalWorkSize, GroupWorkSize, KernelTime, LocalMem, MemTransferSize, Fetch\n" +
		"blur, 1, {  32;  32; 1}, {8; 8; 1}, 0.75, 512, , 3\nBufDeviceToHost, 2, , , , , 128, \n"
	for _, text := range []string{table, strings.ReplaceAll(table, ";", ""), strings.ReplaceAll(table, ";", ","), strings.ReplaceAll(table, ",", ";")} {
		expect(t, imported(t, save(t, text)),
			"SELECT name, end_ns, global_size, local_size FROM dispatches", "blur|750000|32x32x1|8x8x1",
			transfersQuery, "download|128|NULL|NULL|NULL", countersQuery, "0|Fetch|3")
	}
}

const averagedTable = "Dispatch_ID,GPU_ID,Kernel_Name,SQ_WAVES,Start_Timestamp,End_Timestamp\n0,3,blur,8.0,9007199254740993.5,9007199254741400.5\n"

func TestAveragedTimestamps(t *testing.T) {
	expect(t, imported(t, save(t, averagedTable)),
		"SELECT end_ns - start_ns FROM dispatches", "407", "SELECT message LIKE '%averages over several passes%' FROM notices", "1")
}

func TestTheRuntimesKernelsAreTransfers(t *testing.T) {
	kernels := strings.Replace(fixture(t, "rocprofv3/88_kernel_trace.csv"), "void fill<float, 4>(float*, int)", "__amd_rocclr_copyBuffer", 1)
	calls := strings.Replace(fixture(t, "rocprofv3/88_hip_api_trace.csv"), "hipLaunchKernel", "hipMemcpyDtoH", 1)
	counters := strings.Replace(fixture(t, "rocprofv3/88_counter_collection.csv"), "void fill<float, 4>(float*, int)", "__amd_rocclr_copyBuffer", 1)
	expect(t, imported(t, folderOf(t, "1_kernel_trace.csv", kernels, "1_hip_api_trace.csv", calls, "1_counter_collection.csv", counters)),
		"SELECT idx, kind, name FROM dispatches", "0|kernel|reduce(float const*, float*)",
		transfersQuery, "download|NULL|2|1500|1751", countersQuery, "0|L2CacheHit|87.5\n0|SQ_WAVES|64")
	expect(t, imported(t, save(t, kernels)), "SELECT kind FROM dispatches ORDER BY idx", "copy\nkernel")
}

func TestAToolsFolderOpensAsItsTraceDoes(t *testing.T) {
	const jax = "run/train/plugins/profile/2026_01_01/"
	xla, table, traced := fixture(t, "xla.json"), fixture(t, "rocprof.csv"), fixture(t, "rocprof.json")
	planes, database := "\x0a\x0b\x12\x09/host:CPU\x22\x04node", fixture(t, "nsys.sql")
	for folder, want := range map[string]string{
		folderOf(t, jax+"node.trace.json.gz", gzipped(xla), jax+"perfetto_trace.json.gz", gzipped(xla), jax+"node.xplane.pb", planes): "1",
		folderOf(t, "out.json", traced, "out.csv", table):                                               "1",
		folderOf(t, "out.json", strings.ReplaceAll(traced, "CPU HIP API", "none"), "out.csv", table):    "2",
		folderOf(t, "a/results.json", traced, "b/results.csv", table):                                   "3",
		folderOf(t, "pmc_perf.csv", averagedTable, "pmc_perf_0.csv", table, "timestamps.csv", table):    "1",
		folderOf(t, "t.json", xla, "t.json.gz", gzipped(xla), "old.sqlite", database[:len(database)/2]): "1",
	} {
		expect(t, imported(t, folder), "SELECT count(*) FROM dispatches", want)
	}
	if _, err := Find([]string{folderOf(t, "r.nsys-rep", "NVIDIA Tegra Profiler Report")}); err == nil || !strings.Contains(err.Error(), "nsys export") {
		t.Errorf("a folder with only a report gives %v", err)
	}
}
