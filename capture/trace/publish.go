package trace

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

// Extension ends the name of a capture.
const Extension = ".tdk"

func checkOutput(output string) error {
	if info, err := os.Stat(output); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", output)
	}
	if _, err := os.Lstat(output); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cannotWrite(output, err)
	}
	return nil
}

// cannotWrite names the user's file in place of our hidden one.
func cannotWrite(output string, cause error) error {
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return fmt.Errorf("cannot write %s: %w", output, cause)
}

func createPartial(output string) (string, error) {
	if err := checkOutput(output); err != nil {
		return "", err
	}
	partial, err := filepath.Abs(filepath.Join(filepath.Dir(output), ".tracedeck-"+rand.Text()[:12]+".partial"))
	if err != nil {
		return "", err
	}
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(output); err == nil {
		mode = old.Mode().Perm() | 0o600 // what takes a private file's place is private from the start
	}
	f, err := os.OpenFile(partial, os.O_CREATE|os.O_EXCL|os.O_WRONLY, mode)
	if err != nil {
		return "", cannotWrite(output, err)
	}
	return partial, f.Close()
}

// RemovePartial deletes an unpublished capture.
func RemovePartial(partial string) {
	os.Remove(partial)
	os.Remove(partial + "-journal")
}

// Publish completes the capture, closes the writer and gives the file its name, which must be on the disk where it
// was created. If the name is taken and replace is set, it replaces that file, whose mode it keeps, or fails as
// CheckReplace does. Otherwise it takes "name-2.tdk" or the like. It returns the name used.
func (w *Writer) Publish(output string, replace bool) (string, error) {
	if err := w.complete(output); err != nil {
		return "", err
	}
	return giveName(w.Path(), output, replace)
}

// PublishRun is Publish for a run of a program, which cannot be had again. It takes another name where it would
// replace a file that is no capture, a run that went better, or that of another rank or of a recorder beside it.
func (w *Writer) PublishRun(output string, replace bool) (Placed, error) {
	if err := w.complete(output); err != nil {
		return Placed{}, err
	}
	return placeRun(w.Path(), output, replace)
}

func (w *Writer) complete(output string) error {
	w.exec(fmt.Sprintf("PRAGMA application_id = %d", applicationID))
	w.exec(fmt.Sprintf("PRAGMA user_version = %d", FormatVersion))
	w.Flush()
	err := w.Checkpoint(nil)
	w.Close()
	if err != nil {
		return err
	}
	if err := cmp.Or(seal(w.Path()), syncFile(w.Path())); err != nil {
		return cannotWrite(output, err)
	}
	return nil
}

// Receive saves the capture that fill writes, such as a copy from another machine, and names it as PublishRun does.
func Receive(output string, replace bool, fill func(io.Writer) error) (Placed, error) {
	partial, err := createPartial(output)
	if err != nil {
		return Placed{}, err
	}
	defer RemovePartial(partial)
	f, err := os.OpenFile(partial, os.O_WRONLY, 0)
	if err != nil {
		return Placed{}, cannotWrite(output, err)
	}
	if err := errors.Join(fill(f), f.Sync(), f.Close()); err != nil {
		return Placed{}, err
	}
	return placeRun(partial, output, replace)
}

func giveName(partial, output string, replace bool) (string, error) {
	if replace {
		if err := CheckReplace(output); err != nil {
			return "", err
		}
		if old, err := os.Stat(output); err == nil {
			_ = os.Chmod(partial, old.Mode().Perm()) // some file systems have no modes
		}
		return output, robustio.Rename(partial, output)
	}
	for n, name := 2, output; ; n++ {
		if err := renameNew(partial, name); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		name = withSuffix(output, fmt.Sprint("-", n))
	}
}

// withSuffix adds to a file's name, before its extension.
func withSuffix(path, suffix string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + suffix + extension
}

func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// renameNew renames unless the new name exists. A link decides that atomically, on the file systems that have links.
func renameNew(from, to string) error {
	if os.Link(from, to) == nil {
		_ = robustio.RemoveAll(from) // the capture is saved, even if a virus scanner holds on to its other name
		return nil
	}
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return robustio.Rename(from, to)
}
