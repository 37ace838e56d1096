package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
)

const systemDebugFolder = "/usr/lib/debug"

// BuildID returns the hash that the linker gave a file, in hexadecimal, or "".
func BuildID(file *elf.File) string {
	const noteHeader = 16 // three numbers and "GNU\0"
	if note := sectionData(file, ".note.gnu.build-id"); len(note) > noteHeader {
		return hex.EncodeToString(note[noteHeader:])
	}
	return ""
}

// search finds the debug files of the module at path. It accepts only those that are proven to belong to it.
type search struct {
	path    string
	folders []string
	opened  *[]io.Closer
}

func newSearch(path string, folders []string, opened *[]io.Closer) *search {
	return &search{path, append(slices.Clone(folders), systemDebugFolder), opened}
}

func (s *search) byBuildID(id string) []string {
	var paths []string
	for _, folder := range s.folders {
		if len(id) > 2 {
			paths = append(paths, filepath.Join(folder, ".build-id", id[:2], id[2:]+".debug"))
		}
	}
	return paths
}

func (s *search) debugFileOf(file *elf.File) *elf.File {
	id, home, base := BuildID(file), filepath.Dir(s.path), filepath.Base(s.path)
	paths, names := s.byBuildID(id), []string{base + ".debug", base}
	link, checksum, linked := bytes.Cut(sectionData(file, ".gnu_debuglink"), []byte{0})
	linked = linked && len(checksum) >= 4
	if linked {
		names = slices.Insert(names, 0, string(link))
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(home, name), filepath.Join(home, ".debug", name))
		for _, folder := range s.folders {
			paths = append(paths, filepath.Join(folder, name), filepath.Join(folder, home, name))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == s.path })
	return s.first(paths, func(raw io.Reader, candidate *elf.File) bool {
		if candidate.Section(".debug_info") == nil && candidate.Section(".symtab") == nil {
			return false
		}
		if id != "" || !linked {
			return id != "" && BuildID(candidate) == id
		}
		sum := crc32.NewIEEE()
		_, err := io.Copy(sum, raw)
		return err == nil && sum.Sum32() == binary.LittleEndian.Uint32(checksum[len(checksum)-4:])
	})
}

// sharedFileOf finds the file into which dwz moved what the debug files of a package have in common.
func (s *search) sharedFileOf(file *elf.File) *elf.File {
	link, rawID, ok := bytes.Cut(sectionData(file, ".gnu_debugaltlink"), []byte{0})
	if !ok {
		return nil
	}
	id, path := hex.EncodeToString(rawID), string(link)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(s.path), path)
	}
	return s.first(append(s.byBuildID(id), path), func(_ io.Reader, candidate *elf.File) bool { return BuildID(candidate) == id })
}

// first opens the first file that matches. Later links are relative to it.
func (s *search) first(paths []string, matches func(io.Reader, *elf.File) bool) *elf.File {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		raw, err := os.Open(path)
		if err != nil {
			continue
		}
		if file, err := elf.NewFile(raw); err == nil && matches(raw, file) {
			*s.opened = append(*s.opened, raw)
			s.path, _ = filepath.EvalSymlinks(path) // it has just been opened
			return file
		}
		raw.Close()
	}
	return nil
}
