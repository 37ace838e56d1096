package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

const (
	summaryView       = "summary"
	lineWidth         = 100
	labelWidth        = len("Dispatches  ")
	findingsInSummary = 8
)

// Summary writes a capture's summary as text.
func Summary(out io.Writer, t *trace.Trace) error {
	facts, s, err := read(t)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	writeLines(&text, Overview(t, facts, s))
	for _, view := range Views() {
		table, more, err := view.Top(t)
		if err != nil {
			return err
		}
		if err := view.quote(&text, table, more); err != nil {
			return err
		}
	}
	quoteFindings(&text, s)
	_, err = text.WriteTo(out)
	return err
}

func read(t *trace.Trace) (analysis.Facts, *analysis.Summary, error) {
	facts, err := analysis.ReadFacts(t)
	if err != nil {
		return facts, nil, err
	}
	s, err := analysis.Summarize(t)
	return facts, s, err
}

// Line is one fact of the overview. A line without a label continues the one before.
type Line struct{ Label, Text string }

// Overview lists the facts at the head of the summary.
func Overview(t *trace.Trace, facts analysis.Facts, s *analysis.Summary) []Line {
	var lines overview
	lines.add("Program", cmp.Or(facts.Command, facts.Application))
	lines.add("Recorded", Origin(t, facts))
	lines.add("Trigger", facts.Trigger)
	lines.add("Ending", append([]string{facts.Ending}, facts.Deaths...)...)
	lines.add("In flight", s.DescribeInFlight()...)
	lines.add("Empty", facts.EmptyReason)
	lines.addFigures(s)
	lines.add("CPU", profile.Describe(t))
	lines.add("Dropped", facts.DescribeDropped())
	for _, notice := range facts.Notices {
		lines.add("Notice", notice)
	}
	return lines
}

type overview []Line

func (o *overview) add(label string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			*o = append(*o, Line{label, text})
			label = ""
		}
	}
}

func (o *overview) addFigures(s *analysis.Summary) {
	if s.WallNS != trace.Null {
		o.add("Wall time", units.Duration(s.WallNS))
	}
	for _, d := range s.Devices {
		usage := fmt.Sprintf("busy %s, idle %s between its first work and its last", units.Duration(d.BusyNS), units.Duration(d.IdleNS))
		if !math.IsNaN(d.Utilization()) {
			usage += " (" + units.Percent(d.Utilization()) + " busy)"
		}
		o.add("Device", s.DeviceTitle(d), usage)
	}
	o.add("", s.DescribeUnrecorded())
	o.add("Dispatches", total(s.Kernels))
	o.add("Transfers", total(s.Transfers))
	o.add("Calls", total(s.Calls))
}

func writeLines(text *bytes.Buffer, lines []Line) {
	for _, line := range lines {
		fmt.Fprintf(text, "%-*s%s\n", labelWidth, line.Label, wrap(line.Text, labelWidth))
	}
}

// Origin says when, where and how a capture was made.
func Origin(t *trace.Trace, facts analysis.Facts) string {
	var parts []string
	if start := t.MetaInt(trace.MetaStartUnixNS); start != trace.Null {
		parts = append(parts, time.Unix(0, start).Format("2006-01-02 15:04:05 MST"))
	}
	for _, part := range [][2]string{
		{"host ", t.Meta(trace.MetaHost)}, {"workflow ", facts.Workflow}, {"imported from ", t.Meta(trace.MetaImportedAs)},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	if facts.Runs > 1 {
		parts = append(parts, units.Count(facts.Runs)+" runs")
	}
	if len(facts.Processes) > 1 {
		parts = append(parts, units.Count(int64(len(facts.Processes)))+" processes")
	}
	return strings.Join(parts, ", ")
}

func total(stats []analysis.Stat) string {
	count, totalNS, size := analysis.Sum(stats)
	if count == 0 {
		return ""
	}
	text := units.Count(count)
	if size != trace.Null {
		text += ", " + units.Bytes(size) + " in all"
	}
	if totalNS != trace.Null {
		text += ", taking " + units.Duration(totalNS)
	}
	return text
}

func (v View) quote(text *bytes.Buffer, table *tabular.Table, more int) error {
	if len(table.Rows) == 0 {
		return nil
	}
	text.WriteString("\n")
	err := table.Write(text, tabular.Text)
	if more > 0 {
		fmt.Fprintf(text, "and %s more: report --view %s\n", units.Count(int64(more)), v.Name)
	}
	return err
}

func quoteFindings(text *bytes.Buffer, s *analysis.Summary) {
	findings := s.Findings
	if len(findings) > 0 {
		text.WriteString("\nFindings (report --view findings gives the evidence and the remedies)\n")
	}
	for _, f := range findings[:min(len(findings), findingsInSummary)] {
		message := f.Message
		if f.StakeNS != trace.Null {
			message += " At stake: " + units.Duration(f.StakeNS) + "."
		}
		text.WriteString(headline(f, message))
	}
	if more := len(findings) - findingsInSummary; more > 0 {
		fmt.Fprintf(text, "and %s more\n", units.Count(int64(more)))
	}
	if s.Unchecked != "" {
		text.WriteString("\n" + wrap(s.Unchecked, 0) + "\n")
	}
}

// wrap makes text safe for a terminal and breaks it at spaces, for a column that starts at indent.
func wrap(text string, indent int) string {
	var out strings.Builder
	newLine := "\n" + strings.Repeat(" ", indent)
	for i, line := range strings.Split(text, "\n") {
		if i > 0 {
			out.WriteString(newLine)
		}
		used := indent
		for j, word := range strings.Split(units.Printable(line), " ") {
			width := utf8.RuneCountInString(word)
			if j > 0 && used+1+width > lineWidth {
				out.WriteString(newLine)
				used = indent
			} else if j > 0 {
				out.WriteString(" ")
				used++
			}
			out.WriteString(word)
			used += width
		}
	}
	return out.String()
}

// summaryTable is the summary for programs: one row, whose columns are the same for every capture.
func summaryTable(t *trace.Trace) (*tabular.Table, error) {
	facts, s, err := read(t)
	if err != nil {
		return nil, err
	}
	return summaryRow(t, facts, s), nil
}

func summaryRow(t *trace.Trace, facts analysis.Facts, s *analysis.Summary) *tabular.Table {
	table := &tabular.Table{Rows: make([][]tabular.Cell, 1)}
	add := func(key string, cell tabular.Cell) {
		table.Columns = append(table.Columns, tabular.Column{Key: key})
		table.Rows[0] = append(table.Rows[0], cell)
	}
	add("application", tabular.String(facts.Application))
	add("command", tabular.String(facts.Command))
	add("workflow", tabular.String(facts.Workflow))
	add("trigger", tabular.String(facts.Trigger))
	add("start_unix_ns", tabular.Int(t.MetaInt(trace.MetaStartUnixNS)))
	add("ending", tabular.String(strings.TrimSpace(facts.Ending+" "+strings.Join(facts.Deaths, " "))))
	add("empty_reason", tabular.String(facts.EmptyReason))
	add("runs", tabular.Int(facts.Runs))
	add("wall_ns", tabular.Int(s.WallNS))
	busyNS, idleNS := s.DeviceTime()
	add("device_busy_ns", tabular.Int(busyNS))
	add("device_idle_ns", tabular.Int(idleNS))
	count, totalNS, _ := analysis.Sum(s.Kernels)
	add("dispatches", tabular.Int(count))
	add("dispatch_ns", tabular.Int(totalNS))
	count, totalNS, size := analysis.Sum(s.Transfers)
	add("transfers", tabular.Int(count))
	add("transfer_ns", tabular.Int(totalNS))
	add("transfer_bytes", tabular.Int(size))
	count, totalNS, _ = analysis.Sum(s.Calls)
	add("calls", tabular.Int(count))
	add("call_ns", tabular.Int(totalNS))
	add("unfinished", tabular.Int(s.Unfinished))
	add("in_flight", tabular.String(strings.Join(s.DescribeInFlight(), "; ")))
	add("dropped_events", tabular.Int(facts.Dropped))
	add("findings", tabular.Int(len(s.Findings)))
	add("notices", tabular.String(strings.Join(facts.Notices, " ")))
	unknownNS := trace.Null
	if len(s.Devices) > 0 {
		unknownNS = s.UnknownTime()
	}
	add("device_unknown_ns", tabular.Int(unknownNS))
	add("unchecked", tabular.String(s.Unchecked))
	return table
}
