package workflows

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strconv"
	"strings"
	"time"

	"tracedeck/internal/field"
)

// MaxPatternBytes is the longest kernel expression or marker name.
const MaxPatternBytes = 255

// Trigger says which part of a run is recorded. Its parts intersect, and the zero value is the whole run.
type Trigger struct {
	Dispatches Range  // by index within each process
	Frames     Range  // by index within each process
	NextFrames uint64 // only this many whole frames, from the first present at which the rest allows it
	Kernel     string // an unanchored POSIX extended expression on the displayed name
	Marker     string // records inside every range of this name

	// Skip and Count apply last, per process, to the dispatches that pass everything else. A Count of 0 is no limit.
	Skip, Count uint64

	// Recording begins Delay after the launch, or after the first start when Paused, and then lasts for Duration.
	Delay, Duration time.Duration

	Paused   bool          // wait to be started by hand
	KeepLast time.Duration // keep only this much before a snapshot or the end
	MaxSize  int64         // stop at this many bytes
}

// TriggerField is one part of a trigger as text, for flags, forms and files.
type TriggerField = field.Field[Trigger]

// part completes a field from where its value lives and how that is written.
func part[V any](f TriggerField, at func(*Trigger) *V, parse func(string) (V, error), format func(V) string) TriggerField {
	f.Get = func(t Trigger) string { return format(*at(&t)) }
	f.Parse = func(t *Trigger, text string) (err error) {
		*at(t), err = parse(text)
		return err
	}
	return f
}

// TriggerFields lists the parts of a trigger, in the order of a form.
var TriggerFields = []TriggerField{
	part(TriggerField{
		Name: "dispatches", Label: "Dispatches", Example: "10:100",
		Help: "record dispatches `A:B`, counted from 0 in each process; B is excluded, and A: runs to the end",
	}, func(t *Trigger) *Range { return &t.Dispatches }, ParseRange, Range.String),
	part(TriggerField{
		Name: "frames", Label: "Frames", Example: "100:110",
		Help: "record frames `A:B`, counted from 0 in each process; B is excluded",
	}, func(t *Trigger) *Range { return &t.Frames }, ParseRange, Range.String),
	part(TriggerField{
		Name: "next-frames", Label: "Next frames", Example: "3",
		Help: "record the next `N` whole frames after the start, the delay or the attach",
	}, func(t *Trigger) *uint64 { return &t.NextFrames }, aboveZero(field.ParseCount), field.FormatCount),
	part(TriggerField{
		Name: "kernel", Label: "Kernel filter", Example: "^reduce|gemm",
		Help: "record only kernels whose name matches this POSIX extended `REGEX`",
	}, func(t *Trigger) *string { return &t.Kernel }, parseKernel, strings.Clone),
	part(TriggerField{
		Name: "marker", Label: "Marker range", Example: "training step",
		Help: "record only inside the marker ranges of this `NAME`",
	}, func(t *Trigger) *string { return &t.Marker }, parseMarker, strings.Clone),
	part(TriggerField{
		Name: "skip", Label: "Skip", Example: "5",
		Help: "leave out the first `N` dispatches that pass the other filters",
	}, func(t *Trigger) *uint64 { return &t.Skip }, field.ParseCount, field.FormatCount),
	part(TriggerField{
		Name: "count", Label: "Count", Example: "10",
		Help: "stop after `N` recorded dispatches in each process",
	}, func(t *Trigger) *uint64 { return &t.Count }, aboveZero(field.ParseCount), field.FormatCount),
	part(TriggerField{
		Name: "delay", Label: "Delay", Example: "2s",
		Help: "wait this `TIME` before recording",
	}, func(t *Trigger) *time.Duration { return &t.Delay }, field.ParseDuration, field.FormatDuration),
	part(TriggerField{
		Name: "duration", Label: "Duration", Example: "10s",
		Help: "stop after recording for this `TIME`",
	}, func(t *Trigger) *time.Duration { return &t.Duration }, aboveZero(field.ParseDuration), field.FormatDuration),
	part(TriggerField{
		Name: "paused", Label: "Start by hand", Switch: true,
		Help: "record nothing until started by the hotkey, \"tracedeck ctl\" or the program",
	}, func(t *Trigger) *bool { return &t.Paused }, field.ParseSwitch, strconv.FormatBool),
	part(TriggerField{
		Name: "keep-last", Label: "Keep the last", Example: "10s",
		Help: "keep only this `TIME` before a snapshot or the end",
	}, func(t *Trigger) *time.Duration { return &t.KeepLast }, aboveZero(field.ParseDuration), field.FormatDuration),
	part(TriggerField{
		Name: "max-size", Label: "Size limit", Example: "2GB",
		Help: "stop when the capture reaches this `SIZE`",
	}, func(t *Trigger) *int64 { return &t.MaxSize }, aboveZero(field.ParseSize), field.FormatSize),
}

// aboveZero refuses a limit of 0, which would read as "nothing" and act as "no limit".
func aboveZero[V ~int64 | ~uint64](parse func(string) (V, error)) func(string) (V, error) {
	return func(text string) (V, error) {
		value, err := parse(text)
		if err == nil && value == 0 && strings.TrimSpace(text) != "" {
			return 0, errors.New("must be above 0; leave it empty for no limit")
		}
		return value, err
	}
}

func parseMarker(text string) (string, error) {
	if len(text) > MaxPatternBytes {
		return "", fmt.Errorf("is longer than %d bytes", MaxPatternBytes)
	}
	if strings.ContainsAny(text, "\x00\n") {
		return "", errors.New("must be one line of text")
	}
	return text, nil
}

func parseKernel(text string) (string, error) {
	_, err := syntax.Parse(text, syntax.POSIX)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return "", fmt.Errorf("not a POSIX extended expression: %s in %q", bad.Code, bad.Expr)
	}
	return parseMarker(text)
}

// Set parses text into the part that has this flag name. Empty text clears the part. Errors are *field.Error.
func (t *Trigger) Set(name, text string) error {
	f, err := field.Find(TriggerFields, name)
	if err != nil {
		return err
	}
	return f.Set(t, text)
}

// Validate returns a *field.Error for the first part that is wrong, alone or with the others.
func (t Trigger) Validate() error {
	for _, f := range TriggerFields {
		if err := f.Set(&Trigger{}, f.Get(t)); err != nil {
			return err
		}
	}
	if r := t.Dispatches; r.End != 0 && t.Skip >= r.End-r.Start {
		return field.Errorf("skip", "skipping %d leaves none of the %d dispatches in %s", t.Skip, r.End-r.Start, r)
	}
	return nil
}

// Parts names those that are in use, by their flags.
func (t Trigger) Parts() (names []string) {
	for _, f := range TriggerFields {
		if f.Get(t) != f.Get(Trigger{}) {
			names = append(names, f.Name)
		}
	}
	return names
}

// Flags returns the flags of "tracedeck record" that turn the trigger base into t.
func (t Trigger) Flags(base Trigger) []string {
	var flags []string
	for _, f := range TriggerFields {
		switch text := f.Get(t); {
		case text == f.Get(base):
		case f.Switch && text == "true":
			flags = append(flags, "--"+f.Name)
		case f.Switch || text == "":
			flags = append(flags, "--"+f.Name+"="+text)
		default:
			flags = append(flags, "--"+f.Name, text)
		}
	}
	return flags
}
