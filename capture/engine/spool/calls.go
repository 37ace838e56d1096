package spool

import (
	"encoding/binary"
	"sync/atomic"
)

// behindGap copies the long form of a call. The agent may be packing it and reusing its place meanwhile, but changes
// the gap's head first. So the copy is good if the head is the same afterwards.
func (s *Stream) behindGap(gapHead uint64) (call Record, settled bool) {
	start := s.Word + s.peekedWords
	words := 0
	if start < len(s.words) {
		words = int(uint32(atomic.LoadUint64(&s.words[start])) / 8)
	}
	valid := words >= callWords && start+words <= len(s.words)
	if valid {
		_, end := Record(s.words[start:]).Call() // first, since the rest is final only once this is set
		s.call = append(s.call[:0], s.words[start:start+words]...)
		s.call[2] = end
	}
	if atomic.LoadUint64(&s.words[s.Word]) != gapHead {
		return nil, false
	}
	if !valid || s.call.Kind() != KindCall {
		return s.damaged(), true
	}
	s.peekedWords += words
	return s.call, true
}

// unpack rebuilds the long form of a call from the packed one that wire.h describes.
func (s *Stream) unpack(head uint64) Record {
	// The agent leaves a word to spare after every record, so each field can be loaded as a whole word.
	if s.peekedWords < 2 || s.Word+s.peekedWords >= len(s.words) {
		return s.damaged()
	}
	body := Record(s.words[s.Word : s.Word+s.peekedWords+1]).bytesAfter(8)
	lengths := binary.LittleEndian.Uint64(body)
	n := 0
	for n < packedFields && lengths>>(4*n)&15 != packedEnd {
		n++
	}
	if n < 3 || n == packedFields {
		return s.damaged()
	}
	at := n/2 + 1
	for i := range n {
		length := int(lengths >> (4 * i) & 15)
		if length > 8 || at+8 > len(body) {
			return s.damaged()
		}
		value := binary.LittleEndian.Uint64(body[at:]) & (1<<(8*length) - 1)
		at += length
		switch i {
		case 0:
			s.fields[i] = s.Packed[i] + value
		case 1:
			s.fields[i] = s.fields[0] + value
		default:
			s.fields[i] = s.Packed[i] ^ value
		}
	}
	s.peekedFields = n
	const kindAndSize = 1<<40 - 1
	longHead := head&^kindAndSize | uint64(KindCall)<<32 | uint64(8*(n+1))
	s.call = append(s.call[:0], longHead)
	s.call = append(s.call, s.fields[:n]...)
	return s.call
}
