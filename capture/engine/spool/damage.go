package spool

import (
	"os"
	"slices"
	"strconv"
)

// A stray write in the program can spoil a chunk, and after a power cut any part of one can read as zeros. Each chunk
// is understood without the others, so damage costs at most the rest of its own.

const (
	sectorWords = 512 / 8
	// chunksAhead is how many chunks in a row may be gone without hiding those behind them.
	chunksAhead = 4
)

func (s *Stream) damaged() Record {
	s.broken = true
	return nil
}

// nextWritten returns the first later chunk that holds anything, or 0.
func (s *Stream) nextWritten() int {
	for chunk := s.Chunk + 1; chunk <= s.Chunk+chunksAhead; chunk++ {
		content, _ := os.ReadFile(s.prefix + strconv.Itoa(chunk)) // most have not been made
		if slices.ContainsFunc(content, func(b byte) bool { return b != 0 }) {
			return chunk
		}
	}
	return 0
}

func anyWritten(words []uint64) bool {
	return slices.ContainsFunc(words, func(word uint64) bool { return word != 0 })
}

// isHole reports whether a zero head is not the end of a settled stream. A record that a kill cut short has words after
// its zero head too, but within the same sector.
func (s *Stream) isHole(word int) bool {
	start := word / sectorWords * sectorWords
	end := min(start+sectorWords, len(s.words))
	lostSector := !anyWritten(s.words[start:end]) && anyWritten(s.words[end:])
	return lostSector || s.nextWritten() != 0
}

// endsEarly is asked when a settled stream seems to have no more. A chunk is made before the last one's end is marked.
func (s *Stream) endsEarly() bool {
	if s.words == nil {
		return s.Chunk > 0 || s.Word > 0 || s.Err != nil || s.nextWritten() != 0
	}
	return s.isHole(s.Word)
}

// reachesHole reports whether the last part of the record that was peeked is lost.
func (s *Stream) reachesHole() bool {
	next := s.Word + s.peekedWords
	return next < len(s.words) && s.words[next] == 0 && next%sectorWords != 0 && s.isHole(next)
}
