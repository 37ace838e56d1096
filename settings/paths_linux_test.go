package settings

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUserPathsIgnoreRelativeVariables(t *testing.T) {
	for variable, value := range map[string]string{
		"HOME": "/home/ő", "XDG_CONFIG_HOME": "/c", "XDG_DATA_HOME": "relative", "XDG_CACHE_HOME": "", "XDG_STATE_HOME": "/s",
	} {
		t.Setenv(variable, value)
	}
	if got := UserPaths(); got != (Paths{"/c/tracedeck", "/home/ő/.local/share/tracedeck", "/home/ő/.cache/tracedeck", "/s/tracedeck"}) {
		t.Errorf("got %+v", got)
	}
}

func TestPrivateFolders(t *testing.T) {
	const variable = "TRACEDECK_SPOOL_DIR"
	t.Setenv(variable, "")
	parent := t.TempDir()
	dir, err := privateDir(variable, parent)
	err = errors.Join(err, os.Chmod(dir, 0o777))
	if err != nil {
		t.Fatal(err)
	}
	_, err = privateDir(variable, parent)
	if info, _ := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the default folder has mode %v, %v", info.Mode(), err)
	}

	if err := errors.Join(os.Remove(dir), os.Symlink(t.TempDir(), dir), os.Chmod(parent, 0o777)); err != nil {
		t.Fatal(err)
	}
	if _, err := privateDir(variable, parent); err == nil || !strings.Contains(err.Error(), "is a link") {
		t.Errorf("a link gives %v", err)
	}

	t.Setenv(variable, parent)
	if _, err := (Paths{}).SpoolDir(); err == nil || !strings.Contains(err.Error(), "other users can write") {
		t.Errorf("a shared folder gives %v", err)
	}

	t.Setenv("TRACEDECK_RUNTIME_DIR", filepath.Join(parent, strings.Repeat("x", 100)))
	if _, err := (Paths{}).RuntimeDir(); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("a long path gives %v", err)
	}
}

func TestAnotherUsersFolderIsRefused(t *testing.T) {
	theirs := "/" // root's, unless we are root
	if os.Geteuid() == 0 {
		theirs = t.TempDir()
		if err := os.Chown(theirs, 65534, 65534); err != nil {
			t.Fatal(err)
		}
	}
	if err := claim(theirs, true); err == nil || !strings.Contains(err.Error(), "belongs to another user") {
		t.Errorf("got %v", err)
	}
}
