package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type parameter struct{ declaration, name string }

// argument is a recorded value.
type argument struct{ name, verb, expression string }

type function struct {
	table, returns, name string
	parameters           []parameter
	known, late          []argument
	via                  string
	before, after        []string
	// memory holds statements that run after a success, and memoryWhen the condition for them.
	memory     []string
	memoryWhen string
	also       []string
}

var (
	prototypeLine = regexp.MustCompile(`^(\S+) (\w+)\((.*)\)$`)
	parameterText = regexp.MustCompile(`^(.*?(\w+))(?::(\w))?$`)
)

func parse(text string) ([]*function, error) {
	var functions []*function
	var table string
	macros := map[string]string{}
	for number, line := range strings.Split(text, "\n") {
		var err error
		name, value, isMacro := strings.Cut(line, " = ")
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			table = strings.Trim(line, "[]")
		case line[0] == ' ' && functions != nil:
			err = functions[len(functions)-1].addClause(strings.TrimSpace(line))
		case isMacro:
			macros[name] = value
		default:
			f := &function{table: table}
			functions, err = append(functions, f), f.setPrototype(line, macros)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number+1, err)
		}
	}
	return functions, nil
}

func (f *function) setPrototype(line string, macros map[string]string) error {
	parts := prototypeLine.FindStringSubmatch(line)
	if parts == nil {
		return fmt.Errorf("%q is not a prototype", line)
	}
	f.returns, f.name = parts[1], parts[2]
	for item := range strings.SplitSeq(parts[3], ", ") {
		if item == "WAIT" {
			f.before = append(f.before, "cl_event *program_event = event")
			f.late = append(f.late, argument{"event", "x", "program_event ? *program_event : NULL"})
		}
		if expansion, ok := macros[item]; ok {
			item = expansion
		}
		for text := range strings.SplitSeq(item, ", ") {
			if p := parameterText.FindStringSubmatch(text); p != nil {
				f.addParameter(p[1], p[2], p[3])
			}
		}
	}
	if f.returns != "cl_int" && f.returns != "void" {
		f.late = append(f.late, argument{"returned", "x", "result"})
	}
	return nil
}

func (f *function) addParameter(declaration, name, verb string) {
	f.parameters = append(f.parameters, parameter{declaration, name})
	switch verb {
	case "":
	case "s":
		f.known = append(f.known, argument{name, verb, "td_string_id(td_intern(" + name + "))"})
	default:
		f.known = append(f.known, argument{name, verb, name})
	}
}

func (f *function) has(name string) bool {
	return slices.ContainsFunc(f.parameters, func(p parameter) bool { return p.name == name })
}

func (f *function) addClause(line string) error {
	keyword, rest, _ := strings.Cut(line, " ")
	first, others, _ := strings.Cut(rest, " ")
	name, verb, _ := strings.Cut(first, ":")
	switch keyword {
	case "show":
		f.known = append(f.known, argument{name, verb, others})
	case "late":
		f.late = slices.Insert(f.late, max(0, len(f.late)-1), argument{name, verb, others})
	case "via":
		f.via = rest
	case "also":
		f.also = append(f.also, rest)
	case "before":
		f.before = append(f.before, rest)
	case "after":
		f.after = append(f.after, rest)
	case "owns":
		f.memory, f.memoryWhen = append(f.memory, rest), "td_memory_tracked()"
	case "touches":
		f.memory, f.memoryWhen = append(f.memory, rest), "td_memory_recorded()"
	case "uses":
		return f.addClause(fmt.Sprintf("touches td_cl_objects_used(%d, (const cl_mem[]){%s})",
			len(strings.Fields(rest)), strings.ReplaceAll(rest, " ", ", ")))
	case "command":
		f.addCommand("td_cl_command_begin(&command, next, queue, waits, event)",
			fmt.Sprintf("if (td_cl_accepted(&command, status)) td_cl_command_end(&command, &call, &function, %s, %s)", first, others))
	case "launch":
		f.addCommand(fmt.Sprintf("td_cl_launch_begin(&command, next, queue, waits, event, %s)", first),
			fmt.Sprintf("td_cl_launch_end(&command, &call, status, %s)", strings.ReplaceAll(others, " ", ", ")))
	case "borrows":
		f.before = append(f.before, "event = td_cl_borrow(&command, "+rest+")")
	default:
		return fmt.Errorf("unknown clause %q", keyword)
	}
	return nil
}

func (f *function) addCommand(begin, end string) {
	f.also = append(f.also, "command.ticket.recording")
	f.before = append(f.before, "struct td_cl_command command", "event = "+begin)
	f.after = append(f.after, end)
	if f.has("blocking") {
		f.after = append(f.after, "if (blocking) td_cl_waited(queue)")
	}
}
