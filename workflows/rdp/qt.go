package rdp

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"tracedeck/settings"
)

// qtToken matches a run of UTF-16 or byte escapes, any other escape, or a quote.
var qtToken = regexp.MustCompile(`(?:\\x[0-9a-fA-F]{1,4})+|\\.|"`)

// inlineComment matches a value that has a comment after it. Qt quotes any value with a semicolon of its own.
var inlineComment = regexp.MustCompile(`^((?:[^"\\]|\\.|"(?:\\.|[^"\\])*")*?)(?:\s*;|\s+#\s).*$`)

// unescape reads a value as Qt's QSettings writes it. In a @ByteArray the escapes are bytes, and elsewhere UTF-16.
func unescape(raw string) string {
	raw = inlineComment.ReplaceAllString(raw, "$1")
	isBytes := strings.HasPrefix(strings.TrimPrefix(raw, `"`), "@ByteArray(")
	value := qtToken.ReplaceAllStringFunc(raw, func(token string) string {
		if token == `"` {
			return ""
		}
		if !strings.HasPrefix(token, `\x`) {
			return strings.NewReplacer("n", "\n", "r", "\r", "t", "\t", "0", "\x00").Replace(token[1:])
		}
		var units []uint16
		var bytes []byte
		for digits := range strings.SplitSeq(token[2:], `\x`) {
			n, _ := strconv.ParseUint(digits, 16, 16)
			units = append(units, uint16(n))
			bytes = append(bytes, byte(n))
		}
		if isBytes {
			return string(bytes)
		}
		return string(utf16.Decode(units))
	})
	if isBytes {
		return strings.TrimSuffix(strings.TrimPrefix(value, "@ByteArray("), ")")
	}
	return value
}

// hotkey reads Qt's number for a key with its modifiers.
func hotkey(sequence string) (settings.Hotkey, error) {
	const shift, ctrl, alt, meta, keyMask, f1 = 1 << 25, 1 << 26, 1 << 27, 1 << 28, 1<<25 - 1, 0x01000030
	code, err := strconv.ParseInt(sequence, 10, 32)
	if err != nil {
		return settings.ParseHotkey(sequence)
	}
	h := settings.Hotkey{Ctrl: code&ctrl != 0, Alt: code&alt != 0, Shift: code&shift != 0, Super: code&meta != 0}
	if key := code & keyMask; key >= f1 {
		h.Key = fmt.Sprintf("F%d", key-f1+1)
	} else {
		h.Key = string(rune(key))
	}
	return settings.ParseHotkey(h.String())
}

var (
	windowsProfile = regexp.MustCompile(`(?i)^[a-z]:/users/[^/]+`)
	windowsRoot    = regexp.MustCompile(`(?i)^([a-z]:|//)`)
)

// localPath carries a path over from Windows, where the user's profile stands for the home folder. Other drives
// have no equivalent.
func localPath(path string) (local string, ok bool) {
	if filepath.VolumeName(path) != "" { // this is Windows too
		return filepath.FromSlash(path), true
	}
	if strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
		return path, true
	}
	local = windowsProfile.ReplaceAllLiteralString(strings.ReplaceAll(path, `\`, "/"), "~")
	return local, !windowsRoot.MatchString(local)
}
