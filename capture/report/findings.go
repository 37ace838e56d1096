package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
)

const severityWidth = len("warning  ")

func findingsTable(t *trace.Trace) (*tabular.Table, error) {
	s, err := analysis.Summarize(t)
	if err != nil {
		return nil, err
	}
	table := new(tabular.Table)
	for _, key := range []string{"id", "rule", "severity", "message", "evidence", "remedy", "stake_ns", "count", "events"} {
		table.Columns = append(table.Columns, tabular.Column{Key: key})
	}
	for _, f := range s.Findings {
		table.Add(tabular.Int(f.ID), tabular.String(f.Rule), tabular.String(f.Severity), tabular.String(f.Message),
			tabular.String(f.Evidence), tabular.String(f.Remedy), tabular.Int(f.StakeNS), tabular.Int(f.Count),
			tabular.String(listEvents(f.Events)))
	}
	return table, nil
}

// listEvents names events by table and id: "calls 4, 9; dispatches 2".
func listEvents(events []trace.FindingEvent) string {
	var text strings.Builder
	for i, event := range events {
		switch {
		case i == 0:
			text.WriteString(event.Table + " ")
		case event.Table != events[i-1].Table:
			text.WriteString("; " + event.Table + " ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(strconv.FormatInt(int64(event.Event), 10))
	}
	return text.String()
}

func writeFindings(out io.Writer, t *trace.Trace) error {
	s, err := analysis.Summarize(t)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, f := range s.Findings {
		text.WriteString(headline(f, f.Message))
		stake := ""
		if f.StakeNS != trace.Null {
			stake = units.Duration(f.StakeNS)
		}
		for _, part := range [][2]string{
			{"Evidence", f.Evidence}, {"At stake", stake}, {"Remedy", f.Remedy}, {"Events", listEvents(f.Events)}, {"Rule", f.Rule},
		} {
			if part[1] != "" {
				fmt.Fprintf(&text, "%*s%-10s%s\n", severityWidth, "", part[0], wrap(part[1], severityWidth+10))
			}
		}
		text.WriteString("\n")
	}
	text.WriteString(wrap(strings.TrimSpace(s.DescribeExamined()+" "+t.Meta(trace.MetaEmptyReason)), 0) + "\n")
	_, err = io.WriteString(out, text.String())
	return err
}

func headline(f analysis.Finding, message string) string {
	return fmt.Sprintf("%-*s%s\n", severityWidth, units.Printable(f.Severity), wrap(message, severityWidth))
}
