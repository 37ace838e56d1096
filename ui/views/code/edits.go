package code

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tracedeck/capture/trace"
	"tracedeck/internal/tomlfile"
	"tracedeck/settings"
)

// edit is what the user has changed of a program in the replay editor. What is as recorded is left out.
type edit struct {
	Source  string  `toml:"-"`
	Options *string `toml:"options,omitempty"`
	// Launches has the changed sizes by the kernel and the sizes that were recorded.
	Launches map[string]sizes `toml:"launches,omitempty"`
}

// sizes are those of a launch, as they were typed.
type sizes struct {
	Global string `toml:"global"`
	Local  string `toml:"local"`
}

// editFiles hold the edit of one program. The source has a file of its own, which "tracedeck replay --source" reads.
type editFiles struct{ source, rest string }

// editFilesOf names the files by the recorded program, so an edit is found from any capture of it, wherever that is moved.
func editFilesOf(paths settings.Paths, recorded *trace.Code) editFiles {
	hash := sha256.Sum256([]byte(recorded.Options + "\x00" + recorded.Source))
	base := filepath.Join(paths.Data, "edits", fmt.Sprintf("%x", hash[:8]))
	return editFiles{base + ".cl", base + ".toml"}
}

func (f editFiles) read() (edit, error) {
	source, err := os.ReadFile(f.source)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return edit{}, err
	}
	e := edit{Source: string(source), Launches: map[string]sizes{}}
	rest, err := tomlfile.Read(f.rest)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	if err == nil {
		err = rest.Decode(&e)
	}
	return e, err
}

func (f editFiles) write(e edit) error {
	rest, err := tomlfile.Encode(e, "")
	if err == nil {
		err = replaceOrRemove(f.rest, rest)
	}
	return errors.Join(err, replaceOrRemove(f.source, []byte(e.Source)))
}

func replaceOrRemove(path string, text []byte) error {
	if len(text) == 0 {
		return os.RemoveAll(path) // which lets the file be missing
	}
	return tomlfile.Replace(path, text)
}
