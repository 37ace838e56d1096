package saved

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"strings"

	"tracedeck/internal/atomicfile"
)

// Export writes the contents before or after the dispatch to a file, as a NumPy array or an image as its name says.
func (d *Dispatch) Export(path string, c Contents, before bool) error {
	a := c.After
	if before {
		a = c.Before
	}
	write, kind, magic := a.WriteNPY, "a NumPy array", "\x93NUMPY"
	switch suffix := strings.ToLower(filepath.Ext(path)); {
	case a.Data == nil:
		return errors.New("there are no values from after the dispatch, only from before it")
	case a.Elements() == 0:
		return fmt.Errorf("%d bytes are too few for one %s", len(a.Data), a.TypeName())
	case suffix == ".png":
		write, kind, magic = NewPicture(a, d.Width(a)).WritePNG, "a PNG image", "\x89PNG"
	case suffix != ".npy":
		return fmt.Errorf("%s must end in .npy or .png", path)
	case a.Width > 0 && a.Elements()%a.Width != 0:
		return fmt.Errorf("%d elements do not make whole rows of %d", a.Elements(), a.Width)
	}
	if err := atomicfile.CheckReplace(path, kind, func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }); err != nil {
		return err
	}
	var file bytes.Buffer
	if err := write(&file); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, file.Bytes(), 0o666)
}

// WriteNPY writes the array in version 1.0 of NumPy's format.
func (a Array) WriteNPY(out io.Writer) error {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	var shape strings.Builder
	for _, side := range a.Shape() {
		fmt.Fprintf(&shape, "%d, ", side)
	}
	header := fmt.Sprintf("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s)}", a.Class, a.Bytes, shape.String())
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	if _, err := out.Write(append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)); err != nil {
		return err
	}
	_, err := out.Write(a.Data[:a.Len()*a.Bytes])
	return err
}

// Width is the length of the rows that an argument is best pictured with: an image's own, that of a launch of more than one
// dimension if it fits, and else the power of two that is closest to making a square.
func (d *Dispatch) Width(a Array) int {
	switch n := a.Elements(); {
	case a.Width > 0:
		return a.Width
	case d.Global[1] > 1 && n >= int(d.Global[0]) && n%int(d.Global[0]) == 0:
		return int(d.Global[0])
	default:
		return 1 << int(math.Ceil(math.Log2(float64(max(n, 1)))/2))
	}
}

// The colours that mark elements in a picture, which stay apart for colour-blind readers.
var (
	NaNColor     = color.RGBA{0xff, 0x2f, 0xb4, 0xff}
	ChangedColor = color.RGBA{0xff, 0xb0, 0x00, 0xff}
)

// Picture is an array as an image with one pixel for each element: grey from the least value to the greatest, or coloured
// by a vector's first three lanes.
type Picture struct {
	Array
	Least, Most float64
	// Mark, if set, chooses elements to tint.
	Mark func(index int) bool
}

// NewPicture pictures an array in rows of width elements.
func NewPicture(a Array, width int) *Picture {
	p := &Picture{Array: a}
	p.Width = max(1, min(width, a.Elements()))
	p.Least, p.Most, _ = a.Span()
	return p
}

// ColorModel implements image.Image.
func (p *Picture) ColorModel() color.Model { return color.RGBAModel }

// Bounds implements image.Image.
func (p *Picture) Bounds() image.Rectangle {
	return image.Rect(0, 0, p.Width, (p.Elements()+p.Width-1)/p.Width)
}

// At implements image.Image.
func (p *Picture) At(x, y int) color.Color { return p.Color(y*p.Width + x) }

// Color is that of the element with an index. Past the last it is transparent.
func (p *Picture) Color(index int) color.RGBA {
	if index >= p.Elements() {
		return color.RGBA{}
	}
	if p.HasNaN(index) {
		return NaNColor
	}
	level := func(lane int) uint8 {
		if p.Lanes < 3 {
			lane = 0
		}
		// Halving keeps the widest range of doubles finite.
		if share := (p.Array.At(index*p.Lanes+lane)/2 - p.Least/2) / (p.Most/2 - p.Least/2); share > 0 {
			return uint8(255*min(share, 1) + 0.5)
		}
		return 0
	}
	c := color.RGBA{level(0), level(1), level(2), 0xff}
	if p.Mark != nil && p.Mark(index) {
		return color.RGBA{c.R/2 + ChangedColor.R/2, c.G/2 + ChangedColor.G/2, c.B/2 + ChangedColor.B/2, 0xff}
	}
	return c
}

// WritePNG writes the picture.
func (p *Picture) WritePNG(out io.Writer) error { return png.Encode(out, p) }
