package app_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

// run expects a command to succeed.
func run(t *testing.T, u *testkit.User, args ...string) string {
	t.Helper()
	outcome := u.Run(args...)
	if outcome.Status != 0 {
		t.Fatalf("%q: %+v", args, outcome)
	}
	return outcome.Stdout
}

func TestAGoodCaptureOutlastsAFailedRunAndKeepsItsMarks(t *testing.T) {
	u := testkit.NewUser(t)
	puppet := testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl")
	record := []string{"record", "-w", "Memory Trace", "-o", "good.tdk", "--"}
	run(t, u, append(record, puppet, "2", "launch", "finish")...)
	run(t, u, "captures", "pin", "good.tdk")
	for status, command := range map[int][]string{125: {"true"}, 1: {"false"}, 3: {"sh", "-c", puppet + " 1 launch finish; exit 3"}} {
		if outcome := u.Run(append(record, command...)...); outcome.Status != status || !strings.Contains(outcome.Stderr, "good.tdk was kept") {
			t.Errorf("%q: %+v", command, outcome)
		}
	}
	tracetest.Expect(t, tracetest.Open(t, filepath.Join(u.Dir, "good.tdk")), "SELECT count(*) FROM dispatches", "2")
	run(t, u, append(record, puppet, "3", "launch", "finish")...)
	run(t, u, "memory", "good.tdk", "--save", "peak of it")
	if err := os.Rename(filepath.Join(u.Dir, "good.tdk"), filepath.Join(u.Dir, "moved.tdk")); err != nil {
		t.Fatal(err)
	}
	if list := run(t, u, "captures", "--pinned", "--format", "csv"); !strings.Contains(list, "moved.tdk") || strings.Count(list, "\n") != 2 {
		t.Error(list)
	}
}

func TestAKilledRunReplacesAGoodOneOnlyUnderKeepLast(t *testing.T) {
	u := testkit.NewUser(t)
	puppet := testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl")
	killed := []string{"--", "sh", "-c", puppet + " 3 launch finish; kill -9 $$"}
	run(t, u, "record", "-o", "x.tdk", "--", puppet, "2", "launch", "finish")
	for _, c := range []struct{ keepLast, want string }{{"", "2"}, {"1h", "3"}} {
		u.Run(append([]string{"record", "-o", "x.tdk", "--keep-last=" + c.keepLast}, killed...)...)
		tracetest.Expect(t, tracetest.Open(t, filepath.Join(u.Dir, "x.tdk")), "SELECT count(*) FROM dispatches", c.want)
	}
}

func TestSecretsReachNoFile(t *testing.T) {
	u := testkit.NewUser(t)
	u.Setenv("SERVICE_TOKEN=swordfish-3")
	// The recorder dies, so that its spool can be searched too.
	command := []string{"record", "--env", "HF_TOKEN=swordfish-1", "--", "sh", "-c", "kill -9 $PPID", "--api-key=swordfish-2", "swordfish-3"}
	u.Run(command...)
	search := func() {
		err := filepath.WalkDir(u.Dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("swordfish")) {
					t.Errorf("%s holds a secret", path)
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	search()
	run(t, u, "recover", "-o", "x.tdk")
	search()
	tracetest.Expect(t, tracetest.Open(t, filepath.Join(u.Dir, "x.tdk")), "SELECT value FROM meta WHERE key = 'environment'", "HF_TOKEN=REDACTED")
}

func TestSecretsThatTheProgramPassesOnAreConcealed(t *testing.T) {
	u := testkit.NewUser(t)
	u.Setenv("BUILD=" + testkit.Compile(t, "testdata/check/includes.c", "-lOpenCL", "-ldl"))
	const script = `mkdir kernels; "$BUILD" "kernel void store(global int *password) { *password = 1; } // $1" "-DA=$LAB_TOKEN -DKEY=uint"`
	capture := u.Record("--env", "LAB_TOKEN=swordfish-1", "--env", "DB_PASSWORD=password", "--", "sh", "-c", script, "--api-key", "swordfish-2")
	tracetest.Expect(t, capture, "SELECT source, options FROM code WHERE source LIKE '%store%'",
		"kernel void store(global int *password) { *password = 1; } // REDACTED|-DA=REDACTED -DKEY=uint")
	tracetest.Expect(t, capture, "SELECT count(*) FROM calls WHERE args LIKE '%swordfish%'", "0")
}

func TestCapturesAreDeletedOnAFullDisk(t *testing.T) {
	u := testkit.NewUser(t)
	u.Setenv("TD="+testkit.Binary(t), "XDG_DATA_HOME="+filepath.Join(u.Dir, "data"))
	outcome := u.Unshared("--mount", "sh", "-ec", `
		mkdir data; mount -t tmpfs -o size=1m none data
		fill() { cat /dev/zero >> data/fill 2>/dev/null || true; }
		captures=data/tracedeck/captures
		for name in a b c d; do "$TD" record -o $captures/$name.tdk -- true; done
		touch -d '40 days ago' $captures/b.tdk; "$TD" captures >&2
		"$TD" settings set retention.days 30
		cp $captures/d.tdk $captures/unlisted.tdk
		fill; "$TD" captures delete a --yes
		cp $captures/d.tdk $captures/unlisted2.tdk
		fill; "$TD" captures prune >&2
		fill; "$TD" captures delete $captures/unlisted.tdk $captures/unlisted2.tdk --yes
		ls $captures`).Wait()
	if outcome.Status != 0 || outcome.Stdout != "c.tdk\nd.tdk\n" {
		t.Errorf("%+v", outcome)
	}
}
