package debug

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/kernel/saved"
)

var abbreviations = map[string]string{
	"b": "break", "c": "continue", "d": "delete", "h": "help", "n": "next", "q": "quit", "s": "step", "wi": "workitem",
}

// Do obeys one of the commands in Help, and returns what there is to show. A mistake in the command is part of that;
// an error means that the session is over.
func (s *Session) Do(command string) (string, error) {
	words := strings.Fields(command)
	if s.Ended {
		return "", errors.New("the dispatch has ended")
	}
	if len(words) == 0 {
		return "", nil
	}
	verb, rest := words[0], strings.Join(words[1:], " ")
	if whole, ok := abbreviations[verb]; ok {
		verb = whole
	}
	switch verb {
	case "help":
		return Help, nil
	case "quit":
		s.Close()
		s.State = State{Ended: true}
		return "", nil
	case "continue":
		return s.runTo(s.followed)
	case "next", "step":
		return s.step(verb)
	case "workitem":
		return s.follow(rest)
	case "locals":
		variables, err := s.Variables()
		var text strings.Builder
		for _, v := range variables {
			text.WriteString(v.Name + " = " + v.Value + "\n")
		}
		return text.String(), err
	case "clear":
		return "", s.clear(func(b breakpoint) bool { return strconv.Itoa(b.line) == rest })
	case "delete":
		if rest == "" { // Oclgrind would ask first
			return "", s.clear(func(breakpoint) bool { return true })
		}
	}
	return s.ask(verb + " " + rest)
}

func (s *Session) follow(text string) (string, error) {
	if strings.EqualFold(text, "any") {
		s.followed = nil
		return "", nil
	}
	item, mistake := saved.ParseNumbers(strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), ","), 0)
	if mistake != nil {
		return "Give a work-item's global id, such as 70 or 3 4.\n", nil //nolint:nilerr // the session goes on
	}
	// Oclgrind shows ids with the launch's offset, but takes them without.
	said, err := s.move(fmt.Sprintf("workitem %d %d %d", item[0]-s.offset[0], item[1]-s.offset[1], item[2]-s.offset[2]))
	if err != nil || !strings.HasPrefix(said, "Switched") {
		return said, err
	}
	s.followed = new(s.Item)
	if s.Line == 0 && s.Function != "" { // it has yet to reach its first line
		_, err = s.move("step")
	}
	return "", err
}

// runTo continues, past the breakpoints that other work-items of an item's group hit. A group runs to its end before
// the next begins, so a hit in another group means that the item has finished.
func (s *Session) runTo(item *saved.Size) (string, error) {
	var all strings.Builder
	for {
		said, err := s.ask("continue")
		by, isHit := numbersIn(hit, said)
		if err != nil || s.Ended {
			return all.String() + said, err
		}
		if !isHit || item == nil || by == *item || !s.sameGroup(by, *item) {
			if isHit && item != nil && by != *item {
				said, s.followed = "The chosen work-item has finished, so any now stops.\n"+said, nil
			}
			_, err = s.move("")
			return all.String() + said, err
		}
		all.WriteString(said[:hit.FindStringIndex(said)[0]])
	}
}

func (s *Session) sameGroup(a, b saved.Size) bool {
	for i, side := range s.group {
		if side > 0 && (a[i]-s.offset[i])/side != (b[i]-s.offset[i])/side {
			return false
		}
	}
	return true
}

// step crosses a barrier, which Oclgrind will not, by running the group on until this work-item reaches any line.
func (s *Session) step(verb string) (string, error) {
	said, err := s.move(verb)
	if err != nil || !strings.HasPrefix(said, "Work-item is at barrier") {
		return said, err
	}
	own, err := s.breakpoints()
	if err != nil {
		return "", err
	}
	var everywhere strings.Builder
	for line := range strings.Count(strings.TrimSuffix(s.source, "\n"), "\n") + 1 {
		if line+1 != s.Line {
			fmt.Fprintf(&everywhere, "break %d\n", line+1)
		}
	}
	_, err = s.ask(everywhere.String())
	if err == nil {
		said, err = s.runTo(new(s.Item))
	}
	if err == nil && !s.Ended {
		err = s.clear(func(b breakpoint) bool { return !slices.Contains(own, b) })
	}
	return hit.ReplaceAllString(said, ""), err
}

type breakpoint struct{ number, line int }

func (s *Session) breakpoints() (all []breakpoint, err error) {
	said, err := s.ask("info break")
	for line := range strings.Lines(said) {
		var b breakpoint
		if n, _ := fmt.Sscanf(line, "Breakpoint %d: Line %d", &b.number, &b.line); n == 2 {
			all = append(all, b)
		}
	}
	return all, err
}

// Breakpoints returns the lines that have one.
func (s *Session) Breakpoints() (lines []int, err error) {
	all, err := s.breakpoints()
	for _, b := range all {
		lines = append(lines, b.line)
	}
	return lines, err
}

func (s *Session) clear(chosen func(breakpoint) bool) error {
	all, err := s.breakpoints()
	var commands strings.Builder
	for _, b := range all {
		if chosen(b) {
			fmt.Fprintf(&commands, "delete %d\n", b.number)
		}
	}
	if err == nil {
		_, err = s.ask(commands.String())
	}
	return err
}

// Variable is one of the work-item's.
type Variable struct{ Name, Value string }

var identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)

// Variables returns those that the function has declared so far. Oclgrind cannot list them, so it is asked about each word.
func (s *Session) Variables() (variables []Variable, err error) {
	if s.Line == 0 {
		return nil, nil
	}
	lines := strings.SplitAfter(s.source, "\n")
	text := strings.Join(lines[:min(s.Line, len(lines))], "")
	if definitions := regexp.MustCompile(`\b`+s.Function+`\s*\(`).FindAllStringIndex(text, -1); definitions != nil {
		text = text[definitions[len(definitions)-1][1]:]
	}
	asked := map[string]bool{}
	for _, name := range identifier.FindAllString(text, -1) {
		if asked[name] || err != nil || s.Ended {
			continue
		}
		asked[name] = true
		var said string
		said, err = s.ask("print " + name)
		if value, ok := strings.CutPrefix(strings.TrimSpace(said), name+" = "); ok && value != "not found" {
			variables = append(variables, Variable{name, value})
		}
	}
	return variables, err
}
