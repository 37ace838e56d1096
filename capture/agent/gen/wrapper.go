package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var defaults = map[string]string{"status": "0", "succeeded": "status == 0", "begin": "td_call_begin", "end": "td_call_end"}

// Get returns a setting, or "".
func (f *function) Get(name string) string { return f.settings[name] }

// Parameters returns the list that declares them, after any that the template puts first.
func (f *function) Parameters(first ...string) string {
	for _, p := range f.parameters {
		first = append(first, p.typ+" "+p.local+p.array)
	}
	return cmp.Or(strings.Join(first, ", "), "void")
}

// Arguments returns the list that passes them on, likewise.
func (f *function) Arguments(first ...string) string {
	for _, p := range f.parameters {
		first = append(first, p.local)
	}
	return strings.Join(first, ", ")
}

// known returns the values that are recorded on entry.
func (f *function) known() []value {
	var values []value
	for _, p := range f.parameters {
		switch verb := cmp.Or(p.verb, f.api.verbs[p.typ]); {
		case verb == "" || p.array != "":
		case verb == "s":
			values = append(values, value{p.name, verb, "td_string_id(td_intern(" + p.local + "))"})
		default:
			values = append(values, value{p.name, verb, p.local})
		}
	}
	return append(values, f.arguments...)
}

// Format returns that of its td_function.
func (f *function) Format() string {
	var parts []string
	for _, v := range slices.Concat(f.known(), f.outputs) {
		parts = append(parts, v.name+"=%"+v.verb)
	}
	return strings.Join(parts, " ")
}

// Body returns the statements of its wrapper.
func (f *function) Body() (string, error) {
	statements := slices.Concat(f.Before, f.recordedCall())
	for _, statement := range f.Success {
		statements = append(statements, "if ($succeeded) { "+statement+"; }")
	}
	statements = append(statements, f.After...)
	if f.Returns != "void" {
		statements = append(statements, "return result")
	}
	return f.resolve(indent + strings.Join(statements, ";\n"+indent) + ";")
}

func (f *function) recordedCall() []string {
	var known []string
	for _, v := range f.known() {
		known = append(known, "(uint64_t)("+v.expression+")")
	}
	wanted := strings.Join(slices.Concat([]string{"td_armed($api)"}, f.also), " || ")
	begin := fmt.Sprintf("if (%s) $begin(&call, $function, (const uint64_t[]){%s}, %d, %d)",
		wanted, cmp.Or(strings.Join(known, ", "), "0"), len(known), len(known)+len(f.outputs))

	call := cmp.Or(f.Instead, "$call")
	if f.Returns != "void" {
		call = f.Returns + " result = " + call
	}

	var outputs strings.Builder
	for i, v := range f.outputs {
		fmt.Fprintf(&outputs, "if (status == 0) td_call_args(&call)[%d] = (uint64_t)(%s); ", len(known)+i, v.expression)
	}
	end := "if (td_call_returned(&call)) { " + outputs.String() + "$end(&call, status); }"

	return []string{"struct td_call call = {0}", begin, call, "int status = $status", end}
}

// resolve replaces every $NAME. A setting may use others, but not itself.
func (f *function) resolve(text string) (string, error) {
	meanings := map[string]string{"name": f.Name, "arguments": f.Arguments()}
	maps.Copy(meanings, defaults)
	maps.Copy(meanings, f.settings)
	for range len(meanings) {
		if !strings.Contains(text, "$") {
			return text, nil
		}
		text = substitute(text, meanings)
	}
	return "", fmt.Errorf("%s: %s is not set", f.Name, cmp.Or(reference.FindString(text), "$"))
}
