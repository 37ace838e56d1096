package source

import "context"

// Status is the verdict of a check.
type Status string

// The verdicts.
const (
	Info    Status = "info" // a fact that is neither good nor bad
	OK      Status = "ok"
	Warning Status = "warning" // captures work, but with a limit
	Failed  Status = "failed"
)

// Exam is one section of "tracedeck doctor" while it is checked. Whatever calls into a driver must run as a probe.
type Exam struct {
	Machine
	Context context.Context
	// Found takes a line of the report.
	Found func(status Status, name, detail, fix string)
	// CaptureSample captures the bundled sample, and reports how that went.
	CaptureSample func()
}

// Info reports a fact.
func (e *Exam) Info(name, detail string) { e.Found(Info, name, detail, "") }

// OK reports something that works.
func (e *Exam) OK(name, detail string) { e.Found(OK, name, detail, "") }

// Warn reports a limit on captures, and how to lift it.
func (e *Exam) Warn(name, detail, fix string) { e.Found(Warning, name, detail, fix) }

// Fail reports what keeps captures from working, and how to mend it.
func (e *Exam) Fail(name, detail, fix string) { e.Found(Failed, name, detail, fix) }
