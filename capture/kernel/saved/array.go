package saved

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/trace"
)

// Scalar is a type of OpenCL C.
type Scalar struct {
	Name string
	// Class is 'i', 'u' or 'f', as NumPy has it.
	Class byte
	Bytes int
}

// Scalars lists the types that bytes can be read as.
var Scalars = []Scalar{
	{"uchar", 'u', 1}, {"char", 'i', 1}, {"ushort", 'u', 2}, {"short", 'i', 2}, {"uint", 'u', 4}, {"int", 'i', 4},
	{"ulong", 'u', 8}, {"long", 'i', 8}, {"half", 'f', 2}, {"float", 'f', 4}, {"double", 'f', 8},
}

// Layout says how to read bytes: as elements of Lanes scalars each and, unless Width is 0, in rows of that many elements.
type Layout struct {
	Scalar
	Lanes, Width int
}

// TypeName is the element's type, such as float4.
func (l Layout) TypeName() string {
	if l.Lanes == 1 {
		return l.Name
	}
	return l.Name + strconv.Itoa(l.Lanes)
}

var (
	typeName   = regexp.MustCompile(`^([a-z]+)(2|3|4|8|16)?$`)
	typeFiller = strings.NewReplacer("unsigned ", "u", "const ", "", "volatile ", "", "*", "", " ", "")
)

// ParseType reads a type such as float or uchar4. A vector of three takes the room of four.
func ParseType(text string) (Layout, error) {
	var names []string
	found := typeName.FindStringSubmatch(typeFiller.Replace(strings.ToLower(text)))
	for _, scalar := range Scalars {
		if found != nil && scalar.Name == found[1] {
			lanes, _ := strconv.Atoi(strings.Replace(found[2], "3", "4", 1)) // none is one
			return Layout{Scalar: scalar, Lanes: max(1, lanes)}, nil
		}
		names = append(names, scalar.Name)
	}
	return Layout{Scalar: Scalars[0], Lanes: 1}, fmt.Errorf("%q is not a type; choose from %s, or a vector such as float4",
		text, strings.Join(names, ", "))
}

// channelTypes is indexed by a cl_channel_type less the first. Packed pixels are read whole.
var channelTypes = []string{
	"char", "short", "uchar", "ushort", "ushort", "ushort", "uint", "char", "short", "int", "uchar", "ushort", "uint", "half", "float",
}

// Layout is that of the argument's declared type. One that is no plain number, such as a struct, is read as bytes.
func (a *Argument) Layout() Layout {
	const firstChannelType = 0x10D0
	layout, _ := ParseType(a.Type)
	pixels := a.Numbers[3] * a.Numbers[4] * a.Numbers[5]
	if channel := a.Numbers[2] - firstChannelType; a.Kind == trace.ArgumentImage && channel < uint64(len(channelTypes)) && pixels > 0 {
		layout, _ = ParseType(channelTypes[channel])
		layout.Lanes, layout.Width = max(1, int(uint64(a.Bytes)/pixels)/layout.Bytes), int(a.Numbers[3])
	}
	return layout
}

// Array is bytes read as numbers. An index counts scalars, unless it is said to count elements.
type Array struct {
	Layout
	Data []byte
}

// Len is the number of whole scalars.
func (a Array) Len() int { return len(a.Data) / a.Bytes }

// Elements is the number of whole elements.
func (a Array) Elements() int { return a.Len() / a.Lanes }

func (a Array) bits(i int) uint64 {
	switch data := a.Data[i*a.Bytes:]; a.Bytes {
	case 1:
		return uint64(data[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(data))
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	default:
		return binary.LittleEndian.Uint64(data)
	}
}

func (a Array) signed(i int) int64 { return int64(a.bits(i)<<(64-8*a.Bytes)) >> (64 - 8*a.Bytes) }

// At returns a scalar.
func (a Array) At(i int) float64 {
	switch bits := a.bits(i); {
	case a.Class == 'u':
		return float64(bits)
	case a.Class == 'i':
		return float64(a.signed(i))
	case a.Bytes == 2:
		return half(bits)
	case a.Bytes == 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func half(bits uint64) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

// Text spells a scalar with all the digits that tell it from its neighbours.
func (a Array) Text(i int) string {
	switch a.Class {
	case 'u':
		return strconv.FormatUint(a.bits(i), 10)
	case 'i':
		return strconv.FormatInt(a.signed(i), 10)
	}
	return strconv.FormatFloat(a.At(i), 'g', -1, 8*max(a.Bytes, 4))
}

// Element spells the element with an index: "1.5", or "(1, 2)".
func (a Array) Element(index int) string {
	lanes := make([]string, a.Lanes)
	for lane := range lanes {
		lanes[lane] = a.Text(index*a.Lanes + lane)
	}
	if a.Lanes == 1 {
		return lanes[0]
	}
	return "(" + strings.Join(lanes, ", ") + ")"
}

// HasNaN reports whether the element with an index holds a NaN.
func (a Array) HasNaN(index int) bool {
	for i := index * a.Lanes; a.Class == 'f' && i < (index+1)*a.Lanes; i++ {
		if math.IsNaN(a.At(i)) {
			return true
		}
	}
	return false
}

// Changed reports whether the element with an index is known to differ after the dispatch, in any bit.
func (c Contents) Changed(index int) bool {
	size := c.Before.Bytes * c.Before.Lanes
	return c.After.Data != nil && !bytes.Equal(c.Before.Data[index*size:][:size], c.After.Data[index*size:][:size])
}

// Filter chooses elements.
type Filter string

// The filters.
const (
	All     Filter = "all"
	Changed Filter = "changed"
	NaNs    Filter = "nan"
)

// Keeps reports whether a filter passes the element with an index.
func (c Contents) Keeps(filter Filter, index int) bool {
	return filter == All || filter == Changed && c.Changed(index) || filter == NaNs && (c.Before.HasNaN(index) || c.Latest().HasNaN(index))
}

// Count is the number of elements that a filter passes.
func (c Contents) Count(filter Filter) (n int64) {
	for i := range c.Before.Elements() {
		if c.Keeps(filter, i) {
			n++
		}
	}
	return n
}

// Span returns the least and greatest finite scalars, or NaN twice, and the number of elements that hold a NaN.
func (a Array) Span() (least, most float64, nans int64) {
	least, most = math.Inf(1), math.Inf(-1)
	for i, lastNaN := 0, -1; i < a.Len(); i++ {
		if v := a.At(i); !math.IsNaN(v) && !math.IsInf(v, 0) {
			least, most = min(least, v), max(most, v)
		} else if math.IsNaN(v) && i/a.Lanes != lastNaN {
			nans, lastNaN = nans+1, i/a.Lanes
		}
	}
	if least > most {
		return math.NaN(), math.NaN(), nans
	}
	return least, most, nans
}

// Shape gives the array's sides as NumPy would. Rows and vectors that the bytes do not fill evenly are left out.
func (a Array) Shape() []int {
	if a.Len()%a.Lanes != 0 {
		return []int{a.Len()}
	}
	shape := []int{a.Elements()}
	if a.Width > 0 && a.Elements()%a.Width == 0 {
		shape = []int{a.Elements() / a.Width, a.Width}
	}
	if a.Lanes > 1 {
		return slices.Concat(shape, []int{a.Lanes})
	}
	return shape
}

// Whole spells all of a short array, such as a scalar argument or the bytes of a struct.
func (a Array) Whole() string {
	a.Lanes = a.Len()
	return a.Element(0)
}
