package cli

import (
	"syscall"
	"testing"

	"tracedeck/internal/testkit"
)

// PoCL loads LLVM, which makes a program seem to catch a SIGINT that it ignores.
func TestBackgroundRecordOfAnOpenCLProgramStopsOnInterrupt(t *testing.T) {
	t.Parallel()
	puppet := testkit.Compile(t, "testdata/opencl/puppet.c", "-lOpenCL", "-ldl")
	p := inBackground(t, testkit.NewUser(t), "record", "-o", "a.tdk", puppet, "listen")
	p.Send("launch finish")
	p.Send("600000 sleep 600000 sleep") // the signal may cut the first short
	p.Await("ok", 1)
	p.Signal(syscall.SIGINT)
	p.Await("(1 dispatch,", 1)
	if outcome := p.Wait(); outcome.Status != 128+int(syscall.SIGTERM) {
		t.Errorf("%+v", outcome)
	}
}

func TestBackgroundProgramThatCatchesInterruptMayTidyUp(t *testing.T) {
	t.Parallel()
	const script = `
import faulthandler, signal, sys, time
def tidy(*_):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    time.sleep(0.3)
    sys.exit(7)
faulthandler.enable()
signal.signal(signal.SIGINT, tidy)
print("ready", flush=True)
time.sleep(600)`
	p := inBackground(t, testkit.NewUser(t), "record", "-o", "a.tdk", "/usr/bin/python3", "-c", script)
	p.Await("ready", 1)
	p.Signal(syscall.SIGINT)
	if outcome := p.Wait(); outcome.Status != 7 {
		t.Errorf("%+v", outcome)
	}
}
