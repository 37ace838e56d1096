package analysis

import (
	"cmp"
	"maps"
	"slices"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// rule looks for one kind of fault. A file of its own defines one, and a line here adds it.
type rule struct {
	name  string
	start func(*scan) watcher
}

// RuleDeviceIdle is the rule whose links span the gap before their event as well as the event.
const RuleDeviceIdle = "device_idle"

var rules = []rule{
	{"failed_call", watchFailedCalls},
	{"failed_command", watchFailedCommands},
	{"leaked_objects", watchLeaks},
	{"memory_leak", onMemory(findMemoryLeaks)},
	{"memory_churn", onMemory(findChurn)},
	{"memory_unused", onMemory(findUnusedMemory)},
	{"small_allocations", onMemory(findSmallAllocations)},
	{RuleDeviceIdle, watchIdle},
	{"needless_sync", watchSync},
	{"tiny_launches", watchTinyLaunches},
	{"tiny_transfers", watchTinyTransfers},
	{"work_group_size", watchGroupSizes},
	{"repeated_builds", watchBuilds},
	{"deprecated_call", watchDeprecated},
	{"bound_by", watchBounds},
	{"throttling", watchThrottling},
	{"stray_indices", onScene(findStrayIndices)},
	{"overlapping_instances", onScene(findOverlaps)},
	{"empty_boxes", onScene(findEmptyBoxes)},
	{"thin_triangles", onScene(findThinTriangles)},
	{"degenerate_triangles", onScene(findDegenerateTriangles)},
	{"duplicate_structures", onScene(findDuplicates)},
	{"static_rebuilds", onScene(findRebuilds)},
	{"no_compaction", onScene(findUncompacted)},
	{"rank_imbalance", watchImbalance},
}

// watcher is a rule at work on one capture. It hears of all the calls, each thread's in order, and then of the
// devices' side. Only findings is required, which is asked last, when the scan has its statistics.
type watcher struct {
	calls      func(*callBlock)
	dispatches func([]trace.Dispatch)
	work       func([]work)
	findings   func() ([]Finding, error)
}

// conclude gathers the findings, the gravest first. Those that were stored under other rules stay.
func (s *scan) conclude() error {
	all, err := storedFindings(s.t)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(f Finding) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return r.name == f.Rule })
	})
	s.noteMissingEvidence()
	for i, w := range s.watchers {
		found, err := w.findings()
		if err != nil {
			return err
		}
		for _, f := range found {
			f.Rule = rules[i].name
			all = append(all, f)
		}
	}
	gravity := map[string]int{trace.SeverityError: 2, trace.SeverityWarning: 1}
	slices.SortStableFunc(all, func(a, b Finding) int {
		return cmp.Or(gravity[b.Severity]-gravity[a.Severity], cmp.Compare(b.StakeNS, a.StakeNS))
	})
	for i := range all {
		all[i].ID = trace.ID(i + 1)
		for j := range all[i].Events {
			all[i].Events[j].Finding = all[i].ID
		}
	}
	s.Findings = all
	return nil
}

const linksKept = 5

// link is an event that a finding points to.
type link struct {
	source         Source
	id             trace.ID
	name           trace.Str
	startNS, endNS int64
	costNS         int64
}

func callLink(c *trace.Call) link { return link{Calls, c.ID, c.Name, c.StartNS, c.EndNS, 0} }

// cases counts the occurrences of a fault and their cost, and keeps the costliest few, or among equals the first.
type cases struct {
	count, costNS int64
	links         []link
}

func (c *cases) add(l link, costNS int64) {
	c.count++
	c.costNS += costNS
	l.costNS = costNS
	c.keep(l)
}

func (c *cases) keep(l link) {
	at := len(c.links)
	for at > 0 && c.links[at-1].costNS < l.costNS {
		at--
	}
	if at < linksKept {
		c.links = slices.Insert(c.links[:min(len(c.links), linksKept-1)], at, l)
	}
}

// finding starts a finding from its cases. Its stake is their cost, if they have one.
func (s *scan) finding(severity string, c *cases) Finding {
	f := Finding{Finding: trace.Finding{Severity: severity, Count: c.count, StakeNS: trace.Null}}
	if c.costNS > 0 {
		f.StakeNS = c.costNS
	}
	for _, l := range c.links {
		f.Events = append(f.Events, trace.FindingEvent{
			Table: string(l.source), Event: l.id, Name: s.t.Text(l.name), StartNS: l.startNS, EndNS: l.endNS,
		})
	}
	return f
}

// groups keeps a value for each key, and the keys in the order of their first use. Events come in runs of one key,
// so the last look-up is remembered.
type groups[K comparable, V any] struct {
	keys    []K
	values  map[K]*V
	lastKey K
	last    *V
}

func (g *groups[K, V]) at(key K) *V {
	if g.last != nil && key == g.lastKey {
		return g.last
	}
	g.lastKey, g.last = key, g.values[key]
	if g.last == nil {
		if g.values == nil {
			g.values = map[K]*V{}
		}
		g.last = new(V)
		g.keys = append(g.keys, key)
		g.values[key] = g.last
	}
	return g.last
}

type threadKey struct {
	process trace.ID
	tid     int64
}

func threadOf(c *trace.Call) threadKey { return threadKey{c.Process, c.TID} }

// name spells a name of the capture for a sentence.
func (s *scan) name(name trace.Str) string {
	return cmp.Or(units.Shorten(s.t.Text(name), nameWidth), "an unnamed event")
}

// commonest lists the few names with the highest counts: "saxpy (2,000), scale (500) and 3 others".
func (s *scan) commonest(counts map[trace.Str]int64) string {
	const listed = 3
	names := slices.SortedFunc(maps.Keys(counts), func(a, b trace.Str) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var parts []string
	for _, name := range names[:min(len(names), listed)] {
		parts = append(parts, s.name(name)+" ("+units.Count(counts[name])+")")
	}
	if len(names) > listed {
		parts = append(parts, units.Counted(int64(len(names)-listed), "other", "others"))
	}
	return units.Together(parts)
}

func times(n int64) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return units.Count(n) + " times"
}

// complete reports whether the capture has all that the devices did between its first event and its last.
// Otherwise a device that seems idle may not have been.
func (s *scan) complete() bool { return s.t.MetaInt(trace.MetaDropped) <= 0 && s.Unrecorded == 0 }

// stepped reports whether the recording changed when the devices worked, so that their gaps say nothing of the program.
func (s *scan) stepped() bool { return s.t.Meta(trace.MetaStepped) != "" }

// matters reports whether idle time is at least a share of itself and the devices' busy time together.
func (s *scan) matters(idleNS int64, share float64) bool {
	busyNS, _ := s.DeviceTime()
	return idleNS > 0 && float64(idleNS) >= share*float64(idleNS+max(busyNS, 0))
}
