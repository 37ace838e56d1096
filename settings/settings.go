// Package settings holds the user's preferences and says where Tracedeck keeps its files. Every setting has one key,
// which is the same in the settings file, in "tracedeck settings" and on the Settings page.
package settings

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"tracedeck/internal/field"
	"tracedeck/internal/words"
)

// The values of Settings.Theme.
const (
	ThemeSystem = "system"
	ThemeDark   = "dark"
	ThemeLight  = "light"
)

// Settings are the user's preferences.
type Settings struct {
	Theme    string
	Captures string // the folder; see CapturesDir
	AutoOpen bool   // the panel opens a capture once it is saved
	LogLevel string // debug, info, warn or error
	Hotkey   Hotkey // starts and stops a capture, or takes a keep-last snapshot

	// SourceRoot is where the CPU view looks for sources that were compiled elsewhere.
	SourceRoot string

	// Viewers holds a command for each of ViewerTypes that has one. The file replaces {file}, or is added last.
	Viewers map[string]string

	// Retention deletes the oldest captures in the captures folder. 0 is off.
	KeepDays  uint64
	KeepBytes int64
}

// ViewerTypes are the file types that can have an external viewer.
var ViewerTypes = []string{"tdk", "rgp", "rmv", "rra", "rgd"}

// Defaults returns the settings of a new user.
func Defaults() Settings {
	return Settings{Theme: ThemeSystem, AutoOpen: true, LogLevel: "info", Hotkey: defaultHotkey}
}

// CapturesDir returns the folder for captures that are given no other place.
func (s Settings) CapturesDir(paths Paths) string {
	if s.Captures == "" {
		return filepath.Join(paths.Data, "captures")
	}
	return ExpandHome(s.Captures)
}

// Field is one setting as text.
type Field = field.Field[Settings]

// Fields returns every setting.
func Fields() []Field {
	fields := []Field{
		choice(Field{Name: "theme", Label: "Theme", Help: "The panel's colours", Choices: []string{ThemeSystem, ThemeDark, ThemeLight}},
			func(s *Settings) *string { return &s.Theme }),
		{
			Name: "captures-folder", Label: "Captures folder", Help: "Where captures are saved, unless a workflow or -o says otherwise",
			Get: func(s Settings) string { return s.Captures }, Parse: parseCaptures,
		},
		sourceRootField,
		{
			Name: "auto-open", Label: "Open after capture", Help: "Open each capture in the panel once it is saved", Switch: true,
			Get:   func(s Settings) string { return strconv.FormatBool(s.AutoOpen) },
			Parse: func(s *Settings, text string) (err error) { s.AutoOpen, err = field.ParseSwitch(text); return err },
		},
		choice(Field{
			Name: "log-level", Label: "Log level", Help: "The least important messages to log",
			Choices: []string{"debug", "info", "warn", "error"},
		}, func(s *Settings) *string { return &s.LogLevel }),
		{
			Name: "hotkeys.capture", Label: "Capture hotkey", Example: "Ctrl+Alt+C",
			Help:  "Starts and stops a capture from any window, or saves the last seconds",
			Get:   func(s Settings) string { return s.Hotkey.String() },
			Parse: func(s *Settings, text string) (err error) { s.Hotkey, err = ParseHotkey(text); return err },
		},
		{
			Name: "retention.days", Label: "Keep for (days)", Example: "For ever",
			Help:  "Delete unpinned captures in the captures folder that are older than this",
			Get:   func(s Settings) string { return field.FormatCount(s.KeepDays) },
			Parse: func(s *Settings, text string) (err error) { s.KeepDays, err = field.ParseCount(text); return err },
		},
		{
			Name: "retention.size", Label: "Keep at most", Example: "No limit, or a size such as 20GB",
			Help: "Delete the oldest unpinned captures once the captures folder holds more",
			Get:  func(s Settings) string { return field.FormatSize(s.KeepBytes) }, Parse: parseKeepBytes,
		},
	}
	for _, fileType := range ViewerTypes {
		fields = append(fields, viewer(fileType))
	}
	return fields
}

// Set parses text into the setting that has this key. Errors are *field.Error.
func (s *Settings) Set(key, text string) error {
	f, err := field.Find(Fields(), key)
	if err != nil {
		return err
	}
	return f.Set(s, text)
}

func choice(f Field, at func(*Settings) *string) Field {
	f.Get = func(s Settings) string { return *at(&s) }
	f.Parse = func(s *Settings, text string) (err error) {
		*at(s), err = field.ParseChoice(text, f.Choices)
		return err
	}
	return f
}

func parseCaptures(s *Settings, text string) error {
	if err := checkFullPath(text); err != nil {
		return err
	}
	s.Captures = text
	return nil
}

// parseKeepBytes refuses a tiny limit, which is most likely a forgotten unit and would delete nearly everything.
func parseKeepBytes(s *Settings, text string) (err error) {
	s.KeepBytes, err = field.ParseSize(text)
	if err == nil && s.KeepBytes > 0 && s.KeepBytes < 1e6 {
		return fmt.Errorf("%q is under 1MB; give a unit, as in 20GB", text)
	}
	return err
}

func viewer(fileType string) Field {
	return Field{
		Name: "viewers." + fileType, Label: "." + fileType + " files",
		Help: "The command that opens a ." + fileType + " file, which replaces {file} or is added last",
		Get:  func(s Settings) string { return s.Viewers[fileType] },
		Parse: func(s *Settings, text string) error {
			text = strings.TrimSpace(text)
			if _, err := ViewerCommand(text, ""); err != nil {
				return err
			}
			viewers := map[string]string{} // copies of the settings keep theirs
			maps.Copy(viewers, s.Viewers)
			viewers[fileType] = text
			if text == "" {
				delete(viewers, fileType)
			}
			s.Viewers = viewers
			return nil
		},
	}
}

// ViewerCommand returns the program and arguments with which a viewer setting opens a file. No shell takes part. A
// setting that is just a program's path needs no quotes, whatever characters the path holds.
func ViewerCommand(setting, file string) ([]string, error) {
	if program := ExpandHome(setting); isFile(program) {
		return []string{program, file}, nil
	}
	command, err := words.Split(setting)
	if err != nil {
		return nil, fmt.Errorf("%q is not a command: %w", setting, err)
	}
	for i, word := range command {
		command[i] = strings.ReplaceAll(ExpandHome(word), "{file}", file)
	}
	if !strings.Contains(setting, "{file}") {
		command = append(command, file)
	}
	return command, nil
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && !info.IsDir()
}
