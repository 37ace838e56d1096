package workflows

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracedeck/internal/field"
	"tracedeck/internal/tomlfile"
)

// WatchMode says which programs are captured when they connect by themselves.
type WatchMode string

// The watch modes.
const (
	WatchAny    WatchMode = "any"    // every program that is not blocked
	WatchListed WatchMode = "listed" // only programs that have an application entry
)

// ParseWatchMode reads a mode in any letter case.
func ParseWatchMode(text string) (WatchMode, error) {
	mode, err := field.ParseChoice(text, []string{string(WatchAny), string(WatchListed)})
	return WatchMode(mode), err
}

// Watch holds the rules for programs that are started elsewhere.
type Watch struct {
	Mode WatchMode `toml:"mode"`
	// Blocklist holds patterns in which * is any text and ? any one character, in any letter case. A pattern with a
	// slash matches a program's whole path, any other its name.
	Blocklist []string `toml:"blocklist"`
}

// DefaultBlocklist names desktop programs and tools that use a GPU but that nobody means to profile.
func DefaultBlocklist() []string {
	return []string{
		"Xorg", "Xwayland", "gnome-shell", "kwin_*", "plasmashell", "xdg-desktop-portal*",
		"firefox*", "chrome", "chromium*", "code", "electron", "soffice*", "steam", "steamwebhelper",
		"clinfo", "vulkaninfo", "nvidia-smi", "rocminfo", "tracedeck", "tracedeck-panel", "tracedeck-probe",
	}
}

// Blocks returns the first pattern that matches the program's path.
func (w Watch) Blocks(program string) (pattern string, blocked bool) {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	for _, pattern := range w.Blocklist {
		subject := filepath.Base(program)
		slashed := filepath.ToSlash(pattern)
		if strings.Contains(slashed, "/") {
			subject = filepath.ToSlash(program)
		}
		if ok, _ := regexp.MatchString("(?is)^"+wildcards.Replace(regexp.QuoteMeta(slashed))+`(\.exe)?$`, subject); ok {
			return pattern, true
		}
	}
	return "", false
}

// Admits reports whether watching captures a program, given whether it has an application entry. The blocklist wins
// over an entry.
func (w Watch) Admits(program string, listed bool) bool {
	_, blocked := w.Blocks(program)
	return !blocked && (listed || w.Mode == WatchAny)
}

type watchFile struct {
	Version int `toml:"version"`
	Watch
}

func (s *Store) watchPath() string { return filepath.Join(s.dir, "watch.toml") }

func defaultWatch() Watch { return Watch{WatchAny, DefaultBlocklist()} }

// Watch returns the rules. If their file is damaged, it returns the defaults with the problem.
func (s *Store) Watch() (Watch, error) {
	source, err := tomlfile.Read(s.watchPath())
	if errors.Is(err, fs.ErrNotExist) {
		return defaultWatch(), nil
	}
	file := watchFile{Watch: defaultWatch()}
	if err == nil {
		err = source.Decode(&file)
	}
	if err != nil {
		return defaultWatch(), err
	}
	file.Mode, err = ParseWatchMode(string(file.Mode))
	if err != nil {
		return defaultWatch(), source.Blame(&field.Error{Name: "mode", Err: err})
	}
	return file.Watch, nil
}

// EditWatch applies change to the stored rules, and drops empty and repeated patterns. It refuses to overwrite a
// damaged file.
func (s *Store) EditWatch(change func(*Watch) error) (w Watch, err error) {
	err = tomlfile.Edit(s.dir, func() error {
		w, err = s.Watch()
		if err != nil {
			return err
		}
		if err := change(&w); err != nil {
			return err
		}
		w.Mode, err = ParseWatchMode(string(w.Mode))
		if err != nil {
			return err
		}
		patterns := []string{}
		for _, pattern := range w.Blocklist {
			pattern = strings.TrimSpace(pattern)
			if pattern != "" && !slices.Contains(patterns, pattern) {
				patterns = append(patterns, pattern)
			}
		}
		w.Blocklist = patterns
		return tomlfile.Write(s.watchPath(), watchFile{tomlfile.Version, w})
	})
	return w, err
}
