package summary

import (
	"cmp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

const findingsAtOnce = 20

var tones = map[string]theme.Tone{trace.SeverityError: theme.Bad, trace.SeverityWarning: theme.Warning}

func findings(c *viewer.Capture, s contents) fyne.CanvasObject {
	var remarks []fyne.CanvasObject
	if !s.within.Empty() {
		remarks = append(remarks, wholeMark())
	}
	all, examined := s.Findings, widgets.Note(s.DescribeExamined())
	if len(all) == 0 {
		tone := theme.Quiet
		if s.Clean() && !s.failed() {
			tone = theme.Good
		}
		return widgets.Card("Findings", widgets.Columns(0, 1, icon(tone), examined), remarks...)
	}
	list := widgets.Column(theme.Padding)
	var extend func(from int)
	extend = func(from int) {
		to := min(len(all), from+findingsAtOnce)
		for i := from; i < to; i++ {
			if i > 0 {
				list.Add(widgets.Rule())
			}
			list.Add(finding(c, all[i], s.hasLine(all[i])))
		}
		if to < len(all) {
			list.Add(widgets.NewButton("More findings", theme.IconDown, func() {
				list.Objects = list.Objects[:len(list.Objects)-1]
				extend(to)
			}))
		}
	}
	extend(0)
	remarks = append(remarks, widgets.Muted(units.Count(int64(len(all)))))
	return widgets.Card("Findings", widgets.Column(theme.Padding, list, widgets.Rule(), examined), remarks...)
}

// icon sits beside the first line of a paragraph.
func icon(tone theme.Tone) fyne.CanvasObject {
	symbol := widgets.Sized(theme.IconSize+2, theme.IconSize+2, widget.NewIcon(theme.Tinted(tone.Icon(), tone)))
	return container.NewVBox(widgets.Inset(theme.Padding, theme.TextInset, symbol))
}

// hasLine reports whether the Code view can show the line that a finding is about.
func (s contents) hasLine(f analysis.Finding) bool {
	return slices.ContainsFunc(s.faults, func(fault trace.KernelFault) bool { return fault.Rule == f.Rule })
}

func finding(c *viewer.Capture, f analysis.Finding, hasLine bool) fyne.CanvasObject {
	tone := cmp.Or(tones[f.Severity], theme.Accent)
	text := widgets.Tight(widgets.NewLabel(units.Printable(f.Message), theme.Plain).Bold().Wrapped())
	if f.Evidence != "" {
		text.Add(widgets.Note(units.Printable(f.Evidence)))
	}
	if f.Remedy != "" {
		text.Add(widgets.NewLabel(units.Printable(f.Remedy), theme.Plain).Wrapped())
	}
	weight := f.Severity
	if f.StakeNS != trace.Null {
		weight += " · " + units.Duration(f.StakeNS) + " at stake"
	}
	footer := widgets.Header(widgets.NewLabel(units.Printable(weight), tone), links(c, f, hasLine)...)
	return widgets.Columns(0, 1, icon(tone), widgets.Column(0, text, footer))
}

func links(c *viewer.Capture, f analysis.Finding, hasLine bool) []fyne.CanvasObject {
	if len(f.Events) == 0 {
		return nil
	}
	first := f.Events[0]
	set := &viewer.Set{Title: strings.ReplaceAll(f.Rule, "_", " "), Table: first.Table}
	for _, event := range f.Events {
		if event.Table == set.Table {
			set.IDs = append(set.IDs, event.Event)
		}
	}
	which := "the events"
	if int64(len(set.IDs)) < f.Count {
		which = units.Count(int64(len(set.IDs))) + " of the " + units.Count(f.Count) + " events"
	}
	var buttons []fyne.CanvasObject
	if hasLine && c.Has(viewer.Code) {
		buttons = append(buttons, widgets.NewButton("Show the line", theme.IconCode, func() {
			c.Select(func(s *viewer.Selection) { // the Code view knows the fault by its message
				*s = viewer.Selection{
					Event: viewer.Event{Table: set.Table, ID: first.Event},
					Set:   &viewer.Set{Title: f.Message, Table: set.Table, IDs: set.IDs},
				}
			})
			c.ShowCode()
		}))
	}
	if view := c.ViewOf(set.Table); view != "" {
		buttons = append(buttons, widgets.NewButton("List", theme.IconTable, func() {
			c.Select(func(s *viewer.Selection) { *s = viewer.Selection{Set: set} })
			c.ShowInTable(viewer.Event{Table: set.Table, ID: first.Event})
		}).WithTip("List "+which+" in "+view))
	}
	if c.Has(viewer.Timeline) && first.StartNS != trace.Null {
		buttons = append(buttons, widgets.NewButton("Show on timeline", theme.IconTimeline, func() {
			if f.Rule == analysis.RuleDeviceIdle { // what matters is the gap before the event
				c.JumpToRange(viewer.Range{StartNS: first.StartNS, EndNS: first.EndNS})
			} else {
				c.JumpToSet(set)
			}
		}))
	}
	return buttons
}
