package workflows

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"tracedeck/internal/tomlfile"
)

const (
	workflowsDir    = "workflows"
	applicationsDir = "applications"
)

// ErrNotFound marks the error for a workflow or an application that the store does not hold.
var ErrNotFound = errors.New("not found")

// Store keeps workflows, applications and the watch rules in a folder. It caches nothing, so it sees the edits of
// other processes at once, and it is safe for concurrent use. A damaged file is left alone and reported as a problem
// beside everything that did load.
type Store struct {
	dir   string
	offer Offer
	host  string // whose applications it deals with; see On
}

// NewStore returns the store in dir, which is created by the first edit.
func NewStore(dir string, offer Offer) *Store { return &Store{dir: dir, offer: offer} }

// Dirs returns the folders whose files the store reads.
func (s *Store) Dirs() []string {
	return []string{s.dir, filepath.Join(s.dir, workflowsDir), filepath.Join(s.dir, applicationsDir)}
}

// Problems returns one error, with file and line, for each file that did not load.
func (s *Store) Problems() []error {
	_, ofWorkflows := s.Workflows()
	_, ofApplications := s.Applications()
	problems := slices.Concat(ofWorkflows, ofApplications)
	if _, err := s.Watch(); err != nil {
		problems = append(problems, err)
	}
	if _, err := s.Hosts(); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// eachFile calls load for every TOML file in a folder of the store, and returns the failures.
func (s *Store) eachFile(folder string, load func(tomlfile.Source) error) (problems []error) {
	dir := filepath.Join(s.dir, folder)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []error{err}
	}
	// Without the extension, "lab.toml" sorts before "lab copy.toml", so the original wins over a careless copy.
	stem := func(e fs.DirEntry) string { return strings.TrimSuffix(e.Name(), filepath.Ext(e.Name())) }
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(stem(a), stem(b)) })
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || !strings.EqualFold(filepath.Ext(entry.Name()), ".toml") {
			continue
		}
		if !entry.Type().IsRegular() && entry.Type() != fs.ModeSymlink {
			continue
		}
		source, err := tomlfile.Read(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = load(source)
		}
		if err != nil {
			problems = append(problems, err)
		}
	}
	return problems
}

// FileName returns a file name that suits a workflow or a program of this name.
func FileName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return pathElement(strings.Join(words, "-")) + ".toml"
}

// freePath returns a path for name in a folder of the store that no file has, or that is the entry's own.
func (s *Store) freePath(folder, name, own string) string {
	stem := filepath.Join(s.dir, folder, strings.TrimSuffix(FileName(name), ".toml"))
	path := stem + ".toml"
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil || path == own {
			return path
		}
		path = fmt.Sprintf("%s-%d.toml", stem, n)
	}
}

// notFound also names the files that did not load, since what was asked for may be in one of them.
func notFound(what, advice string, problems []error) error {
	err := fmt.Errorf("%s %w; %s", what, ErrNotFound, advice)
	for _, problem := range problems {
		err = fmt.Errorf("%w\n  not loaded: %w", err, problem)
	}
	return err
}
