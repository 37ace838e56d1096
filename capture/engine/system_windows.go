package engine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// ShellSetup is the command after which a shell's programs have a dormant agent.
const ShellSetup = `"tracedeck env"`

const withoutAgent = ""

// removeAll stands for os.RemoveAll, which needs a way of deleting that Wine 8 lacks. A spool holds no links.
func removeAll(path string) error {
	if err := os.Remove(path); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	entries, _ := os.ReadDir(path) // a file has none
	for _, entry := range entries {
		_ = removeAll(filepath.Join(path, entry.Name())) // the folder then stays too
	}
	return os.Remove(path)
}

var folderName = regexp.MustCompile(`^\d{8}-\d{6}-\d+$`)

// sweep removes a folder whose lock has been released, and what earlier captures had to leave beside it: a file cannot
// be removed while a program that ran on has it mapped. A folder with no manifest is one of those, unless it is new.
func sweep(dir string) {
	_ = removeAll(dir)                          // what is still mapped is left to a later sweep
	entries, _ := os.ReadDir(filepath.Dir(dir)) // the next capture tries again
	for _, entry := range entries {
		other := filepath.Join(filepath.Dir(dir), entry.Name())
		_, manifest := os.Stat(filepath.Join(other, manifestName))
		if info, err := os.Stat(other); err == nil && folderName.MatchString(entry.Name()) &&
			errors.Is(manifest, fs.ErrNotExist) && time.Since(info.ModTime()) > time.Minute {
			_ = removeAll(other)
		}
	}
}

// hold has nothing to do, since a file that is in use cannot be removed.
func hold(string) *os.File { return nil }

// openDoor has nothing to do, since a process has one pid here, whoever looks.
func openDoor(string) (closeDoor func()) { return nil }
