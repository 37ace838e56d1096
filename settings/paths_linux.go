package settings

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"syscall"
)

// maxRuntimeDirBytes leaves room for a socket's name within the 107 bytes of a socket address.
const maxRuntimeDirBytes = 90

// The variables that move the user's folders.
const (
	ConfigVariable = "XDG_CONFIG_HOME"
	DataVariable   = "XDG_DATA_HOME"
	CacheVariable  = "XDG_CACHE_HOME"
)

const fullPathStarts = "/ or ~/"

func homeDir() string {
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Clean(home)
	}
	if account, err := user.Current(); err == nil { // batch systems often clear HOME
		return account.HomeDir
	}
	return "/"
}

// UserPaths returns the folders that the XDG variables name.
func UserPaths() Paths {
	xdg := func(variable, inHome string) string {
		base := os.Getenv(variable)
		if !filepath.IsAbs(base) {
			base = filepath.Join(homeDir(), inHome)
		}
		return filepath.Join(base, "tracedeck")
	}
	return Paths{
		Config: xdg(ConfigVariable, ".config"),
		Data:   xdg(DataVariable, ".local/share"),
		Cache:  xdg(CacheVariable, ".cache"),
		State:  xdg("XDG_STATE_HOME", ".local/state"),
	}
}

// RuntimeDir creates and returns the user's private folder for sockets. It ignores XDG_RUNTIME_DIR and TMPDIR, which
// differ between a desktop, an ssh shell and a batch job that must all find each other.
func (Paths) RuntimeDir() (string, error) {
	dir, err := privateDir("TRACEDECK_RUNTIME_DIR", "/tmp")
	if err == nil && len(dir) > maxRuntimeDirBytes {
		return "", fmt.Errorf("%s is too long to hold a socket; set TRACEDECK_RUNTIME_DIR to a path of at most %d bytes",
			dir, maxRuntimeDirBytes)
	}
	return dir, err
}

// SpoolDir creates and returns the user's private folder for captures in progress. It lies on a local disk, as a
// home folder may not, and outlasts a restart, so that an interrupted capture can be recovered.
func (Paths) SpoolDir() (string, error) {
	return privateDir("TRACEDECK_SPOOL_DIR", "/var/tmp")
}

func privateDir(variable, parent string) (string, error) {
	dir, chosen := filepath.Join(parent, fmt.Sprintf("tracedeck-%d", os.Geteuid())), false
	if override := os.Getenv(variable); override != "" {
		dir, chosen = Absolute(override), true
	}
	if err := claim(dir, chosen); err != nil {
		return "", fmt.Errorf("%w; set %s to a folder of your own", err, variable)
	}
	return dir, nil
}

// claim makes sure that nobody else controls dir. Anyone can make the default name first, so it must be no link. A
// folder that the user chose may have other uses, so its permissions are checked but not changed.
func claim(dir string, chosen bool) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	stat := os.Lstat
	if chosen {
		stat = os.Stat
	}
	info, err := stat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a link, not a folder", dir)
	case int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", dir)
	case chosen && info.Mode().Perm()&0o022 != 0:
		return fmt.Errorf("other users can write to %s", dir)
	case !chosen && info.Mode().Perm() != 0o700:
		return os.Chmod(dir, 0o700)
	}
	return nil
}
