package analyze

import (
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/kernel/chip"
	"tracedeck/internal/units"
	"tracedeck/ui/charts"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// occupancyPane says what limits a kernel, over a plot for each thing that could.
type occupancyPane struct {
	object             *fyne.Container
	verdict, agreement *widgets.Label
	plots              [3]*charts.Stairs
	row                *fyne.Container
}

func newOccupancyPane() *occupancyPane {
	p := &occupancyPane{
		verdict: widgets.NewLabel("", theme.Plain).Wrapped(), agreement: widgets.Note(""), row: container.NewGridWithColumns(3),
	}
	for i := range p.plots {
		p.plots[i] = charts.NewStairs()
		p.row.Add(p.plots[i])
	}
	p.object = widgets.Inset(theme.Padding, theme.Padding, widgets.Rows(0, 1, widgets.Tight(p.verdict, p.agreement), p.row))
	return p
}

func (p *occupancyPane) show(row *analyze.Row) {
	defer p.object.Refresh()
	widgets.SetVisible(p.row, row != nil)
	if row == nil {
		p.verdict.SetText("")
		p.agreement.SetText("Nothing compiled")
		return
	}
	p.verdict.SetText(row.Verdict())
	p.agreement.SetText(strings.TrimSpace(row.Agreement() + " " + strings.Join(row.Cautions(), " ")))
	terms := row.Build.Chip.Terms()
	titles := map[string]string{
		chip.GroupSize: terms.Group + " size", chip.Registers: "registers", chip.LocalMemory: "bytes of " + terms.LocalMemory,
	}
	for i, curve := range row.Curves() {
		var stairs []charts.Stair
		for _, step := range curve.Steps {
			stairs = append(stairs, charts.Stair(step))
		}
		plot := p.plots[i]
		plot.Title, plot.Note = "By "+titles[curve.Of], "now "+units.Count(curve.Now)
		if limit := row.Occupancy.LimitedBy; limit == curve.Of || limit == chip.GroupCount && curve.Of == chip.GroupSize {
			plot.Note += ", the limit"
		}
		plot.Set(stairs, curve.Now)
	}
}
