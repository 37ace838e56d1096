package units

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes a user's text safe for one line of a terminal or a label. Control characters, marks that reorder
// text and bytes that are not UTF-8 become escapes such as \n and \x1b.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case unprintable(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func unprintable(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Shorten returns a name as Printable does, in at most limit characters. A C++ name loses what says least first: its
// return type and parameters, its namespaces, and its most deeply nested arguments. Any other loses its middle.
func Shorten(name string, limit int) string {
	fits := func(text string) bool { return utf8.RuneCountInString(text) <= limit }
	name = Printable(name)
	if fits(name) {
		return name
	}
	name = withoutParameters(strings.TrimPrefix(name, "void "))
	if fits(name) {
		return name
	}
	name = namespace.ReplaceAllString(name, "")
	const deepest, leastArguments, mostCut = 3, 12, 4
	for depth := deepest; depth > 0; depth-- {
		name = collapse(name, depth)
		if fits(name) {
			return name
		}
	}
	// The first arguments of a template are often all that tells its instances apart, unless it has a great many.
	bare := collapse(name, 0)
	head, isTemplate := strings.CutSuffix(strings.TrimSuffix(bare, "(…)"), "<…>")
	if isTemplate && strings.HasPrefix(name, head) && len(head)+leastArguments <= limit && len(name) <= mostCut*limit {
		return string([]rune(name)[:limit-1]) + "…"
	}
	return cutMiddle(bare, limit)
}

// namespace matches a qualifier that is not spelled like a class.
var namespace = regexp.MustCompile(`(\b[a-z_]\w*|\b[A-Z0-9_]{2,}|<unnamed>|\(anonymous namespace\))::`)

// withoutParameters hides the list in parentheses that ends a name.
func withoutParameters(name string) string {
	depth := 0
	for at := len(name) - 1; at > 0; at-- {
		switch name[at] {
		case ')':
			depth++
		case '(':
			depth--
			if depth == 0 && name[at-1] != ' ' && name[at+1] != ')' {
				return name[:at] + "(…)"
			}
		}
		if depth <= 0 {
			break
		}
	}
	return name
}

func cutMiddle(text string, limit int) string {
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	if limit < 1 {
		return ""
	}
	tail := (limit - 1) / 3
	return string(runes[:limit-1-tail]) + "…" + string(runes[len(runes)-tail:])
}

// collapse replaces what lies inside more than keep brackets with an ellipsis, unless the brackets do not balance.
func collapse(name string, keep int) string {
	var out strings.Builder
	depth, hidden := 0, false
	for _, r := range name {
		if r == '>' || r == ')' {
			depth--
			if depth < 0 {
				return name
			}
		}
		if depth <= keep {
			out.WriteRune(r)
		} else if !hidden {
			out.WriteRune('…')
		}
		hidden = depth > keep
		if r == '<' || r == '(' {
			depth++
		}
	}
	if depth != 0 {
		return name
	}
	return out.String()
}

// Either spells alternatives: "a", "a or b", "a, b or c".
func Either(names []string) string { return list(names, " or ") }

// Together spells a list: "a", "a and b", "a, b and c".
func Together(names []string) string { return list(names, " and ") }

func list(names []string, beforeLast string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + beforeLast + names[last]
	}
	return strings.Join(names, "")
}
