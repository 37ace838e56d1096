package settings

import (
	"fmt"
	"regexp"
	"strings"

	"tracedeck/internal/field"
)

// Hotkey is a key with its modifiers. The zero value is no hotkey.
type Hotkey struct {
	Ctrl, Alt, Shift, Super bool
	Key                     string // A to Z, 0 to 9, F1 to F24, or one of NamedKeys
}

// NamedKeys are the keys that a hotkey may use besides letters, digits and function keys.
var NamedKeys = []string{"Space", "Print", "Pause", "Insert", "Home", "End", "PageUp", "PageDown"}

var (
	characterKey = regexp.MustCompile(`^[A-Z0-9]$`)
	functionKey  = regexp.MustCompile(`^F([1-9]|1[0-9]|2[0-4])$`)
)

// ParseHotkey reads a combination such as "Ctrl+Alt+C". Empty text and "none" are no hotkey.
func ParseHotkey(text string) (Hotkey, error) {
	parts := strings.Split(strings.ToUpper(strings.Join(strings.Fields(text), "")), "+")
	key := parts[len(parts)-1]
	if len(parts) == 1 && (key == "" || key == "NONE") {
		return Hotkey{}, nil
	}
	h := Hotkey{Key: key}
	modifiers := map[string]*bool{
		"CTRL": &h.Ctrl, "CONTROL": &h.Ctrl, "ALT": &h.Alt, "SHIFT": &h.Shift, "SUPER": &h.Super, "META": &h.Super,
	}
	for _, name := range parts[:len(parts)-1] {
		if modifiers[name] == nil {
			return Hotkey{}, fmt.Errorf("%q has an unknown modifier: use Ctrl, Alt, Shift or Super, as in Ctrl+Alt+C", text)
		}
		*modifiers[name] = true
	}
	if named, err := field.ParseChoice(key, NamedKeys); err == nil {
		h.Key = named
	} else if !characterKey.MatchString(key) && !functionKey.MatchString(key) {
		return Hotkey{}, fmt.Errorf("%q must end in a letter, a digit, F1 to F24 or one of %s", text, strings.Join(NamedKeys, ", "))
	}
	if (len(h.Key) == 1 || h.Key == "Space") && !h.Ctrl && !h.Alt && !h.Super {
		return Hotkey{}, fmt.Errorf("%q would take the key from every program: add Ctrl, Alt or Super", text)
	}
	return h, nil
}

// String is the inverse of ParseHotkey.
func (h Hotkey) String() string {
	if h.Key == "" {
		return "none"
	}
	var text string
	names := []string{"Ctrl+", "Alt+", "Shift+", "Super+"}
	for i, held := range []bool{h.Ctrl, h.Alt, h.Shift, h.Super} {
		if held {
			text += names[i]
		}
	}
	return text + h.Key
}
