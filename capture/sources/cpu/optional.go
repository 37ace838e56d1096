package cpu

import (
	"tracedeck/capture/sources/source"
)

// Optional lets a capture go on without a collector that cannot be opened, and says so in the capture.
func Optional(c source.Collector) source.Collector { return &optional{Collector: c} }

type optional struct{ source.Collector }

func (o *optional) Open(target source.Target) error {
	if err := o.Collector.Open(target); err != nil {
		o.Collector = source.Notice("The capture has no CPU samples: " + err.Error())
	}
	return nil
}

// ExplainEmpty passes the collector's reason on.
func (o *optional) ExplainEmpty() string {
	if explainer, ok := o.Collector.(source.Explainer); ok {
		return explainer.ExplainEmpty()
	}
	return ""
}
