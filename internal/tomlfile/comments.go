package tomlfile

import (
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
)

var (
	// beforeComment matches a line up to its first # outside quotes.
	beforeComment = regexp.MustCompile(`^(?:[^#"']|"(?:\\.|[^"\\])*"|'[^']*')*`)
	heading       = regexp.MustCompile(`^\[\s*([\w.-]+)\s*\]`)
	listHeading   = regexp.MustCompile(`^\[\[\s*([\w.-]+)\s*\]\]`)
	assignment    = regexp.MustCompile(`^([\w.-]+)\s*=`)
)

// eachLine calls visit with every line, its comment, and the dotted key or heading that it holds, if any.
func eachLine(text string, visit func(line, comment, key string)) {
	var table string
	for line := range strings.Lines(text) {
		text = text[len(line):]
		trimmed := strings.TrimSpace(line)
		var comment, key string
		if rest := trimmed[len(beforeComment.FindString(trimmed)):]; strings.HasPrefix(rest, "#") {
			comment = rest + "\n"
		}
		if match := heading.FindStringSubmatch(trimmed); match != nil {
			key, table = match[1], match[1]+"."
		} else if match := listHeading.FindStringSubmatch(trimmed); match != nil {
			key = match[1] + "." + entryName(text)
			table = key + "."
		} else if match := assignment.FindStringSubmatch(trimmed); match != nil {
			key = table + match[1]
		}
		visit(line, comment, canonicalKey(key))
	}
}

// entryName returns the name in the text below a [[heading]]. Unlike an entry's place, that survives the removal of others.
func entryName(below string) string {
	below, _, _ = strings.Cut(below, "\n[")
	var entry struct{ Name string }
	_, _ = toml.Decode(below, &entry) // an entry may have no name
	return entry.Name
}

func canonicalKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "-")) }

// keepComments puts the comments of old into text, each above the key that it was above or beside. Those whose key
// is gone move to the end.
func keepComments(text, old string) string {
	if !strings.Contains(old, "#") {
		return text
	}
	var keys []string
	var loose string // the comments since the last key
	comments := map[string]string{}
	eachLine(old, func(_, comment, key string) {
		loose += comment
		if key != "" {
			keys = append(keys, key)
			comments[key] += loose
			loose = ""
		}
	})
	var kept strings.Builder
	eachLine(text, func(line, _, key string) {
		if key != "" {
			kept.WriteString(comments[key])
			delete(comments, key)
		}
		kept.WriteString(line)
	})
	for _, key := range keys {
		kept.WriteString(comments[key])
		delete(comments, key)
	}
	return kept.String() + loose
}
