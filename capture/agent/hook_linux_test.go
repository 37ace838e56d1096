package agent_test

import (
	"testing"

	"tracedeck/internal/testkit"
)

// The program calls one function that it has called before, one that it has not, and one that it looks up.
func TestHookedLibraryLeadsToWrappers(t *testing.T) {
	for _, binding := range []string{"-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt"} {
		program := testkit.Compile(t, "testdata/hook/library.c", binding, "-fno-builtin", "-Icapture/agent", "-Icapture/engine/spool",
			"capture/agent/hook/symbols_linux.c", "capture/agent/hook/overwrite_linux.c", "-lm", "-ldl")
		if outcome := testkit.NewUser(t).Start(program).Wait(); outcome.Stdout != "1\n101 200 101 0\n" {
			t.Errorf("%s: %+v", binding, outcome)
		}
	}
}
