package timeline

import (
	"image/color"
	"sort"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/lanes"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
)

// Sizes, in logical units.
const (
	gutterWidth    = 188
	overviewHeight = 38
	rulerHeight    = 24
	groupHeight    = 26
	trackHeight    = 22
	rowHeight      = 21 // at the least
	tallRowHeight  = 34
	seriesHeight   = 46
	lanePadding    = 3
)

// Beyond these numbers a lane, or a group without events, starts out folded.
const (
	manyRows  = 16
	manyLanes = 12
)

// Span is the stretch of time on show.
type Span struct{ StartNS, EndNS float64 }

func (s Span) length() float64 { return s.EndNS - s.StartNS }

// Scene paints a timeline. It holds all that a frame depends on, and knows nothing of input.
type Scene struct {
	// Span is the time from the left edge of the lanes to the right.
	Span Span

	index    *lanes.Index
	size     fyne.Size
	rowStep  float32 // from one row to the next
	scroll   float32
	bands    []band
	folded   map[folder]bool
	marks    *lanes.Marks
	selected lanes.Place
	arrows   []arrow
	measured viewer.Range

	looks    looks
	overview overview
	// Memory that frames share.
	picture lanes.Picture
	extents []lanes.Extent
	stripes []color.RGBA
}

// folder is a group, a track or a lane: whichever of the fields is the last that is set.
type folder struct {
	group *lanes.Group
	track *lanes.Track
	lane  *lanes.Lane
}

// band is a header or a lane, at a distance from the top of all.
type band struct {
	folder
	top, height float32
}

// arrow leads from a call to the work that it asked for.
type arrow struct{ from, to lanes.Place }

// NewScene returns a scene that shows all of an index.
func NewScene(index *lanes.Index) *Scene {
	s := &Scene{index: index, rowStep: rowHeight, folded: map[folder]bool{}}
	for _, lane := range index.Lanes {
		s.folded[folderOf(lane)] = len(lane.Rows) > manyRows
		if lane.Series != nil && len(lane.Group.Tracks) == 1 && len(lane.Track.Lanes) > manyLanes && len(index.Groups) > 1 {
			s.folded[folder{group: lane.Group}] = true
		}
	}
	s.Span = s.whole()
	s.arrange()
	return s
}

func folderOf(lane *lanes.Lane) folder { return folder{lane.Group, lane.Track, lane} }

// around returns a span that has the given one in its middle, with a margin of a share of it at each side.
func (s *Scene) around(startNS, endNS int64, margin float64) Span {
	room := max(float64(endNS)-float64(startNS), s.leastSpan()) * margin
	return Span{float64(startNS) - room, float64(endNS) + room}
}

func (s *Scene) whole() Span {
	span := s.around(s.index.StartNS, s.index.EndNS, 0.01)
	short := max(0, s.leastSpan()-span.length()) / 2
	return Span{span.StartNS - short, span.EndNS + short}
}

// inline reports whether a track's only lane stands for it, which halves the height of a list of threads.
func inline(track *lanes.Track) bool {
	return track.Title != "" && !track.Device && len(track.Lanes) == 1
}

func (s *Scene) depth(lane *lanes.Lane) int {
	if s.folded[folderOf(lane)] {
		return 1
	}
	return len(lane.Rows)
}

func (s *Scene) arrange() {
	s.bands = s.bands[:0]
	add := func(f folder, height float32) (open bool) {
		s.bands = append(s.bands, band{f, s.height(), height})
		return !s.folded[f]
	}
	for _, group := range s.index.Groups {
		if !add(folder{group: group}, groupHeight) {
			continue
		}
		for _, track := range group.Tracks {
			if track.Title != "" && !inline(track) && !add(folder{group: group, track: track}, trackHeight) {
				continue
			}
			for _, lane := range track.Lanes {
				if lane.Series != nil {
					add(folderOf(lane), seriesHeight)
				} else {
					add(folderOf(lane), float32(s.depth(lane))*s.rowStep+2*lanePadding)
				}
			}
		}
	}
}

// resize makes the rows taller where a capture has so few that they leave room.
func (s *Scene) resize(size fyne.Size) {
	same := size.Height == s.size.Height
	s.size = size
	if same {
		return
	}
	s.rowStep = rowHeight
	s.arrange()
	rows := 1
	for _, lane := range s.index.Lanes {
		rows += len(lane.Rows)
	}
	s.rowStep = min(rowHeight+float32(max(0, int(s.body().H-s.height())/rows)), tallRowHeight)
	s.arrange()
}

func (s *Scene) height() float32 {
	if len(s.bands) == 0 {
		return 0
	}
	return s.bands[len(s.bands)-1].top + s.bands[len(s.bands)-1].height
}

func (s *Scene) toggle(f folder) {
	s.folded[f] = !s.folded[f]
	s.arrange()
}

// unfold opens whatever hides a place.
func (s *Scene) unfold(at lanes.Place) {
	delete(s.folded, folder{group: at.Lane.Group})
	delete(s.folded, folder{group: at.Lane.Group, track: at.Lane.Track})
	if at.Depth > 0 {
		delete(s.folded, folderOf(at.Lane))
	}
	s.arrange()
}

// body is the area below the ruler, with the gutter.
func (s *Scene) body() paint.Rect {
	const top = overviewHeight + rulerHeight
	return paint.Box(0, top, s.size.Width, s.size.Height-top)
}

// plot is the area of the events.
func (s *Scene) plot() paint.Rect {
	plot := s.body().After(gutterWidth)
	plot.W = max(1, plot.W-paint.ScrollbarSize)
	return plot
}

func (s *Scene) ruler() paint.Rect {
	return paint.Box(gutterWidth, overviewHeight, s.plot().W, rulerHeight)
}
func (s *Scene) strip() paint.Rect { return paint.Box(gutterWidth, 0, s.plot().W, overviewHeight) }

func (s *Scene) scrollbar() paint.Scrollbar {
	body := s.body()
	return paint.Scrollbar{
		Track: body.After(s.plot().Right()), Offset: float64(s.scroll), Shown: float64(body.H), Total: float64(s.height()),
	}
}

func (s *Scene) scrollTo(offset float32) {
	s.scroll = float32(int(max(0, min(offset, s.height()-s.body().H))))
}

// xIn returns where a time lies in a span. A time far outside is brought near, where float32 is still exact.
func (s *Scene) xIn(span Span, ns float64) float32 {
	const far = 4
	return gutterWidth + s.plot().W*float32(min(max((ns-span.StartNS)/span.length(), -far), 1+far))
}

func (s *Scene) timeIn(span Span, x float32) float64 {
	return span.StartNS + span.length()*float64(x-gutterWidth)/float64(s.plot().W)
}

func (s *Scene) x(ns int64) float32     { return s.xIn(s.Span, float64(ns)) }
func (s *Scene) time(x float32) float64 { return s.timeIn(s.Span, x) }
func (s *Scene) nsPerUnit() float64     { return s.Span.length() / float64(s.plot().W) }

func (s *Scene) area(b band) paint.Rect {
	return paint.Box(0, s.body().Y+b.top-s.scroll, s.size.Width, b.height)
}

// bandsFrom returns the bands from the one at a height on screen downwards.
func (s *Scene) bandsFrom(y float32) []band {
	return s.bands[sort.Search(len(s.bands), func(i int) bool { return s.area(s.bands[i]).Bottom() > y }):]
}

// rowArea is where a row's events are painted.
func (s *Scene) rowArea(b band, depth int) paint.Rect {
	return paint.Box(gutterWidth, s.area(b).Y+lanePadding+float32(depth)*s.rowStep, s.plot().W, s.rowStep-1)
}

// box returns where an event is painted, which may be off screen. One that is folded away has no box.
func (s *Scene) box(at lanes.Place) (paint.Rect, bool) {
	for _, b := range s.bands {
		if b.lane != nil && b.lane == at.Lane && at.Depth < s.depth(b.lane) {
			box, e := s.rowArea(b, at.Depth), at.Event()
			box.X = s.x(e.StartNS)
			box.W = max(s.x(e.EndNS)-box.X, 1)
			return box, true
		}
	}
	return paint.Rect{}, false
}

// hit returns the band under a point, and the event there or within a few pixels.
func (s *Scene) hit(at fyne.Position) (band, lanes.Place) {
	const reach = 4
	below := s.bandsFrom(at.Y)
	if !s.body().Has(at) || len(below) == 0 {
		return band{}, lanes.Place{}
	}
	b := below[0]
	if b.lane != nil && b.lane.Series == nil && s.plot().Has(at) {
		depth := min(int((at.Y-s.rowArea(b, 0).Y)/s.rowStep), s.depth(b.lane)-1)
		if index := b.lane.Rows[depth].Nearest(int64(s.time(at.X)), int64(reach*s.nsPerUnit())); index >= 0 {
			return b, lanes.Place{Lane: b.lane, Depth: depth, Index: index}
		}
	}
	return b, lanes.Place{}
}

// Draw paints a frame.
func (s *Scene) Draw(c *paint.Canvas) {
	s.resize(fyne.NewSize(c.Bounds.W, c.Bounds.H))
	s.scrollTo(s.scroll)
	s.looks.reset(s.index, c.Palette)
	c.Fill(c.Bounds, c.Palette.Surface)
	ticks := s.ticks()
	s.drawOverview(c)
	s.drawRuler(c, ticks)

	defer c.Clip(s.body())()
	c.Fill(paint.Box(0, 0, gutterWidth, c.Bounds.H), gutterColor(c.Palette))
	c.Fill(paint.Box(gutterWidth-1, 0, 1, c.Bounds.H), c.Palette.Border)
	for _, tick := range ticks.times {
		c.Fill(paint.Box(s.x(tick), 0, 1, c.Bounds.H), c.Palette.Grid)
	}
	for _, b := range s.bandsFrom(s.body().Y) {
		if s.area(b).Y >= c.Bounds.H {
			break
		}
		s.drawBand(c, b)
	}
	s.scrollbar().Draw(c)
	c.Clip(s.plot())
	s.drawSelection(c)
}

func gutterColor(p *theme.Palette) color.RGBA { return theme.Mix(p.Surface, p.Chrome, 0.3) }
