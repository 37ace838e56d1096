package widgets

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	fynetheme "fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

// Label is text in one style. It differs from Fyne's label in having every tone of the theme.
type Label struct {
	widget.RichText
	segment widget.TextSegment
}

// NewLabel returns a label that is as wide as its text. Chain Wrapped or Truncated for text of unknown length.
func NewLabel(text string, tone theme.Tone) *Label {
	l := &Label{segment: widget.TextSegment{Text: text, Style: widget.RichTextStyle{
		ColorName: tone.ColorName(), SizeName: fynetheme.SizeNameText, Inline: true,
	}}}
	l.Segments = []widget.RichTextSegment{&l.segment}
	l.Scroll = container.ScrollNone
	l.ExtendBaseWidget(l)
	return l
}

// Title is the name of a page.
func Title(text string) *Label { return Heading(text).sized(fynetheme.SizeNameHeadingText) }

// Heading is the name of a section.
func Heading(text string) *Label { return NewLabel(text, theme.Plain).Bold() }

// Muted is a label of secondary importance.
func Muted(text string) *Label { return NewLabel(text, theme.Quiet) }

// Note is a paragraph of secondary importance.
func Note(text string) *Label { return Muted(text).Wrapped() }

// Wrapped makes the label take its width from its container and grow downwards.
func (l *Label) Wrapped() *Label { l.Wrapping = fyne.TextWrapWord; return l }

// Truncated makes the label take its width from its container and end in an ellipsis.
func (l *Label) Truncated() *Label { l.Truncation = fyne.TextTruncateEllipsis; return l }

// Bold sets the label in bold type.
func (l *Label) Bold() *Label { l.segment.Style.TextStyle.Bold = true; return l }

// Mono sets the label in type of fixed width.
func (l *Label) Mono() *Label { l.segment.Style.TextStyle.Monospace = true; return l }

// Small sets the label in the size of captions.
func (l *Label) Small() *Label { return l.sized(fynetheme.SizeNameCaptionText) }

// Aligned places the text within the label. Numbers in a column are aligned trailing.
func (l *Label) Aligned(align fyne.TextAlign) *Label { l.segment.Style.Alignment = align; return l }

func (l *Label) sized(name fyne.ThemeSizeName) *Label { l.segment.Style.SizeName = name; return l }

// Text returns what the label says.
func (l *Label) Text() string { return l.segment.Text }

// SetText changes what the label says.
func (l *Label) SetText(text string) {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if text != l.segment.Text {
		l.segment.Text = text
		l.Refresh()
	}
}

// SetTone changes the label's colour.
func (l *Label) SetTone(tone theme.Tone) {
	if name := tone.ColorName(); name != l.segment.Style.ColorName {
		l.segment.Style.ColorName = name
		l.Refresh()
	}
}

// Tight stacks labels as closely as the lines of a paragraph.
func Tight(labels ...fyne.CanvasObject) *fyne.Container {
	return Column(-2*theme.TextInset+1, labels...)
}

// Stat is a figure under its name.
type Stat struct {
	*Label
	// Object is what to put in a container.
	Object fyne.CanvasObject
}

// NewStat returns a figure that SetText and SetTone change.
func NewStat(name, value string) Stat {
	figure := Heading(value).sized(fynetheme.SizeNameSubHeadingText)
	return Stat{figure, Tight(Muted(name).Small(), figure)}
}

// EmptyState fills a place that has nothing to show yet, and says what to do next.
func EmptyState(icon fyne.Resource, title, hint string, actions ...fyne.CanvasObject) fyne.CanvasObject {
	picture := widget.NewIcon(theme.Tinted(icon, theme.Quiet))
	parts := Column(0,
		container.NewCenter(Sized(40, 40, picture)),
		Heading(title).sized(fynetheme.SizeNameSubHeadingText).Aligned(fyne.TextAlignCenter).Wrapped(),
		Note(hint).Aligned(fyne.TextAlignCenter),
	)
	if len(actions) > 0 {
		parts.Add(Inset(0, theme.TextInset, container.NewCenter(container.NewHBox(actions...))))
	}
	return container.New(centred{width: 460}, parts)
}

// centred puts wrapping content in the middle, no wider than is easy to read.
type centred struct{ width float32 }

func (centred) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (c centred) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	content := objects[0]
	width := min(size.Width, max(c.width, content.MinSize().Width))
	content.Resize(fyne.NewSize(width, content.MinSize().Height)) // wraps the text, which settles the height
	content.Resize(fyne.NewSize(width, content.MinSize().Height))
	content.Move(fyne.NewPos((size.Width-width)/2, max(0, size.Height-content.Size().Height)/2))
}

// Banner is a message on a tinted strip, with optional actions. It is hidden while it has no text.
type Banner struct {
	widget.BaseWidget
	tone    theme.Tone
	text    *Label
	actions *fyne.Container
}

// NewBanner returns a banner, which is hidden if text is empty.
func NewBanner(tone theme.Tone, text string, actions ...fyne.CanvasObject) *Banner {
	b := &Banner{text: NewLabel("", theme.Plain).Wrapped(), actions: container.NewHBox()}
	b.ExtendBaseWidget(b)
	b.Set(tone, text, actions...)
	return b
}

// Set replaces the message and the actions.
func (b *Banner) Set(tone theme.Tone, text string, actions ...fyne.CanvasObject) {
	b.tone, b.actions.Objects = tone, actions
	b.text.SetText(text)
	SetVisible(b, text != "")
	b.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (b *Banner) CreateRenderer() fyne.WidgetRenderer {
	back, icon := &canvas.Rectangle{CornerRadius: theme.Radius, StrokeWidth: 1}, widget.NewIcon(nil)
	symbol := container.NewVBox(Inset(0, theme.TextInset+1, icon), layout.NewSpacer())
	return NewRenderer(func() {
		p := theme.Current()
		back.FillColor, back.StrokeColor = theme.Mix(p.Surface, p.Tone(b.tone), 0.1), theme.Mix(p.Surface, p.Tone(b.tone), 0.45)
		icon.SetResource(b.tone.Icon())
	}, back, Inset(theme.TextInset+2, 3, Columns(2, 1, symbol, b.text, container.NewCenter(b.actions))))
}
