package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const (
	markers = "SELECT name, count(*) FROM markers GROUP BY 1"
	notices = "SELECT message FROM notices"
)

func newUser(t *testing.T) *testkit.User {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Setenv("XDG_RUNTIME_DIR="+u.Dir, "LP_NUM_THREADS=2", "VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")
	return u
}

func marks(t *testing.T, words string) []string {
	return append([]string{testkit.Compile(t, "testdata/engine/marks.c", "-ldl")}, strings.Fields(words)...)
}

func puppet(t *testing.T, words string) []string {
	return append([]string{testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl")}, strings.Fields(words)...)
}

func vulkanScene(t *testing.T, scene string) []string {
	return []string{testkit.Compile(t, "testdata/vulkan/compute.c", "-Ibuild/vulkan-shaders", "-lvulkan"), scene}
}

// script has a shell run the command as "$@".
func script(text string, command []string) []string {
	return append([]string{"sh", "-c", text, "sh"}, command...)
}

// startRecord records into out.tdk.
func startRecord(t *testing.T, u *testkit.User, flags string, command []string) *testkit.Process {
	args := append([]string{"record", "-o", "out.tdk"}, strings.Fields(flags)...)
	return u.Start(testkit.Binary(t), append(args, command...)...)
}

// withAgent gives the command a dormant agent.
func withAgent(t *testing.T, command []string) []string {
	return append([]string{"sh", "-c", `eval "$("$0" env)"; exec "$@"`, testkit.Binary(t)}, command...)
}

func start(u *testkit.User, command []string) *testkit.Process {
	return u.Start(command[0], command[1:]...)
}

func open(t *testing.T, u *testkit.User, name string) *trace.Trace {
	t.Helper()
	return tracetest.Open(t, filepath.Join(u.Dir, name))
}

func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func expectStatus(t *testing.T, outcome testkit.Outcome, status int) {
	t.Helper()
	if outcome.Status != status {
		t.Fatalf("want status %d: %+v", status, outcome)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// spoolFile returns the one file of the user's spools that matches a pattern.
func spoolFile(t *testing.T, u *testkit.User, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(u.Spool, "2*", pattern))
	if len(found) != 1 {
		t.Fatalf("%s: %v", pattern, found)
	}
	return found[0]
}

func overwrite(t *testing.T, path string, at int64, content []byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteAt(content, at)
	must(t, err)
}
