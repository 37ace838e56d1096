package vulkan_test

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

func TestReusedCommandBuffer(t *testing.T) {
	capture := recordLikeBare(t, newUser(t, validation), nil, program(t, "compute"), "reused")
	const barrier = "barrier|compute shader + transfer to compute shader + transfer|"
	for query, want := range map[string]string{
		timed: "60|60",
		tree + " WHERE e.id <= 13 ORDER BY e.id": lines(
			"submit|vkQueueSubmit|NULL", "label|outer|vkQueueSubmit", "kernel|spin|outer", barrier+"outer", "label|inner|outer",
			"kernel|spin|inner", barrier+"outer", "kernel|spin|vkQueueSubmit", barrier+"vkQueueSubmit", "copy|vkCmdCopyBuffer|vkQueueSubmit",
			"fill|vkCmdFillBuffer|vkQueueSubmit", "upload|vkCmdUpdateBuffer|vkQueueSubmit", barrier+"vkQueueSubmit"),
		"SELECT idx, global_size, local_size FROM dispatches WHERE idx >= 57":                               lines("57|32x2x1|32x2x1", "58|NULL|32x2x1", "59|96x2x1|32x2x1"),
		"SELECT kind, sum(bytes), count(end_ns) FROM transfers GROUP BY kind":                               lines("copy|20480|20", "fill|10240|20", "upload|160|20"),
		"SELECT count(DISTINCT start_ns) FROM dispatches":                                                   "60",
		"SELECT name FROM queues":                                                                           "main queue",
		"SELECT DISTINCT c.name, d.start_ns >= c.start_ns FROM dispatches d JOIN calls c ON c.id = call_id": "vkQueueSubmit|1",
		"SELECT stage, hex(substr(binary, 1, 4)) FROM pipeline_stages JOIN code ON hash = code_hash":        "compute|03022307",
		"SELECT count(*) FROM queue_events e JOIN queue_events p ON p.id = e.parent_id " +
			"WHERE e.start_ns < p.start_ns OR e.end_ns > p.end_ns": "0",
		"SELECT count(*) FROM notices":          "0",
		"SELECT constants FROM pipeline_stages": "0=32",
		"SELECT count(*) FROM findings WHERE severity != 'info' AND rule IN ('failed_call', 'leaked_objects')": "0",
	} {
		tracetest.Expect(t, capture, query, want)
	}
}

func TestEveryDispatchIsTimed(t *testing.T) {
	for scene, want := range map[string]string{"repeated": "12|12", "threads": "4800|4800", "abandoned": "3|3", "killed": "3|3"} {
		t.Run(scene, func(t *testing.T) {
			capture := recordLikeBare(t, newUser(t, validation), nil, program(t, "compute"), scene)
			tracetest.Expect(t, capture, timed, want)
			tracetest.Expect(t, capture, "SELECT count(DISTINCT idx), max(idx) + 1 FROM dispatches", want)
			tracetest.Expect(t, capture, "SELECT count(DISTINCT start_ns), count(DISTINCT end_ns) FROM dispatches", want)
		})
	}
}

func TestACrowdedSubmitIsSaidToTakeLonger(t *testing.T) {
	crowded := testkit.Compile(t, "tools/bench/vulkan/programs/dispatches.c",
		"-Itestdata/vulkan", "-I"+setUp(t, "build/vulkan-shaders"), "-lvulkan")
	capture := newUser(t).Record("--count", "3000", "--", crowded)
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%from overlapping%'", "1")
}

func TestTriggers(t *testing.T) {
	for _, c := range []struct{ scene, flags, want string }{
		{"reused", "--dispatches 4:8", "4,5,6,7"},
		{"reused", "--dispatches 6:9", "6,7,8"},
		{"reused", "--kernel ^sp --skip 2 --count 3", "2,3,4"},
		{"reused", "--marker inner --count 3", "1,4,7"},
		{"reused", "--kernel other", "NULL"},
		{"spanning", "--marker long", "0,1,2"},
		{"spanning", "--dispatches 0:1", "0"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			capture := recordLikeBare(t, newUser(t, validation), strings.Fields(c.flags), program(t, "compute"), c.scene)
			tracetest.Expect(t, capture, "SELECT group_concat(idx) FROM dispatches WHERE end_ns IS NOT NULL", c.want)
		})
	}
}

func TestLabelsOpenedBeforeTheRange(t *testing.T) {
	capture := recordLikeBare(t, newUser(t, validation), []string{"--dispatches", "2:"}, program(t, "compute"), "spanning")
	tracetest.Expect(t, capture, tree+" ORDER BY e.id", lines("submit|vkQueueSubmit|NULL", "label|epoch|vkQueueSubmit", "label|long|epoch",
		"kernel|spin|long", "submit|vkQueueSubmit|NULL", "kernel|spin|vkQueueSubmit"))
}

func TestDraws(t *testing.T) {
	capture := recordLikeBare(t, newUser(t, validation), nil, program(t, "draws"))
	tracetest.Expect(t, capture,
		"SELECT e.name, e.command, p.name, e.end_ns IS NOT NULL FROM queue_events e JOIN queue_events p ON p.id = e.parent_id WHERE e.kind = 'draw' ORDER BY e.id",
		lines("stereo|vkCmdDraw|eyes|1", "stereo|vkCmdDrawIndirect|eyes|1", "stereo|vkCmdDraw|eyes|1", "stereo|vkCmdDraw|eyes|1",
			"stereo|vkCmdDraw|eyes|0", "flat|vkCmdDrawIndexed|Rendering|1", "flat|vkCmdDrawMultiEXT|Rendering (resumed)|1"))
	tracetest.Expect(t, capture, "SELECT count(*), count(end_ns) FROM queue_events WHERE kind = 'pass'", "5|5")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%twice within one render pass%'", "1")
}

func TestMeshShadersAndNewerCommands(t *testing.T) {
	u := newUser(t)
	u.Setenv("VK_DRIVER_FILES=" + testkit.Installed(t, "build/lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json"))
	capture := recordLikeBare(t, u, nil, program(t, "draws"), "recent")
	tracetest.Expect(t, capture, "SELECT name, end_ns > start_ns FROM dispatches", lines("flat|1", "mesh|1"))
	tracetest.Expect(t, capture, "SELECT count(*) FROM calls WHERE name = 'vkCmdBindIndexBuffer2KHR'", "1")
}

func TestPipelineStatistics(t *testing.T) {
	u := newUser(t, validation)
	if made := u.Run("workflow", "new", "Counting", "--option", "profiling.statistics=true"); made.Status != 0 {
		t.Fatal(made.Stderr)
	}
	const counter = "SELECT group_concat(CAST(value AS INTEGER)) FROM counters c JOIN dispatches d ON d.id = dispatch_id WHERE "
	flags := []string{"-w", "Counting"}
	tracetest.Expect(t, recordLikeBare(t, u, flags, program(t, "compute"), "reused"), counter+"idx >= 57", "64,128,192")
	tracetest.Expect(t, recordLikeBare(t, u, flags, program(t, "draws")), counter+"d.name = 'flat' AND c.name = 'input_vertices'", "3,6")
}

// The program's timestamps lie just outside the agent's. A busy machine may pause the driver between the two, so it is
// the median that must agree.
func TestTimesAgreeWithTheProgramsOwn(t *testing.T) {
	capture, outcome := newUser(t).TryRecord("--", program(t, "compute"), "stopwatch")
	own := strings.Fields(outcome.Stdout)
	var ratios []float64
	for i, text := range strings.Fields(tracetest.Query(t, capture, "SELECT end_ns - start_ns FROM dispatches ORDER BY idx")) {
		captured, _ := strconv.ParseFloat(text, 64)
		measured, _ := strconv.ParseFloat(own[i], 64)
		ratios = append(ratios, captured/measured)
	}
	slices.Sort(ratios)
	if len(ratios) != 20 || ratios[10] < 0.9 || ratios[19] > 1.001 {
		t.Errorf("captured times over the program's own: %.3f", ratios)
	}
}

func TestAttachTimesWhatWasRecordedBefore(t *testing.T) {
	u := newUser(t, validation)
	target := u.Start("sh", "-c", `eval "$("$0" env)" && echo "pid $$" && exec "$1" prompted`, testkit.Binary(t), program(t, "compute"))
	target.Await("ready", 1)
	target.Send("")
	target.Await("ran", 1)
	recorder := u.Start(testkit.Binary(t), "record", "-o", "attached.tdk", "--count", "3", "--pid", strings.Fields(target.Output().Stdout)[1])
	runs := 1
	testkit.Eventually(t, "the capture", func() bool {
		target.Send("")
		runs++
		target.Await("ran", runs)
		return strings.Contains(recorder.Output().Stderr, "saved")
	})
	recorder.Wait()
	target.Send("q")
	if outcome := target.Wait(); outcome.Status != 0 || strings.Contains(outcome.Stdout, "Validation") {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, tracetest.Open(t, u.Dir+"/attached.tdk"), "SELECT count(end_ns), min(idx) >= 3, max(name) FROM dispatches", "3|1|spin")
}

func TestUnderSanitizers(t *testing.T) {
	for build, runtime := range map[string]string{"address": "libasan.so", "thread": "libtsan.so"} {
		t.Run(build, func(t *testing.T) {
			u := newUser(t)
			library, err := exec.Command("cc", "-print-file-name="+runtime).Output()
			if err != nil {
				t.Fatal(err)
			}
			u.Setenv("TRACEDECK_AGENT_OVERRIDE="+setUp(t, "build/"+build+"/libtracedeck-agent.so"),
				"ASAN_OPTIONS=detect_leaks=0", "TSAN_OPTIONS=ignore_noninstrumented_modules=1")
			record := func(want string, command ...string) {
				preload := []string{"--env", "LD_PRELOAD=" + strings.TrimSpace(string(library)), "--"}
				tracetest.Expect(t, u.Record(append(preload, command...)...), timed, want)
			}
			record("4800|4800", program(t, "compute"), "threads")
			record("12|12", program(t, "compute"), "repeated")
			record("7|6", program(t, "draws"))
		})
	}
}
