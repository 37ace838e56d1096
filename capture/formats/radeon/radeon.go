// Package radeon tells apart the files of AMD's Radeon tools. A type is also the usual extension of such a file.
package radeon

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
)

var titles = map[string]string{
	"rgp": "an AMD GPU profile", "rmv": "an AMD memory trace", "rra": "an AMD ray-tracing scene", "rgd": "an AMD crash dump",
}

// containerChunks tells the types of AMD's container format apart. A crash dump also holds memory events, so it is first.
var containerChunks = []struct{ id, fileType string }{
	{"DDEvent", "rgd"}, {"RmtData", "rmv"}, {"RawAccelStruct", "rra"}, {"SqttData", "rgp"},
}

// Describe says what a file is, by its contents or else by its extension. It returns "" for any other file.
func Describe(path string) string {
	fileType := Detect(path)
	if fileType == "" {
		fileType = strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	}
	return titles[fileType]
}

// Detect returns the type that a file's contents have, or "".
func Detect(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	var header struct {
		Magic                  [8]byte
		Version, _             uint32
		IndexOffset, IndexSize int64
	}
	if binary.Read(file, binary.LittleEndian, &header) != nil {
		return ""
	}
	switch magic := string(header.Magic[:]); {
	case strings.HasPrefix(magic, "B00P"):
		return "rgp"
	case strings.HasPrefix(magic, "MINI") && magic[7] == 0: // a version follows, which no text would
		return "rmv"
	case magic == "AMD_RDF " && header.IndexOffset > 0 && header.IndexSize > 0:
		return typeByChunks(io.NewSectionReader(file, header.IndexOffset, min(header.IndexSize, 64<<20)))
	}
	return ""
}

// typeByChunks reads the container's index, whose entries each start with a chunk's name.
func typeByChunks(index io.Reader) string {
	const entryBytes, nameBytes = 64, 16
	entries, _ := io.ReadAll(index) // a truncated index still names some chunks
	present := map[string]bool{}
	for ; len(entries) >= entryBytes; entries = entries[entryBytes:] {
		present[string(bytes.TrimRight(entries[:nameBytes], "\x00"))] = true
	}
	for _, chunk := range containerChunks {
		if present[chunk.id] {
			return chunk.fileType
		}
	}
	return ""
}
