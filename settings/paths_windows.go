package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"tracedeck/internal/account"
)

// The variables that move the user's folders.
const (
	ConfigVariable = "APPDATA"
	DataVariable   = "LOCALAPPDATA"
	CacheVariable  = "LOCALAPPDATA"
)

const fullPathStarts = `a drive such as C:\, or with ~\`

// knownFolder asks the system only when the variable has been cleared.
func knownFolder(variable string, id *windows.KNOWNFOLDERID) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	if dir, err := windows.KnownFolderPath(id, windows.KF_FLAG_DONT_VERIFY); err == nil {
		return dir
	}
	return os.TempDir()
}

func homeDir() string { return knownFolder("USERPROFILE", windows.FOLDERID_Profile) }

// UserPaths keeps the settings in the roaming application data, and all that is large or of this machine in the local.
func UserPaths() Paths {
	local := filepath.Join(knownFolder(DataVariable, windows.FOLDERID_LocalAppData), "Tracedeck")
	return Paths{
		Config: filepath.Join(knownFolder(ConfigVariable, windows.FOLDERID_RoamingAppData), "Tracedeck"),
		Data:   local,
		Cache:  filepath.Join(local, "cache"),
		State:  filepath.Join(local, "state"),
	}
}

// RuntimeDir creates and returns the user's private folder for beacons and the names of pipes.
func (p Paths) RuntimeDir() (string, error) {
	return privateDir("TRACEDECK_RUNTIME_DIR", filepath.Join(p.Data, "run"))
}

// SpoolDir creates and returns the user's private folder for captures in progress. It outlasts a restart, so that an
// interrupted capture can be recovered.
func (p Paths) SpoolDir() (string, error) {
	return privateDir("TRACEDECK_SPOOL_DIR", filepath.Join(p.Data, "spool"))
}

// privateDir leaves the rights of a folder that exists as they are: it is in the user's profile, or the user chose it.
func privateDir(variable, dir string) (string, error) {
	if override := os.Getenv(variable); override != "" {
		dir = Absolute(override)
	}
	private, err := account.Private()
	name, nameErr := windows.UTF16PtrFromString(dir)
	err = errors.Join(err, nameErr, os.MkdirAll(filepath.Dir(dir), 0o700))
	if err == nil {
		err = windows.CreateDirectory(name, private)
	}
	if errors.Is(err, fs.ErrExist) {
		err = os.MkdirAll(dir, 0o700) // fails if it is a file
	}
	if err != nil {
		return "", fmt.Errorf("cannot make %s: %w; set %s to a folder of your own", dir, err, variable)
	}
	return dir, nil
}
