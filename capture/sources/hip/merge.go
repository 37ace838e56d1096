package hip

import (
	"context"
	"errors"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
)

// merge copies an imported run into the capture, without the dispatches that were not chosen.
func (s *Session) merge(t *trace.Trace, target Target) (Result, error) {
	chosen, err := s.choose(t)
	if err != nil {
		return Result{}, err
	}
	appender := trace.NewAppender(target.Writer)
	appender.Process = func(p trace.Process) trace.ID { return target.Process(p.PID) }
	appender.KeepsDispatch = func(id trace.ID) bool { return chosen.ids[id] }
	if err := appender.Append(context.Background(), t, target.placeInTime(t)); err != nil {
		return Result{}, err
	}
	calls, callsErr := trace.Calls.Count(t)
	transfers, transfersErr := trace.Transfers.Count(t)
	counted, countersErr := chosen.counters(t)
	if err := errors.Join(callsErr, transfersErr, countersErr); err != nil {
		return Result{}, err
	}
	result := Result{Dispatches: int64(len(chosen.ids)), Calls: calls, Transfers: transfers}
	if result.Dispatches == 0 {
		result.EmptyReason = chosen.explainEmpty(calls)
		return result, nil
	}
	chosen.remark(target.Writer)
	if len(s.Counters) > 0 {
		remarkOnCounters(target.Writer, s.Counters, counted)
	}
	return result, nil
}

// placeInTime returns where an imported run's time 0 lies in the capture.
func (target Target) placeInTime(t *trace.Trace) int64 {
	firstNS := t.MetaInt(ingest.MetaZeroNS)
	if firstNS >= target.LaunchNS && firstNS <= Now() {
		return firstNS - target.OriginNS
	}
	if t.MetaInt(trace.MetaDurationNS) != trace.Null {
		target.Writer.Notice("rocprofv3's clock is not the one expected, so its first event is placed at the launch.")
	}
	return target.LaunchNS - target.OriginNS
}

// counters tells, for each counter that the recorded dispatches have, whether any of its values is not zero.
func (c choice) counters(t *trace.Trace) (map[string]bool, error) {
	counted := map[string]bool{}
	err := trace.Counters.Each(t, func(row *trace.Counter) {
		if c.ids[row.Dispatch] {
			name := t.Text(row.Name)
			counted[name] = counted[name] || row.Value != 0
		}
	})
	return counted, err
}
