// Package theme is the panel's look: one palette in a dark and a light variant, sizes and icons. Widgets get it
// through Fyne; code that draws for itself asks Current for the palette each time it refreshes.
package theme

import (
	"image/color"

	"fyne.io/fyne/v2"
	fynetheme "fyne.io/fyne/v2/theme"
)

// Sizes, in Fyne's logical units.
const (
	TextSize    float32 = 13
	CaptionSize float32 = 11
	TitleSize   float32 = 18
	IconSize    float32 = 16
	RowHeight   float32 = 24 // one line of a table or list
	Padding     float32 = 4  // between neighbouring controls
	TextInset   float32 = 6  // between a label's or an entry's edge and its text
	Gap         float32 = 12 // between cards, and around a page
	Radius      float32 = 6
)

// ColorMuted names Palette.Muted for rich text and icons.
const ColorMuted fyne.ThemeColorName = "muted"

// Mode says which variant to show. Any value but Dark and Light follows the desktop.
type Mode string

// The modes, spelled as the settings store them.
const (
	System Mode = "system"
	Dark   Mode = "dark"
	Light  Mode = "light"
)

// Apply gives the running application the panel's look. Every widget then refreshes.
func Apply(mode Mode) {
	settings := fyne.CurrentApp().Settings()
	if settings.Theme() != (look{mode}) {
		settings.SetTheme(look{mode})
	}
}

// Current returns the palette on show. The palette never changes, so it may be handed to another goroutine.
func Current() *Palette {
	settings := fyne.CurrentApp().Settings()
	applied, _ := settings.Theme().(look)
	return applied.palette(settings.ThemeVariant())
}

// look adapts the palettes to Fyne.
type look struct{ mode Mode }

func (l look) palette(desktop fyne.ThemeVariant) *Palette {
	if l.mode == Light || l.mode != Dark && desktop == fynetheme.VariantLight {
		return &light
	}
	return &dark
}

var namedColors = map[*Palette]map[fyne.ThemeColorName]color.Color{&dark: dark.named(), &light: light.named()}

func (p *Palette) named() map[fyne.ThemeColorName]color.Color {
	shadow := color.NRGBA{R: 0x10, G: 0x18, B: 0x28, A: 0x38}
	if p.Dark {
		shadow = color.NRGBA{A: 0x60}
	}
	// A menu draws its shortcuts with the low byte of 95% of the text's alpha, which for opaque text is barely
	// visible. This alpha is opaque to the eye, and gives them 0x9f.
	text := color.RGBA64Model.Convert(p.Text).(color.RGBA64)
	text.A = 0xff65
	return map[fyne.ThemeColorName]color.Color{
		fynetheme.ColorNameBackground:          p.Background,
		fynetheme.ColorNameButton:              p.Control,
		fynetheme.ColorNameDisabled:            p.Disabled,
		fynetheme.ColorNameDisabledButton:      Mix(p.Control, p.Surface, 0.5),
		fynetheme.ColorNameError:               p.Bad,
		fynetheme.ColorNameFocus:               Translucent(p.Accent, 0x48),
		fynetheme.ColorNameForeground:          text,
		fynetheme.ColorNameForegroundOnError:   p.OnAccent,
		fynetheme.ColorNameForegroundOnPrimary: p.OnAccent,
		fynetheme.ColorNameForegroundOnSuccess: p.OnAccent,
		fynetheme.ColorNameForegroundOnWarning: p.OnAccent,
		fynetheme.ColorNameHeaderBackground:    p.Chrome,
		fynetheme.ColorNameHover:               Translucent(p.Text, 0x14),
		fynetheme.ColorNameHyperlink:           p.Accent,
		fynetheme.ColorNameInputBackground:     Translucent(p.Text, 0x09),      // a drop-down list has no border to show it
		fynetheme.ColorNameInputBorder:         Mix(p.Border, p.Disabled, 0.5), // also all that shows of an empty check box
		fynetheme.ColorNameMenuBackground:      p.Surface,
		fynetheme.ColorNameOverlayBackground:   p.Surface,
		fynetheme.ColorNamePlaceHolder:         p.Disabled,
		ColorMuted:                             p.Muted,
		fynetheme.ColorNamePressed:             Translucent(p.Text, 0x30),
		fynetheme.ColorNamePrimary:             p.Accent,
		fynetheme.ColorNameScrollBar:           Translucent(p.Muted, 0x90),
		fynetheme.ColorNameScrollBarBackground: Translucent(p.Muted, 0x18),
		fynetheme.ColorNameSelection:           Translucent(p.Accent, 0x38),
		fynetheme.ColorNameSeparator:           p.Grid,
		fynetheme.ColorNameShadow:              shadow,
		fynetheme.ColorNameSuccess:             p.Good,
		fynetheme.ColorNameWarning:             p.Warning,
	}
}

func (l look) Color(name fyne.ThemeColorName, desktop fyne.ThemeVariant) color.Color {
	if c, ok := namedColors[l.palette(desktop)][name]; ok {
		return c
	}
	return fynetheme.DefaultTheme().Color(name, desktop)
}

var sizes = map[fyne.ThemeSizeName]float32{
	fynetheme.SizeNameText:           TextSize,
	fynetheme.SizeNameCaptionText:    CaptionSize,
	fynetheme.SizeNameSubHeadingText: 15,
	fynetheme.SizeNameHeadingText:    TitleSize,
	fynetheme.SizeNameInlineIcon:     IconSize,
	fynetheme.SizeNamePadding:        Padding,
	fynetheme.SizeNameInnerPadding:   TextInset,
	fynetheme.SizeNameLineSpacing:    3,
	fynetheme.SizeNameInputRadius:    4,
	fynetheme.SizeNameScrollBar:      10,
	fynetheme.SizeNameScrollBarSmall: 4,
}

func (look) Size(name fyne.ThemeSizeName) float32 {
	if size, ok := sizes[name]; ok {
		return size
	}
	return fynetheme.DefaultTheme().Size(name)
}

func (look) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return monoFont()
	}
	return fynetheme.DefaultTheme().Font(style)
}

func (look) Icon(name fyne.ThemeIconName) fyne.Resource { return fynetheme.DefaultTheme().Icon(name) }
