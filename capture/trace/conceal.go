package trace

import (
	"regexp"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Secrets recognises the secrets that a program was given, wherever it passes them on: in build options, a source or a
// marker's name. It holds only their lengths and digests, so it can be left on disk for a recovery.
type Secrets []secret

type secret struct {
	Length int
	Digest uint64
}

// ordinaryWord could as well be the name of a kernel or a marker, as in "--pass ShadowPass", which must stay whole.
var ordinaryWord = regexp.MustCompile(`^([A-Za-z_]{0,23}\d?|.{0,7})$`)

// SecretsOf returns those in a command's arguments and in its environment.
func SecretsOf(command, env []string) Secrets {
	var secrets Secrets
	add := func(value string) {
		if !ordinaryWord.MatchString(value) {
			secrets = append(secrets, secret{len(value), xxhash.Sum64String(value)})
		}
	}
	for _, value := range secretValues(env) {
		add(value)
	}
	for i := 1; i < len(command); i++ {
		before, after, redacted := strings.Cut(redactArgument(command[i-1], command[i]), Redacted)
		if redacted {
			add(strings.TrimSuffix(strings.TrimPrefix(command[i], before), after))
		}
	}
	return secrets
}

// Conceal returns a text with Redacted in the place of each secret.
func (s Secrets) Conceal(text string) string {
	if len(s) == 0 {
		return text
	}
	var clean strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if length := s.longestAtStart(text[at:]); length > 0 {
			clean.WriteString(text[copied:at] + Redacted)
			copied = at + length
			at = copied - 1
		}
	}
	return clean.String() + text[copied:]
}

func (s Secrets) longestAtStart(text string) (longest int) {
	for _, known := range s {
		if known.Length <= len(text) && xxhash.Sum64String(text[:known.Length]) == known.Digest {
			longest = max(longest, known.Length)
		}
	}
	return longest
}
