package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/report"
	"tracedeck/internal/units"
	"tracedeck/ui/charts"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const nameWidth = 60

var tones = map[compare.Verdict]theme.Tone{
	compare.Faster: theme.Good, compare.Slower: theme.Bad, compare.Same: theme.Quiet, compare.Added: theme.Accent,
	compare.Removed: theme.Accent, compare.Noisy: theme.Warning,
	compare.TooFew: theme.Warning, compare.Incomparable: theme.Warning,
}

// results is the table of a comparison, over the details and the diff of its selected row.
type results struct {
	object      fyne.CanvasObject
	layout      report.Comparison
	fields      []field
	rows        []compare.Row
	table, diff *grid.Table
	functions   *grid.Table
	// The kernels lie over the functions. Either is hidden when it has no rows.
	split, kernelPart *widgets.Split
	notes             *widgets.Banner
	details           *fyne.Container
}

func newResults() *results {
	r := &results{table: grid.New(), diff: grid.New(), notes: widgets.NewBanner(theme.Accent, ""), details: widgets.Column(0)}
	r.table.OnSelect, r.table.OnSort = r.explain, r.sort
	details := container.NewVScroll(widgets.Inset(theme.TextInset, theme.TextInset, r.details))
	r.functions = newFunctionTable()
	r.kernelPart = widgets.SplitRows(0.42, r.table, widgets.SplitColumns(0.34, details, r.diff))
	r.split = widgets.SplitRows(0.68, r.kernelPart, r.functions)
	r.object = widgets.Rows(theme.Gap/2, 1, r.notes, widgets.Surface(r.split))
	return r
}

func (r *results) groupBySize(on bool) {
	r.layout.BySize = on
	if r.layout.Comparison != nil {
		r.set(r.layout.Comparison)
	}
}

func (r *results) set(c *compare.Comparison) {
	r.layout.Comparison = c
	r.fields = kernelFields(r.layout)
	var titles []grid.Column
	for _, f := range r.fields {
		titles = append(titles, gridColumn(f))
	}
	r.table.SetColumns(titles...)
	r.notes.Set(theme.Accent, strings.Join(c.Notes, "\n"))
	r.table.Order = grid.Order{Column: -1}
	r.sort(r.table.Order)
	showFunctions(r.functions, c.Functions)
	widgets.SetVisible(r.kernelPart, len(c.Kernels) > 0)
	widgets.SetVisible(r.functions, len(c.Functions) > 0)
	r.split.Refresh()
}

func (r *results) sort(order grid.Order) {
	r.rows = r.layout.Rows()
	if order.Column >= 0 {
		by := r.fields[order.Column]
		slices.SortStableFunc(r.rows, func(a, b compare.Row) int {
			if order.Descending {
				a, b = b, a
			}
			return compareBy(by, &a, &b)
		})
	}
	r.table.SetRows(len(r.rows), r.row)
	r.table.Select(0)
	r.explain(0)
}

func (r *results) row(index int) (row grid.Row) {
	data := &r.rows[index]
	for _, f := range r.fields {
		row.Cells = append(row.Cells, gridCell(f, data, data.Verdict))
	}
	row.Cells[0].Swatch = cmp.Or(data.New.Name, data.Base.Name)
	row.Cells[0].Full = data.Title(math.MaxInt)
	return row
}

func (r *results) explain(index int) {
	if index < 0 || index >= len(r.rows) {
		return
	}
	row := &r.rows[index]
	text := widgets.Tight()
	var bars []charts.Bar
	names := []string{"Base", "New"}
	for i, side := range []compare.Side{row.Base, row.New} {
		if name := names[i]; side.Timed > 0 {
			bars = append(bars, charts.Bar{
				Name: side.Name, Label: name, Figure: units.Duration(side.MedianNS),
				Share: float64(side.MedianNS) / float64(max(row.Base.MedianNS, row.New.MedianNS, 1)),
			})
			text.Add(widgets.Note(fmt.Sprintf("%s: %s in %s, the fastest within %s.", name,
				units.Counted(int64(side.Timed), "launch", "launches"),
				units.Counted(int64(side.Runs), "run", "runs"), units.Duration(side.FastestNS))))
		}
	}
	if row.Verdict == compare.Incomparable {
		bars = nil
	}
	for _, c := range row.Counters {
		values := units.Printable(c.Name) + ": " + units.Quantity(c.Base, "") + " → " + units.Quantity(c.New, "")
		if c.Base == c.New {
			text.Add(widgets.Note(values))
		} else {
			text.Add(widgets.NewLabel(values+" ("+units.Change(c.Change())+")", theme.Plain).Wrapped())
		}
	}
	if row.Note != "" {
		text.Add(widgets.NewLabel(units.Printable(row.Note), theme.Warning).Wrapped())
	}
	if row.Code != nil && row.Code.Remark != "" {
		text.Add(widgets.NewLabel(units.Printable(row.Code.Remark), theme.Plain).Wrapped())
	}
	r.details.Objects = []fyne.CanvasObject{
		widgets.Tight(widgets.Heading(row.Title(nameWidth)).Truncated(),
			widgets.NewLabel(row.Outcome(), tones[row.Verdict]).Bold()),
		charts.NewBars(bars...), text,
	}
	r.details.Refresh()
	r.showDiff(row)
}

// diffTones is by the first character of a line.
var diffTones = map[byte]theme.Tone{'+': theme.Good, '-': theme.Bad, '@': theme.Quiet}

func (r *results) showDiff(row *compare.Row) {
	const header = 3 // lines that only name the two sides
	var lines []string
	if row.Code != nil {
		lines = slices.Collect(strings.Lines(row.Code.Diff))
		lines = lines[min(header, len(lines)):]
	}
	r.diff.Empty = "No difference in the source was captured."
	title := "Changes in the kernel's program"
	if row.Code != nil && row.Code.Functions {
		title = "From the base kernel's source to the new one's"
	}
	r.diff.SetColumns(grid.Column{Title: title, Grow: true, Mono: true, Unsorted: true})
	r.diff.Order.Column = -1
	r.diff.SetRows(len(lines), func(i int) grid.Row {
		tone := diffTones[lines[i][0]]
		return grid.Row{Cells: []grid.Cell{{Text: report.DiffLine(lines[i]), Tone: tone}}}
	})
	r.diff.ScrollTo(0)
}
