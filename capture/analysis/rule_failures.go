package analysis

import (
	"cmp"
	"fmt"
	"strconv"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// watchFailedCalls makes a finding of each function and error.
func watchFailedCalls(s *scan) watcher {
	type failure struct {
		api, name, resultName trace.Str
		result                int64
	}
	var failures groups[failure, cases]
	calls := func(b *callBlock) {
		for i := range b.Rows {
			if c := &b.Rows[i]; b.apis.Failed(c) && c.Result != b.functions[i].Answer {
				failures.at(failure{c.API, c.Name, c.ResultName, c.Result}).add(callLink(c), 0)
			}
		}
	}
	findings := func() ([]Finding, error) {
		var found []Finding
		for _, key := range failures.keys {
			c := failures.at(key)
			args, err := s.t.CallArgs(c.links[0].id)
			if err != nil {
				return nil, err
			}
			result := "error " + strconv.FormatInt(key.result, 10)
			if key.resultName != 0 {
				result = fmt.Sprintf("%s (%d)", s.name(key.resultName), key.result)
			}
			f := s.finding(trace.SeverityError, c)
			f.Message = fmt.Sprintf("%s failed %s with %s.", s.name(key.name), times(c.count), result)
			f.Evidence = "The first failure was at " + units.Duration(c.links[0].startNS)
			if text := args.String(); text != "" {
				f.Evidence += ", with " + units.Shorten(text, 4*nameWidth)
			}
			f.Evidence += "."
			f.Remedy = cmp.Or(s.apis.Cause(key.api, key.resultName),
				"Look the error up in the function's reference.") + " Check the result of every call."
			found = append(found, f)
		}
		return found, nil
	}
	return watcher{calls: calls, findings: findings}
}

// watchFailedCommands finds dispatches that the driver accepted and then could not run.
func watchFailedCommands(s *scan) watcher {
	var failed cases
	names := map[trace.Str]int64{}
	dispatches := func(rows []trace.Dispatch) {
		for i := range rows {
			if d := &rows[i]; d.Status == trace.StatusFailed {
				failed.add(dispatchLink(d), 0)
				names[d.Name]++
			}
		}
	}
	findings := func() ([]Finding, error) {
		if failed.count == 0 {
			return nil, nil
		}
		f := s.finding(trace.SeverityError, &failed)
		f.Message = units.Counted(failed.count, "dispatch", "dispatches") + " failed after being queued."
		f.Evidence = "The driver reported an error in place of completion for " + s.commonest(names) + "."
		f.Remedy = "Check the kernel for accesses out of bounds, and whether something that it waited for failed first."
		return []Finding{f}, nil
	}
	return watcher{dispatches: dispatches, findings: findings}
}

func dispatchLink(d *trace.Dispatch) link { return link{Kernels, d.ID, d.Name, d.StartNS, d.EndNS, 0} }

// watchDeprecated makes a finding of each deprecated function that was called.
func watchDeprecated(s *scan) watcher {
	var used groups[*function, cases]
	calls := func(b *callBlock) {
		for i, f := range b.functions {
			if f.Deprecated != "" {
				used.at(f).add(callLink(&b.Rows[i]), 0)
			}
		}
	}
	findings := func() ([]Finding, error) {
		var found []Finding
		for _, function := range used.keys {
			c := used.at(function)
			f := s.finding(trace.SeverityInfo, c)
			f.Message = fmt.Sprintf("%s has been deprecated since %s.", s.name(c.links[0].name), function.Deprecated)
			f.Evidence = fmt.Sprintf("It was called %s, first at %s.", times(c.count), units.Duration(c.links[0].startNS))
			f.Remedy = fmt.Sprintf("Use %s, unless the program must run on drivers older than %s.", function.Instead, function.Deprecated)
			found = append(found, f)
		}
		return found, nil
	}
	return watcher{calls: calls, findings: findings}
}
