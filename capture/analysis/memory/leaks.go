package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Leaks groups what the program had not freed when it called exit.
func (m *Model) Leaks() []*Origin {
	return m.Origins(func(it *Item) bool { return it.State == trace.StateLeaked })
}

// Verdict says in a few sentences how much leaked, or why that is not known.
func (m *Model) Verdict() string {
	if len(m.Items) == 0 {
		return "The capture has no allocations. The Memory Trace workflow records them."
	}
	leaked := m.describe("%s leaked, in %s.", func(it *Item) bool { return it.State == trace.StateLeaked })
	return cmp.Or(strings.TrimSpace(leaked+" "+m.DescribeUndecided()), "Nothing leaked: every allocation was freed.")
}

// DescribeUndecided tells of the memory that was neither freed nor leaked, or is "".
func (m *Model) DescribeUndecided() string {
	pooled := m.describe("A framework kept %s in %s as its pool, which is no leak. The use of memory within a pool was not examined.",
		func(it *Item) bool { return it.State == trace.StateInPool })
	killed := m.describe("%s in %s was live when a signal, a crash or _exit ended its process, which had no chance to free it.",
		func(it *Item) bool { return it.State == trace.StateLiveAtStop && it.ReclaimedNS != trace.Null })
	stopped := m.describe("%s in %s was live when the capture stopped, and may have been freed later.",
		func(it *Item) bool { return it.State == trace.StateLiveAtStop && it.ReclaimedNS == trace.Null })
	return strings.Join(strings.Fields(pooled+" "+killed+" "+stopped), " ")
}

// describe fills a sentence with the bytes and the number of some items. It is "" if there are none.
func (m *Model) describe(sentence string, keep func(*Item) bool) string {
	items := slices.DeleteFunc(slices.Clone(m.Items), func(it *Item) bool { return !keep(it) })
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf(sentence, units.Bytes(Bytes(items)), units.Counted(int64(len(items)), "allocation", "allocations"))
}
