package cpu

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/analysis/profile/listing"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// rootKeeper is a host that keeps the source-root setting. With any other, the choice lasts as long as the view.
type rootKeeper interface {
	SourceRoot() string
	SetSourceRoot(folder string)
}

type sourceLine struct {
	listing.Costs
	number int
	text   string
}

// listed is a function ready to be shown.
type listed struct {
	*listing.Listing
	lines   []sourceLine
	foundAt string
	problem string
}

// source shows the samples of one function on its lines, beside its instructions.
type source struct {
	*view
	lines        *table[sourceLine]
	instructions *table[listing.Instruction]
	heading      *widgets.Label
	place        *widgets.Label
	banner       *widgets.Banner
	root         string
	line         int // the selected one
	shown        request
	reading      widgets.Latest[listed]
}

type request struct {
	result   *result
	function profile.FunctionID
	root     string
}

func newSource(v *view) pane {
	s := &source{
		view: v, heading: widgets.Heading(""), place: widgets.Muted("").Truncated(), banner: widgets.NewBanner(theme.Warning, ""),
	}
	s.lines = newTable(append(listingCosts(v, func(l *sourceLine) *listing.Costs { return &l.Costs }),
		codeColumn("Line", 52, func(l *sourceLine) grid.Cell {
			return grid.Cell{Text: strconv.Itoa(l.number), Tone: theme.Quiet}
		}),
		codeColumn("Source", 0, func(l *sourceLine) grid.Cell { return grid.Cell{Text: l.text} }))...)
	s.instructions = newTable(append(listingCosts(v, func(in *listing.Instruction) *listing.Costs { return &in.Costs }),
		codeColumn("Address", 72, func(in *listing.Instruction) grid.Cell {
			return s.cell(in, fmt.Sprintf("%x", in.Address), theme.Quiet)
		}),
		codeColumn("Instruction", 0, s.instructionCell),
		column[listing.Instruction]{Column: grid.Column{Title: "From", Width: 104}, cell: s.originCell})...)
	s.lines.OnSelect = s.lines.with(func(l *sourceLine) {
		s.pick(l.number)
		s.revealInstruction()
	})
	s.instructions.OnSelect = s.instructions.with(func(in *listing.Instruction) {
		s.pick(in.OwnLine)
		s.revealLine()
	})
	choose := widgets.NewButton("Source root…", theme.IconFolder, s.chooseRoot).
		WithTip("Where to look for sources that were compiled elsewhere")
	return pane{sourceTitle, widgets.Rows(theme.Padding, 2,
		widgets.Columns(theme.Padding, 1, s.heading, s.place, choose), s.banner,
		widgets.SplitColumns(0.5, widgets.Surface(s.lines.Table), widgets.Surface(s.instructions.Table))), s.show}
}

func listingCosts[T any](v *view, costs func(*T) *listing.Costs) []column[T] {
	columns := []column[T]{
		shareColumn(v, "Self", report.SelfTip, func(row *T) profile.Cost { return costs(row).Self }),
		shareColumn(v, "Total", report.TotalTip, func(row *T) profile.Cost { return costs(row).Total }),
	}
	for i := range columns {
		columns[i].Width, columns[i].compare = 58, nil
	}
	return columns
}

// codeColumn is a number of the given width or, without one, the code itself.
func codeColumn[T any](title string, width float32, cell func(*T) grid.Cell) column[T] {
	return column[T]{
		Column: grid.Column{Title: title, Width: width, Numeric: width > 0, Grow: width == 0, Mono: true}, cell: cell,
	}
}

// cell picks out the instructions of the selected line.
func (s *source) cell(in *listing.Instruction, text string, tone theme.Tone) grid.Cell {
	if in.OwnLine != 0 && in.OwnLine == s.line {
		tone = theme.Accent
	}
	return grid.Cell{Text: text, Tone: tone}
}

func (s *source) instructionCell(in *listing.Instruction) grid.Cell {
	if in.Starts != "" {
		return s.cell(in, units.Printable(in.Text)+"  ; "+units.Shorten(in.Starts, nameWidth)+" starts", theme.Plain)
	}
	return s.cell(in, units.Printable(in.Text), theme.Plain)
}

func (s *source) originCell(in *listing.Instruction) grid.Cell {
	if in.Line == 0 {
		return grid.Cell{}
	}
	cell := s.cell(in, fmt.Sprintf("%s:%d", units.Printable(path.Base(in.File)), in.Line), theme.Quiet)
	cell.Full = fmt.Sprintf("%s:%d", units.Printable(in.File), in.Line)
	return cell
}

func (s *source) chooseRoot() {
	widgets.Chooser{Title: "Source root", Kind: widgets.Folder, Start: s.root}.Show(s.capture.Host.Window(), func(folder string) {
		if keeper, ok := s.capture.Host.(rootKeeper); ok {
			keeper.SetSourceRoot(folder)
		}
		s.root = folder
		s.load()
	})
}

func (s *source) show() {
	if keeper, ok := s.capture.Host.(rootKeeper); ok {
		s.root = keeper.SourceRoot()
	}
	// A function that the filters have taken away gives way to the hottest that is left.
	found := func(sum profile.Sum) bool { return s.matches(sum.Function) }
	if !slices.ContainsFunc(s.result.functions, func(sum profile.Sum) bool { return sum.Function == s.function }) {
		if at := slices.IndexFunc(s.result.functions, found); at >= 0 {
			s.function = s.result.functions[at].Function
		}
	}
	s.load()
}

func (s *source) load() {
	r := request{s.result, s.function, s.root}
	if r == s.shown {
		return
	}
	s.shown = r
	s.heading.SetText(units.Shorten(r.result.Functions[r.function].Name, nameWidth/2))
	s.reading.Run(func(context.Context) (listed, error) { return read(r) }, func(l listed, err error) {
		if err != nil {
			l = listed{Listing: &listing.Listing{}, problem: err.Error()}
		}
		s.set(l)
	})
}

func read(r request) (l listed, err error) {
	l.Listing, err = listing.Of(r.result.Tree, r.function)
	if err != nil || l.File == "" {
		return l, err
	}
	texts, foundAt, readErr := listing.ReadSource(l.File, r.root)
	numbers := slices.Sorted(maps.Keys(l.Lines))
	l.foundAt = cmp.Or(foundAt, l.File)
	switch {
	case readErr != nil:
		l.problem = readErr.Error() + ". Choose the folder of its project as the source root."
	case numbers[len(numbers)-1] > len(texts):
		l.problem = foundAt + " has fewer lines than the file that was compiled."
	case l.isNewer(r.result.Trace):
		l.problem = foundAt + " was changed after the capture, so its lines may have moved."
	}
	for i, text := range texts {
		l.lines = append(l.lines, sourceLine{l.Lines[i+1], i + 1, units.Printable(strings.ReplaceAll(text, "\t", "    "))})
	}
	for _, number := range numbers {
		if number > len(texts) {
			l.lines = append(l.lines, sourceLine{l.Lines[number], number, ""})
		}
	}
	return l, nil
}

// isNewer goes by the file's time only at the place where it was compiled, since every copy is newer.
func (l *listed) isNewer(t *trace.Trace) bool {
	info, err := os.Stat(l.File)
	startNS := t.MetaInt(trace.MetaStartUnixNS)
	return err == nil && l.foundAt == l.File && startNS != trace.Null && info.ModTime().UnixNano() > startNS
}

func (s *source) set(l listed) {
	s.place.SetText(units.Printable(cmp.Or(l.foundAt, s.result.Functions[s.function].Module)))
	s.banner.Set(theme.Warning, units.Printable(l.problem))
	s.lines.Empty = "No source lines: build with -g, or name the debug files with --symbols"
	s.instructions.Empty = "The capture holds the code of hot functions only"
	s.lines.set(l.lines)
	s.instructions.set(l.Instructions)
	s.line = 0
	if at := hottest(l.lines, func(l *sourceLine) *listing.Costs { return &l.Costs }); at >= 0 {
		s.line = l.lines[at].number
	}
	s.revealLine()
	s.revealInstruction()
	s.body.Refresh()
}

// hottest returns the index of the row with the most samples, or -1 if none has costs.
func hottest[T any](rows []T, costs func(*T) *listing.Costs) int {
	best, most := -1, int64(-1)
	for i := range rows {
		if c := costs(&rows[i]); c != nil && c.Total.Weight > most {
			best, most = i, c.Total.Weight
		}
	}
	return best
}

func (s *source) pick(line int) {
	s.line = line
	s.instructions.Refresh()
}

func (s *source) revealLine() {
	reveal(s.lines.Table, slices.IndexFunc(s.lines.rows, func(l sourceLine) bool { return l.number == s.line }))
}

// revealInstruction goes to the hottest instruction of the selected line.
func (s *source) revealInstruction() {
	reveal(s.instructions.Table, hottest(s.instructions.rows, func(in *listing.Instruction) *listing.Costs {
		if in.OwnLine != s.line {
			return nil
		}
		return &in.Costs
	}))
}

// reveal selects a row, which may be -1, and shows some of what comes before it.
func reveal(t *grid.Table, row int) {
	const lead = 7
	t.Select(row)
	if row >= 0 {
		t.ScrollTo(max(row-lead, 0))
	}
}
