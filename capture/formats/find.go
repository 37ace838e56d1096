package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/formats/radeon"
)

// The limits on looking through a folder. TensorFlow goes deepest, with RUN/train/plugins/profile/TIME/FILE.
const (
	maxFolderDepth   = 5
	maxFolderEntries = 20000
)

// ErrUnknown is wrapped by the error for a file or folder that no importer recognises.
var ErrUnknown = errors.New("nothing that Tracedeck can read")

// Files are files of known kinds, ready to be read.
type Files []file

type file struct {
	*ingest.Source
	importer int // index into Importers
	// repeats is set for a file that is left out, since another holds the same run.
	repeats bool
	// remarks become notices.
	remarks []string
}

// Paths returns the files' names.
func (f Files) Paths() []string {
	paths := make([]string, len(f))
	for i := range f {
		paths[i] = f[i].Path
	}
	return paths
}

// Find tells the kind of each input. A folder stands for the files of known kinds in it. A file counts once.
func Find(inputs []string) (Files, error) {
	var all Files
	seen := map[string]bool{}
	for _, input := range inputs {
		found, err := find(input)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			path, err := realPath(f.Path)
			if err != nil {
				return nil, err
			}
			if !seen[path] {
				seen[path] = true
				all = append(all, f)
			}
		}
	}
	return all, nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func find(input string) (Files, error) {
	if info, err := os.Stat(input); err == nil && info.IsDir() {
		return findInFolder(input)
	}
	f, err := recognise(input)
	return Files{f}, err
}

func recognise(path string) (file, error) {
	source, err := ingest.Examine(path)
	if err != nil {
		return file{}, err
	}
	at := slices.IndexFunc(Importers, func(i Importer) bool { return i.detect(source) })
	if at < 0 {
		return file{Source: source}, fmt.Errorf("%s holds %w: %s", path, ErrUnknown, whatElse(source))
	}
	source.Forget()
	return file{Source: source, importer: at}, nil
}

func findInFolder(folder string) (found Files, err error) {
	entries := 0
	var unreadable []error
	var hint error // about a file that could be converted
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		entries++
		switch {
		case err != nil && name != ".":
			unreadable = append(unreadable, err)
			return nil
		case err != nil:
			return fmt.Errorf("cannot look through %s: %w", folder, err)
		case entries > maxFolderEntries:
			return fmt.Errorf("%s holds more than %d files; name the run's own folder", folder, maxFolderEntries)
		case entry.IsDir() && (hidden || strings.Count(name, "/") >= maxFolderDepth):
			return fs.SkipDir
		}
		if hidden || !isRegular(path) {
			return nil
		}
		f, err := recognise(path)
		switch {
		case err == nil:
			found = append(found, f)
		case !errors.Is(err, ErrUnknown):
			unreadable = append(unreadable, err)
		case hint == nil && advice(f.Source) != "":
			hint = err
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case found == nil && unreadable != nil:
		return nil, unreadable[0]
	case found == nil:
		return nil, cmp.Or(hint, fmt.Errorf("the folder %s holds %w: %s", folder, ErrUnknown, readable()))
	}
	for _, err := range unreadable {
		found[0].remarks = append(found[0].remarks, fmt.Sprintf("A file of the folder was left out: %v.", err))
	}
	markRepeats(found)
	return found, nil
}

// isRegular is false for a broken link, which is no part of a run.
func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func readable() string {
	titles := []string{"its own captures"}
	for _, importer := range Importers {
		titles = append(titles, importer.Title)
	}
	return "it reads " + strings.Join(titles, "; ")
}

// whatElse says what a file that cannot be imported seems to be.
func whatElse(s *ingest.Source) string {
	if len(bytes.TrimSpace(s.Head())) == 0 {
		return "it is empty"
	}
	return cmp.Or(advice(s), readable())
}

// advice says what to do with another tool's file that cannot be imported, or gives "".
func advice(s *ingest.Source) string {
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(s.Head(), []byte(p)) })
	}
	switch {
	case s.Tables["block_columns"]:
		return "it is a capture already, and needs no import"
	case s.Tables["dispatches"]:
		return "it is a flat export, meant for other SQLite clients; open the capture that it was made from"
	case starts("NVIDIA Tegra Profiler Report"):
		return `it is an Nsight Systems report; convert it with "nsys export --type sqlite" and open the result`
	case radeon.Describe(s.Path) != "":
		return fmt.Sprintf(`it is %s; "tracedeck open" shows it in AMD's viewer`, radeon.Describe(s.Path))
	case bytes.Contains(s.Head(), []byte("TotalDurationNs")):
		return "it holds only rocprof's totals; use the run's folder, or its file with a row for each dispatch"
	case bytes.Contains(s.Head(), []byte("Start_Timestamp")), bytes.Contains(s.Head(), []byte("BeginNs")):
		return "it looks like a table of rocprof's, but has no column Kernel_Name, Function or Direction"
	case starts("PK\x03\x04"):
		return "it is a ZIP archive or a spreadsheet; unpack it, or save the sheet as CSV"
	case strings.HasSuffix(s.Path, ".xplane.pb"):
		return "it is XLA's own profile; open the .trace.json.gz that JAX writes beside it"
	case starts(`{"rocprofiler-sdk-tool"`):
		return "it is rocprofv3's own JSON; run rocprofv3 with --output-format rocpd or csv"
	}
	return ""
}
