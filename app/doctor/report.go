package doctor

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"tracedeck/app"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/settings"
)

const bugReportLogLines = 30

// Report holds the checks, section by section.
type Report []Check

// Count returns the number of checks that have a status.
func (r Report) Count(status source.Status) int {
	return len(slices.DeleteFunc(slices.Clone(r), func(c Check) bool { return c.Status != status }))
}

// Verdict sums the report up in a sentence.
func (r Report) Verdict() string {
	failures := int64(r.Count(source.Failed))
	warnings := int64(r.Count(source.Warning))
	switch {
	case failures > 0 && warnings > 0:
		return fmt.Sprintf("%s failed, and %s.", units.Counted(failures, "check", "checks"),
			units.Counted(warnings, "has a warning", "have warnings"))
	case failures > 0:
		return units.Counted(failures, "check", "checks") + " failed."
	case warnings > 0:
		return "Ready to capture, with " + units.Counted(warnings, "warning", "warnings") + "."
	}
	return "Ready to capture: every check passed."
}

// Write writes the report for a terminal, or as one row for each check.
func (r Report) Write(out io.Writer, format tabular.Format) error {
	if format == tabular.Text {
		_, err := io.WriteString(out, r.String())
		return err
	}
	table := tabular.Table{
		Columns: []tabular.Column{{Key: "section"}, {Key: "name"}, {Key: "status"}, {Key: "detail"}, {Key: "fix"}},
	}
	for _, c := range r {
		table.Add(tabular.String(c.Section), tabular.String(c.Name),
			tabular.String(string(c.Status)), tabular.String(c.Detail), tabular.String(c.Fix))
	}
	return table.Write(out, format)
}

// String returns the report as text.
func (r Report) String() string {
	marks := map[source.Status]string{source.OK: "ok", source.Warning: "warn", source.Failed: "FAIL"}
	width := 0
	for _, c := range r {
		width = max(width, len(c.Name))
	}
	var text strings.Builder
	for i, c := range r {
		if i > 0 && c.Section != r[i-1].Section {
			text.WriteString("\n")
		}
		if i == 0 || c.Section != r[i-1].Section {
			text.WriteString(c.Section + "\n")
		}
		fmt.Fprintf(&text, "  %-4s  %-*s  %s\n", marks[c.Status], width, c.Name, units.Printable(c.Detail))
		if c.Fix != "" {
			fmt.Fprintf(&text, "%*sFix: %s\n", width+10, "", units.Printable(c.Fix))
		}
	}
	return text.String() + "\n" + r.Verdict() + "\n"
}

// BugReport returns Markdown to paste into an issue: the report and the end of the log, without secrets. The home
// folder reads "~".
func (r Report) BugReport(a *app.App) string {
	log, _ := os.ReadFile(a.LogFile()) // there is none before the first message
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	text := fmt.Sprintf("### What I did\n\n### What I expected, and what happened\n\n"+
		"### System\n````\n%s````\n\n### Log\n````\n%s\n````\n",
		r, strings.Join(lines[max(0, len(lines)-bugReportLogLines):], "\n"))
	return strings.ReplaceAll(trace.RedactText(text), settings.ExpandHome("~/"), "~/")
}
