package html

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/lanes"
	"tracedeck/capture/formats/emit"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

const (
	// namedColours is how many of the longest-running kernels have a colour and a histogram of their own.
	namedColours    = 6
	timelineColumns = 1000
	maxLanes        = 24
	maxDepth        = 4
	rowPixels       = 18
	histogramBins   = 40
)

// coloursOf gives the style classes of the top kernels, by name.
func coloursOf(kernels []analysis.Stat) map[string]string {
	colours := map[string]string{}
	for _, k := range kernels {
		if len(colours) < namedColours && k.Timed > 0 && colours[k.Name] == "" {
			colours[k.Name] = fmt.Sprint("c", len(colours))
		}
	}
	return colours
}

// timeline is one or two views of the same lanes.
type timeline struct {
	Views  []timelineView
	Legend []shape
}

type timelineView struct {
	Title string
	Ticks []string
	Lanes []lane
}

type lane struct {
	Owner, Title string
	Height       int
	Shapes       []shape
}

// shape is a rectangle of a chart, in that chart's own units: on the timeline, percent across and pixels down.
type shape struct {
	X, Y, Width, Height float64
	Class, Name         string
}

func drawTimeline(j *emit.Job, p *page, colours map[string]string) (*timeline, error) {
	index, err := lanes.BuildBrief(j.Context, j.Trace)
	if err != nil || index.Events == 0 {
		return nil, err
	}
	// Devices come first, so that the limit on lanes cuts host threads.
	var devices, hosts []*lanes.Lane
	for _, l := range index.Lanes {
		if len(l.Rows) > 0 && l.Track.Device {
			devices = append(devices, l)
		} else if len(l.Rows) > 0 {
			hosts = append(hosts, l)
		}
	}
	shown := first(p, append(devices, hosts...), maxLanes, "lanes of the timeline")
	whole := lanes.Window{StartNS: float64(index.StartNS), EndNS: float64(max(index.EndNS, index.StartNS+1)), Columns: timelineColumns}
	chart := &timeline{Views: []timelineView{drawView("The whole capture", index, shown, whole, colours)}}
	closer, err := busiest(j)
	if span := closer.EndNS - closer.StartNS; span > 0 && span < (whole.EndNS-whole.StartNS)/2 {
		chart.Views = append(chart.Views, drawView("Where the dispatches are closest together", index, shown, closer, colours))
	}
	for _, name := range slices.SortedFunc(maps.Keys(colours), func(x, y string) int { return strings.Compare(colours[x], colours[y]) }) {
		chart.Legend = append(chart.Legend, shape{Class: colours[name], Name: name})
	}
	for _, class := range []string{"dispatches", "transfers", "calls", "markers"} {
		if slices.ContainsFunc(chart.Views[0].Lanes, func(l lane) bool {
			return slices.ContainsFunc(l.Shapes, func(s shape) bool { return s.Class == class })
		}) {
			chart.Legend = append(chart.Legend, shape{Class: class, Name: strings.Replace(class, "dispatches", "other kernels", 1)})
		}
	}
	return chart, err
}

// busiest returns the shortest stretch with enough dispatches to show their pattern and few enough to tell them apart.
// Start-up often takes most of a run, and leaves them a few pixels of the whole.
func busiest(j *emit.Job) (lanes.Window, error) {
	const fewest, most = 8, 60
	rows, err := trace.Dispatches.Count(j.Trace)
	j.Expect(rows)
	var spans [][2]int64
	err = errors.Join(err, emit.Each(j, trace.Dispatches, func(d *trace.Dispatch) {
		if trace.Duration(d.StartNS, d.EndNS) >= 0 {
			spans = append(spans, [2]int64{d.StartNS, d.EndNS})
		}
	}, "start_ns", "end_ns"))
	slices.SortFunc(spans, func(x, y [2]int64) int { return cmp.Compare(x[0], y[0]) })
	count, shortest := min(max(len(spans)/2, fewest), most, len(spans)), lanes.Window{EndNS: math.Inf(1), Columns: timelineColumns}
	for i := 0; count > 0 && i+count <= len(spans); i++ {
		if startNS, endNS := float64(spans[i][0]), float64(spans[i+count-1][1]); endNS-startNS < shortest.EndNS-shortest.StartNS {
			shortest.StartNS, shortest.EndNS = startNS, endNS
		}
	}
	return shortest, err
}

func drawView(title string, index *lanes.Index, shown []*lanes.Lane, w lanes.Window, colours map[string]string) timelineView {
	const ticks = 4
	view := timelineView{Title: title, Ticks: []string{units.Duration(int64(w.StartNS))}}
	for i := 1; i <= ticks; i++ {
		view.Ticks = append(view.Ticks, "+"+units.Duration(int64((w.EndNS-w.StartNS)*float64(i)/ticks)))
	}
	var picture lanes.Picture
	for _, l := range shown {
		drawn := lane{Owner: l.Track.Title, Title: l.Title}
		if len(index.Groups) > 1 {
			drawn.Owner = strings.TrimSpace(l.Group.Title + " " + drawn.Owner)
		}
		for depth, row := range l.Rows[:min(len(l.Rows), maxDepth)] {
			row.Scan(w, nil, &picture)
			for _, s := range runsOf(index, row, w, &picture) {
				s.Y, s.Class = float64(depth*rowPixels), l.Table
				if l.Table == trace.Dispatches.Name() && colours[s.Name] != "" {
					s.Class = colours[s.Name]
				}
				s.X, s.Width = 100*s.X/timelineColumns, 100*s.Width/timelineColumns
				drawn.Shapes = append(drawn.Shapes, s)
				drawn.Height = (depth + 1) * rowPixels
			}
		}
		if drawn.Height > 0 {
			view.Lanes = append(view.Lanes, drawn)
		}
	}
	return view
}

// runsOf joins neighbouring columns that show the same name, and leaves a gap before an event that is wide enough
// to tell from the one before.
func runsOf(index *lanes.Index, row *lanes.Row, w lanes.Window, picture *lanes.Picture) (shapes []shape) {
	var starts [timelineColumns]bool
	for _, i := range picture.Wide {
		if x := int((float64(row.At(i).StartNS) - w.StartNS) / (w.EndNS - w.StartNS) * timelineColumns); x > 0 && x < timelineColumns {
			starts[x] = true
		}
	}
	for x, column := range picture.Columns {
		name, last := index.Text(column.Label), len(shapes)-1
		switch continues := last >= 0 && shapes[last].Name == name && shapes[last].X+shapes[last].Width == float64(x); {
		case column.Empty(), continues && starts[x]:
		case continues:
			shapes[last].Width++
		default:
			shapes = append(shapes, shape{X: float64(x), Width: 1, Name: name})
		}
	}
	return shapes
}

// histogram counts the durations of one kernel.
type histogram struct {
	analysis.Stat
	Class       string
	Logarithmic bool
	Bars        []shape

	counts [histogramBins]int64
}

func (h *histogram) scale(ns int64) float64 {
	if h.Logarithmic {
		return math.Log(float64(ns))
	}
	return float64(ns)
}

// edge returns the duration at which a bin starts.
func (h *histogram) edge(bin int) string {
	at := h.scale(h.MinNS) + (h.scale(h.MaxNS)-h.scale(h.MinNS))*float64(bin)/histogramBins
	if h.Logarithmic {
		at = math.Exp(at)
	}
	return units.Duration(int64(math.Round(at)))
}

func drawHistograms(j *emit.Job, kernels []analysis.Stat, colours map[string]string) (charts []*histogram, err error) {
	for _, k := range kernels {
		if colours[k.Name] != "" && k.Measured() && k.Timed > 2 && k.MaxNS > k.MinNS {
			charts = append(charts, &histogram{Stat: k, Class: colours[k.Name], Logarithmic: k.MinNS > 0 && k.MaxNS/k.MinNS >= 20})
		}
	}
	rows, err := trace.Dispatches.Count(j.Trace)
	if err != nil || charts == nil {
		return nil, err
	}
	j.Expect(rows)
	text := j.Trace.Text
	err = emit.Each(j, trace.Dispatches, func(d *trace.Dispatch) {
		ns := trace.Duration(d.StartNS, d.EndNS)
		for _, h := range charts {
			if ns >= h.MinNS && ns <= h.MaxNS && h.Name == text(d.Name) && h.API == text(d.API) && h.Timing == text(d.Timing) {
				share := (h.scale(ns) - h.scale(h.MinNS)) / (h.scale(h.MaxNS) - h.scale(h.MinNS))
				h.counts[min(max(int(share*histogramBins), 0), histogramBins-1)]++
			}
		}
	}, "name", "api", "timing", "start_ns", "end_ns")
	for _, h := range charts {
		tallest := float64(slices.Max(h.counts[:]))
		for bin, count := range h.counts {
			if count > 0 {
				height := max(math.Round(100*float64(count)/tallest), 3) // one launch among millions still shows
				name := fmt.Sprintf("%s from %s to %s", units.Counted(count, "launch", "launches"), h.edge(bin), h.edge(bin+1))
				h.Bars = append(h.Bars, shape{X: float64(bin), Y: 100 - height, Height: height, Name: name})
			}
		}
	}
	return charts, err
}
