package pprof

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	pprof "github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/formats/ingest"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

const (
	// maxBytes limits an unpacked profile, which is parsed in memory.
	maxBytes = 256 << 20
	maxDepth = 1 << 16
)

// Detect recognises a profile in one of gperftools' formats, or else by the numbers and types of its first fields,
// since it has no signature.
func Detect(s *ingest.Source) bool {
	const lastField, enough = 15, 3
	head := s.Head()
	if wordSizeOf(head) != 0 || bytes.HasPrefix(head, heapSignature) {
		return true
	}
	numbers := []protowire.Number{7, 8, 9, 10, 12, 13, 14, 15} // these hold a number, and the others a message or text
	distinct := map[protowire.Number]bool{}
	for data := head; len(data) > 0; {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return errors.Is(protowire.ParseError(size), io.ErrUnexpectedEOF) && len(distinct) >= 2 && distinct[sampleTypeField] && hasOnlySampleTypes(head)
		}
		if field > lastField || kind != protowire.BytesType && (kind != protowire.VarintType || !slices.Contains(numbers, field)) {
			return false
		}
		distinct[field], data = true, data[size:]
	}
	return (len(distinct) >= enough || len(distinct) == 2 && distinct[sampleTypeField]) && hasOnlySampleTypes(head)
}

type importer struct {
	*ingest.Builder
	store     stacks.Store
	saver     *stacks.Saver
	lastStack trace.ID
	events    map[trace.CPUEvent]trace.ID
}

// Import reads profiles of any sample types, each of which becomes an event.
func Import(b *ingest.Builder, sources []*ingest.Source) error {
	im := importer{Builder: b, saver: stacks.NewSaver(b.Writer), events: map[trace.CPUEvent]trace.ID{}}
	for _, source := range sources {
		err := b.Stream(source, func(r io.Reader) error {
			data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return errors.New("the pprof profile is damaged: it stops short")
			} else if err != nil {
				return err
			}
			if len(data) > maxBytes {
				return fmt.Errorf("the profile is over the limit of %d MiB", maxBytes>>20)
			}
			p, err := parse(b, data)
			if err != nil {
				return err
			}
			return im.add(source.Path, p)
		})
		if err != nil {
			return err
		}
	}
	return profile.StoreFunctions(b.Writer)
}

func (im *importer) add(file string, p *pprof.Profile) error {
	if slices.ContainsFunc(p.Sample, func(s *pprof.Sample) bool { return len(s.Value) > 0 && slices.Min(s.Value) < 0 }) {
		return errors.New("the profile is a difference of two, with negative values; import both and use compare")
	}
	for key, value := range map[string]int64{trace.MetaStartUnixNS: p.TimeNanos, trace.MetaDurationNS: p.DurationNanos} {
		if value > 0 {
			im.SetMeta(key, fmt.Sprint(value))
		}
	}
	columns, countColumn := im.addEvents(p)
	locations := im.addLocations(p)
	for _, sample := range p.Sample {
		if err := im.Err(); err != nil {
			return err
		}
		if len(sample.Location) > maxDepth {
			return fmt.Errorf("a stack is deeper than the limit of %d frames", maxDepth)
		}
		row := im.originOf(file, p, sample)
		row.Stack = im.stackOf(sample, locations)
		for i, column := range columns {
			row.Event, row.Weight, row.Samples = column.event, sample.Value[column.index], 1
			if i == 0 && countColumn >= 0 {
				row.Samples = max(sample.Value[countColumn], 1)
			}
			if row.Weight > 0 {
				trace.CPUSamples.Add(im.Writer, &row)
			}
		}
	}
	return im.Writer.Err()
}

// stackOf saves a sample's stack, and returns its id.
func (im *importer) stackOf(sample *pprof.Sample, locations map[*pprof.Location]trace.ID) trace.ID {
	var stack trace.ID
	for _, location := range slices.Backward(sample.Location) {
		stack = im.store.Call(stack, locations[location])
		if stack > im.lastStack { // a new one, which the call tree will hold with its inlined frames
			im.lastStack = stack
			im.Hold(stackBytes * max(len(location.Line), 1))
		}
	}
	if stack == 0 {
		stack = im.store.Call(0, im.store.Location(stacks.Location{Module: im.moduleOf(nil)}))
	}
	im.saver.Save(im.store.Lists)
	return im.saver.Stack(stack)
}

type column struct {
	index int
	event trace.ID
}

// addEvents returns the sample types, first the one that pprof would show, and the place of the number of samples.
func (im *importer) addEvents(p *pprof.Profile) (columns []column, countColumn int) {
	countColumn = slices.IndexFunc(p.SampleType, func(t *pprof.ValueType) bool { return t.Type == countType })
	first := slices.IndexFunc(p.SampleType, func(t *pprof.ValueType) bool { return t.Type == p.DefaultSampleType })
	if first < 0 {
		first = len(p.SampleType) - 1
	}
	for i := range p.SampleType {
		index := (first + i) % len(p.SampleType)
		if index == countColumn && len(p.SampleType) > 1 {
			continue
		}
		event := trace.CPUEvent{Name: p.SampleType[index].Type, Unit: p.SampleType[index].Unit}
		if im.events[event] == 0 {
			im.events[event] = trace.CPUEvents.Put(im.Writer, event)
		}
		columns = append(columns, column{index, im.events[event]})
	}
	return columns, countColumn
}

func (im *importer) moduleOf(mapping *pprof.Mapping) trace.ID {
	if mapping == nil || mapping.File == "" {
		return im.store.Module(stacks.Module(trace.ModuleUnknown, ""))
	}
	return im.store.Module(stacks.Module(mapping.File, mapping.BuildID))
}

func (im *importer) addLocations(p *pprof.Profile) map[*pprof.Location]trace.ID {
	ids := make(map[*pprof.Location]trace.ID, len(p.Location))
	for _, l := range p.Location {
		address := l.Address
		if l.Mapping != nil && address >= l.Mapping.Start {
			address += l.Mapping.Offset - l.Mapping.Start
		}
		ids[l] = im.store.AddLocation(stacks.Location{Module: im.moduleOf(l.Mapping), Address: address})
		im.saver.Save(im.store.Lists)
		for i, line := range slices.Backward(l.Line) {
			name := cmp.Or(line.Function.Name, line.Function.SystemName, trace.ModuleUnknown)
			stacks.AddFrame(im.Writer, im.saver.Location(ids[l]), len(l.Line)-1-i, name, line.Function.Filename, int(line.Line))
		}
	}
	return ids
}

// originOf returns a sample with only its process and thread.
func (im *importer) originOf(file string, p *pprof.Profile, s *pprof.Sample) trace.CPUSample {
	row := trace.CPUSamples.Blank()
	process := im.Process(file, firstOr(s.NumLabel[labelPID], trace.Null))
	process.Name = firstOr(s.Label[labelProcess], process.Name)
	if process.Name == "" && len(p.Mapping) > 0 && p.Mapping[0].File != "" {
		process.Name = path.Base(p.Mapping[0].File)
	}
	row.Process, row.TID = process.ID, firstOr(s.NumLabel[labelTID], trace.Null)
	if name := firstOr(s.Label[labelThread], ""); name != "" && row.TID != trace.Null {
		im.NameThread(row.Process, row.TID, name)
	}
	return row
}

func firstOr[T any](values []T, otherwise T) T {
	if len(values) == 0 {
		return otherwise
	}
	return values[0]
}
