package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type function struct {
	Name, Returns string
	// The C of the clauses with these names.
	Before, Success, After []string
	Instead                string

	api                *api
	parameters         []parameter
	also               []string
	arguments, outputs []value
	settings           map[string]string
}

type parameter struct {
	typ, name, array, verb string
	local                  string // its name in the wrapper
}

// A value is one that is recorded.
type value struct{ name, verb, expression string }

var (
	parameterText = regexp.MustCompile(`^(.+?) ?\b(\w+)(\[\w*\])?(?::(\w))?$`)
	reference     = regexp.MustCompile(`\$\w+`)
)

func (f *function) addParameter(text string) error {
	if text == "" {
		return nil
	}
	parts := parameterText.FindStringSubmatch(text)
	if parts == nil {
		return fmt.Errorf("%q is no parameter", text)
	}
	f.parameters = append(f.parameters, parameter{parts[1], parts[2], parts[3], parts[4], parts[2]})
	return nil
}

// prototype is what "like" sees. It has a space before each name, and no verbs.
func (f *function) prototype() string {
	var declarations []string
	for _, p := range f.parameters {
		declarations = append(declarations, p.typ+" "+p.name+p.array)
	}
	return fmt.Sprintf("%s %s(%s)", f.Returns, f.Name, strings.Join(declarations, ", "))
}

// substitute replaces each $NAME that has a meaning, and leaves the others.
func substitute(text string, meanings map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if meaning, ok := meanings[found[1:]]; ok {
			return meaning
		}
		return found
	})
}

func (f *function) addClauses(clauses []line, meanings map[string]string) error {
	for _, clause := range clauses {
		clause.text = substitute(clause.text, meanings)
		if err := f.addClause(clause); err != nil {
			return err
		}
	}
	return nil
}

func (f *function) addClause(clause line) error {
	keyword, rest := clause.split()
	word, others, _ := strings.Cut(rest, " ")
	name, verb, _ := strings.Cut(word, ":")
	switch keyword {
	case "before":
		f.Before = append(f.Before, rest)
	case "also":
		f.also = append(f.also, rest)
	case "argument":
		f.arguments = append(f.arguments, value{name, verb, others})
	case "instead":
		f.Instead = rest
	case "output":
		f.outputs = append(f.outputs, value{name, verb, others})
	case "returns":
		f.addReturned(rest)
	case "success":
		f.Success = append(f.Success, rest)
	case "after":
		f.After = append(f.After, rest)
	case "reserve":
		f.reserve(strings.Fields(rest))
	case "first":
		f.parameters[0].local = rest
	case "set":
		f.settings[word] = others
	default:
		return f.addDefinedClause(clause)
	}
	return nil
}

func (f *function) addDefinedClause(clause line) error {
	keyword, rest := clause.split()
	definition := f.api.clauses[keyword]
	if definition == nil {
		return clause.errorf("there is no clause %q", keyword)
	}
	names := strings.Fields(definition.heading.text)[2:]
	words := strings.SplitN(rest, " ", len(names))
	if len(words) < len(names) {
		return clause.errorf("%s needs %s", keyword, strings.Join(names, " and "))
	}
	meanings := map[string]string{}
	for i, name := range names {
		meanings[name] = words[i]
	}
	return f.addClauses(definition.clauses, meanings)
}

func (f *function) addReturned(name string) {
	for _, p := range f.parameters {
		verb := f.api.verbs[strings.TrimSuffix(p.typ, "*")]
		if p.name == name && verb != "" {
			f.outputs = append(f.outputs, value{"returned", verb, "*" + p.local})
		}
	}
}

func (f *function) reserve(names []string) {
	for i, p := range f.parameters {
		if slices.Contains(names, p.local) {
			f.parameters[i].local += "_"
		}
	}
}
