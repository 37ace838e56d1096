package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"unsafe"
)

// Position is how far a stream has been read.
type Position struct {
	Chunk, Word int
	// Packed holds the fields of the chunk's last packed call, from which the next one differs.
	Packed [packedFields]uint64
}

// Stream reads one stream's records in order.
type Stream struct {
	Position
	recording *Recording
	prefix    string
	memory    []byte
	words     []uint64
	// What Peek returned takes this many words here. A call is rebuilt in call, from this many packed fields.
	peekedWords, peekedFields int
	fields                    [packedFields]uint64
	call                      Record
	// The chunks from freed up to the position have been read, and take readBytes.
	freed     int
	readBytes int64
	lastBytes int64 // of the chunk at the position, once it has been mapped
	broken    bool  // nothing more can be read in this chunk
	// Settled is to be set once the writer has ended. Only then can a hole be told from the end so far.
	Settled bool
	// Damaged is set when records had to be passed over, and Err when that was for lack of a way to map them.
	Damaged bool
	Err     error
}

// Stream opens a stream at a position.
func (p *Process) Stream(number int, at Position) *Stream {
	prefix := fmt.Sprintf("%s.%d.", p.path, number)
	return &Stream{Position: at, recording: p.recording, prefix: prefix, freed: at.Chunk}
}

// SkipFreed moves to the earliest chunk that is still there.
func (s *Stream) SkipFreed() {
	if _, err := os.Stat(s.prefix + "0"); err == nil {
		return
	}
	entries, _ := os.ReadDir(s.recording.Dir) // with none, reading finds nothing either
	first := -1
	for _, entry := range entries {
		if rest, ok := strings.CutPrefix(entry.Name(), filepath.Base(s.prefix)); ok {
			if chunk, err := strconv.Atoi(rest); err == nil && (first < 0 || chunk < first) {
				first = chunk
			}
		}
	}
	s.Position = Position{Chunk: max(first, 0)}
	s.freed = s.Chunk
}

// Peek returns the next record, or nil when the agent has not written it yet.
func (s *Stream) Peek() Record {
	for {
		if record := s.peekWhole(); !s.broken {
			return record
		}
		s.Damaged = true
		chunk := s.nextWritten()
		if chunk == 0 {
			return nil
		}
		s.moveTo(chunk)
	}
}

func (s *Stream) peekWhole() Record {
	if s.broken {
		return nil
	}
	record := s.peek()
	if s.Settled && (record == nil && s.endsEarly() || record != nil && s.reachesHole()) {
		return s.damaged()
	}
	return record
}

func (s *Stream) moveTo(chunk int) {
	s.Close()
	s.readBytes += s.lastBytes
	s.Position = Position{Chunk: chunk}
	s.lastBytes = 0
	s.broken = false
}

func (s *Stream) peek() Record {
	for s.words != nil || s.open() {
		if s.Word >= len(s.words) {
			return s.damaged()
		}
		head := atomic.LoadUint64(&s.words[s.Word])
		kind, size := Kind(head>>32), uint32(head)
		if head == 0 {
			return nil
		}
		if size < leastBytes[kind] || size%8 != 0 || s.Word+int(size/8) > len(s.words) {
			return s.damaged()
		}
		s.peekedWords, s.peekedFields = int(size/8), 0
		switch kind {
		case packedCall:
			return s.unpack(head)
		case callGap:
			if call, settled := s.behindGap(head); settled {
				return call
			}
		case endOfChunk:
			s.moveTo(s.Chunk + 1)
		default:
			return s.words[s.Word : s.Word+s.peekedWords]
		}
	}
	return nil
}

// Skip moves past the record that Peek returned.
func (s *Stream) Skip() {
	s.Word += s.peekedWords
	copy(s.Packed[:s.peekedFields], s.fields[:])
}

// A chunk is marked as ended only once the next has its full size. The first has no such mark before it, and may be
// seen while its space is being reserved; it is whole once its first record is there.
func (s *Stream) open() bool {
	path := s.prefix + strconv.Itoa(s.Chunk)
	if s.Position == (Position{}) && !s.Settled && !isWhole(path) {
		return false
	}
	memory, err := mapFile(path, false)
	if err != nil {
		// While the writer lives there is always another try.
		if info, missing := os.Stat(path); s.Settled && missing == nil && info.Size() > 0 {
			s.Err = err
		}
		return false
	}
	s.lastBytes = int64(len(memory))
	s.memory = memory
	s.words = unsafe.Slice((*uint64)(unsafe.Pointer(&memory[0])), len(memory)/8)
	return true
}

// ReadBytes is the size of the chunks that Free would remove.
func (s *Stream) ReadBytes() int64 { return s.readBytes }

// Free removes the chunks that have been read, and lets agents use their space.
func (s *Stream) Free() {
	for ; s.freed < s.Chunk; s.freed++ {
		os.Remove(s.prefix + strconv.Itoa(s.freed))
	}
	word64(&s.recording.plan.spool_bytes).Add(uint64(-s.readBytes))
	s.readBytes = 0
}

// LastBytes is the size of the chunk that reading has come to.
func (s *Stream) LastBytes() int64 { return s.lastBytes }

// Remove is Free for a stream that will be neither written nor read again. It takes the chunks made in advance too.
func (s *Stream) Remove() {
	for ; ; s.Chunk++ {
		info, err := os.Stat(s.prefix + strconv.Itoa(s.Chunk))
		if err != nil {
			break
		}
		s.readBytes += info.Size()
	}
	s.Free()
}

// Close unmaps the current chunk. Peek maps it again.
func (s *Stream) Close() {
	unmap(s.memory)
	s.memory, s.words = nil, nil
}
