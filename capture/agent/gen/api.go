package main

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An api is what the tables and the header say.
type api struct {
	// Functions has those of the header in the order of their names, and then those that the tables declare.
	Functions []*function

	header   string
	groups   map[string]string // of parameters, by name
	clauses  map[string]*block // those that the tables define
	verbs    map[string]string // by type
	suffixes []string
}

var prototype = regexp.MustCompile(`^(\S+) (\w+)\((.*)\)$`)

func readAPI(header string, tables []string) (*api, error) {
	a := &api{groups: map[string]string{}, clauses: map[string]*block{}, verbs: map[string]string{}, suffixes: []string{""}}
	if header != "" {
		content, err := os.ReadFile(header)
		if err != nil {
			return nil, err
		}
		a.header = string(content)
	}
	var choosers []*block
	for _, table := range tables {
		blocks, err := readTable(table)
		if err != nil {
			return nil, err
		}
		for _, b := range blocks {
			chooses, err := a.declare(b)
			if err != nil {
				return nil, b.heading.errorf("%v", err)
			}
			if chooses {
				choosers = append(choosers, b)
			}
		}
	}
	for _, b := range choosers {
		if err := a.apply(b); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// declare takes in a heading, and reports whether it chooses functions for its clauses.
func (a *api) declare(b *block) (chooses bool, err error) {
	keyword, rest := b.heading.split()
	word, others, _ := strings.Cut(rest, " ")
	switch {
	case keyword == "functions":
		return false, a.declareFromHeader(rest)
	case keyword == "types":
		return false, a.declareTypes(word, others)
	case keyword == "suffixes":
		a.suffixes = append(a.suffixes, strings.Fields(rest)...)
	case keyword == "clause":
		a.clauses[word] = b
	case word == "=":
		a.groups[keyword] = others
	case keyword == "like" || !strings.ContainsAny(rest, "()"):
		return true, nil
	default:
		parts := prototype.FindStringSubmatch(b.heading.text)
		if parts == nil {
			return false, errors.New("this is no prototype")
		}
		b.declares, err = a.addFunction(parts[1], parts[2], parts[3])
		return true, err
	}
	return false, nil
}

// search returns the groups of each match in the header.
func (a *api) search(expression string, groups int) ([][]string, error) {
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	if pattern.NumSubexp() != groups {
		return nil, fmt.Errorf("the expression has %d groups, and needs %d", pattern.NumSubexp(), groups)
	}
	var found [][]string
	for _, match := range pattern.FindAllStringSubmatch(a.header, -1) {
		found = append(found, match[1:])
	}
	if found == nil {
		return nil, errors.New("nothing in the header matches")
	}
	return found, nil
}

func (a *api) declareFromHeader(expression string) error {
	found, err := a.search(expression, 3)
	slices.SortFunc(found, func(x, y []string) int { return strings.Compare(x[1], y[1]) })
	for _, parts := range found {
		if _, err := a.addFunction(parts[0], parts[1], parts[2]); err != nil {
			return err
		}
	}
	return err
}

func (a *api) declareTypes(verb, expression string) error {
	found, err := a.search(expression, 1)
	for _, parts := range found {
		a.verbs[parts[0]] = verb
	}
	return err
}

func (a *api) addFunction(returns, name, parameters string) (*function, error) {
	f := &function{Name: name, Returns: returns, api: a, settings: map[string]string{}}
	for item := range strings.SplitSeq(parameters, ",") {
		if group, ok := a.groups[strings.TrimSpace(item)]; ok {
			item = group
		}
		for text := range strings.SplitSeq(item, ",") {
			if err := f.addParameter(strings.TrimSpace(text)); err != nil {
				return nil, err
			}
		}
	}
	a.Functions = append(a.Functions, f)
	return f, nil
}

// apply gives a block's clauses to the functions that it chooses. There may be none, since headers differ in age.
func (a *api) apply(b *block) error {
	if b.declares != nil {
		return b.declares.addClauses(b.clauses, nil)
	}
	choose := a.chooseByName(strings.Fields(b.heading.text))
	if keyword, expression := b.heading.split(); keyword == "like" {
		pattern, err := regexp.Compile(expression)
		if err != nil {
			return b.heading.errorf("%v", err)
		}
		choose = func(f *function) []string { return pattern.FindStringSubmatch(f.prototype()) }
	}
	for _, f := range a.Functions {
		match := choose(f)
		if match == nil {
			continue
		}
		if err := f.addClauses(b.clauses, map[string]string{"1": match[min(1, len(match)-1)]}); err != nil {
			return err
		}
	}
	return nil
}

func (a *api) chooseByName(patterns []string) func(*function) []string {
	return func(f *function) []string {
		for _, pattern := range patterns {
			for _, suffix := range a.suffixes {
				if matched, _ := path.Match(pattern+suffix, f.Name); matched { // a bad pattern matches nothing
					return []string{f.Name}
				}
			}
		}
		return nil
	}
}

// With returns the functions that have a setting.
func (a *api) With(name, value string) []*function {
	return slices.DeleteFunc(slices.Clone(a.Functions), func(f *function) bool { return f.settings[name] != value })
}

// A pair is two names that differ only in case and underscores.
type pair struct{ First, Second string }

// Pairs searches the header for two expressions of one group each, and pairs the names that they find.
func (a *api) Pairs(first, second string) ([]pair, error) {
	letters := func(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "_", "")) }
	firsts, firstErr := a.search(first, 1)
	seconds, secondErr := a.search(second, 1)
	byLetters := map[string]string{}
	for _, parts := range seconds {
		byLetters[letters(parts[0])] = parts[0]
	}
	var pairs []pair
	for _, parts := range firsts {
		if partner, ok := byLetters[letters(parts[0])]; ok {
			pairs = append(pairs, pair{parts[0], partner})
		}
	}
	return pairs, errors.Join(firstErr, secondErr)
}
