package meter

import (
	"fmt"

	"tracedeck/capture/sources/sensors/clocks"
)

// HoldClocks has the helper make the clocks stable, and keep them so until release is called or this process dies.
// Dir is the folder for the record of what to put back.
func HoldClocks(helper func() (string, error), dir string) (held Answer, release func() []Problem) {
	c, err := startChild(helper, "hold", dir)
	if err == nil {
		held, err = c.next()
	}
	if err != nil {
		failure := Problem{Cause: fmt.Sprintf("The clocks were not made stable: %v.", err)}
		restored := RestoreClocks(helper, dir)
		return Answer{Problems: append(restored.Problems, failure)}, func() []Problem { return nil }
	}
	return held, func() []Problem {
		c.in.Close()
		restored, err := c.next()
		if err != nil {
			failure := Problem{Cause: fmt.Sprintf("The guard of the stable clocks failed during the capture: %v.", err)}
			return append(RestoreClocks(helper, dir).Problems, failure)
		}
		if restored.Remark != "" {
			return append(restored.Problems, Problem{Cause: restored.Remark})
		}
		return restored.Problems
	}
}

// RestoreClocks puts back the clocks of a capture whose helper was killed. It leaves those of a capture in progress.
func RestoreClocks(helper func() (string, error), dir string) (restored Answer) {
	if !clocks.In(dir).Abandoned() {
		return restored
	}
	c, err := startChild(helper, "restore", dir)
	if err == nil {
		defer c.in.Close()
		restored, err = c.next()
	}
	if err != nil {
		restored.Problems = []Problem{{Cause: fmt.Sprintf("The clocks were not put back: %v.", err), Fix: RestoreAdvice}}
	}
	return restored
}

// ClocksAbandoned reports whether RestoreClocks has work to do.
func ClocksAbandoned(dir string) bool { return clocks.In(dir).Abandoned() }
