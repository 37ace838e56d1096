package compare

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"tracedeck/capture/trace"
)

// CodeChange says how the code of two kernels differs. Kernels of the same two programs share one.
type CodeChange struct {
	// Diff is a unified diff of the source, or "" when that is the same or was not captured.
	Diff string
	// Remark tells of other build options, or of source that is missing.
	Remark string
	// Functions is set when Diff is of the two kernels alone, and not of their whole programs.
	Functions bool
}

type codePair struct {
	oldHash, newHash string
	names            Pair // set when the names differ
}

// readCodes returns the programs by their hashes. The files that one includes follow its source, so a diff covers them.
func readCodes(t *trace.Trace) (map[string]trace.Code, error) {
	rows, codeErr := trace.Codes.All(t)
	includes, includeErr := trace.CodeIncludes.All(t)
	codes := map[string]trace.Code{}
	for _, code := range rows {
		code.Binary, code.Log = nil, ""
		codes[code.Hash] = code
	}
	for _, file := range includes {
		if code := codes[file.CodeHash]; file.Source != "" {
			code.Source = string(lines(code.Source)) + "\n// " + file.Name + "\n" + file.Source
			codes[file.CodeHash] = code
		}
	}
	return codes, cmp.Or(codeErr, includeErr)
}

func (m *matcher) codeChange(base, next *kernel) *CodeChange {
	key := codePair{oldHash: base.hash, newHash: next.hash}
	if base.name != next.name {
		key.names = Pair{base.name, next.name}
	} else if base.hash == next.hash {
		return nil
	}
	if base.hash == "" || next.hash == "" {
		return nil
	}
	if _, done := m.diffs[key]; !done {
		m.diffs[key] = m.diff(key)
	}
	return m.diffs[key]
}

// diff compares whole programs, or just the two functions when they have different names.
func (m *matcher) diff(key codePair) *CodeChange {
	old, next := m.base.codes[key.oldHash], m.next.codes[key.newHash]
	change := new(CodeChange)
	if old.Options != next.Options {
		change.Remark = "The build options changed from " + cmp.Or(old.Options, "none") + " to " + cmp.Or(next.Options, "none") + "."
	}
	oldText := old.Source
	newText := next.Source
	oldName := "base"
	newName := "new"
	if a, b := definition(oldText, key.names.Old), definition(newText, key.names.New); a != "" && b != "" {
		oldText = a
		newText = b
		oldName = key.names.Old
		newName = key.names.New
		change.Functions = true
	}
	switch {
	case oldText != "" && newText != "":
		change.Diff = string(diff.Diff(oldName, lines(oldText), newName, lines(newText)))
	case key.oldHash != key.newHash:
		change.Remark = strings.TrimSpace("Its source was not captured. " + change.Remark)
	}
	if change.Diff == "" && change.Remark == "" {
		return nil
	}
	return change
}

func lines(source string) []byte {
	return []byte(strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n") + "\n")
}

// cToken matches what decides where a C function ends, and the comments and literals that could be mistaken for it.
var cToken = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{};]|\w+\s*\(`)

// definition cuts a function out of C source, from the start of the line that names it. It is "" if there is none.
func definition(source, name string) string {
	start, depth, previousEnd := -1, 0, 0
	for _, at := range cToken.FindAllStringIndex(source, -1) {
		switch token := source[at[0]:at[1]]; {
		case token == "{":
			depth++
		case token == "}":
			depth--
			if depth == 0 && start >= 0 {
				return source[start:at[1]]
			}
			previousEnd = at[1]
		case token == ";" && depth == 0:
			start, previousEnd = -1, at[1]
		case depth == 0 && name != "" && strings.TrimRight(token, "( \t\r\n") == name:
			start = max(previousEnd, strings.LastIndexByte(source[:at[0]], '\n')+1)
		}
	}
	return ""
}
