package ingest

import "fmt"

// The limits of one import, which keep its memory bounded.
const (
	MaxLanes     = 1 << 18 // processes, threads and queues, each
	MaxNames     = 1 << 22
	MaxNameBytes = 1 << 30 // of all distinct names together
)

// An import may hold baseBytes of memory, and bytesPerFileByte more for each byte that its files take on disk. Real
// files stay far below that; one that unpacks to a thousand times its size does not.
const (
	baseBytes        = 256 << 20
	bytesPerFileByte = 128
)

// Generous guesses at the memory that one thing takes, here and in the analysis that follows.
const (
	eventBytes   = 64
	counterBytes = 32
	// EntryBytes is for an entry of a map, apart from its text.
	EntryBytes = 64
	// nameCopies is how often a name is held: as the file spells it, in the capture's list, and while that is read.
	nameCopies = 3
)

// Hold counts memory that a reader keeps or, if negative, has let go. It stops the import when that is out of all
// proportion to the size of the files, and reports whether it is not.
func (b *Builder) Hold(bytes int) bool {
	b.heldBytes += int64(bytes)
	if limit := baseBytes + bytesPerFileByte*int64(b.totalBytes); b.heldBytes > limit && b.err == nil {
		b.err = fmt.Errorf("it needs more than the limit of %d MiB of memory for a file of its size; "+
			"if it is compressed and you trust it, unpack it first", limit>>20)
	}
	return b.err == nil
}

// Within stops the import when count has passed MaxLanes, and reports whether it has not.
func (b *Builder) Within(count int, what string) bool {
	if count > MaxLanes && b.err == nil {
		b.err = fmt.Errorf("it has more than the limit of %d %s", MaxLanes, what)
	}
	return b.err == nil
}

// Err returns the limit that has stopped the import, or nil.
func (b *Builder) Err() error { return b.err }
