package compile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Message is a line of a compiler's log.
type Message struct {
	Text           string
	Error, Warning bool
	// Line is the line of the source that it is about, from 1, or 0. For a fault in a header it is the #include, where
	// the compiler names that.
	Line int
}

var (
	severity = regexp.MustCompile(`(?i)(?:^|: |^nvcc |^ptxas )(?:fatal |catastrophic )?(error|fatal|warning)(?: #[\w-]+)? *:`)
	// mainPlace matches the ways of clang, glslang and nvcc, with any folder that a compiler has put before the name.
	mainPlace = regexp.MustCompile(`(?:^[^:]*/|[^\s"']*/)?` + mainStem + `\.\w+(?:([:(])(\d+))?`)
	excerpt   = regexp.MustCompile(`^\s`)
	// noise is what compilers say of the way that they are driven here, and ptxas's figures.
	noise = regexp.MustCompile(`(?m)^.*inconsistent use of MD5.*\n.*\n.*\n|^ptxas info.*\n|` +
		`^ +\d+ bytes stack frame.*\n|^` + mainStem + `\.\w+\r?\n`)
)

// messagesIn splits a log, and gives the source its name back.
func messagesIn(log, name string) (messages []Message) {
	including, last := 0, 0
	for text := range strings.Lines(strings.TrimSpace(noise.ReplaceAllString(log, ""))) {
		m := Message{Text: strings.TrimRight(text, "\r\n")}
		if excerpt.MatchString(m.Text) && !mainPlace.MatchString(m.Text) {
			messages = append(messages, Message{Text: m.Text, Line: last})
			continue
		}
		if found := severity.FindStringSubmatch(m.Text); found != nil {
			m.Warning = strings.EqualFold(found[1], "warning")
			m.Error, m.Line = !m.Warning, including
		}
		prefix, rest := "", m.Text
		if after, found := strings.CutPrefix(rest, "In file included from "); found {
			prefix, rest = "In file included from ", after
		}
		if place := mainPlace.FindStringSubmatch(rest); place != nil {
			m.Line, _ = strconv.Atoi(place[2]) // 0 is no line
			m.Text = prefix + strings.Replace(rest, place[0], name+place[1]+place[2], 1)
			including = 0
			if prefix != "" {
				including = m.Line
			}
		}
		messages = append(messages, m)
		last = m.Line
	}
	return messages
}

func firstError(messages []Message) *Message {
	if at := slices.IndexFunc(messages, func(m Message) bool { return m.Error }); at >= 0 {
		return &messages[at]
	}
	return nil
}
