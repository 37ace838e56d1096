package perfetto

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// fields holds a decoded message's values by field number: the numbers, and the bytes of all else.
type fields struct {
	numbers map[protowire.Number]int64
	nested  map[protowire.Number][][]byte
}

func decode(t *testing.T, data []byte) fields {
	f := fields{map[protowire.Number]int64{}, map[protowire.Number][][]byte{}}
	for len(data) > 0 {
		field, kind, n := protowire.ConsumeField(data)
		if n < 0 {
			t.Fatal(protowire.ParseError(n))
		}
		switch value := data[protowire.SizeTag(field):n]; kind {
		case protowire.VarintType:
			number, _ := protowire.ConsumeVarint(value)
			f.numbers[field] = int64(number)
		case protowire.BytesType:
			inner, _ := protowire.ConsumeBytes(value)
			f.nested[field] = append(f.nested[field], inner)
		}
		data = data[n:]
	}
	return f
}

// readSlices pairs beginnings with ends as Perfetto does: sorted by time with ties in file order, on a stack for each
// track. The field numbers are spelled out, as a check on the writer's.
func readSlices(t *testing.T, data []byte) (found []string) {
	type edge struct {
		ns, track int64
		name      string // "" at an end
	}
	var edges []edge
	names, described := map[int64]string{}, map[int64]bool{}
	for _, raw := range decode(t, data).nested[1] {
		packet := decode(t, raw)
		for _, track := range packet.nested[60] {
			described[decode(t, track).numbers[1]] = true
		}
		for _, raw := range decode(t, bytes.Join(packet.nested[12], nil)).nested[2] {
			entry := decode(t, raw)
			names[entry.numbers[1]] = string(entry.nested[2][0])
		}
		for _, raw := range packet.nested[11] {
			event := decode(t, raw).numbers
			edges = append(edges, edge{packet.numbers[8], event[11], names[event[10]]})
			if !described[event[11]] {
				t.Fatalf("track %d is not described", event[11])
			}
		}
	}
	slices.SortStableFunc(edges, func(x, y edge) int { return cmp.Compare(x.ns, y.ns) })
	open := map[int64][]edge{}
	for _, e := range edges {
		if stack := open[e.track]; e.name != "" {
			open[e.track] = append(stack, e)
		} else {
			begun := stack[len(stack)-1]
			found = append(found, fmt.Sprint(begun.name, " ", begun.ns, " ", e.ns))
			open[e.track] = stack[:len(stack)-1]
		}
	}
	slices.Sort(found)
	return found
}

func TestAnyOverlapsReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var want []string
	capture := tracetest.Build(t, func(w *trace.Writer) {
		for i := range 6000 {
			// Few instants and many small lanes give every kind of tie.
			name, startNS := fmt.Sprint("e", i), random.Int64N(12)
			row := trace.Range{Process: 1, TID: random.Int64N(300), Queue: trace.ID(random.IntN(2) * random.IntN(300)), Name: w.Str(name)}
			row.StartNS, row.EndNS = startNS, startNS+random.Int64N(5)
			[]*trace.Events[trace.Range]{trace.Markers, trace.Barriers}[random.IntN(2)].Add(w, &row)
			want = append(want, fmt.Sprint(name, " ", row.StartNS, " ", row.EndNS))
		}
	})
	var out bytes.Buffer
	job := &emit.Job{Context: t.Context(), Trace: capture, Out: bufio.NewWriter(&out), Progress: func(float64) {}}
	if err := cmp.Or(Export(job), job.Out.Flush()); err != nil {
		t.Fatal(err)
	}
	got := readSlices(t, out.Bytes())
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("%d slices were read back, and these not as written: %.5q", len(got),
			slices.DeleteFunc(got, func(s string) bool { return slices.Contains(want, s) }))
	}
}
