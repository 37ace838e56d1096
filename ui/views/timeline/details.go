package timeline

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/analysis/readings"
	"tracedeck/capture/report"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer/details"
)

// guide fills the panel while nothing is selected.
var guide = details.Facts{Name: "Click an event for its details", Fields: []details.Field{
	{Name: "Zoom", Value: "Wheel, or W and S"},
	{Name: "Pan", Value: "Drag, or A and D"},
	{Name: "Measure and filter", Value: "Shift+drag, or the ruler"},
	{Name: "Fit the selection", Value: "F, or double-click"},
	{Name: "Show everything", Value: "Home"},
	{Name: "Scroll the lanes", Value: "Ctrl+wheel, Up and Down"},
	{Name: "Step along a row", Value: "Left and Right"},
	{Name: "Range of the event", Value: "M"},
	{Name: "Clear the selection", Value: "Escape"},
}}

func (v *view) showDetails() {
	w, event := v.lanes, v.capture.Selection().Event
	zoom := details.Action("Zoom", theme.IconZoomIn, w.fit)
	switch {
	case event.ID != 0 && v.found.facts.Event != event:
		// What is on show stays until the facts have been read, which avoids a flash.
	case event.ID != 0:
		v.details.Show(v.found.facts, v.eventActions(zoom)...)
	case w.selected.Lane != nil:
		e := w.selected.Event()
		facts := details.Facts{Name: fullName(w.index.Text(e.Label), w.selected.Lane, e), Kind: w.selected.Lane.Title}
		facts.AddTimes(e.StartNS, e.EndNS)
		v.details.Show(facts, zoom)
	case !w.measured.Empty():
		v.details.Show(v.rangeFacts(), append([]fyne.CanvasObject{zoom}, v.rangeActions()...)...)
	default:
		v.details.Show(guide)
	}
}

func (v *view) eventActions(zoom fyne.CanvasObject) (actions []fyne.CanvasObject) {
	f := v.found
	if f.place.Lane != nil {
		actions = append(actions, zoom)
	}
	if f.call.Lane != nil {
		return append(actions, details.Action("Go to its call", theme.IconCalls, func() { v.goTo(f.call) }))
	}
	if len(f.arrows) > 0 {
		return append(actions, details.Action("Go to its work", theme.IconKernels, func() { v.goTo(f.arrows[0].to) }))
	}
	return actions
}

var listedTables = []string{trace.Dispatches.Name(), trace.Transfers.Name(), trace.Calls.Name()}

// rangeFacts says how much of the selected range each lane of work or calls was busy.
func (v *view) rangeFacts() details.Facts {
	const mostLanes = 24
	r := v.lanes.measured
	facts := details.Facts{Name: "Selected range", Kind: "the tables show only this time"}
	facts.AddTimes(r.StartNS, r.EndNS)
	var picture lanes.Picture
	for _, lane := range v.lanes.index.Lanes {
		if !slices.Contains(listedTables, lane.Table) || len(facts.Fields) > mostLanes {
			continue
		}
		lane.Rows[0].Scan(lanes.Window{StartNS: float64(r.StartNS), EndNS: float64(r.EndNS), Columns: 1}, nil, &picture)
		if column := picture.Columns[0]; column.Busy > 0 {
			busy := int64(float64(column.Busy)*float64(r.EndNS-r.StartNS) + 0.5)
			track, _, _ := strings.Cut(lane.Track.Title, " · ")
			text := units.Percent(float64(column.Busy)) + " " + strings.ToLower(lane.Title) + ", " + units.Duration(busy)
			if len(lane.Rows) > 1 { // overlapping work in the rows below may cover more
				text = "≥ " + text
			}
			facts.Add(track, text)
		}
	}
	var energy []string
	for _, e := range v.lanes.index.Sensors.Energy(readings.Range(r)) {
		energy = append(energy, units.Printable(e.Device)+": "+report.DescribeEnergy(e, r.EndNS-r.StartNS))
	}
	if energy != nil {
		facts.Fields = append(facts.Fields, details.Field{Name: "Energy", Value: strings.Join(energy, "; "), Long: true})
	}
	return facts
}

func (v *view) rangeActions() (actions []fyne.CanvasObject) {
	for _, table := range listedTables {
		if title := v.capture.ViewOf(table); title != "" {
			actions = append(actions, details.Action("Show in "+title, theme.IconTable, func() { v.capture.Show(title) }))
		}
	}
	return actions
}
