package vulkan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/internal/testkit"
)

const (
	debianDriver = "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json"
	validation   = "VK_LAYER_KHRONOS_validation"
	// timed counts the dispatches, and those of them that have a time.
	timed = "SELECT count(*), count(end_ns) FROM dispatches"
	// tree lists the events, each with its parent's name.
	tree = "SELECT e.kind, e.name, p.name FROM queue_events e LEFT JOIN queue_events p ON p.id = e.parent_id"
)

func program(t *testing.T, name string) string {
	t.Helper()
	return testkit.Compile(t, "testdata/vulkan/"+name+".c", "-I"+setUp(t, "build/vulkan-shaders"), "-lvulkan")
}

func setUp(t *testing.T, path string) string {
	t.Helper()
	path = testkit.Path(path)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run make test-setup", err)
	}
	return path
}

// newUser runs programs on Debian's lavapipe, with the given layers of their own.
func newUser(t *testing.T, layers ...string) *testkit.User {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("VK_DRIVER_FILES="+debianDriver, "VK_INSTANCE_LAYERS="+strings.Join(layers, ":"), "XDG_RUNTIME_DIR="+u.Dir,
		"VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", "LP_NUM_THREADS=2")
	return u
}

// withStandIn adds a layer for what lavapipe lacks. That also shows that the agent joins a search path of the user's own.
func withStandIn(t *testing.T) *testkit.User {
	u := newUser(t, "VK_LAYER_TEST_stand_in")
	manifest := fmt.Sprintf(`{"file_format_version": "1.1.2", "layer": {"name": "VK_LAYER_TEST_stand_in", "type": "GLOBAL",
		"library_path": %q, "api_version": "1.3.0", "implementation_version": "1", "description": "",
		"device_extensions": [{"name": "VK_KHR_pipeline_binary", "spec_version": "1"}]}}`,
		testkit.Compile(t, "testdata/vulkan/stand_in.c", "-shared", "-fPIC"))
	if err := os.WriteFile(filepath.Join(u.Dir, "stand_in.json"), []byte(manifest), 0o644); err != nil {
		t.Fatal(err)
	}
	u.Setenv("VK_LAYER_PATH=" + u.Dir)
	return u
}

// recordLikeBare also expects the program to print what it does without the agent. The validation layer prints to the
// same stream, so that also shows that it has nothing to say about what the agent adds.
func recordLikeBare(t *testing.T, u *testkit.User, flags []string, command ...string) *trace.Trace {
	t.Helper()
	bare := u.Start(command[0], command[1:]...).Wait()
	capture, outcome := u.TryRecord(append(append(flags, "--"), command...)...)
	if outcome.Status != bare.Status || outcome.Stdout != bare.Stdout || strings.Contains(outcome.Stdout, "Validation") {
		t.Fatalf("bare: %+v\ncaptured: %+v", bare, outcome)
	}
	return capture
}

func lines(rows ...string) string { return strings.Join(rows, "\n") }
