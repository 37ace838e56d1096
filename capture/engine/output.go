package engine

import (
	"io"
	"os"
	"strings"
)

// LastOutput returns the last lines of the file to which a program wrote, or "" for a terminal, a pipe or nil.
func LastOutput(output *os.File) string {
	const mostBytes, mostLines = 4 << 10, 20
	info, err := output.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(output.Name()) // the program's own may be only for writing
	if err != nil {
		return ""
	}
	defer file.Close()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-mostBytes), mostBytes)) // any part will do
	text := strings.ReplaceAll(strings.ToValidUTF8(string(tail), ""), "\r\n", "\n")
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-mostLines):], "\n")
}
