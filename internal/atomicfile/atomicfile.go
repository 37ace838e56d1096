// Package atomicfile writes files that take their names only when whole, so that a reader or a crash never meets half
// of one.
package atomicfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// CheckReplace returns an error if a user's output names a file that has contents and is not of the kind about to be
// written, such as "a workflow". isKind is given the file's first 64 KiB.
func CheckReplace(path, kind string, isKind func(head []byte) bool) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil // writing reports what is wrong with the path
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 64<<10))
	if err == nil && !isKind(head) {
		return fmt.Errorf("%s exists and is not %s, so it is not replaced; choose another name, or remove it", path, kind)
	}
	return err
}

// WriteFile is os.WriteFile that replaces the file in one step.
func WriteFile(path string, content []byte, perm fs.FileMode) error {
	file, err := Create(path, perm)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // there is nothing to add to the error that is being returned
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
