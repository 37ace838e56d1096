package paint

import (
	"image"
	"image/color"
	"image/draw"
	"sync"
	"unicode"

	"fyne.io/fyne/v2"
	fynetheme "fyne.io/fyne/v2/theme"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"tracedeck/ui/theme"
)

// Font is one of the panel's kinds of type.
type Font int

// The fonts. All have digits of equal width.
const (
	Regular Font = iota
	Bold
	Small
	Mono
)

// Style says how to write a text.
type Style struct {
	Color color.RGBA
	Font  Font
	Align fyne.TextAlign
}

const (
	ellipsis = '…'
	// phases is the number of places within a pixel at which a glyph can start.
	phases = 4
)

func typeface(file func() fyne.Resource) func() *opentype.Font {
	return sync.OnceValue(func() *opentype.Font {
		parsed, err := opentype.Parse(file().Content())
		if err != nil {
			panic(err) // the fonts are compiled in
		}
		return parsed
	})
}

var (
	regular, mono = typeface(fynetheme.DefaultTextFont), typeface(fynetheme.DefaultTextMonospaceFont)

	fonts = [...]struct {
		typeface func() *opentype.Font
		size     float32
	}{
		Regular: {regular, theme.TextSize},
		Bold:    {typeface(fynetheme.DefaultTextBoldFont), theme.TextSize},
		Small:   {regular, theme.CaptionSize},
		Mono:    {mono, theme.TextSize - 1},
	}
	faces = map[faceKey]*face{}
)

type faceKey struct {
	font  Font
	scale float32
}

// face is a font at one scale, with the glyphs that have been used so far.
type face struct {
	sources   [2]font.Face // the second has the symbols that the first lacks
	capHeight fixed.Int26_6
	ascii     [128]*glyph
	others    map[rune]*glyph
}

type glyph struct {
	source  font.Face
	char    rune
	advance fixed.Int26_6
	masks   [phases]*image.Alpha // placed relative to the start of the baseline
}

func faceOf(f Font, scale float32) *face {
	key := faceKey{f, scale}
	if faces[key] == nil {
		options := &opentype.FaceOptions{Size: float64(fonts[f].size * scale), DPI: 72}
		own, _ := opentype.NewFace(fonts[f].typeface(), options) // never fails
		fallback, _ := opentype.NewFace(mono(), options)
		capital, _, _ := own.GlyphBounds('H')
		faces[key] = &face{sources: [2]font.Face{own, fallback}, capHeight: -capital.Min.Y, others: map[rune]*glyph{}}
	}
	return faces[key]
}

func (f *face) glyph(char rune) *glyph {
	if int(char) < len(f.ascii) {
		if f.ascii[char] == nil {
			f.ascii[char] = f.load(char)
		}
		return f.ascii[char]
	}
	if f.others[char] == nil {
		f.others[char] = f.load(char)
	}
	return f.others[char]
}

func (f *face) load(char rune) *glyph {
	if unicode.IsControl(char) {
		char = ' '
	}
	for _, source := range f.sources {
		if advance, ok := source.GlyphAdvance(char); ok {
			return &glyph{source: source, char: char, advance: advance}
		}
	}
	return f.glyph(unicode.ReplacementChar)
}

func (g *glyph) mask(phase int) *image.Alpha {
	if g.masks[phase] == nil {
		area, shape, from, _, _ := g.source.Glyph(fixed.Point26_6{X: fixed.Int26_6(phase * 64 / phases)}, g.char)
		g.masks[phase] = image.NewAlpha(area)
		if shape != nil {
			draw.Draw(g.masks[phase], area, shape, from, draw.Src)
		}
	}
	return g.masks[phase]
}

// fit returns as much of text as fits in room, with its width. If that is not all, the width allows for an ellipsis.
// It stops reading at the edge, so a long text costs no more than a short one.
func (f *face) fit(text string, room fixed.Int26_6) (shown string, width fixed.Int26_6, cut bool) {
	dots := f.glyph(ellipsis).advance
	var keep int
	var kept fixed.Int26_6
	for at, char := range text {
		if width+dots <= room {
			keep, kept = at, width
		}
		width += f.glyph(char).advance
		if width > room {
			return text[:keep], kept + dots, true
		}
	}
	return text, width, false
}

// Width measures a line of text, up to a width larger than any screen.
func Width(text string, f Font) float32 {
	const scale = 4 // keeps the rounding of each glyph's width small
	_, width, _ := faceOf(f, scale).fit(text, fixed.I(scale<<13))
	return float32(width) / 64 / scale
}

// Text writes one line in the vertical middle of an area, ending in an ellipsis if it is too long. It returns the
// width that it took.
func (c *Canvas) Text(r Rect, text string, style Style) float32 {
	if text == "" || c.pixels(r).Empty() {
		return 0
	}
	if c.written != nil {
		*c.written = append(*c.written, text)
	}
	f := faceOf(style.Font, c.Scale)
	room := fixed.Int26_6((min(r.W, 1<<16)*c.Scale + 1) * 64)
	shown, width, cut := f.fit(text, room)
	if shown == "" {
		return 0
	}
	x := fixed.Int26_6(r.X * c.Scale * 64)
	switch style.Align {
	case fyne.TextAlignCenter:
		x += (room - width) / 2
	case fyne.TextAlignTrailing:
		x += room - width - 64
	}
	baseline := (fixed.Int26_6((r.Y+r.H/2)*c.Scale*64) + f.capHeight/2).Round()
	for _, char := range shown {
		x += c.stamp(f.glyph(char), x, baseline, style.Color)
	}
	if cut {
		c.stamp(f.glyph(ellipsis), x, baseline, style.Color)
	}
	return float32(width) / 64 / c.Scale
}

func (c *Canvas) stamp(g *glyph, x fixed.Int26_6, baseline int, paint color.RGBA) (advance fixed.Int26_6) {
	mask, origin := g.mask(int(x&63)*phases/64), image.Pt(x.Floor(), baseline)
	area := mask.Rect.Add(origin).Intersect(c.clip)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		line := c.line(y, area.Min.X, area.Max.X)
		for i, alpha := range mask.Pix[mask.PixOffset(area.Min.X-origin.X, y-origin.Y):][:len(line)] {
			if alpha != 0 {
				line[i] = Over(line[i], paint, alpha)
			}
		}
	}
	return g.advance
}
