package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"tracedeck/app"
	"tracedeck/capture/trace"
	"tracedeck/internal/probe"
	"tracedeck/internal/units"
	"tracedeck/workflows"
)

// captureTimeout allows for a driver that has to compile the kernels on a busy machine.
const captureTimeout = 3 * time.Minute

// checkCapture captures a sample program as "tracedeck record" would, and reads the result back.
func checkCapture(e *exam, sample func() (workflows.Application, error)) {
	const name, report = "Test capture", `If nothing else here failed, please report it with "tracedeck doctor --bug-report".`
	dir, err := os.MkdirTemp("", "tracedeck-doctor-")
	if err != nil {
		e.Fail(name, err.Error(), "Set TMPDIR to a folder that you can write to.")
		return
	}
	defer os.RemoveAll(dir)
	path, err := takeCapture(e, sample, dir)
	if err != nil {
		e.Fail(name, err.Error(), report)
		return
	}
	if found, err := inspectCapture(path); err != nil {
		e.Fail(name, err.Error(), report)
	} else {
		e.OK(name, found)
	}
}

func takeCapture(e *exam, sample func() (workflows.Application, error), dir string) (path string, err error) {
	program, err := sample()
	if err != nil {
		return "", err
	}
	output, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return "", err
	}
	defer output.Close()
	run, err := e.app.Start(app.Request{
		Application: program, Workflow: workflows.Default(), Stdout: output, Stderr: output, Unlisted: true,
		Output: workflows.LiteralOutput(filepath.Join(dir, "test.tdk")),
	})
	if err != nil {
		return "", err
	}
	select {
	case <-run.Ended():
	case <-e.Context.Done():
		run.Terminate()
	case <-time.After(captureTimeout):
		run.Terminate()
		err = fmt.Errorf("the sample did not end in %v", captureTimeout)
	}
	outcome := run.Wait()
	err = cmp.Or(err, outcome.Err)
	switch {
	case err != nil:
		return "", err
	case outcome.Exit.Status() != 0:
		return "", fmt.Errorf("%s %s", outcome.Ending, probe.LastLine(readLine(output.Name())))
	case outcome.EmptyReason != "":
		return "", fmt.Errorf("nothing was recorded: %s", outcome.EmptyReason)
	}
	return outcome.Path, nil
}

// inspectCapture says what a capture holds, or fails unless every dispatch has its times on the device.
func inspectCapture(path string) (string, error) {
	t, err := trace.Open(path)
	if err != nil {
		return "", err
	}
	defer t.Close()
	var dispatches, timed, busyNS int64
	err = trace.Dispatches.Each(t, func(d *trace.Dispatch) {
		dispatches++
		if ns := trace.Duration(d.StartNS, d.EndNS); ns != trace.Null {
			timed++
			busyNS += ns
		}
	})
	calls, callsErr := trace.Calls.Count(t)
	queues, queuesErr := trace.Queues.All(t)
	err = cmp.Or(err, callsErr, queuesErr)
	if err != nil {
		return "", err
	}
	if timed == 0 || timed < dispatches || len(queues) == 0 {
		return "", fmt.Errorf("only %d of %d dispatches have their times on the device", timed, dispatches)
	}
	return fmt.Sprintf("recorded %s and %s, which took %s on %s", units.Counted(calls, "call", "calls"),
		units.Counted(dispatches, "dispatch", "dispatches"), units.Duration(busyNS), queues[0].Device), nil
}
