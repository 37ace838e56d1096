package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tracedeck/app"
	"tracedeck/internal/units"
	"tracedeck/settings"
)

// lowDiskBytes is about what a capture of fifty million events needs, with its spool.
const lowDiskBytes = 1 << 30

type disk struct {
	freeBytes      int64
	remote, noExec bool
}

// folderChecks says, for each folder that is checked, what it is called and how to move it.
var folderChecks = map[string]struct {
	name, move string
	large      bool
}{
	"captures": {"Captures", `choose another folder with "tracedeck settings set captures-folder DIR"`, true},
	"spool":    {"Spool", "set TRACEDECK_SPOOL_DIR to a folder on a local disk", true},
	"config":   {"Settings", "set " + settings.ConfigVariable + " to another folder", false},
	"data":     {"Library", "set " + settings.DataVariable + " to another folder", false},
	"cache":    {"Cache", "set " + settings.CacheVariable + " to another folder", false},
}

func checkStorage(e *exam) {
	for _, folder := range e.app.Folders() {
		if _, checked := folderChecks[folder.Name]; checked {
			checkFolder(e, folder)
		}
	}
	problems := e.app.Problems()
	for _, problem := range problems {
		e.Warn("Stored files", problem.Error(),
			"Mend that line or remove the file. It is left as it is, and everything else loads.")
	}
	if len(problems) == 0 {
		e.OK("Stored files", "every workflow, application and setting loads")
	}
}

func checkFolder(e *exam, folder app.Folder) {
	c := folderChecks[folder.Name]
	if folder.Err != nil {
		e.Fail(c.name, folder.Err.Error(), "Mend that folder, or "+c.move+".")
		return
	}
	d, err := inspectDisk(nearestExisting(folder.Path))
	free := fmt.Sprintf("%s has %s free", folder.Path, units.Bytes(d.freeBytes))
	switch {
	case err != nil:
		e.Fail(c.name, fmt.Sprintf("cannot write to %s: %v", folder.Path, err), "Make it writable, or "+c.move+".")
	case d.freeBytes == 0:
		e.Fail(c.name, free, "Free some space, or "+c.move+".")
	case c.large && d.freeBytes < lowDiskBytes:
		e.Warn(c.name, free+", so a long capture may drop events", "Free some space, or "+c.move+".")
	case d.remote && folder.Name == "spool":
		e.Warn(c.name, folder.Path+" is on a network, which slows the captured program", "For true timings, "+c.move+".")
	case d.noExec && folder.Name == "cache":
		e.Warn(c.name, folder.Path+" is mounted noexec, so agents cannot be loaded from it", "Remount it, or "+c.move+".")
	case c.large:
		e.OK(c.name, free)
	default:
		e.OK(c.name, folder.Path)
	}
}

// nearestExisting returns the folder in which path would be created.
func nearestExisting(path string) string {
	for filepath.Dir(path) != path {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		path = filepath.Dir(path)
	}
	return path
}
