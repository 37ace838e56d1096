package listing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tracedeck/internal/textfile"
)

const maxSourceBytes = 16 << 20

// ReadSource returns the lines of a source file and where it was found. Under root, which may be "", it tries
// ever shorter ends of the file's path, so root may be any folder above the file in a checkout that lies elsewhere.
func ReadSource(file, root string) (lines []string, found string, err error) {
	var candidates []string
	for rest, more := filepath.ToSlash(file), root != ""; more; _, rest, more = strings.Cut(rest, "/") {
		candidates = append(candidates, filepath.Join(root, rest))
	}
	// The path is the capture's. To look at one on another machine would make Windows log in there.
	if len(filepath.VolumeName(file)) <= len("C:") {
		candidates = append(candidates, file)
	}
	for _, path := range candidates {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || info.Size() == 0 { // the kernel's files have no size, and some never end
			continue
		}
		if info.Size() > maxSourceBytes {
			return nil, path, fmt.Errorf("%s is over the limit of %d MiB for a source file", path, maxSourceBytes>>20)
		}
		text, err := os.ReadFile(path)
		for line := range strings.Lines(textfile.Decode(text)) {
			lines = append(lines, strings.TrimRight(line, "\r\n"))
		}
		return lines, path, err
	}
	if root != "" {
		return nil, "", fmt.Errorf("%s is not on this machine, nor under %s", file, root)
	}
	return nil, "", fmt.Errorf("%s is not on this machine", file)
}
