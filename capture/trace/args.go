package trace

import (
	"encoding/binary"
	"strconv"
	"strings"
)

const (
	argsColumn      = "args"
	argValuesColumn = "args.values"
	maxArgs         = 64
)

// Args are the arguments of a call: a format, stored once, and a number for each of its verbs. The verbs are %d
// (signed), %u (unsigned), %x (a handle, address or flags) and %s (a Str); %% is a percent sign. A format reads
// like "queue=%x size=%u".
type Args struct {
	texts  texts
	format string
	values []int64
}

// String spells the arguments as the args column does.
func (a Args) String() string {
	var out []byte
	values := a.values
	for rest := a.format; ; {
		literal, after, _ := strings.Cut(rest, "%")
		out = append(out, literal...)
		if after == "" {
			return string(out)
		}
		verb := after[0]
		rest = after[1:]
		if verb == '%' || len(values) == 0 {
			out = append(out, verb)
			continue
		}
		switch verb {
		case 'u':
			out = strconv.AppendUint(out, uint64(values[0]), 10)
		case 'x':
			out = strconv.AppendUint(append(out, "0x"...), uint64(values[0]), 16)
		case 's':
			out = append(out, a.texts.Text(Str(values[0]))...)
		default:
			out = strconv.AppendInt(out, values[0], 10)
		}
		values = values[1:]
	}
}

// Values returns the numbers behind the verbs. They last as long as the block does.
func (a Args) Values() []int64 { return a.values }

// ArgIndex returns the position among a call's values of the first one after "name=" in a format, or -1.
func ArgIndex(format, name string) int {
	at := strings.Index(" "+format, " "+name+"=%")
	if at < 0 {
		return -1
	}
	return strings.Count(format[:at], "%") - 2*strings.Count(format[:at], "%%")
}

// AddCall stores a call with one value for each verb of its ArgFormat, and returns its id.
// Calls must be added in the order of their ids, which they are when left to take the next one.
func (w *Writer) AddCall(call *Call, values ...int64) ID {
	if call.ArgFormat != 0 {
		w.args.add(call.ArgFormat, values)
	}
	return Calls.Add(w, call)
}

// argLanes gathers a block's argument values by format and position, since the same argument of the same function
// seldom strays far from its last value. Stored: for each format in order of appearance, its number of values, and
// then for each position the differences between successive calls.
type argLanes struct {
	byFormat map[Str][]argLane
	order    []Str
}

type argLane struct {
	previous int64
	data     []byte
}

func (a *argLanes) add(format Str, values []int64) {
	lanes, ok := a.byFormat[format]
	if !ok {
		if a.byFormat == nil {
			a.byFormat = map[Str][]argLane{}
		}
		lanes = make([]argLane, min(len(values), maxArgs))
		a.byFormat[format], a.order = lanes, append(a.order, format)
	}
	for i := range min(len(lanes), len(values)) {
		lane := &lanes[i]
		lane.data = binary.AppendVarint(lane.data, values[i]-lane.previous)
		lane.previous = values[i]
	}
}

// encode returns the stored form.
func (a *argLanes) encode() []byte {
	var raw []byte
	for _, format := range a.order {
		lanes := a.byFormat[format]
		raw = binary.AppendVarint(raw, int64(len(lanes)))
		for _, lane := range lanes {
			raw = append(raw, lane.data...)
		}
	}
	return compressor().EncodeAll(raw, nil)
}

// decodeArgs returns each row's values.
func decodeArgs(data []byte, formats []int64) ([][]int64, error) {
	raw, err := decompressor().DecodeAll(data, nil)
	if err != nil {
		return nil, errColumn
	}
	rowsOf := map[int64][]int{}
	var order []int64
	for row, format := range formats {
		if format == Null {
			continue
		}
		if rowsOf[format] == nil {
			order = append(order, format)
		}
		rowsOf[format] = append(rowsOf[format], row)
	}
	in := varints{data: raw}
	byRow := make([][]int64, len(formats))
	for _, format := range order {
		rows, width := rowsOf[format], int(in.next())
		if width < 0 || width > maxArgs {
			return nil, errColumn
		}
		values := make([]int64, len(rows)*width)
		for position := range width {
			var previous int64
			for i := range rows {
				previous += in.next()
				values[i*width+position] = previous
			}
		}
		for i, row := range rows {
			byRow[row] = values[i*width : (i+1)*width]
		}
	}
	return byRow, in.err
}
