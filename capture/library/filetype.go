package library

import (
	"path/filepath"
	"slices"
	"strings"

	"tracedeck/capture/formats/radeon"
)

// TypeCapture is the type of Tracedeck's own files. The other types are AMD's: rgp, rmv, rra and rgd.
const TypeCapture = "tdk"

// Types returns the file types that the library lists, which are also their extensions.
func Types() []string { return []string{TypeCapture, "rgp", "rmv", "rra", "rgd"} }

// TypeOf returns the type of a file that the library lists, or "". AMD's files are told by their contents where
// possible, and otherwise the extension decides.
func TypeOf(path string) string {
	if fileType := radeon.Detect(path); fileType != "" {
		return fileType
	}
	return typeByName(path)
}

// IsAMD reports whether only one of AMD's viewers can show the file.
func IsAMD(path string) bool {
	fileType := TypeOf(path)
	return fileType != "" && fileType != TypeCapture
}

func typeByName(path string) string {
	if extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); slices.Contains(Types(), extension) {
		return extension
	}
	return ""
}
