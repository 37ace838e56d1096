// Package html writes a capture as one web page: its summary, findings, timeline, tables and code. The page has no
// script and refers to no other file, so it can be mailed, printed or put on a course's site as it is.
package html

import (
	"cmp"
	_ "embed"
	"errors"
	"html/template"
	"slices"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"tracedeck/capture/analysis"
	"tracedeck/capture/formats/emit"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

// The limits that keep the page small, however large the capture.
const (
	maxTableRows = 30
	maxFindings  = 30
	maxPrograms  = 20
	maxTextBytes = 200 << 10
	nameWidth    = 70
)

var (
	//go:embed report.html
	pageText string
	//go:embed report.css
	style string
)

type page struct {
	Title      string
	Style      template.CSS
	Figures    []figure
	Overview   []report.Line
	Findings   []analysis.Finding
	Examined   string
	Timeline   *timeline
	Histograms []*histogram
	Tables     []table
	Code       []trace.Code
	// Omitted says what the limits left out.
	Omitted []string
}

type figure struct{ Label, Value string }

type table struct {
	Title, About string
	Header       []cell
	Rows         [][]cell
	More         int64
}

type cell struct {
	Text, Full string
	Number     bool
	// Bar is a share from 0 to 100 to draw behind the text.
	Bar float64
}

// Export writes the page.
func Export(j *emit.Job) error {
	t := j.Trace
	facts, factsErr := analysis.ReadFacts(t)
	summary, summaryErr := analysis.Summarize(t)
	code, codeErr := trace.Codes.All(t)
	if err := errors.Join(factsErr, summaryErr, codeErr); err != nil {
		return err
	}
	p := &page{
		Title: cmp.Or(facts.Application, "Capture"), Style: template.CSS(style),
		Figures: figures(summary), Overview: report.Overview(t, facts, summary), Examined: summary.DescribeExamined(),
	}
	p.Findings = first(p, summary.Findings, maxFindings, "findings")
	p.Code = first(p, slices.DeleteFunc(code, func(c trace.Code) bool { return c.Source == "" }), maxPrograms, "programs")
	colours := coloursOf(summary.Kernels)
	var err error
	p.Timeline, err = drawTimeline(j, p, colours)
	if err != nil {
		return err
	}
	p.Histograms, err = drawHistograms(j, summary.Kernels, colours)
	if err != nil {
		return err
	}
	p.Tables, err = tables(t)
	if err != nil {
		return err
	}
	layout, err := template.New("report").Funcs(template.FuncMap{
		"line": units.Printable, "text": readable, "duration": units.Duration, "count": units.Count,
		"short": func(name string) string { return units.Shorten(name, nameWidth) },
	}).Parse(pageText)
	if err != nil {
		return err
	}
	out := transform.NewWriter(j.Out, runes.ReplaceIllFormed())
	return errors.Join(layout.Execute(out, p), out.Close())
}

func first[T any](p *page, all []T, limit int, what string) []T {
	if len(all) > limit {
		p.Omitted = append(p.Omitted, units.Count(int64(len(all)-limit))+" more "+what)
	}
	return all[:min(len(all), limit)]
}

// readable prepares text of several lines.
func readable(text string) string {
	if len(text) > maxTextBytes {
		text = text[:maxTextBytes] + "\n… cut off here"
	}
	return text
}

func figures(s *analysis.Summary) []figure {
	busyNS, _ := s.DeviceTime()
	dispatches, dispatchNS, _ := analysis.Sum(s.Kernels)
	_, _, moved := analysis.Sum(s.Transfers)
	all := []figure{
		{"Wall time", units.Duration(s.WallNS)}, {"Device busy", units.Duration(busyNS)}, {"Dispatches", units.Count(dispatches)},
		{"Kernel time", units.Duration(dispatchNS)}, {"Transferred", units.Bytes(moved)},
	}
	if len(s.Findings) > 0 || s.Clean() {
		all = append(all, figure{"Findings", units.Count(int64(len(s.Findings)))})
	}
	return slices.DeleteFunc(all, func(f figure) bool { return f.Value == units.Missing })
}

// tables lays out the views that the text summary quotes.
func tables(t *trace.Trace) (all []table, err error) {
	for _, view := range report.Views() {
		if view.InSummary == 0 {
			continue
		}
		data, err := view.Table(t)
		if err != nil {
			return nil, err
		}
		if len(data.Rows) > 0 {
			all = append(all, layOut(view, data))
		}
	}
	return all, nil
}

func layOut(view report.View, data *tabular.Table) table {
	rows := data.Rows[:min(len(data.Rows), maxTableRows)]
	out := table{Title: view.Name, About: view.About, Rows: make([][]cell, len(rows)), More: int64(len(data.Rows) - len(rows))}
	for c, column := range data.Columns {
		filled := slices.ContainsFunc(rows, func(row []tabular.Cell) bool {
			return row[c].Int != 0 || row[c].Float != 0 || row[c].Text != ""
		})
		if column.Hidden || column.Sparse && !filled {
			continue
		}
		number := column.Kind > tabular.Name
		out.Header = append(out.Header, cell{Text: cmp.Or(column.Title, column.Key), Number: number})
		for r, row := range rows {
			shown := cell{Text: column.Show(row[c]), Number: number}
			if column.Kind == tabular.Name && shown.Text != row[c].Text {
				shown.Full = row[c].Text
			} else if column.Kind == tabular.Percent {
				shown.Bar = 100 * row[c].Float
			}
			out.Rows[r] = append(out.Rows[r], shown)
		}
	}
	return out
}
