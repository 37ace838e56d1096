package pprof

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"

	pprof "github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"tracedeck/capture/formats/ingest"
)

// The fields of a profile that are looked into before it is parsed.
const (
	sampleTypeField = 1
	sampleField     = 2
	locationField   = 4
	stringField     = 6
	labelField      = 3 // of a sample
)

// Generous guesses at the memory that parsing and storing one thing takes. Two bytes of a file can make any of them.
const (
	messageBytes = 256
	labelBytes   = 512
	numberBytes  = 24
	stackBytes   = 128
)

var heapSignature = []byte("heap profile:")

// fields lists the fields of a message up to the first that is damaged, with the contents of those that have a length.
func fields(message []byte) iter.Seq2[protowire.Number, []byte] {
	return func(yield func(protowire.Number, []byte) bool) {
		for {
			field, kind, size := protowire.ConsumeField(message)
			if size < 0 {
				return
			}
			var contents []byte
			if kind == protowire.BytesType {
				contents, _ = protowire.ConsumeBytes(message[protowire.SizeTag(field):])
			}
			if !yield(field, contents) {
				return
			}
			message = message[size:]
		}
	}
}

// hasOnlySampleTypes tells a profile from other protocol buffers, whose first field holds more than two numbers.
func hasOnlySampleTypes(head []byte) bool {
	for field, contents := range fields(head) {
		for part, text := range fields(contents) {
			if field == sampleTypeField && (part > 2 || text != nil) {
				return false
			}
		}
	}
	return true
}

// weigh returns the memory that a profile will take.
func weigh(data []byte) (total int) {
	for field, contents := range fields(data) {
		if field == stringField {
			total += ingest.EntryBytes + 3*len(contents)
			continue
		}
		total += messageBytes
		for part, inner := range fields(contents) {
			switch {
			case field == sampleField && part == labelField:
				total += labelBytes
			case field == sampleField:
				total += numberBytes * max(countNumbers(inner), 1)
			case field == locationField && inner != nil:
				total += messageBytes
			}
		}
		if field > stringField {
			total += numberBytes * len(contents) // comments
		}
	}
	return total
}

func countNumbers(packed []byte) (count int) {
	for _, c := range packed {
		if c < 0x80 {
			count++
		}
	}
	return count
}

// parse reads a profile in any of its formats, if there is the memory for it.
func parse(b *ingest.Builder, data []byte) (*pprof.Profile, error) {
	const heapBytesPerByte = 64
	read, weight := pprof.ParseUncompressed, 0
	switch wordSize := wordSizeOf(data); {
	case wordSize != 0:
		read = func(data []byte) (*pprof.Profile, error) { return parseSamples(b, words{data, wordSize}) }
	case bytes.HasPrefix(data, heapSignature):
		read, weight = pprof.ParseData, heapBytesPerByte*len(data)
	default:
		weight = weigh(data)
	}
	if !b.Hold(len(data) + weight) {
		return nil, b.Err()
	}
	p, err := read(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("the pprof profile is damaged: %v", err) //nolint:errorlint // a cut must not pass for a trace's
	}
	return p, nil
}

// words reads the machine words of gperftools' CPU profile.
type words struct {
	data []byte
	size int
}

func (w *words) left() uint64 { return uint64(len(w.data) / w.size) }

func (w *words) next() uint64 {
	var word [8]byte
	w.data = w.data[copy(word[:w.size], w.data):]
	return binary.LittleEndian.Uint64(word[:])
}

// wordSizeOf returns the size of the words of such a profile, by its header, or 0 for any other file.
func wordSizeOf(head []byte) int {
	for _, size := range []int{8, 4} {
		w := words{head, size}
		header := [...]uint64{w.next(), w.next(), w.next(), w.next()}
		if [3]uint64(header[:3]) == [3]uint64{0, 3, 0} && header[3] > 0 {
			return size
		}
	}
	return 0
}

// parseSamples reads gperftools' CPU profile: a header, a count and a stack for each sample, a trailer and the
// process's map. pprof's own reader takes a caller that most stacks share for a signal handler, and removes it.
func parseSamples(b *ingest.Builder, w words) (*pprof.Profile, error) {
	header := [...]uint64{w.next(), w.next(), w.next(), w.next(), w.next()}
	periodNS := int64(header[3]) * 1000
	p := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: countType, Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}}}
	locations := map[uint64]*pprof.Location{}
	for {
		count, depth := int64(w.next()), w.next()
		if depth == 0 || depth > w.left() {
			b.Writer.Notice("The gperftools profile stops short, so it lacks its last samples and its libraries' addresses.")
			w.data = nil
			break
		}
		if count == 0 {
			w.next()
			break
		}
		sample := &pprof.Sample{Value: []int64{count, count * periodNS}}
		for frame := range depth {
			address := w.next() - min(frame, 1) // a caller's is that of the instruction after its call
			if locations[address] == nil {
				locations[address] = &pprof.Location{Address: address}
				p.Location = append(p.Location, locations[address])
				b.Hold(messageBytes)
			}
			sample.Location = append(sample.Location, locations[address])
			if !b.Hold(numberBytes) {
				return nil, b.Err()
			}
		}
		p.Sample = append(p.Sample, sample)
		b.Hold(messageBytes)
	}
	if !b.Hold(numberBytes * len(w.data)) {
		return nil, b.Err()
	}
	return p, p.ParseMemoryMap(bytes.NewReader(w.data))
}
