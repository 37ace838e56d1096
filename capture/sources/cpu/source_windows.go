package cpu

import (
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// Nothing is sampled here.
var (
	plan    func(*source.Request) (func() source.Collector, error)
	examine func(*source.Exam)
	// Salvage is nil likewise.
	Salvage func(*trace.Writer) error
)
