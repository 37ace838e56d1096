package timeline

import (
	"image/color"
	"math"
	"strconv"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
)

// looks remembers the colour and the short name of each label that has been painted.
type looks struct {
	index   *lanes.Index
	palette *theme.Palette
	colors  []color.RGBA
	names   map[lanes.Label]string
}

func (l *looks) reset(index *lanes.Index, palette *theme.Palette) {
	if l.palette != palette {
		*l = looks{index, palette, make([]color.RGBA, index.Labels()), map[lanes.Label]string{}}
	}
}

func (l *looks) color(label lanes.Label) color.RGBA {
	switch {
	case label&lanes.Failed != 0:
		return failedColor
	case label&lanes.Unfinished != 0:
		return l.palette.Series[len(l.palette.Series)-1]
	case l.colors[label].A == 0:
		l.colors[label] = l.palette.ForName(l.index.Text(label))
	}
	return l.colors[label]
}

// failedColor is redder than any colour of a name, and carries the same dark text in both themes.
var failedColor = color.RGBA{R: 0xff, G: 0x52, B: 0x52, A: 0xff}

func (l *looks) name(lane *lanes.Lane, e *lanes.Event) string {
	name, ok := l.names[e.Label]
	if !ok {
		name = units.Shorten(l.index.Text(e.Label), 72)
		l.names[e.Label] = name
	}
	return fullName(name, lane, e)
}

// fullName adds to a name what tells the event from others of that name.
func fullName(name string, lane *lanes.Lane, e *lanes.Event) string {
	switch {
	case lane.Numbered:
		return name + " " + strconv.Itoa(int(e.ID))
	case e.Label&lanes.Failed != 0:
		return name + " (failed)"
	case e.Label&lanes.Unfinished != 0:
		return name + " (unfinished)"
	}
	return name
}

func (s *Scene) drawBand(c *paint.Canvas, b band) {
	p, area := c.Palette, s.area(b)
	switch {
	case b.track == nil:
		c.Fill(area, theme.Mix(p.Surface, p.Control, 0.8))
		s.drawTitle(c, b, area.After(4), b.group.Title, paint.Style{Color: p.Text, Font: paint.Bold})
	case b.lane == nil:
		c.Fill(area, trackColor(p))
		s.drawTitle(c, b, area.After(12), b.track.Title, paint.Style{Color: p.Text})
	default:
		c.Fill(paint.Box(0, area.Bottom()-1, area.W, 1), p.Grid)
		s.drawLane(c, b)
	}
}

func trackColor(p *theme.Palette) color.RGBA { return theme.Mix(p.Surface, p.Control, 0.4) }

func (b band) folds() bool { return b.group != nil && (b.lane == nil || len(b.lane.Rows) > 1) }

func (s *Scene) drawTitle(c *paint.Canvas, b band, area paint.Rect, title string, style paint.Style) {
	if direction := paint.Down; b.folds() {
		if s.folded[b.folder] {
			direction = paint.Forward
		}
		c.Chevron(area.X+8, area.Y+area.H/2, direction, c.Palette.Muted)
	}
	c.Text(area.After(18), title, style)
}

func (s *Scene) drawLane(c *paint.Canvas, b band) {
	label := paint.Box(0, s.rowArea(b, 0).Y, gutterWidth-6, s.rowStep-1)
	if b.lane.Series != nil {
		label.H = rowHeight - 1
	}
	title, style := b.lane.Title, paint.Style{Color: c.Palette.Muted}
	switch {
	case inline(b.track):
		c.Fill(paint.Box(0, s.area(b).Y, gutterWidth-1, b.height-1), trackColor(c.Palette))
		label = label.After(12)
		title = b.track.Title
		style.Color = c.Palette.Text
	case b.track.Title == "":
		label = label.After(4)
	default:
		label = label.After(20)
	}
	s.drawTitle(c, b, label, title, style)
	if series := b.lane.Series; series != nil {
		label.Y += 17
		c.Text(label.After(18), "up to "+units.Quantity(series.Extent().Max, series.Unit),
			paint.Style{Color: c.Palette.Muted, Font: paint.Small})
	}
	defer c.Clip(s.plot())()
	if b.lane.Series != nil {
		s.drawSeries(c, b)
		return
	}
	for depth := range s.depth(b.lane) {
		if area := s.rowArea(b, depth); area.Bottom() > s.body().Y && area.Y < c.Bounds.H {
			s.drawRow(c, b.lane, b.lane.Rows[depth], area)
		}
	}
}

// window has a column for each pixel of the lanes.
func (s *Scene) window(c *paint.Canvas, span Span) lanes.Window {
	return lanes.Window{StartNS: span.StartNS, EndNS: span.EndNS, Columns: c.Pixel(s.plot().Right()) - c.Pixel(gutterWidth)}
}

// The opacity of a column that is all but empty, and of what a search or a selection leaves out.
const (
	faintest = 0x88
	dimmed   = 0x38
)

// drawRow paints each run of pixel columns that events touch, and then gives the wide events edges and names.
func (s *Scene) drawRow(c *paint.Canvas, lane *lanes.Lane, row *lanes.Row, area paint.Rect) {
	row.Scan(s.window(c, s.Span), s.marks, &s.picture)
	columns, dimming := s.picture.Columns, s.marks.Covers(row)
	for x := 0; x < len(columns); x++ {
		first := x
		for x < len(columns) && !columns[x].Empty() {
			x++
		}
		if x == first {
			continue
		}
		s.shade(columns[first:x], dimming, c.Palette.Surface)
		// An event with room around it gets a second pixel, so that it is easy to see and to hit.
		if x-first == 1 && x+2 < len(columns) && columns[x+1].Empty() && columns[x+2].Empty() {
			s.stripes = append(s.stripes, s.stripes[0])
		}
		c.Stripes(paint.Box(float32(c.Pixel(area.X)+first)/c.Scale, area.Y, float32(len(s.stripes))/c.Scale, area.H), s.stripes)
	}
	for _, index := range s.picture.Wide {
		s.drawEvent(c, lane, row.At(index), area, dimming && !s.marks.Has(row, index))
	}
}

// shade colours a run of columns, each the stronger the busier it is. What stands alone, is marked or went wrong has
// its full colour however short it is.
func (s *Scene) shade(run []lanes.Column, dimming bool, ground color.RGBA) {
	s.stripes = s.stripes[:0]
	for _, column := range run {
		alpha := faintest + uint8((0xff-faintest)*min(column.Busy+0.01, 1))
		if dimming && !column.Marked {
			alpha = dimmed
		} else if len(run) <= 2 || column.Marked || column.Label != column.Label.Name() {
			alpha = 0xff
		}
		s.stripes = append(s.stripes, paint.Over(ground, s.looks.color(column.Label), alpha))
	}
}

func (s *Scene) drawEvent(c *paint.Canvas, lane *lanes.Lane, e *lanes.Event, area paint.Rect, dim bool) {
	left, right := s.x(e.StartNS), s.x(e.EndNS)
	lastColumn := float32(math.Ceil(float64(right*c.Scale))-1) / c.Scale
	c.Tint(paint.Box(lastColumn, area.Y, 1/c.Scale, area.H), c.Palette.Surface, 0xb0)
	left, right = max(left, area.X), min(right, area.Right())
	room := paint.Box(left, area.Y, right-left, area.H).Inset(4, 0)
	if room.W < 26 {
		return
	}
	style := paint.Style{Color: c.Palette.OnSeries, Font: paint.Small}
	if s.rowStep > theme.RowHeight+2 {
		style.Font = paint.Regular
	}
	if dim {
		style.Color = c.Palette.Muted
	}
	room = room.After(c.Text(room, s.looks.name(lane, e), style) + 8)
	if room.W > 48 && e.Label&lanes.Unfinished == 0 {
		if !dim {
			style.Color = paint.Over(style.Color, s.looks.color(e.Label), 0x48)
		}
		c.Text(room, units.Duration(e.EndNS-e.StartNS), style)
	}
}

// drawSeries fills from zero up to a column's least value, and draws a line from there to its greatest.
func (s *Scene) drawSeries(c *paint.Canvas, b band) {
	series, p := b.lane.Series, c.Palette
	area := paint.Box(gutterWidth, s.area(b).Y, s.plot().W, b.height).Inset(0, lanePadding+1)
	all := series.Extent()
	lo, hi := min(all.Min, 0), max(all.Max, 0)
	y := func(value float64) float32 { return area.Bottom() - area.H*float32((value-lo)/max(hi-lo, 1e-300)) }
	ink := p.ForName(b.lane.Title)
	fill := theme.Mix(p.Surface, ink, 0.3)
	s.extents = series.Scan(s.window(c, s.Span), s.extents)
	for x := 0; x < len(s.extents); {
		column, first := s.extents[x], x
		for x < len(s.extents) && s.extents[x] == column {
			x++
		}
		if column.Empty() {
			continue
		}
		left := area.X + float32(first)/c.Scale
		width := float32(x-first) / c.Scale
		top := y(column.Max)
		bottom := y(column.Min)
		c.Fill(paint.Box(left, min(top, y(0)), width, max(bottom, y(0))-min(top, y(0))), fill)
		c.Fill(paint.Box(left, top-0.5, width, bottom-top+1.5), ink)
	}
}

func (s *Scene) drawSelection(c *paint.Canvas) {
	p := c.Palette
	if !s.measured.Empty() {
		left, right := s.x(s.measured.StartNS), s.x(s.measured.EndNS)
		c.Tint(paint.Box(left, 0, right-left, c.Bounds.H), p.Accent, 0x24)
		c.Fill(paint.Box(left, 0, 1, c.Bounds.H), p.Accent)
		c.Fill(paint.Box(right-1, 0, 1, c.Bounds.H), p.Accent)
	}
	for _, a := range s.arrows {
		from, shown := s.box(a.from)
		if to, ok := s.box(a.to); ok && shown {
			c.Frame(from.Inset(-1, -1), 1, p.Text)
			c.Frame(to.Inset(-1, -1), 1, p.Text)
			s.drawArrow(c, a, from, to)
		}
	}
	if box, ok := s.box(s.selected); ok {
		c.Frame(box.Inset(-2, -2), 2, p.Text)
	}
}

// drawArrow curves from the start of a call to the start of its work, and arrives upright.
func (s *Scene) drawArrow(c *paint.Canvas, a arrow, from, to paint.Rect) {
	start := fyne.NewPos(s.x(a.from.Event().StartNS), from.Y-1)
	end := fyne.NewPos(to.X, to.Bottom()+2)
	way := float32(-1)
	if to.Y > from.Y {
		start.Y, end.Y, way = from.Bottom()+1, to.Y-2, 1
	}
	const steps, head = 32, 6
	path, bend := []fyne.Position{start}, (start.Y+end.Y)/2
	for i := 1; i <= steps; i++ {
		t := float32(i) / steps
		u := 1 - t
		path = append(path, fyne.NewPos(start.X+(end.X-start.X)*t*t*(3-2*t), u*u*u*start.Y+3*u*t*bend+t*t*t*(end.Y-way*head)))
	}
	path = append(path, end, end.AddXY(-head*0.6, -way*head), end, end.AddXY(head*0.6, -way*head))
	// A rim of the background keeps the line apart from the events that it crosses.
	for _, stroke := range []struct {
		width float32
		ink   color.RGBA
	}{{3.5, c.Palette.Surface}, {1.5, c.Palette.Text}} {
		for i := range path[1:] {
			c.Line(path[i], path[i+1], stroke.width, stroke.ink)
		}
	}
}
