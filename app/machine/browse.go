package machine

import (
	"os"
	"path/filepath"
	"slices"

	"tracedeck/settings"
)

// Listing is a folder on a host.
type Listing struct {
	Folder string // absolute
	// File is the entry that was asked for, if that was no folder.
	File    string
	Entries []Entry // the folders first
}

// Entry is a file or a folder. A link counts as what it leads to.
type Entry struct {
	Name            string
	Folder, Program bool
	Bytes           int64
}

// Browse lists a folder of the host, or the folder of a file. A relative path starts where programs are launched.
func (r *Remote) Browse(path string) (l Listing, err error) {
	err = r.call("Browse", path, &l)
	return l, err
}

func (s *service) Browse(path string, l *Listing) error {
	l.Folder = settings.Absolute(path)
	info, err := os.Stat(l.Folder)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		l.Folder, l.File = filepath.Dir(l.Folder), filepath.Base(l.Folder)
	}
	entries, err := os.ReadDir(l.Folder)
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(l.Folder, entry.Name())); err == nil {
			l.Entries = append(l.Entries, Entry{entry.Name(), info.IsDir(), !info.IsDir() && info.Mode()&0o111 != 0, info.Size()})
		}
	}
	foldersFirst := func(e Entry) int {
		if e.Folder {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(l.Entries, func(a, b Entry) int { return foldersFirst(a) - foldersFirst(b) })
	return err
}

// Kind is "folder", "program" or "file".
func (e Entry) Kind() string {
	switch {
	case e.Folder:
		return "folder"
	case e.Program:
		return "program"
	}
	return "file"
}
