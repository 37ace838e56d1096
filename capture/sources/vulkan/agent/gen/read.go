package main

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

type api struct {
	functions []*function // sorted by name
	includes  []string
	// verbs says how a value of a type is recorded; types without one are left out.
	verbs   map[string]string
	handles map[string]bool
	// structures pairs the constant of each structure type with its structure.
	structures [][2]string
}

type function struct {
	name, result string
	params       []param
	hooks        map[string][]string
}

type param struct{ typ, name, array string }

var (
	prototype     = regexp.MustCompile(`typedef (\w+) \( *\*PFN_(vk\w+)\)\(([^)]*)\);`)
	parameter     = regexp.MustCompile(`^\s*(.*?)\s*(\w+)(\[\w*\])?\s*$`)
	handleType    = regexp.MustCompile(`typedef struct \w+_T ?\* ?(\w+);`)
	enumType      = regexp.MustCompile(`typedef enum (\w+)`)
	flagsType     = regexp.MustCompile(`typedef VkFlags(?:64)? (\w+);`)
	structureType = regexp.MustCompile(`typedef struct (Vk\w+) \{\s*VkStructureType sType;`)
	typeConstant  = regexp.MustCompile(`(VK_STRUCTURE_TYPE_(\w+)) = \d`)
)

// owners gives what a wrapper finds through its first parameter. Functions with any other belong to the loader.
var owners = map[string]string{
	"VkInstance": "instance", "VkPhysicalDevice": "instance", "VkDevice": "device", "VkQueue": "device", "VkCommandBuffer": "buffer",
}

// locals are the names that wrappers use themselves.
var locals = []string{"handle", "instance", "device", "buffer", "function", "call", "next", "result"}

func (f *function) owner() string { return owners[f.params[0].typ] }

func parseHeader(text string) *api {
	a := &api{handles: map[string]bool{}, verbs: map[string]string{
		"uint16_t": "%u", "uint32_t": "%u", "uint64_t": "%u", "size_t": "%u", "int32_t": "%d", "int": "%d",
		"VkBool32": "%u", "VkDeviceSize": "%u", "VkDeviceAddress": "%x",
	}}
	for pattern, verb := range map[*regexp.Regexp]string{handleType: "%x", enumType: "%d", flagsType: "%x"} {
		for _, m := range pattern.FindAllStringSubmatch(text, -1) {
			a.verbs[m[1]], a.handles[m[1]] = verb, pattern == handleType
		}
	}
	for _, m := range prototype.FindAllStringSubmatch(text, -1) {
		f := &function{name: m[2], result: m[1], params: parseParams(m[3]), hooks: map[string][]string{}}
		if f.name == "vkCreateInstance" || f.owner() != "" && !strings.HasSuffix(f.name, "ProcAddr") {
			a.functions = append(a.functions, f)
		}
	}
	slices.SortFunc(a.functions, func(x, y *function) int { return strings.Compare(x.name, y.name) })

	byLetters := map[string]string{}
	for _, m := range structureType.FindAllStringSubmatch(text, -1) {
		byLetters[strings.ToUpper(m[1])] = m[1]
	}
	for _, m := range typeConstant.FindAllStringSubmatch(text, -1) {
		if structure := byLetters["VK"+strings.ReplaceAll(m[2], "_", "")]; structure != "" {
			a.structures = append(a.structures, [2]string{m[1], structure})
		}
	}
	return a
}

func parseParams(list string) (params []param) {
	for text := range strings.SplitSeq(list, ",") {
		m := parameter.FindStringSubmatch(text)
		params = append(params, param{m[1], m[2], m[3]})
	}
	return params
}

func (a *api) readTable(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for i, line := range strings.Split(string(text), "\n") {
		if header, ok := strings.CutPrefix(line, "include "); ok {
			a.includes = append(a.includes, header)
		} else if line != "" && line[0] != '#' {
			if err := a.addHook(line); err != nil {
				return fmt.Errorf("%s:%d: %w", file, i+1, err)
			}
		}
	}
	return nil
}

// addHook passes over a function that the header lacks, since headers differ in age.
func (a *api) addHook(line string) error {
	fields := strings.SplitN(line, "|", 3)
	if len(fields) != 3 {
		return fmt.Errorf("%q does not have three fields", line)
	}
	when := strings.TrimSpace(fields[1])
	if !slices.Contains([]string{"before", "instead", "success", "after", "arg", "values"}, when) {
		return fmt.Errorf("%q is no kind of hook", when)
	}
	for _, f := range a.functions {
		if slices.ContainsFunc(strings.Fields(fields[0]), f.matches) {
			f.hooks[when] = append(f.hooks[when], strings.TrimSpace(fields[2]))
		}
	}
	return nil
}

func (f *function) matches(pattern string) bool {
	return slices.ContainsFunc([]string{"", "KHR", "EXT"}, func(suffix string) bool {
		matched, _ := path.Match(pattern+suffix, f.name) // a bad pattern matches nothing
		return matched
	})
}
