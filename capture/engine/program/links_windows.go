package program

import (
	"debug/pe"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

// Inspect reads a program. Libraries' names are in lower case, and the system's own are taken to link nothing. A
// script links nothing either.
func Inspect(path, _ string) Linking {
	system, _ := windows.GetSystemDirectory() // it is on PATH too
	l := Linking{dirs: append([]string{system}, filepath.SplitList(os.Getenv("PATH"))...)}
	if path == "" || strings.EqualFold(filepath.Dir(path), system) {
		return l
	}
	l.dirs = slices.Insert(l.dirs, 0, filepath.Dir(path))
	file, err := pe.Open(path)
	if err != nil {
		return l
	}
	defer file.Close()
	symbols, _ := file.ImportedSymbols() // none, if they cannot be read
	for _, symbol := range symbols {
		if _, library, _ := strings.Cut(strings.ToLower(symbol), ":"); !slices.Contains(l.needed, library) {
			l.needed = append(l.needed, library)
		}
	}
	switch managed := slices.Contains(l.needed, "mscoree.dll"); {
	case file.Machine == pe.IMAGE_FILE_MACHINE_I386 && !managed: // .NET marks programs for any processor so
		l.Obstacle = "32-bit"
	case file.Machine == pe.IMAGE_FILE_MACHINE_ARM64:
		l.Obstacle = "built for ARM"
	}
	return l
}

// FindLibrary returns the file that the program would load for a library's name, or "".
func (l Linking) FindLibrary(name string) string {
	for _, dir := range l.dirs {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

var libraryName = regexp.MustCompile(`[\w+-]+\.dll`)

// NamedLibraries returns the library names among a program's constants: those that it may load by itself.
func NamedLibraries(path string) []string {
	const largest = 64 << 20
	file, err := pe.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	section := file.Section(".rdata")
	if section == nil || section.Size > largest {
		return nil
	}
	constants, _ := section.Data() // none, if they cannot be read
	return libraryName.FindAllString(strings.ToLower(string(constants)), -1)
}
