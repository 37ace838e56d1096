package workflows

import (
	"fmt"
	"strings"

	"tracedeck/internal/field"
	"tracedeck/internal/words"
)

// Sentence says in words what a valid trigger captures, such as "Captures dispatches 10 to 99: 90 in all."
func (t Trigger) Sentence() string {
	sentence := "Captures " + t.what() + t.when() + "."
	if t.KeepLast > 0 {
		sentence += fmt.Sprintf(" Keeps only the last %s: press the hotkey after the hitch.", field.FormatDuration(t.KeepLast))
	}
	if t.MaxSize > 0 {
		sentence += fmt.Sprintf(" Stops at %s.", field.FormatSize(t.MaxSize))
	}
	return sentence
}

func (t Trigger) what() string {
	timed := t.Paused || t.Delay > 0 || t.Duration > 0
	filtered := t.Kernel != "" || t.Marker != "" || t.Frames != Range{} || t.NextFrames > 0
	if !timed && !filtered {
		return t.exactDispatches()
	}
	var words []string
	switch {
	case t.Count == 1:
		words = append(words, "the first dispatch")
	case t.Count > 1:
		words = append(words, fmt.Sprintf("the first %d dispatches", t.Count))
	case t.Kernel != "" || t.Skip > 0 || t.Dispatches != Range{}:
		words = append(words, "every dispatch")
	default:
		words = append(words, "everything")
	}
	if t.Kernel != "" {
		words = append(words, "of kernels matching “"+t.Kernel+"”")
	}
	if t.Dispatches != (Range{}) {
		words = append(words, "within "+t.Dispatches.words("dispatch", "dispatches"))
	}
	if t.Frames != (Range{}) {
		words = append(words, "in "+t.Frames.words("frame", "frames"))
	}
	if t.NextFrames == 1 {
		words = append(words, "in the next frame")
	} else if t.NextFrames > 1 {
		words = append(words, fmt.Sprintf("in the next %d frames", t.NextFrames))
	}
	if t.Marker != "" {
		words = append(words, "inside ranges named “"+t.Marker+"”")
	}
	if t.Skip > 0 {
		words = append(words, fmt.Sprintf("after skipping %d", t.Skip))
	}
	return strings.Join(words, " ")
}

// exactDispatches folds skip and count into the range, which is possible when nothing else filters.
func (t Trigger) exactDispatches() string {
	r := t.Dispatches
	r.Start += t.Skip
	if t.Count > 0 && (r.End == 0 || r.Start+t.Count < r.End) {
		r.End = r.Start + t.Count
	}
	switch {
	case r == Range{}:
		return "the whole run"
	case r.End > r.Start+1:
		return fmt.Sprintf("%s: %d in all", r.words("dispatch", "dispatches"), r.End-r.Start)
	}
	return r.words("dispatch", "dispatches")
}

func (r Range) words(one, many string) string {
	switch r.End {
	case 0:
		return fmt.Sprintf("%s from %d on", many, r.Start)
	case r.Start + 1:
		return fmt.Sprintf("%s %d only", one, r.Start)
	}
	return fmt.Sprintf("%s %d to %d", many, r.Start, r.End-1)
}

func (t Trigger) when() string {
	if !t.Paused && t.Delay == 0 && t.Duration == 0 {
		return ""
	}
	var text string
	if t.Duration > 0 {
		text = " for " + field.FormatDuration(t.Duration)
	}
	switch delay := field.FormatDuration(t.Delay); {
	case t.Paused && t.Delay > 0:
		return text + ", beginning " + delay + " after you press Start"
	case t.Paused:
		return text + ", beginning when you press Start"
	case t.Delay > 0:
		return text + ", beginning " + delay + " after launch"
	}
	return text + " from launch"
}

// CommandLine returns the shell command that captures the application with the stored workflow w, under trigger t.
// An application without a program stands as PROGRAM.
func CommandLine(w Workflow, t Trigger, a Application) string {
	command := append([]string{"tracedeck", "record", "-w", w.Name}, t.Flags(w.Trigger)...)
	if a.Dir != "" {
		command = append(command, "--cwd", a.Dir)
	}
	for _, variable := range a.Env {
		command = append(command, "--env", variable)
	}
	if len(a.CPUs) > 0 {
		command = append(command, "--cpus", a.CPUs.String())
	}
	if a.Program == "" {
		a.Program = "PROGRAM"
	}
	return words.Join(append(append(command, "--", a.Program), a.Args...)...)
}

// CommandLine returns a shell command that does what a workflow does. It spells the workflow out in flags where they
// can say it all, so that it also works for someone who does not have the workflow.
func (o Offer) CommandLine(w Workflow) string {
	for _, like := range o.BuiltIns() {
		like.Trigger = w.Trigger
		if !w.BuiltIn && like.CapturesLike(w) {
			return CommandLine(Workflow{Name: like.Name}, w.Trigger, Application{})
		}
	}
	return CommandLine(Workflow{Name: w.Name}, w.Trigger, Application{})
}
