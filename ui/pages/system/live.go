package system

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/app"
	"tracedeck/capture/report"
	"tracedeck/capture/sources/sensors"
	"tracedeck/capture/sources/sensors/meter"
	"tracedeck/capture/trace/sensor"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const (
	liveInterval = 500 * time.Millisecond
	liveSamples  = 120
	tileWidth    = 160
	tileHeight   = 52
)

// live is the card of the sensors. It samples only while the page is on show, so as not to disturb a capture.
type live struct {
	app     *app.App
	object  fyne.CanvasObject
	devices *fyne.Container
	board   meter.Board
	tiles   []*tile
	stop    func() // nil while it is not sampling
}

func newLive(a *app.App) *live {
	l := &live{app: a, devices: widgets.Column(0, widgets.Muted("Reading the sensors…")), board: meter.Board{Keep: liveSamples}}
	l.object = widgets.Card("Now", l.devices, widgets.Muted("the last minute"),
		widgets.CopyButton("Copy the command for these readings", func() string {
			return "tracedeck sensors --every " + liveInterval.String()
		}))
	return l
}

// start samples until page is hidden or halt is called.
func (l *live) start(page fyne.CanvasObject) {
	if l.stop != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.stop = cancel
	widgets.Go(func() (*meter.Sampler, error) {
		sampler := sensors.Watch(l.app.Machine(), 0, liveInterval)
		context.AfterFunc(ctx, sampler.Stop)
		return sampler, nil
	}, func(sampler *meter.Sampler, _ error) {
		if ctx.Err() != nil {
			return
		}
		l.board.Gauges = nil
		stopTimer := widgets.Every(liveInterval, func() {
			if !page.Visible() {
				l.halt()
				return
			}
			l.board.Update(sampler)
			if l.show() {
				page.Refresh()
			}
		})
		l.stop = func() { stopTimer(); cancel() }
	})
}

func (l *live) halt() {
	if l.stop != nil {
		l.stop()
		l.stop = nil
	}
}

// show reports whether the tiles are others than before. Throttling gets one once it has happened.
func (l *live) show() (changed bool) {
	gauges := slices.DeleteFunc(slices.Clone(l.board.Gauges), func(g *meter.Gauge) bool {
		return g.IsFlag() && !slices.Contains(g.Values, 1)
	})
	if slices.EqualFunc(gauges, l.tiles, func(g *meter.Gauge, t *tile) bool { return g == t.gauge }) {
		for _, t := range l.tiles {
			t.Refresh()
		}
		return false
	}
	l.tiles, l.devices.Objects = nil, nil
	var row *fyne.Container
	for i, g := range gauges {
		first, caption := i == 0 || g.Device != gauges[i-1].Device, g.Name
		if i > 0 && first && (i+1 == len(gauges) || g.Device != gauges[i+1].Device) &&
			strings.Contains(g.Device, sensor.CPU+" ") {
			caption = g.Device // a package has only its power, and joins the CPU's row
		} else if first {
			row = container.NewGridWrap(fyne.NewSize(tileWidth, tileHeight))
			l.devices.Objects = append(l.devices.Objects, widgets.Muted(units.Printable(g.Device)).Truncated(),
				widgets.Inset(theme.TextInset, 0, row))
		}
		l.tiles = append(l.tiles, newTile(g, caption))
		row.Add(l.tiles[i])
	}
	l.devices.Refresh() // a grid knows its rows only once it has its width
	return true
}

// tile shows a sensor's latest value over its recent past.
type tile struct {
	paint.Sheet
	gauge   *meter.Gauge
	caption string
}

func newTile(g *meter.Gauge, caption string) *tile {
	t := &tile{gauge: g, caption: caption}
	t.Draw = t.draw
	t.ExtendBaseWidget(t)
	return t
}

func (t *tile) draw(c *paint.Canvas) {
	g, p := t.gauge, c.Palette
	c.Fill(c.Bounds, p.Stripe)
	c.Frame(c.Bounds, 1, p.Grid)
	caption, ink := paint.Box(6, 1, c.Bounds.W-12, 22), p.ForName(g.Name)
	if g.IsFlag() {
		ink = p.Warning
	}
	caption.W -= c.Text(caption, report.SensorValue(g.Sensor, g.Now()),
		paint.Style{Color: p.Text, Font: paint.Bold, Align: fyne.TextAlignTrailing}) + 4
	c.Text(caption, t.caption, paint.Style{Color: p.Muted, Font: paint.Small})

	top := math.SmallestNonzeroFloat64
	if g.Unit == sensor.Percent {
		top = 100
	}
	for _, value := range g.Values {
		if value > top {
			top = value
		}
	}
	plot := paint.Box(1, 25, c.Bounds.W-2, c.Bounds.H-26)
	step := plot.W / liveSamples
	for i, value := range g.Values {
		if value >= 0 {
			height := max(1, plot.H*float32(value/top))
			bar := paint.Box(plot.Right()-step*float32(len(g.Values)-i), plot.Bottom()-height, step, height)
			c.Fill(bar, theme.Mix(p.Stripe, ink, 0.3))
			bar.H = min(height, 1.5)
			c.Fill(bar, ink)
		}
	}
}
