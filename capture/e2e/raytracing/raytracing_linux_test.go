package raytracing_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/analysis/scene/scenetest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	validation = "VK_LAYER_KHRONOS_validation"
	builds     = "SELECT name, mode, primitives, start_ns IS NOT NULL FROM accel_builds JOIN accel_structs ON id = struct_id "
	// sceneFindings has each rule that fired, with the structure that it blames.
	sceneFindings = "SELECT rule, name FROM findings JOIN finding_events ON finding_id = id WHERE event_table = 'accel_structs' ORDER BY rule"
)

func lines(rows ...string) string { return strings.Join(rows, "\n") }

func scenes(t *testing.T) string {
	return testkit.Compile(t, "testdata/rays/scenes.c", "-Iassets/samples/courtyard", "-Ibuild/courtyard", "-ldl")
}

var warm sync.Once

// newUser shares the driver's cache, which the first fills: compiling its builder takes seconds.
func newUser(t *testing.T, layers ...string) *testkit.User {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("VK_DRIVER_FILES="+testkit.Installed(t, "build/lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json"), "XDG_RUNTIME_DIR="+u.Dir,
		"MESA_SHADER_CACHE_DIR="+testkit.Path("build/test/mesa"), "LP_NUM_THREADS=2", "VK_INSTANCE_LAYERS="+strings.Join(layers, ":"),
		"VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
	warm.Do(func() { u.Start(scenes(t)).Wait() })
	return u
}

// record expects the picture's digest to be the same as without the agent. The validation layer would print there too.
func record(t *testing.T, u *testkit.User, flags string, command ...string) *trace.Trace {
	t.Helper()
	bare := u.Start(command[0], command[1:]...).Wait()
	capture, outcome := u.TryRecord(append(strings.Fields("-w Raytracing "+flags+" --"), command...)...)
	if outcome.Status != 0 || outcome.Stdout != bare.Stdout || !strings.Contains(bare.Stdout, "rays hit") || strings.Contains(bare.Stdout, "Validation") {
		t.Fatalf("bare: %+v\ncaptured: %+v", bare, outcome)
	}
	return capture
}

func load(t *testing.T, capture *trace.Trace) (*scene.Model, *scene.World) {
	t.Helper()
	m, w, err := scene.LoadMain(t.Context(), capture)
	if err != nil || w.Build == nil {
		t.Fatalf("no scene: %v", err)
	}
	return m, w
}

func expectKnownWorld(t *testing.T, capture *trace.Trace) {
	t.Helper()
	_, w := load(t, capture)
	bounds := scene.Box{Lo: scene.Vec{X: -7, Y: -8, Z: -9}, Hi: scene.Vec{X: 21, Y: 9, Z: 5}}
	if len(w.Instances) != 6 || w.Active != 5 || w.Triangles != 9 || w.Boxes != 3 || w.Bounds != bounds || w.Caveat() != "" {
		t.Errorf("%s, from %v. %s", w.Describe(), w.Bounds, w.Caveat())
	}
}

func TestKnownGeometry(t *testing.T) {
	u := newUser(t, validation)
	capture := record(t, u, "", scenes(t), "known")
	expectKnownWorld(t, capture)
	tracetest.Expect(t, capture, builds+"ORDER BY idx", lines("offsets|build|4|1", "boxes|build|3|1", "spoiled|build|3|1",
		"original|build|1|1", "clone|clone|1|1", "compacted|compact|1|1", "scene|build|6|1"))
	tracetest.Expect(t, capture, "SELECT count(*) FROM accel_builds b JOIN dispatches d ON d.id = dispatch_id WHERE d.end_ns = b.end_ns AND scratch_bytes > 0", "5")
	tracetest.Expect(t, capture, "SELECT name, flags FROM accel_builds JOIN accel_structs ON id = source_id WHERE mode = 'compact'", "original|allow_compaction")
	tracetest.Expect(t, capture, "SELECT sum(triangles), sum(boxes), sum(instances), count(destroyed_ns) FROM accel_structs", "10|3|6|7")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices", "0")
	tracetest.Expect(t, capture, sceneFindings, lines("duplicate_structures|compacted", "empty_boxes|offsets", "stray_indices|spoiled"))
	for view, wanted := range map[string][]string{
		"geometries": {
			`offsets,1,0,triangles,2,0,0,0,0,,r32g32b32_sfloat,2,opaque,"(10, 0, 0) to (12, 2, 0)"`,
			`offsets,1,1,triangles,1,0,0,0,0,,r32g32b32_sfloat,,opaque,"(-1, 0, 5) to (0, 4, 5)"`,
			`offsets,1,2,triangles,1,0,0,0,0,,r32g32b32_sfloat,4,opaque,"(0, 0, 0) to (1, 4, 5)"`,
			`boxes,2,0,boxes,3,0,0,1,0,,,,opaque,"(0, 0, 0) to (3, 4, 5)"`,
			`spoiled,3,0,triangles,3,0,0,1,1,,r32g32b32_sfloat,4,opaque,"(0, 0, 0) to (1, 1, 1)"`,
		},
		"instances": {",0xff,77,0,,1 0 0 0;", ",0x02,", "force_opaque,0 -3 0 -4; 3 0 0 6; 0 0 3 0", "5,,,inactive,"},
		"builds":    {"5,compacted,6,compact,4,1,"},
		"rays":      {"6,depth,320x200x1,"},
		"scene":     {"7,scene,top,,,6,"},
	} {
		got := u.Run("report", capture.Path(), "--view", view, "--format", "csv").Stdout
		for _, want := range wanted {
			if !strings.Contains(got, want) {
				t.Errorf("the view %s lacks %s:\n%s", view, want, got)
			}
		}
	}
	for _, name := range []string{"scene.gltf", "scene.glb"} {
		if exported := u.Run("export", capture.Path(), "-o", name); exported.Status != 0 {
			t.Fatal(exported.Stderr)
		}
		// Two boxes have 24 triangles, and the clone shares a mesh.
		if got := scenetest.Validate(t, filepath.Join(u.Dir, name)); got != "0 0 6 30" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

// The driver is the judge of what offsets, strides and transforms mean. The camera is that of depth.rgen.
func TestRaysHitWhereTheDriversDo(t *testing.T) {
	const width, height = 320, 200
	u := newUser(t)
	for _, command := range [][]string{{scenes(t), "known"}, {scenes(t), "formats"}, {testkit.Path("capture/agent/embedded/courtyard")}} {
		capture, outcome := u.TryRecord(append([]string{"-w", "Raytracing", "--"}, command...)...)
		_, w := load(t, capture)
		w.Instances = slices.DeleteFunc(w.Instances, func(in scene.Instance) bool { return in.Mask&1 == 0 })
		w.Arrange()
		var ours, theirs int
		_, err := fmt.Sscan(outcome.Stdout[strings.LastIndex(strings.TrimSpace(outcome.Stdout), "\n")+1:], &theirs)
		if err != nil || w.BuildTrees(t.Context()) != nil {
			t.Fatalf("%+v", outcome)
		}
		forward, down := scene.Vec{Y: -0.6, Z: -0.8}, scene.Vec{Y: -0.8, Z: 0.6}
		for i := range width * height {
			x, y := (float32(i%width)+0.5-width/2)/height, (float32(i/width)+0.5-height/2)/height
			if w.Cast(scene.Ray{Origin: forward.Times(-24), Direction: forward.Add(scene.Vec{X: x}).Add(down.Times(y))}).Instance >= 0 {
				ours++
			}
		}
		if theirs < 200 || ours < theirs-2 || ours > theirs+2 { // a ray may graze an edge
			t.Errorf("%v: %d rays hit, but the driver counts %d", command, ours, theirs)
		}
	}
}

func TestBuildsThatShareACommand(t *testing.T) {
	m, w := load(t, record(t, newUser(t, validation), "", scenes(t), "together"))
	if got := fmt.Sprint(w.Uses[0].Mesh.Bounds, "; ", w.Uses[1].Mesh.Bounds); got != "(5, 0, 0) to (6, 2, 1); (0, 0, 0) to (6, 2, 1)" {
		t.Error(got)
	}
	if b := m.Builds[0]; b.Together != 2 || b.DurationNS() <= 0 || b.Structure.TimeNS != trace.Null {
		t.Errorf("%+v, of %+v", b, b.Structure)
	}
}

func TestGeometryKeepsWithinTheSizeLimit(t *testing.T) {
	capture := newUser(t).Record("-w", "Raytracing", "--max-size", "200KiB", "--", scenes(t), "large")
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%geometry is left out%size limit%'", "1")
	if _, w := load(t, capture); w.Caveat() == "" {
		t.Errorf("%s, with nothing said to be missing", w.Describe())
	}
}

func TestInstancesByPointer(t *testing.T) {
	capture := record(t, newUser(t, validation), "", scenes(t), "pointers")
	expectKnownWorld(t, capture)
	if _, w := load(t, capture); w.Instances[0].State != scene.Inactive || w.Instances[5].CustomIndex != 77 {
		t.Errorf("the instances are not in the order of their pointers: %+v", w.Instances)
	}
}

func TestEveryVertexFormat(t *testing.T) {
	_, w := load(t, record(t, newUser(t, validation), "", scenes(t), "formats"))
	if len(w.Uses) < 15 {
		t.Errorf("only %d formats", len(w.Uses))
	}
	for _, use := range w.Uses {
		want := [3]scene.Vec{{}, {X: 1}, {Y: 1}}
		if strings.Contains(use.Structure.Name, "B") {
			want[2].Z = 1
		}
		if got := use.Mesh.Vertices; len(got) != 3 || [3]scene.Vec(got) != want {
			t.Errorf("%s gives %v", use.Structure.Name, got)
		}
	}
}

func TestStartUpStructuresAreInALaterCapture(t *testing.T) {
	capture := record(t, newUser(t, validation), "--dispatches 5:", scenes(t), "known")
	expectKnownWorld(t, capture)
	tracetest.Expect(t, capture, "SELECT kind FROM dispatches", "trace_rays")
	tracetest.Expect(t, capture, builds+"ORDER BY idx", lines("offsets|build|4|0", "boxes|build|3|0", "spoiled|build|3|0",
		"clone|clone|1|0", "compacted|compact|1|0", "scene|build|6|0"))
}

func TestBuildsAfterTheRangeAreLeftOut(t *testing.T) {
	capture := record(t, newUser(t), "--dispatches 1:2", scenes(t), "known")
	tracetest.Expect(t, capture, builds+"ORDER BY idx", lines("offsets|build|4|0", "boxes|build|3|1"))
}

func TestReusedCommandBuffers(t *testing.T) {
	m, _ := load(t, record(t, newUser(t, validation), "", scenes(t), "reused"))
	if len(m.Structures[0].Builds) != 4 {
		t.Fatalf("%d builds", len(m.Structures[0].Builds))
	}
	for i, b := range m.Structures[0].Builds {
		if mesh, err := m.Mesh(b); err != nil || mesh.Bounds.Hi.X != float32(i+1) {
			t.Errorf("run %d has %+v, %v", i, mesh, err)
		}
	}
}

func TestAReplacedBufferIsNotCopiedFrom(t *testing.T) {
	capture := record(t, newUser(t), "", scenes(t), "replaced")
	tracetest.Expect(t, capture, "SELECT inputs_idx, missing FROM accel_geometries WHERE missing IS NOT NULL", "4|not_copied")
	if _, w := load(t, capture); !strings.Contains(w.Caveat(), "an earlier build stands in") || w.Bounds.Hi.X != 4 {
		t.Errorf("%v. %s", w.Bounds, w.Caveat())
	}
}

func TestIdenticalGeometryCountsOnceAgainstTheCap(t *testing.T) {
	u := newUser(t)
	if made := u.Run("workflow", "new", "Small", "--from", "Raytracing", "--option", "raytracing.cap=1MiB"); made.Status != 0 {
		t.Fatal(made.Stderr)
	}
	capture := u.Record("-w", "Small", "--", scenes(t), "large")
	tracetest.Expect(t, capture, "SELECT missing FROM accel_geometries ORDER BY inputs_idx", lines("NULL", "NULL", "over_cap", "NULL"))
	tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE '%1 geometry with 20,000 primitives%cap of 1.00 MiB%'", "1")
	if _, w := load(t, capture); w.Triangles != 40000 || w.Bounds.Hi != (scene.Vec{X: 200, Y: 100, Z: 1}) || !strings.Contains(w.Caveat(), "of 1 instance") {
		t.Errorf("%s, from %v. %s", w.Describe(), w.Bounds, w.Caveat())
	}
}

func TestTheSamplesFaultsAreNamed(t *testing.T) {
	u := newUser(t, validation)
	outcome := u.Run("sample", "--raytracing", "-o", "sample.tdk")
	bare := u.Start(testkit.Path("capture/agent/embedded/courtyard")).Wait()
	if outcome.Status != 0 || !strings.HasPrefix(bare.Stdout, "35") || !strings.HasPrefix(outcome.Stderr, bare.Stdout+"tracedeck: saved") {
		t.Fatalf("bare: %+v\ncaptured: %+v", bare, outcome)
	}
	capture := tracetest.Open(t, filepath.Join(u.Dir, "sample.tdk"))
	tracetest.Expect(t, capture, sceneFindings, lines("degenerate_triangles|dome", "duplicate_structures|second rock", "empty_boxes|lamps",
		"no_compaction|ground", "overlapping_instances|crate", "static_rebuilds|fountain", "thin_triangles|column"))
	tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT elements_hash) FROM accel_builds b JOIN accel_geometries g USING (inputs_idx) WHERE mode = 'update'", "8|8")
}

func TestTheMendedSampleHasNoFindings(t *testing.T) {
	capture := newUser(t).Record("-w", "Raytracing", "--", testkit.Path("capture/agent/embedded/courtyard"), "mended")
	tracetest.Expect(t, capture, sceneFindings, "")
	if _, w := load(t, capture); w.Active != 19 {
		t.Error(w.Describe())
	}
}

func TestOtherWorkflowsLeaveStructuresAlone(t *testing.T) {
	u := newUser(t)
	capture := u.Record("--", scenes(t))
	tracetest.Expect(t, capture, "SELECT (SELECT count(*) FROM accel_structs), count(end_ns) FROM dispatches", "0|6")
	if got := u.Run("report", capture.Path(), "--view", "scene").Stdout; !strings.Contains(got, "-w Raytracing") {
		t.Error(got)
	}
	if got := u.Run("export", capture.Path(), "-o", "scene.gltf"); got.Status != 2 || !strings.Contains(got.Stderr, "no acceleration structures") {
		t.Errorf("%+v", got)
	}
}

// attach records one frame of a running program.
func attach(t *testing.T, u *testkit.User, target *testkit.Process, pid string) *trace.Trace {
	path := filepath.Join(t.TempDir(), "attached.tdk")
	recorder := u.Start(testkit.Binary(t), "record", "-w", "Raytracing", "-o", path, "--count", "1", "--pid", pid)
	testkit.Eventually(t, "the capture", func() bool {
		frames := strings.Count(target.Output().Stdout, "ready")
		target.Send("")
		target.Await("ready", frames+1)
		return strings.Contains(recorder.Output().Stderr, "saved")
	})
	recorder.Wait()
	return tracetest.Open(t, path)
}

func TestAttach(t *testing.T) {
	for name, launcher := range map[string]string{
		"dormant":  `eval "$("$0" env)" && exec sh -c 'echo "pid $$" && exec "$0" prompted' "$1"`,
		"followed": `exec "$0" record -w Raytracing -o first.tdk --count 6 -- sh -c 'echo "pid $$" && exec "$0" prompted' "$1"`,
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			target := u.Start("sh", "-c", launcher, testkit.Binary(t), scenes(t))
			target.Await("ready", 1)
			testkit.Eventually(t, "the first capture", func() bool { return name == "dormant" || strings.Contains(target.Output().Stderr, "saved") })
			if capture := attach(t, u, target, strings.Fields(target.Output().Stdout)[1]); name == "dormant" {
				tracetest.Expect(t, capture, "SELECT count(*) FROM notices WHERE message LIKE 'Acceleration structures are missing%'", "1")
			} else {
				expectKnownWorld(t, capture)
			}
		})
	}
}

func TestUnderSanitizers(t *testing.T) {
	for sanitizer, runtime := range map[string]string{"address": "libasan.so", "thread": "libtsan.so"} {
		t.Run(sanitizer, func(t *testing.T) {
			u := newUser(t)
			library, err := exec.Command("cc", "-print-file-name="+runtime).Output()
			if err != nil {
				t.Fatal(err)
			}
			u.Sanitize(sanitizer)
			for name, want := range map[string]string{"known": "7", "pointers": "7", "replaced": "6"} {
				capture := u.Record("-w", "Raytracing", "--env", "LD_PRELOAD="+strings.TrimSpace(string(library)), "--", scenes(t), name)
				tracetest.Expect(t, capture, "SELECT count(*) FROM accel_builds", want)
			}
		})
	}
}
