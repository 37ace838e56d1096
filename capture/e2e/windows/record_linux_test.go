package windows

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/internal/wine"
)

func TestEndings(t *testing.T) {
	const three = "0:add_one 1:add_one 2:add_ten"
	for name, c := range map[string]struct{ words, dispatches, code, ending string }{
		"return":           {"launch", "0:add_one", "0", "The program exited with status 0."},
		"ExitProcess":      {"2 launch finish 2 busy-threads 5 sleep ten 300 exit-process", three, "300", "The program exited with status 300."},
		"TerminateProcess": {"2 launch ten finish 9 terminate", three, "9", "The program exited with status 9."},
		"access violation": {"2 launch ten finish violate", three, "3221225477", "The program was ended by an access violation (0xC0000005)."},
	} {
		for program, language := range map[string]string{linked: "0409 code page 1252", loads: "040e code page 1250"} {
			t.Run(name+" "+language[:4], func(t *testing.T) {
				t.Parallel()
				u := newUser(t)
				if program == loads {
					u.speakHungarian()
				}
				capture, outcome := u.record(program, "language "+c.words)
				expectText(t, outcome.Stdout, language)
				tracetest.Expect(t, capture, dispatches, c.dispatches)
				tracetest.Expect(t, capture, "SELECT exit_code, signal FROM processes", c.code+"|NULL")
				expectText(t, capture.Meta(trace.MetaEnding), c.ending)
				if left, err := os.ReadDir(u.Spool); len(left) > 0 || err != nil {
					t.Errorf("the spool holds %v (%v)", left, err)
				}
			})
		}
	}
}

func TestProgramCannotTell(t *testing.T) {
	t.Parallel()
	capture, outcome := newUser(t).record(linked, "3 launch 200000 ask 40 brief-threads print 7 exit-process")
	if outcome.Status != 7 || outcome.Stdout != "counter 3 flags 0\r\n" {
		t.Errorf("%+v", outcome)
	}
	tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT tid) > 1 FROM calls WHERE name = 'clGetDeviceInfo'", "200040|1")
}

func TestChildrenAndPlugins(t *testing.T) {
	t.Parallel()
	capture, _ := newUser(t).record("cmd", "/c "+loads+" child plugin-launch plugin-finish")
	tracetest.Expect(t, capture, "SELECT p.name, d.name, count(d.end_ns) FROM dispatches d JOIN processes p ON p.id = process_id GROUP BY p.id",
		"loads.exe|add_ten|2\nloads.exe|add_one|1")
}

func TestACrashKeepsItsDialog(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	_, outcome := u.record(linked, "error-mode")
	expectText(t, outcome.Stdout, "error mode 0\r\n")
}

func TestAChildThatTheAgentCannotFollowIsNamed(t *testing.T) {
	t.Parallel()
	capture, _ := newUser(t).record(linked, "cleared-child")
	expectText(t, tracetest.Query(t, capture, "SELECT message FROM notices"), "linked.exe", "cleared environment")
}

func TestTriggers(t *testing.T) {
	for flags, want := range map[string]string{
		"--dispatches 1:3":                     "1:add_one 2:add_ten",
		"--marker inner":                       "2:add_ten 3:add_ten",
		"--kernel ^a[b-d]{2}_(two|t.n)+$":      "2:add_ten 3:add_ten",
		"--kernel _o|^ten|add$ --skip 1":       "1:add_one 4:add_one",
		"--cpus 0 --repeat 2 --dispatches 4:5": "4:add_one 4:add_one",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			capture, _ := newUser(t).record(linked, "2 launch push-inner 2 ten pop launch finish", strings.Fields(flags)...)
			tracetest.Expect(t, capture, dispatches, want)
		})
	}
}

func TestMemoryTrace(t *testing.T) {
	t.Parallel()
	capture, _ := newUser(t).record(linked, "3001 buffers", "-w", "Memory Trace")
	tracetest.Expect(t, capture, "SELECT state, count(*), max(bytes) FROM allocations GROUP BY 1", "freed|3000|3099\nleaked|2|3100")
	tracetest.Expect(t, capture, `SELECT function, file LIKE '%puppet.c' AND line > 0 FROM allocation_frames JOIN allocations USING (stack_id)
		WHERE bytes = 3100 AND depth = 0`, "leak_last_buffer|1")

	// Wine's dbghelp named that frame. Windows's reads no DWARF, and then our own reader must say the same.
	var address uint64
	var line int
	_, err := fmt.Sscanf(tracetest.Query(t, capture, `SELECT address, line FROM allocation_frames JOIN allocations USING (stack_id)
		WHERE bytes = 3100 AND depth = 0`), "%d|%d", &address, &line)
	check(t, err)
	if _, frames := symbols.Name(testkit.Path("build/windows/linked.exe"), []uint64{address}); frames[0][0].Function != "leak_last_buffer" || frames[0][0].Line != line {
		t.Errorf("got %+v, want line %d", frames, line)
	}
}

func TestReplay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("record", "--save-buffers", "-o", "saved.tdk", linked, "2", "launch", "print")
	expectText(t, u.run("replay", "saved.tdk", "--dispatch", "2"), "replayed", "identical")
}

func TestWhatWindowsLacksHasItsReason(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for flag, reason := range map[string]string{"--workflow=CPU": "the CPU module is unavailable on Windows: it samples", "--hip=on": "HIP is unavailable on Windows"} {
		outcome := u.start("record", "-o", "none.tdk", flag, linked, "launch").Wait()
		if _, err := os.Stat(filepath.Join(u.Dir, "none.tdk")); outcome.Status != 125 || err == nil {
			t.Errorf("%s: %+v", flag, outcome)
		}
		expectText(t, outcome.Stderr, reason)
	}
	capture, _ := u.record(wine.Path(testkit.Path("build/windows/vulkan.exe")), "")
	expectText(t, capture.Meta(trace.MetaEmptyReason), "Vulkan is unavailable on Windows")
	expectText(t, u.run("doctor"), "recorded", "20 dispatches", "Vulkan", "unavailable on Windows")
	expectText(t, u.start("sample", "--raytracing").Wait().Stderr, "the Raytracing module is unavailable on Windows")
}

// The counters come from a stand-in, testdata/windows/pdh.c. The program's own figures are real.
func TestAllSkipsBadSamples(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.speakHungarian()
	p := u.start("record", "-w", "All", "--interval-ms", "20", "-o", "all.tdk", linked, "launch", "finish", "2000", "sleep")
	expectText(t, p.Wait().Stderr, "The CPU module is unavailable on Windows")
	capture := u.open("all.tdk")
	tracetest.Expect(t, capture, dispatches, "0:add_one")
	tracetest.Expect(t, capture, "SELECT DISTINCT device, name, value FROM sensors WHERE device != 'Program' AND value NOT NULL ORDER BY 1, 2",
		"CPU|clock|3000\nCPU|load|37.5\nCPU package 0|power|12.5\nGPU C3A1|load|55\nGPU C3A1|memory used|4096")
	tracetest.Expect(t, capture, "SELECT max(value) > 1e6 FROM sensors WHERE device = 'Program' AND name = 'memory used'", "1")
}
