package program

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Inspect reads a program that will run with the given LD_LIBRARY_PATH. A script links nothing.
func Inspect(path, libraryPath string) Linking {
	l := Linking{dirs: filepath.SplitList(libraryPath)}
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		l.needed, _ = file.ImportedLibraries() // none, if they cannot be read
		l.dirs = slices.Concat(ownDirs(file, path, elf.DT_RPATH), l.dirs, ownDirs(file, path, elf.DT_RUNPATH))
		info, err := os.Stat(path)
		switch {
		case file.Class == elf.ELFCLASS32:
			l.Obstacle = "32-bit"
		case !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }):
			l.Obstacle = "statically linked"
		case err == nil && info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0:
			l.Obstacle = "setuid"
		}
	}
	return l
}

func ownDirs(file *elf.File, path string, tag elf.DynTag) []string {
	lists, _ := file.DynString(tag) // none, if they cannot be read
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	origin := strings.NewReplacer("$ORIGIN", filepath.Dir(path), "${ORIGIN}", filepath.Dir(path))
	return filepath.SplitList(origin.Replace(strings.Join(lists, ":")))
}

// systemDirs holds the folders of the libraries in the dynamic linker's cache, and the usual ones. The cache itself
// knows a library only by its soname, and drivers are often named by their file.
var systemDirs = sync.OnceValue(func() (dirs []string) {
	cache, _ := os.ReadFile("/etc/ld.so.cache") // without one, only the usual folders are searched
	for text := range strings.SplitSeq(string(cache), "\x00") {
		if dir := filepath.Dir(text); filepath.IsAbs(text) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return append(dirs, "/usr/lib64", "/usr/lib")
})

// FindLibrary returns the file that the program would load for a library's name, or "".
func (l Linking) FindLibrary(name string) string {
	candidates := []string{name}
	if !strings.Contains(name, "/") {
		candidates = nil
		for _, dir := range slices.Concat(l.dirs, systemDirs()) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, path := range candidates {
		if file, err := elf.Open(path); err == nil {
			file.Close()
			if file.Class == elf.ELFCLASS64 {
				return path
			}
		}
	}
	return ""
}

var libraryName = regexp.MustCompile(`lib[\w+-]+\.so`)

// NamedLibraries returns the library names among a program's constants: those that it may load by itself.
func NamedLibraries(path string) []string {
	const largest = 64 << 20
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	section := file.Section(".rodata")
	if section == nil || section.Size > largest {
		return nil
	}
	constants, _ := section.Data() // none, if they cannot be read
	return libraryName.FindAllString(string(constants), -1)
}
