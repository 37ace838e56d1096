package program_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/engine/program"
	"tracedeck/internal/testkit"
)

func TestProcessIsKnownAfterItsFirstThreadHasEnded(t *testing.T) {
	u := testkit.NewUser(t)
	u.Setenv("TEST_MARK=1")
	path := testkit.Compile(t, "testdata/engine/marks.c", "-ldl")
	pid := u.Start(path, "leave").PID
	testkit.Eventually(t, "the first thread to end", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return strings.Contains(string(status), "zombie")
	})

	running, err := program.Describe(pid)
	if err != nil || !running.Ours || !slices.Equal(running.Args, []string{path, "leave"}) || running.Path == "" {
		t.Errorf("%+v, %v", running, err)
	}
	if env, known := program.Environment(pid); !known || !slices.Contains(env, "TEST_MARK=1") {
		t.Errorf("its environment is %q", env)
	}
	if loaded := program.Loaded(pid); !slices.Contains(loaded, "libc.so.6") {
		t.Errorf("it has loaded %q", loaded)
	}
	if program.Lacks(pid, path) {
		t.Error("it is said not to see its own program")
	}
}
