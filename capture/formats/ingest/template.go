package ingest

import "strconv"

const maxValues = 64

// template splits a call's arguments into a format and its numbers, as trace.Args stores them, so that calls which
// differ only in handles and sizes share one string. Spelling the result gives the text back exactly.
type template struct {
	format []byte
	values []int64
}

func (t *template) parse(text string) {
	t.format, t.values = t.format[:0], t.values[:0]
	for text != "" {
		length := 0
		for length < len(text) && inWord(text[length]) {
			length++
		}
		word := text[:max(length, 1)]
		text = text[len(word):]
		if value, verb, ok := number(word); ok && len(t.values) < maxValues {
			t.format = append(t.format, '%', verb)
			t.values = append(t.values, int64(value))
		} else if word == "%" {
			t.format = append(t.format, "%%"...)
		} else {
			t.format = append(t.format, word...)
		}
	}
}

func inWord(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_'
}

// number accepts a word only if its verb would spell it the same way.
func number(word string) (value uint64, verb byte, ok bool) {
	if word[0] < '0' || word[0] > '9' {
		return 0, 0, false
	}
	verb, base := 'u', 10
	if len(word) > 2 && word[:2] == "0x" {
		word, verb, base = word[2:], 'x', 16
	}
	value, err := strconv.ParseUint(word, base, 64)
	var spelled [20]byte
	return value, verb, err == nil && string(strconv.AppendUint(spelled[:0], value, base)) == word
}
