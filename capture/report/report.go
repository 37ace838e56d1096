// Package report turns a capture into the views that the report command prints. A view is a table, which can be
// written as text, CSV or JSON; the summary's text also quotes the first rows of other views.
package report

import (
	"fmt"
	"io"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
)

// View is one way to look at a capture. Views lists them.
type View struct {
	// Name is the value of --view, in lower case.
	Name string
	// About says in a few words what the view lists.
	About string
	Table func(*trace.Trace) (*tabular.Table, error)
	// Text, if set, writes the text format in place of the table.
	Text func(io.Writer, *trace.Trace) error
	// Remark follows the table in the text format, and says what its figures leave out.
	Remark string
	// Source is set for a view of statistics, which can also be about a range of time.
	Source analysis.Source
	// InSummary is the number of rows that the summary quotes.
	InSummary int
}

// Find returns the view with a name, in any letter case.
func Find(name string) (View, error) {
	var names []string
	for _, view := range Views() {
		if strings.EqualFold(view.Name, name) {
			return view, nil
		}
		names = append(names, view.Name)
	}
	return View{}, fmt.Errorf("there is no view %q; the views are %s", name, strings.Join(names, ", "))
}

// Write writes the view of a capture.
func (v View) Write(out io.Writer, t *trace.Trace, format tabular.Format) error {
	asText := format != tabular.CSV && format != tabular.JSON
	if asText && v.Text != nil {
		return v.Text(out, t)
	}
	table, err := v.Table(t)
	if err != nil {
		return err
	}
	if asText && len(table.Rows) == 0 {
		_, err := io.WriteString(out, nothing(t, v.Name))
		return err
	}
	err = table.Write(out, format)
	if err == nil && asText && v.Remark != "" {
		_, err = io.WriteString(out, "\n"+wrap(v.Remark, 0)+"\n")
	}
	return err
}

// Top returns the rows that the summary quotes, and the number of the others.
func (v View) Top(t *trace.Trace) (table *tabular.Table, more int, err error) {
	if v.InSummary == 0 {
		return new(tabular.Table), 0, nil
	}
	table, err = v.Table(t)
	if err != nil {
		return nil, 0, err
	}
	return table, v.Cut(table), nil
}

// Cut shortens a table to the rows that the summary quotes, and returns the number of the others.
func (v View) Cut(table *tabular.Table) (more int) {
	// Saying that one row is left out would take as much room as the row.
	if len(table.Rows) > v.InSummary+1 {
		table.Rows, more = table.Rows[:v.InSummary], len(table.Rows)-v.InSummary
	}
	return more
}

func nothing(t *trace.Trace, what string) string {
	text := "The capture has no " + what + ".\n"
	if reason := t.Meta(trace.MetaEmptyReason); reason != "" {
		text += wrap(reason, 0) + "\n"
	}
	return text
}
