// Package summary is the view that a capture opens with: how the run went, where its time was spent, and what to fix.
// Every finding and every row leads to the events behind it.
package summary

import (
	"cmp"
	"context"
	"regexp"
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

// View is the Summary view.
var View = viewer.View{Title: "Summary", Icon: theme.IconSummary, Open: open}

// comparer is a host that can open a comparison for the capture on show.
type comparer interface{ AskToCompare() }

type contents struct {
	analysis.Facts
	*analysis.Summary
	origin, text string
	tops         []top
	faults       []trace.KernelFault
	// shown has the figures: those of the range within, or of the whole capture if that is empty.
	shown  *analysis.Summary
	within viewer.Range
}

// badEnding matches the engine's sentences on a failure. They are all that tells of a program with no agent in it.
var badEnding = regexp.MustCompile(`program (exited with status [^0]|was ended by)`)

func (s contents) failed() bool { return s.Died || badEnding.MatchString(s.Ending) }

func open(c *viewer.Capture) viewer.Pane {
	return viewer.Load(c, "Summarising…", func(context.Context) (contents, error) { return read(c.Trace) },
		func(whole contents) viewer.Pane { return followRange(c, whole) })
}

func read(t *trace.Trace) (s contents, err error) {
	s.Facts, err = analysis.ReadFacts(t)
	if err != nil {
		return s, err
	}
	s.Summary, err = analysis.Summarize(t)
	if err != nil {
		return s, err
	}
	s.faults, err = trace.KernelFaults.All(t)
	if err != nil {
		return s, err
	}
	var text strings.Builder
	if err := report.Summary(&text, t); err != nil {
		return s, err
	}
	s.origin = report.Origin(t, s.Facts)
	s.text = text.String()
	s.shown = s.Summary
	s.tops, err = readTops(t)
	return s, err
}

func build(c *viewer.Capture, s contents) fyne.CanvasObject {
	page := widgets.Column(theme.Gap, append([]fyne.CanvasObject{overview(c, s)}, banners(c, s)...)...)
	scroll := container.NewVScroll(widgets.Inset(theme.Gap, theme.Gap, page))
	tables := widgets.Column(theme.Gap)
	for _, top := range s.tops {
		tables.Add(top.card(c, scroll))
	}
	if len(s.Kernels)+len(s.Calls)+len(s.Transfers)+len(s.Findings) == 0 {
		page.Add(tables)
	} else {
		left := widgets.Column(theme.Gap)
		if len(s.shown.Devices) > 0 {
			left.Add(devices(s.shown).card(c, scroll))
		}
		left.Add(findings(c, s))
		page.Add(widgets.Halves(left, tables))
	}
	return scroll
}

func overview(c *viewer.Capture, s contents) fyne.CanvasObject {
	const longest = 300
	var actions []fyne.CanvasObject
	if h, ok := c.Host.(comparer); ok && len(s.Kernels) > 0 {
		actions = append(actions, widgets.NewButton("Compare…", theme.IconCompare, h.AskToCompare).
			WithTip("Compare with another capture, or two kernels of this one"))
	}
	actions = append(actions, widgets.CopyButton("Copy the summary as text", func() string { return s.text }))
	about := widgets.Tight(widgets.Heading(units.Shorten(cmp.Or(s.Command, s.Application, "Capture"), longest)).Truncated())
	ending := s.Ending
	if s.failed() {
		ending = "" // a banner has it
	}
	for _, line := range []string{s.origin, strings.TrimSpace(s.Trigger + " " + ending)} {
		if line != "" {
			about.Add(widgets.Note(units.Printable(line)))
		}
	}
	header := widgets.Columns(0, 0, about, container.NewVBox(container.NewHBox(actions...)))
	return widgets.Card("", widgets.Column(theme.Padding, header, rangeBanner(c, s.within), figures(s)))
}

func figures(s contents) fyne.CanvasObject {
	row := container.NewGridWithRows(1)
	add := func(name, value, tip string) widgets.Stat {
		stat := widgets.NewStat(name, value)
		row.Add(widgets.WithTip(stat.Object, tip))
		return stat
	}
	count := func(stats []analysis.Stat) string {
		n, _, _ := analysis.Sum(stats)
		return units.Count(n)
	}
	busyNS, idleNS := s.shown.DeviceTime()
	droppedName := "Dropped"
	if s.within.Empty() {
		add("Wall time", units.Duration(s.WallNS), "The length of the recording")
	} else {
		add("Range", units.Duration(s.within.EndNS-s.within.StartNS), "The length of the selected range")
		droppedName = "Dropped in all"
	}
	add("Device busy", units.Duration(busyNS), "The time during which a dispatch or a transfer ran")
	add("Device idle", units.Duration(idleNS), "The rest of the time between a device's first work and its last")
	add("Dispatches", count(s.shown.Kernels), "Kernels, draws and the like")
	add("Transfers", count(s.shown.Transfers), "Uploads, downloads, copies, fills and maps")
	add("Calls", count(s.shown.Calls), "Calls of the GPU API")
	if dropped := add(droppedName, units.Count(s.Dropped), "Events that could not be recorded"); s.Dropped > 0 {
		dropped.SetTone(theme.Bad)
	}
	return row
}

func banners(c *viewer.Capture, s contents) []fyne.CanvasObject {
	var all []fyne.CanvasObject
	add := func(tone theme.Tone, lines []string, actions ...fyne.CanvasObject) {
		var safe []string
		for line := range strings.Lines(strings.Join(lines, "\n")) {
			line = strings.TrimSpace(line)
			if line != "" {
				safe = append(safe, units.Printable(line))
			}
		}
		if safe != nil {
			all = append(all, widgets.NewBanner(tone, strings.Join(safe, "\n"), actions...))
		}
	}
	if s.failed() {
		add(theme.Bad, append([]string{s.Ending}, s.Deaths...))
	}
	add(theme.Warning, []string{s.EmptyReason})
	if len(s.InFlight) > 0 {
		first := viewer.Event{Table: s.InFlight[0].Table, ID: s.InFlight[0].Event}
		add(theme.Warning, []string{"In flight when the recording ended: " + strings.Join(s.DescribeInFlight(), "; ") + "."},
			widgets.NewButton("Show", theme.IconTable, func() { c.ShowInTable(first) }).WithTip("Show the first of them"))
	}
	if s.Dropped > 0 {
		add(theme.Warning, []string{s.DescribeDropped()})
	}
	add(theme.Accent, append([]string{s.shown.DescribeUnrecorded()}, s.Notices...))
	return all
}
