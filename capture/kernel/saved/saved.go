// Package saved reads back the arguments and buffers that were saved with a dispatch. It shows their bytes as typed
// values, finds what changed, and writes them as NumPy files.
package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/kernel/includes"
	"tracedeck/capture/trace"
)

// ErrNotSaved is the error for a dispatch whose buffers are not in the capture.
var ErrNotSaved = errors.New("is not among those that were saved")

// Entry is a saved dispatch.
type Entry struct {
	trace.Dispatch
	Kernel string
}

// List returns the saved dispatches in the order of their ids.
func List(t *trace.Trace) ([]Entry, error) {
	rows, err := trace.SavedDispatches.All(t)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		d, err := trace.Dispatches.Get(t, row.Dispatch)
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{d, t.Text(d.Name)}
	}
	return entries, nil
}

// Dispatch is all that it takes to run a dispatch again, but for the contents, which stay in the trace until asked for.
type Dispatch struct {
	Entry
	Trace                 *trace.Trace
	Code                  trace.Code
	Includes              includes.Set
	Device                string
	Dimensions            int
	Offset, Global, Local Size
	Arguments             []Argument
}

// Argument is one of a dispatch's arguments.
type Argument struct {
	trace.SavedArgument
	// Numbers are those of Shape.
	Numbers [6]uint64
}

// IsMemory reports whether the argument is a buffer or an image that is not null.
func (a *Argument) IsMemory() bool {
	return (a.Kind == trace.ArgumentBuffer || a.Kind == trace.ArgumentImage) && a.Before != ""
}

// Size is a launch's extent in three dimensions. The zero value is none.
type Size [3]uint64

func (s Size) String() string { return trace.Size(s[0], s[1], s[2]) }

// Items is the number of work-items.
func (s Size) Items() uint64 { return s[0] * s[1] * s[2] }

// ParseNumbers reads one to three whole numbers with x or commas between them. Those left out are rest.
func ParseNumbers(text string, rest uint64) (Size, error) {
	size := Size{rest, rest, rest}
	parts := strings.Split(strings.NewReplacer("X", ",", "x", ",", "×", ",").Replace(strings.Trim(text, " ()")), ",")
	for i, part := range parts {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 40)
		if err != nil || i >= len(size) {
			return Size{}, fmt.Errorf("%q is not one to three whole numbers, such as 64 or 16x16", text)
		}
		size[i] = n
	}
	return size, nil
}

// ParseSize reads a size such as 64 or 16x16. Empty text is none.
func ParseSize(text string) (Size, error) {
	if strings.TrimSpace(text) == "" {
		return Size{}, nil
	}
	size, err := ParseNumbers(text, 1)
	if err == nil && slices.Contains(size[:], 0) {
		return Size{}, fmt.Errorf("%q has a side of 0", text)
	}
	return size, err
}

// Load reads the description of a saved dispatch.
func Load(t *trace.Trace, id trace.ID) (*Dispatch, error) {
	row, err := trace.Dispatches.Get(t, id)
	if errors.Is(err, trace.ErrNoRow) {
		return nil, fmt.Errorf(`the capture has no dispatch with the id %d; "tracedeck buffers FILE" lists those that were saved`, id)
	}
	key := strconv.FormatInt(int64(id), 10)
	launches, launchErr := trace.SavedDispatches.Find(t, "dispatch_id", key)
	arguments, argumentErr := trace.SavedArguments.Find(t, "dispatch_id", key)
	codes, codeErr := trace.Codes.Find(t, "hash", t.Text(row.CodeHash))
	queues, queueErr := trace.Queues.Find(t, "id", strconv.FormatInt(int64(row.Queue), 10))
	if err := errors.Join(err, launchErr, argumentErr, codeErr, queueErr); err != nil {
		return nil, err
	}
	if launches == nil {
		return nil, fmt.Errorf("dispatch %d %w. %s", id, ErrNotSaved, Why(t, t.Text(row.Name)))
	}
	d := &Dispatch{
		Entry: Entry{row, t.Text(row.Name)}, Trace: t, Dimensions: int(launches[0].Dimensions),
		Code: append(codes, trace.Code{})[0], Device: append(queues, trace.Queue{})[0].Device,
	}
	d.Includes, err = includes.Load(t, &d.Code)
	if err != nil {
		return nil, err
	}
	var errs [3]error
	d.Offset, errs[0] = ParseNumbers(launches[0].GlobalOffset, 0)
	d.Global, errs[1] = ParseSize(t.Text(row.GlobalSize))
	d.Local, errs[2] = ParseSize(t.Text(row.LocalSize))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("dispatch %d has no usable size: %w", id, err)
	}
	return d, d.setArguments(arguments)
}

func (d *Dispatch) setArguments(rows []trace.SavedArgument) error {
	slices.SortFunc(rows, func(a, b trace.SavedArgument) int { return int(a.Index - b.Index) })
	for i, row := range rows {
		a := Argument{SavedArgument: row}
		if row.Shape != "" && json.Unmarshal([]byte(row.Shape), &a.Numbers) != nil || row.Index != int64(i) || row.Bytes < 0 ||
			a.IsMemory() && (row.Storage < 0 || row.Storage > row.Index || row.Origin < 0 || row.Bytes == 0) {
			return fmt.Errorf("argument %d of dispatch %d is damaged", i, d.ID)
		}
		if a.Name == "" {
			a.Name = "arg" + strconv.Itoa(i)
		}
		d.Arguments = append(d.Arguments, a)
	}
	return nil
}

// Why says why dispatches of a kernel, or of any for "", were not saved, and what to do.
func Why(t *trace.Trace, kernel string) string {
	notices, _ := trace.Notices.All(t) // the usual reason will do
	start := "The buffers of a dispatch of "
	if kernel != "" {
		start += kernel + " "
	}
	for _, n := range notices {
		if strings.HasPrefix(n.Message, start) {
			return n.Message
		}
	}
	return "Record an OpenCL program with --save-buffers, or turn on Save buffers in the workflow."
}

// Find returns the argument with a name or an index.
func (d *Dispatch) Find(name string) (*Argument, error) {
	var names []string
	for i := range d.Arguments {
		if a := &d.Arguments[i]; a.Name == name || strconv.Itoa(i) == name {
			return a, nil
		}
		names = append(names, d.Arguments[i].Name)
	}
	return nil, fmt.Errorf("%s has no argument %q; it has: %s", d.Kernel, name, strings.Join(names, ", "))
}

// Contents is what an argument held before and after its dispatch. After has no Data where that is not known.
type Contents struct{ Before, After Array }

// Read returns an argument's contents, in its own type.
func (d *Dispatch) Read(a *Argument) (c Contents, err error) {
	if a.Before == "" {
		return c, fmt.Errorf("%s has no contents: it is %s", a.Name, a.Describe())
	}
	c.Before.Data, err = d.Trace.Content(a.Before, a.Bytes)
	if err == nil && a.After == a.Before {
		c.After.Data = c.Before.Data
	} else if err == nil && a.After != "" {
		c.After.Data, err = d.Trace.Content(a.After, a.Bytes)
	}
	if err != nil {
		return c, fmt.Errorf("cannot read %s: %w", a.Name, err)
	}
	return c.As(a.Layout()), nil
}

// As returns the same bytes in another layout.
func (c Contents) As(layout Layout) Contents {
	c.Before.Layout, c.After.Layout = layout, layout
	return c
}

// Latest returns the contents after the dispatch if those are known, and else those before.
func (c Contents) Latest() Array {
	if c.After.Data != nil {
		return c.After
	}
	return c.Before
}

// Describe says what an argument without contents is.
func (a *Argument) Describe() string {
	switch a.Kind {
	case trace.ArgumentLocal:
		return "local memory"
	case trace.ArgumentSampler:
		return "a sampler"
	}
	return "a null pointer"
}
