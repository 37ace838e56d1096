package analyze

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/compile"
	"tracedeck/capture/kernel/isa"
	"tracedeck/internal/units"
	"tracedeck/ui/codeview"
	"tracedeck/ui/paint"
	"tracedeck/ui/widgets"
)

const nothingBeside = "Nothing beside"

var highlighters = map[compile.Language]string{
	compile.OpenCL: "opencl-c", compile.GLSL: "glsl", compile.SPIRV: "glsl", compile.HIP: "c++", compile.CUDA: "c++",
}

// codePane shows a kernel's source beside its instructions, and perhaps those of another chip or version, over the
// compilers' messages. A click on a line of any of them leads to the matching lines of the others.
type codePane struct {
	object, listings *widgets.Split
	source, log      *codeview.View
	own, other       *listingView
	name, hint       *widgets.Label
	beside           *widget.Select

	shown       *compile.Source
	row, second *analyze.Row
	others      []*analyze.Row // what can be shown beside it
	said        []analyze.Said
	counts      map[int]int // the instructions of each line
	mostCount   int
	seeking     bool // the user is in the source, which must not move
}

// newCodePane calls seek when a line is clicked that has no code in the kernel on show.
func newCodePane(seek func(line int)) *codePane {
	p := &codePane{
		source: codeview.New(), log: codeview.New(), name: widgets.Muted("").Truncated(), hint: widgets.Muted("").Truncated(),
	}
	p.source.Empty = "This SPIR-V holds no source text"
	p.source.Decorate, p.source.OnSelect = p.decorate, func(at int) {
		if p.row != nil && p.row.Build.Source == p.shown && p.counts[at+1] == 0 {
			p.seeking = true
			seek(at + 1)
			p.seeking = false
		}
		p.link(at+1, nil)
	}
	p.own = newListingView(func(line int) { p.link(line, p.own) })
	p.other = newListingView(func(line int) {
		if p.second.Build.Source.Text == p.shown.Text {
			p.link(line, p.other)
		}
	})
	p.other.narrow(true)
	p.log.OnSelect = p.goToMessage
	p.beside = widget.NewSelect(nil, func(string) { p.showSecond() })
	p.beside.PlaceHolder = nothingBeside
	p.listings = widgets.SplitColumns(0.5, p.own.object, p.other.object)
	copyButton := widgets.CopyButton("Copy the instructions", func() string { return textOf(p.own.lines) })
	p.object = widgets.SplitRows(0.72, widgets.SplitColumns(0.42,
		widgets.Rows(0, 2, widgets.Header(p.name, widgets.CopyButton("Copy the source", func() string { return p.shown.Text })),
			widgets.Rule(), p.source),
		widgets.Rows(0, 2, widgets.Header(p.hint, widgets.Sized(220, 0, p.beside), copyButton),
			widgets.Rule(), p.listings)), p.log)
	return p
}

func (p *codePane) close() {
	for _, view := range []*codeview.View{p.source, p.log, p.own.view, p.other.view} {
		view.Close()
	}
}

func (p *codePane) showSource(s *compile.Source) {
	switch {
	case p.shown == nil || p.shown.Name != s.Name:
		p.source.SetText(s.Text, highlighters[s.Language])
	case p.shown.Text != s.Text:
		p.source.Replace(s.Text, highlighters[s.Language])
	}
	p.shown = s
	p.name.SetText(units.Printable(filepath.Base(s.Name)) + " · " + s.Language.Title())
}

// show takes a row, or nil, and those that it is compared with.
func (p *codePane) show(row *analyze.Row, set []*analyze.Row) {
	was := p.row
	p.row, p.others, p.counts, p.mostCount = row, nil, map[int]int{}, 1
	options := []string{nothingBeside}
	for i, heading := range analyze.Headings(set) {
		if set[i] != row {
			p.others, options = append(p.others, set[i]), append(options, "Beside "+heading)
		}
	}
	p.beside.Options = options
	if !slices.Contains(options, p.beside.Selected) {
		p.beside.Selected = options[min(len(options)-1, 1)]
		if p.second == nil {
			p.beside.Selected = nothingBeside
		}
	}
	widgets.SetEnabled(p.beside, p.others != nil)
	p.beside.Refresh()
	defer p.showSecond()
	if row == nil {
		p.own.set(nil, false)
		p.hint.SetText("")
		return
	}
	same := was != nil && was.Kernel.Name == row.Kernel.Name
	p.showSource(row.Build.Source)
	p.own.set(row.Kernel.Listing, same)
	first := 0
	for _, line := range row.Kernel.Listing {
		if line.Class != isa.None && line.Source > 0 {
			p.counts[line.Source]++
			first, p.mostCount = cmp.Or(first, line.Source), max(p.mostCount, p.counts[line.Source])
		}
	}
	if !same && !p.seeking {
		p.own.marked = 0
		p.source.Reveal(first - 1)
	}
	p.describe()
}

func (p *codePane) showSecond() {
	var lines isa.Listing
	was := p.second
	p.second = nil
	if p.beside.SelectedIndex() > 0 {
		p.second = p.others[p.beside.SelectedIndex()-1]
		lines = p.second.Kernel.Listing
	}
	p.other.set(lines, was != nil && p.second != nil && was.Kernel.Name == p.second.Kernel.Name)
	p.other.marked = 0
	p.own.narrow(p.second != nil)
	widgets.SetVisible(p.other.object, p.second != nil)
	p.listings.Refresh()
}

func (p *codePane) describe() {
	switch line := p.own.marked; {
	case p.row == nil:
	case p.row.Build.Source != p.shown:
		p.hint.SetText("These are the instructions of " + units.Printable(p.row.Build.Version))
	case len(p.counts) == 0:
		p.hint.SetText(p.row.Build.Tool.Title() + " does not tell which line an instruction came from")
	case line > 0:
		p.hint.SetText("Line " + strconv.Itoa(line) + " has " +
			units.Counted(int64(p.counts[line]), "instruction", "instructions"))
	default:
		p.hint.SetText("Click a line to see its instructions")
	}
}

// link leads from a line of source, or from an instruction of it in a listing, to the rest.
func (p *codePane) link(line int, from *listingView) {
	if p.row == nil || p.row.Build.Source != p.shown {
		return
	}
	if from != nil && line > 0 {
		p.source.Select(line - 1)
	} else if from != nil {
		p.source.Deselect()
	}
	p.own.mark(line, from != p.own)
	if p.second != nil && p.second.Build.Source.Text == p.shown.Text {
		p.other.mark(line, from != p.other)
	}
	p.describe()
}

// decorate tints the lines that have a message, and draws a bar for each line's share of the instructions.
func (p *codePane) decorate(c *paint.Canvas, at int, row paint.Rect) {
	if p.row != nil && p.row.Build.Source == p.shown && p.counts[at+1] > 0 {
		width := 3 + 40*float32(p.counts[at+1])/float32(p.mostCount)
		c.Tint(paint.Box(0, row.Y+2, width, row.H-4), c.Palette.Accent, 60)
	}
	for _, m := range p.said {
		if m.Line == at+1 && (m.Error || m.Warning) && m.Build.Source == p.shown {
			tone := c.Palette.Warning
			if m.Error {
				tone = c.Palette.Bad
			}
			c.Tint(row, tone, 40)
			return
		}
	}
}

// showLog goes to the first error, and reports whether a build failed.
func (p *codePane) showLog(builds []*analyze.Build) bool {
	p.said = analyze.Messages(builds)
	for _, note := range analyze.Remarks(builds) {
		p.said = append(p.said, analyze.Said{Message: compile.Message{Text: note}})
	}
	var text strings.Builder
	for _, m := range p.said {
		text.WriteString(units.Printable(strings.ReplaceAll(m.Text, "\t", " ")) + "\n")
	}
	p.log.SetText(text.String(), codeview.Log)
	widgets.SetVisible(p.log, p.said != nil)
	p.object.Refresh()
	failed := slices.IndexFunc(builds, func(b *analyze.Build) bool { return b.Err != nil })
	if failed >= 0 && p.row == nil {
		p.showSource(builds[failed].Source)
	}
	if at := slices.IndexFunc(p.said, func(m analyze.Said) bool { return m.Error }); at >= 0 {
		p.log.Select(at)
		p.goToMessage(at)
	}
	return failed >= 0
}

func (p *codePane) goToMessage(at int) {
	if m := p.said[at]; m.Line > 0 {
		p.showSource(m.Build.Source)
		p.source.Select(m.Line - 1)
		p.describe()
	}
}
