// Package rdp reads the settings.ini of Radeon Developer Panel 2.x: a Qt settings file whose workflows are JSON
// nested in JSON. It translates what has an equivalent and lists what has none.
package rdp

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/ini.v1"

	"tracedeck/internal/tomlfile"
	"tracedeck/internal/words"
	"tracedeck/workflows"
)

// Contents is a settings.ini in Tracedeck's terms.
type Contents struct {
	Workflows    []workflows.Workflow // under their own names, with ids that depend on the name alone
	Applications []Application        // one for each program
	Settings     []Setting
	Unmatched    []string // what had no equivalent, a sentence each
}

// Application is a program that Radeon Developer Panel knows by name.
type Application struct{ Name, Workflow string }

// Setting is a key of the settings package with its value.
type Setting struct{ Key, Value string }

var (
	knownSection = regexp.MustCompile(`(?im)^\s*\[(general|workflows|managed%20applications)\]`)
	arrayKey     = regexp.MustCompile(`^[^\\/]+[\\/](\d+)[\\/](\w+)$`)
)

// Recognises reports whether a file is meant to be a settings.ini, and not a workflow in TOML.
func Recognises(source tomlfile.Source) bool {
	return strings.EqualFold(path.Ext(source.Path), ".ini") || knownSection.MatchString(source.Text)
}

// Parse translates a file. A damaged workflow is listed as unmatched, with its line, and does not stop the rest.
func Parse(source tomlfile.Source) (Contents, error) {
	file, err := ini.LoadSources(ini.LoadOptions{
		Insensitive: true, IgnoreInlineComment: true, IgnoreContinuation: true, PreserveSurroundedQuote: true,
		KeyValueDelimiters: "=", SkipUnrecognizableLines: true,
	}, []byte(source.Text))
	if err != nil {
		return Contents{}, source.Blame(err)
	}
	var c Contents
	for i, entry := range array(file.Section("workflows")) {
		name := cmp.Or(strings.TrimSpace(entry.values["name"]), fmt.Sprintf("Workflow %d", i+1))
		if err := c.addWorkflow(name, entry.values["data"]); err != nil {
			c.unmatched("workflow %q is damaged at line %d and was left out: %v", name, lineOf(source.Text, entry.dataKey), err)
		}
	}
	for _, entry := range array(file.Section("managed%20applications")) {
		c.addApplication(entry.values)
	}
	c.addGeneral(file.Section("general"))
	if len(c.Workflows)+len(c.Applications)+len(c.Settings) == 0 {
		reasons := append([]string{"found no workflows, applications or viewers of Radeon Developer Panel 2.x"}, c.Unmatched...)
		return Contents{}, source.Blame(errors.New(strings.Join(reasons, "; ")))
	}
	c.addOtherSections(file)
	return c, nil
}

func (c *Contents) unmatched(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(c.Unmatched, sentence) {
		c.Unmatched = append(c.Unmatched, sentence)
	}
}

func lineOf(text, key string) int {
	text = strings.ToLower(text)
	return strings.Count(text[:max(0, strings.Index(text, key))], "\n") + 1
}

// arrayEntry holds the keys "list\N\name" of one N.
type arrayEntry struct {
	index   int
	dataKey string
	values  map[string]string
}

func array(section *ini.Section) (entries []arrayEntry) {
	position := map[int]int{}
	for _, key := range section.Keys() {
		match := arrayKey.FindStringSubmatch(key.Name())
		if match == nil {
			continue
		}
		index, _ := strconv.Atoi(match[1])
		if _, seen := position[index]; !seen {
			position[index] = len(entries)
			entries = append(entries, arrayEntry{index, key.Name(), map[string]string{}})
		}
		entry := &entries[position[index]]
		entry.values[match[2]] = unescape(key.Value())
		if match[2] == "data" {
			entry.dataKey = key.Name()
		}
	}
	slices.SortFunc(entries, func(a, b arrayEntry) int { return a.index - b.index })
	return entries
}

func (c *Contents) addApplication(values map[string]string) {
	a := Application{strings.TrimSpace(values["name"]), strings.TrimSpace(values["workflow"])}
	if a.Name == "" {
		return
	}
	if api := values["api"]; api != "" && api != "0" {
		c.unmatched("the applications' API filters, whose numbers are undocumented: every API is captured")
	}
	switch i := slices.IndexFunc(c.Applications, func(other Application) bool { return other.Name == a.Name }); {
	case i < 0:
		c.Applications = append(c.Applications, a)
	case c.Applications[i].Workflow == a.Workflow:
		c.unmatched("a repeated entry for %s: a program has one entry", a.Name)
	default:
		c.unmatched("a second entry for %s, bound to %q: a program has one entry", a.Name, a.Workflow)
	}
}

func (c *Contents) addGeneral(section *ini.Section) {
	for _, key := range section.Keys() {
		switch value := unescape(key.Value()); key.Name() {
		case "rgp_path", "rmv_path", "rra_path", "rgd_path":
			c.addViewer(strings.TrimSuffix(key.Name(), "_path"), value)
		case "auto_open_traces":
			c.Settings = append(c.Settings, Setting{"auto-open", value})
		default:
			c.unmatched("the setting %s=%s", key.Name(), value)
		}
	}
}

// addViewer keeps a full path on this system. Any other lies on Windows or beside the panel, so only the program's
// name carries over.
func (c *Contents) addViewer(fileType, program string) {
	if program == "" {
		return
	}
	if !filepath.IsAbs(program) {
		name := strings.TrimSuffix(path.Base(strings.ReplaceAll(program, `\`, "/")), ".exe")
		c.unmatched("the folder of the viewer %s: %s is looked for on PATH", program, name)
		program = name
	}
	c.Settings = append(c.Settings, Setting{"viewers." + fileType, words.Join(program)})
}

func (c *Contents) addOtherSections(file *ini.File) {
	for i, entry := range array(file.Section("globalshortcuts")) {
		if key, err := hotkey(entry.values["sequence"]); err == nil && i == 0 {
			c.Settings = append(c.Settings, Setting{"hotkeys.capture", key.String()})
		} else {
			c.unmatched("the shortcut %s", entry.values["sequence"])
		}
	}
	for _, section := range file.Sections() {
		switch name := section.Name(); name {
		case "default", "general", "workflows", "managed%20applications", "globalshortcuts":
		case "connectionwidget":
			c.unmatched("connections to the Radeon Developer Service, which Tracedeck does not use")
		case "mainwindow":
			c.unmatched("the window's layout")
		default:
			c.unmatched("the section [%s]", name)
		}
	}
}
