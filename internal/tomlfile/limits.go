package tomlfile

import (
	"fmt"
	"regexp"
	"strings"
)

// The parser keeps the full name of every key and recurses into every bracket, so its memory grows with the product
// of these. They are far above what any of our files needs.
const (
	maxTokens   = 50000
	maxDepth    = 8 // of brackets, and of the parts of a key
	maxKeyBytes = 128
)

// token matches a comment, a string of each of the four kinds, a bare word, line ends, or one other character.
var token = regexp.MustCompile(`#.*|(?s:"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5})|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|[^\s"'#=,\[\]{}]+|\n\s*|\S`)

// checkLimits refuses a text that the parser could exhaust memory on.
func (s Source) checkLimits() error {
	spans := token.FindAllStringIndex(s.Text, maxTokens+1)
	if len(spans) > maxTokens {
		return s.Blame(fmt.Errorf("the file is over the limit of %d keys, values and signs", maxTokens))
	}
	var depth, keyStart int
	var inValue bool
	for _, span := range spans {
		sign := s.Text[span[0]]
		key := strings.TrimSpace(s.Text[keyStart:span[0]])
		endsKey := sign == '=' || sign == ']' && !inValue
		switch sign {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		case '=':
			inValue = true
		case '\n':
			inValue = inValue && depth > 0
		case ',':
		default:
			continue
		}
		var fault error
		if depth > maxDepth || endsKey && strings.Count(key, ".") >= maxDepth {
			fault = fmt.Errorf("this is nested deeper than the limit of %d levels", maxDepth)
		} else if endsKey && len(key) > maxKeyBytes {
			fault = fmt.Errorf("a key is over the limit of %d bytes", maxKeyBytes)
		}
		if fault != nil {
			return s.blameAt(span[0], fault)
		}
		keyStart = span[1]
	}
	return nil
}
