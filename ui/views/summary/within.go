package summary

import (
	"context"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/capture/analysis"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// followRange returns a pane that summarises the selected range, or else the whole capture.
func followRange(c *viewer.Capture, whole contents) viewer.Pane {
	wholePage := build(c, whole)
	holder := container.NewStack(wholePage)
	show := func(page fyne.CanvasObject) {
		holder.Objects = []fyne.CanvasObject{page}
		holder.Refresh()
	}
	var reading widgets.Latest[contents]
	follow := func(before, now viewer.Selection) {
		if now.Range == before.Range {
			return
		}
		if now.Range.Empty() {
			reading.Cancel()
			show(wholePage)
			return
		}
		show(viewer.Busy("Summarising the range…"))
		reading.Run(func(ctx context.Context) (contents, error) {
			return whole.narrow(ctx, c.Trace, now.Range)
		}, func(s contents, err error) {
			if err != nil {
				show(widgets.EmptyState(theme.IconError, "The range cannot be summarised", err.Error()))
			} else {
				show(build(c, s))
			}
		})
	}
	return viewer.Pane{Object: holder, Follow: follow, Closed: reading.Cancel}
}

// narrow returns the contents for a range. Findings, and tables that are not of events, stay those of the whole capture.
func (s contents) narrow(ctx context.Context, t *trace.Trace, r viewer.Range) (contents, error) {
	part, err := analysis.SummarizeBetween(ctx, t, r.StartNS, r.EndNS)
	if err != nil {
		return s, err
	}
	s.shown, s.within = part, r
	var tops []top
	for _, p := range s.tops {
		p.whole = p.view.Source == ""
		if !p.whole {
			p.table = report.StatsTable(p.view.Source, part.Stats(p.view.Source))
			p.more = p.view.Cut(p.table)
		}
		if len(p.table.Rows) > 0 {
			tops = append(tops, p)
		}
	}
	var text strings.Builder
	err = report.SummaryBetween(&text, part)
	s.tops, s.text = tops, text.String()
	return s, err
}

// rangeBanner is hidden while there is no range.
func rangeBanner(c *viewer.Capture, r viewer.Range) fyne.CanvasObject {
	if r.Empty() {
		return widgets.NewBanner(theme.Accent, "")
	}
	text := fmt.Sprintf("From %s to %s. An event that touches this range counts in full; busy and idle time are cut at its ends.",
		units.Instant(r.StartNS), units.Instant(r.EndNS))
	return widgets.NewBanner(theme.Accent, text, widgets.NewButton("Show the whole capture", nil, func() {
		c.Select(func(s *viewer.Selection) { s.Range = viewer.Range{} })
	}))
}

// wholeMark goes in the title of a card that does not follow the range.
func wholeMark() fyne.CanvasObject { return widgets.NewLabel("whole capture", theme.Accent) }
