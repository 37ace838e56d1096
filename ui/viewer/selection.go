package viewer

import "tracedeck/capture/trace"

// Event names one event by its table, as SQL knows it, and its id. The zero value is none.
type Event struct {
	Table string
	ID    trace.ID
}

// Set is a group of events of one table, such as a finding's evidence. It must not change once it is selected.
type Set struct {
	// Title says in a few words what the events have in common.
	Title string
	Table string
	IDs   []trace.ID
}

// Range is a stretch of the capture's time. The zero value is none.
type Range struct{ StartNS, EndNS int64 }

// Empty reports whether no range is meant.
func (r Range) Empty() bool { return r.EndNS <= r.StartNS }

// Selection is what the user has picked. Its parts are independent, and each is unset at its zero value. Tables
// show only what lies in the range and the set; the timeline dims what is outside the set or has another name.
type Selection struct {
	Event  Event
	Set    *Set
	Kernel string
	Range  Range
}

// Selection returns what is selected.
func (c *Capture) Selection() Selection { return c.selection }

// Select changes the selection. The view on show follows at once, and the others when they are next shown.
func (c *Capture) Select(change func(*Selection)) {
	before := c.selection
	change(&c.selection)
	if c.selection != before {
		c.showChips()
		c.follow()
	}
}

// JumpToEvent selects an event and shows it on the timeline.
func (c *Capture) JumpToEvent(event Event) {
	c.Select(func(s *Selection) { s.Event = event })
	c.reveal(Timeline)
}

// JumpToRange selects a range and shows it on the timeline.
func (c *Capture) JumpToRange(r Range) {
	c.Select(func(s *Selection) { s.Range, s.Event = r, Event{} })
	c.reveal(Timeline)
}

// JumpToSet selects a set and its first event, and shows that on the timeline.
func (c *Capture) JumpToSet(set *Set) {
	c.Select(func(s *Selection) {
		*s = Selection{Set: set}
		if len(set.IDs) > 0 {
			s.Event = Event{set.Table, set.IDs[0]}
		}
	})
	c.reveal(Timeline)
}

// ShowKernel selects a kernel by its whole name and shows its launches.
func (c *Capture) ShowKernel(name string) {
	c.Select(func(s *Selection) { s.Kernel, s.Set, s.Event = name, nil, Event{} })
	c.reveal(Kernels)
}

// ShowCode shows the source of the selected dispatch or kernel.
func (c *Capture) ShowCode() { c.reveal(Code) }

// ShowInTable selects an event and shows its row, if a view lists its table.
func (c *Capture) ShowInTable(event Event) {
	c.Select(func(s *Selection) { s.Event = event })
	c.reveal(c.ViewOf(event.Table))
}

// ViewOf returns the title of this capture's view that lists a table, or "".
func (c *Capture) ViewOf(table string) string {
	for _, tab := range c.tabs {
		if tab.Table == table && table != "" {
			return tab.Title
		}
	}
	return ""
}

func (c *Capture) reveal(title string) {
	if c.Show(title) && c.front.pane.Reveal != nil {
		c.front.pane.Reveal()
	}
}

// follow tells the view on show of a selection that it has not seen.
func (c *Capture) follow() {
	if tab := c.front; tab != nil && tab.seen != c.selection {
		before := tab.seen
		tab.seen = c.selection
		if tab.pane.Follow != nil {
			tab.pane.Follow(before, tab.seen)
		}
	}
}
