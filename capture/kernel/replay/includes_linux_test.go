package replay_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"tracedeck/capture/kernel/kerneltest"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

const store = "__kernel void store(__global int *n) { *n = VALUE; }\n"

// put writes a file under the folder that testdata/check/includes.c builds in.
func put(t *testing.T, u *testkit.User, name, text string) string {
	t.Helper()
	path := filepath.Join(u.Dir, "kernels", name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheOriginalIsBuiltWithTheFilesThatWereRecorded(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	u.Sanitize("address")
	const source = "#include \"src/store.cl\"\n#ifdef __CUDACC__\n#include <cuda.h>\n#endif\n"
	put(t, u, "src/store.cl", "\ufeff#include \"ones.h\" /* beside\r\n it */\r\n  #  include <tens.h>\r\n#define VALUE ONES + tens\r\n"+store)
	put(t, u, "src/ones.h", "#define ONES 1\n#include \"../lib/tens.h\"\n")
	put(t, u, "ones.h", "#define ONES 9\n")
	put(t, u, "lib/tens.h", "#pragma once\n#include <tens.h>\n__constant int tens = 20;\n")
	capture, outcome := u.TryRecord("--save-buffers", "--", kerneltest.Program(t, "includes", "-fsanitize=address"), source, "-DA=1 -I none -Ilib")
	kerneltest.Expect(t, outcome, 0, "counter 21")
	tracetest.Expect(t, capture, "SELECT count(*), count(DISTINCT path), count(source) FROM code_includes", "5|3|3")
	replay := func(words ...string) testkit.Outcome {
		return u.Run(append([]string{"replay", capture.Path(), "--runs", "2", "--format", "csv"}, words...)...)
	}

	edited := put(t, u, "src/ones.h", "#include \"added.h\"\n")
	put(t, u, "src/added.h", "#define ONES 2\n")
	kerneltest.Expect(t, replay("--format", "text"), 0, "original", "identical", "has changed since: "+edited)
	kerneltest.Expect(t, replay("--local-size", "auto"), 0, "\nedited,")
	kerneltest.Expect(t, replay("--source", put(t, u, "main.cl", source)), 1, "replayed,identical,", "is 22 and was 21")
	kerneltest.Expect(t, u.Run("analyze", capture.Path(), "--kernel", "store", "--view", "isa"), 0, ", 21")

	if err := os.RemoveAll(filepath.Join(u.Dir, "kernels")); err != nil {
		t.Fatal(err)
	}
	kerneltest.Expect(t, replay("--source", put(t, u, "main.cl", "// edited\n"+source)), 0, "\noriginal,", "\nedited,")
	debugger := u.Start(testkit.Binary(t), "debug", capture.Path())
	debugger.Send("quit")
	kerneltest.Expect(t, debugger.Wait(), 0, "is in store")
}

func TestHeadersThatAreGoneOrWereNeverFilesAreKept(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	put(t, u, "gone.h", "#define GONE 3\n")
	put(t, u, "both.h", "#define BOTH 100\n")
	put(t, u, "lib/both.h", "#define BOTH 200\n")
	const source = "#include \"gone.h\"\n#include \"given.h\"\n#include <both.h>\n#define VALUE GONE + GIVEN * SCALE + BOTH\n" + store
	capture := u.Record("--save-buffers", "--", kerneltest.Program(t, "includes"), source, "-DSCALE=10 -I lib", "#define GIVEN 4\n")
	kerneltest.Expect(t, u.Run("replay", capture.Path(), "--runs", "2"), 0, "original", "identical")
}

func TestWithoutAnIncludedFileNothingIsCalledTheOriginal(t *testing.T) {
	t.Parallel()
	u := testkit.NewUser(t)
	put(t, u, "value.h", "#define VALUE 5\n")
	capture := u.Record("--save-buffers", "--", kerneltest.Program(t, "includes"), "#define NAME \"value.h\"\n#include NAME\n"+store, "-I"+u.Dir+"/kernels")
	kerneltest.Expect(t, u.Run("replay", capture.Path(), "--runs", "2"), 0, "\nedited ", "identical", "so there is no original")
}
