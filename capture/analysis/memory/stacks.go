package memory

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// Frame is one function of a stack. What is unknown is "" or trace.Null.
type Frame struct {
	Function, File, Module string
	Line, Address          int64
}

// Name is the function, or else its module and address.
func (f Frame) Name() string {
	return cmp.Or(f.Function, fmt.Sprintf("%s+%#x", filepath.Base(cmp.Or(f.Module, "?")), f.Address))
}

// Place is the file and line, or else the module.
func (f Frame) Place() string {
	if f.File == "" || f.Line == trace.Null {
		return f.Module
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// Stack is a call stack, the innermost frame first. Equal stacks of different processes are one.
type Stack struct {
	Frames []Frame
	// Site is the innermost frame in a few words, and Text all of them, a line each.
	Site, Text string
}

var noStack = &Stack{}

func loadStacks(t *trace.Trace) (map[trace.ID]*Stack, error) {
	frames := map[trace.ID][]Frame{}
	err := trace.AllocationFrames.Each(t, func(f *trace.AllocationFrame) {
		frames[f.Stack] = append(frames[f.Stack], Frame{t.Text(f.Function), t.Text(f.File), t.Text(f.Module), f.Line, f.Address})
	})
	stacks, byText := map[trace.ID]*Stack{}, map[string]*Stack{}
	for id, list := range frames {
		// What lies outside main is the same for every stack.
		if i := slices.IndexFunc(list, func(f Frame) bool { return f.Function == "main" }); i >= 0 {
			list = list[:i+1]
		}
		var lines []string
		for _, f := range list {
			lines = append(lines, strings.TrimSpace(f.Name()+" "+f.Place()))
		}
		text := strings.Join(lines, "\n")
		if byText[text] == nil {
			byText[text] = &Stack{list, site(list[0]), text}
		}
		stacks[id] = byText[text]
	}
	return stacks, err
}

func site(f Frame) string {
	if f.Line == trace.Null {
		return units.Shorten(f.Name(), 60)
	}
	return units.Shorten(f.Name(), 60) + " (" + filepath.Base(f.Place()) + ")"
}

// Origin is items of one kind that one call stack made.
type Origin struct {
	Stack *Stack
	Kind  string
	Items []*Item
	// Bytes sums the blocks among them, and ResourceBytes the others, whose memory is not their own.
	Bytes, ResourceBytes int64
}

// Origins groups the items that pass a test, the most bytes first.
func (m *Model) Origins(keep func(*Item) bool) []*Origin {
	type key struct {
		stack *Stack
		kind  trace.Str
	}
	var all []*Origin
	known := map[key]*Origin{}
	for _, it := range m.Items {
		if !keep(it) {
			continue
		}
		o := known[key{it.Stack, it.Kind}]
		if o == nil {
			o = &Origin{Stack: it.Stack, Kind: m.Trace.Text(it.Kind)}
			known[key{it.Stack, it.Kind}] = o
			all = append(all, o)
		}
		o.Items = append(o.Items, it)
		if it.IsBlock() {
			o.Bytes += it.Bytes
		} else {
			o.ResourceBytes += it.Size()
		}
	}
	slices.SortStableFunc(all, func(a, b *Origin) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.ResourceBytes, a.ResourceBytes))
	})
	return all
}
