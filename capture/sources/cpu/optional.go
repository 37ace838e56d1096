package cpu

import "tracedeck/capture/engine"

// Optional lets a capture go on without a collector that cannot be opened, and says so in the capture.
func Optional(c engine.Collector) engine.Collector { return &optional{Collector: c} }

type optional struct{ engine.Collector }

func (o *optional) Open(target engine.Target) error {
	if err := o.Collector.Open(target); err != nil {
		o.Collector = refused{err}
	}
	return nil
}

// ExplainEmpty passes the collector's reason on.
func (o *optional) ExplainEmpty() string {
	if explainer, ok := o.Collector.(interface{ ExplainEmpty() string }); ok {
		return explainer.ExplainEmpty()
	}
	return ""
}

type refused struct{ cause error }

func (refused) Open(engine.Target) error  { return nil }
func (refused) Enable(bool) error         { return nil }
func (refused) Drain(engine.Output) error { return nil }

func (r refused) Close(out engine.Output, _ func(string, int, int)) error {
	out.Writer().Notice("The capture has no CPU samples: " + r.cause.Error())
	return nil
}
