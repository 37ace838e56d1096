package program

import "slices"

// Linking is how a program's file is linked, as far as the file itself says.
type Linking struct {
	// Obstacle says why no library of ours can be loaded into it: "32-bit", "statically linked", "setuid",
	// "built for ARM" or "".
	Obstacle string
	needed   []string
	dirs     []string
}

// Libraries returns the names of all that the program links, directly or not.
func (l Linking) Libraries() []string {
	names := slices.Clone(l.needed)
	for i := 0; i < len(names); i++ {
		if path := l.FindLibrary(names[i]); path != "" {
			for _, name := range Inspect(path, "").needed {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}
