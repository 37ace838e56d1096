// Package scene is the view of a capture's acceleration structures: a picture of one build's world that can be turned
// and clicked, the facts of what is selected, and tables that share that selection.
package scene

import (
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis"
	"tracedeck/capture/analysis/scene"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for a capture with acceleration structures.
var View = viewer.View{
	Title: "Scene", Icon: theme.IconScene, Table: trace.AccelStructs.Name(), Supports: viewer.HasRows(trace.AccelBuilds),
	Open: func(c *viewer.Capture) viewer.Pane {
		return viewer.Load(c, "Reading the scene…",
			func(ctx context.Context) (*view, error) { return read(ctx, c) }, (*view).open)
	},
}

// choice is what is selected: nothing, a structure with all its instances, or one of those.
type choice struct {
	structure *scene.Structure
	instance  int // or -1
	part      int // or -1
}

var nothing = choice{nil, -1, -1}

func (c choice) holds(w *scene.World, instance int) bool {
	if c.instance >= 0 {
		return instance == c.instance
	}
	use := w.Instances[instance].Use
	return use != nil && use.Structure == c.structure
}

type view struct {
	*scene.Model
	capture  *viewer.Capture
	launches []trace.Dispatch
	findings []analysis.Finding
	main     *scene.Build
	stage    *stage
	chosen   choice

	viewport *viewport
	details  *grid.Table
	lists    []*list
	tabs     *widgets.TabBar
	body     *fyne.Container
	status   *widgets.Label
	back     *widgets.Button
	caveat   *widgets.Banner
	staging  widgets.Latest[*stage]
}

// read runs in the background.
func read(ctx context.Context, c *viewer.Capture) (v *view, err error) {
	v = &view{capture: c, chosen: nothing}
	v.Model, err = scene.Load(c.Trace)
	if err != nil {
		return nil, err
	}
	v.main = v.Main()
	if v.main == nil {
		return nil, scene.ErrNoScene
	}
	v.launches, err = scene.Launches(c.Trace)
	if err != nil {
		return nil, err
	}
	summary, err := analysis.Summarize(c.Trace)
	if err != nil {
		return nil, err
	}
	v.findings = slices.DeleteFunc(summary.Findings, func(f analysis.Finding) bool {
		return len(f.Events) == 0 || f.Events[0].Table != trace.AccelStructs.Name()
	})
	v.stage, err = v.prepare(ctx, v.main)
	return v, err
}

func (v *view) open() viewer.Pane {
	v.viewport = newViewport(v)
	v.details = newDetails()
	v.body = container.NewStack()
	v.caveat = widgets.NewBanner(theme.Warning, "")
	v.tabs = widgets.NewTabBar(func(index int) {
		v.body.Objects = []fyne.CanvasObject{v.lists[index].object}
		v.body.Refresh()
	})
	for _, l := range v.newLists() {
		v.lists = append(v.lists, l)
		v.tabs.Add(l.title, nil)
	}
	controls := v.newControls()
	v.tabs.Select(0)
	v.setStage(v.stage, true)
	top := widgets.SplitColumns(0.73, widgets.Surface(v.viewport), widgets.Surface(v.details))
	split := widgets.SplitRows(0.6, top, widgets.Rows(theme.Padding, 1, v.tabs.Object, v.body))
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Rows(theme.Padding, 2, controls, v.caveat, split)),
		Reveal: func() {
			if event := v.capture.Selection().Event; event.Table == trace.AccelStructs.Name() {
				v.tabs.Select(0)
				v.chooseStructure(v.structure(event.ID), nil)
			}
		},
		Closed: func() {
			v.staging.Cancel()
			v.viewport.stop()
		},
	}
}

func (v *view) newControls() fyne.CanvasObject {
	p := v.viewport
	colouring := widget.NewSelect([]string{
		"By instance", "By structure", "By flags", "By triangle density", "By overlap", "By traversal cost",
	}, nil)
	colouring.SetSelectedIndex(int(p.by))
	colouring.OnChanged = func(string) {
		p.by = scene.Colouring(colouring.SelectedIndex())
		p.refine()
	}
	axes := []scene.Vec{{Y: 1}, {Z: 1}, {Y: -1}, {X: 1}}
	up := widget.NewSelect([]string{"Y up", "Z up", "Y down", "X up"}, nil)
	up.SetSelectedIndex(0)
	up.OnChanged = func(string) {
		p.camera.Up = axes[up.SelectedIndex()]
		p.fit(v.stage.Bounds)
	}
	boxes := widget.NewCheck("Bounding boxes", func(on bool) {
		p.boxes = on
		p.refine()
	})
	fit := widgets.IconButton(theme.IconZoomFit, "Fit the selection, or everything", v.fitChosen)
	v.back = widgets.NewButton("Whole scene", theme.IconHome, func() { v.show(v.main) })
	v.status = widgets.Muted("").Truncated().Aligned(fyne.TextAlignTrailing)
	return widgets.Columns(theme.Padding, 5, widgets.Sized(170, 0, colouring),
		widgets.Sized(100, 0, up), boxes, fit, v.back, v.status)
}

func (v *view) structure(id trace.ID) *scene.Structure {
	if i := slices.IndexFunc(v.Structures, func(s *scene.Structure) bool { return s.ID == id }); i >= 0 {
		return v.Structures[i]
	}
	return nil
}

// show puts another build's world on the stage. The camera stays while the structure does.
func (v *view) show(b *scene.Build) {
	v.status.SetText("Reading " + units.Printable(b.Label()) + "…")
	v.staging.Run(func(ctx context.Context) (*stage, error) { return v.prepare(ctx, b) }, func(s *stage, err error) {
		if err != nil {
			v.capture.Host.Fail("Cannot show "+units.Printable(b.Label()), err)
			s = v.stage
		}
		v.setStage(s, s.Build.Structure != v.stage.Build.Structure)
	})
}

func (v *view) setStage(s *stage, refit bool) {
	v.stage = s
	v.status.SetText(fmt.Sprintf("%s: %s", units.Printable(s.Build.Label()), s.Describe()))
	v.caveat.Set(theme.Warning, s.caveat)
	widgets.SetEnabled(v.back, s.Build != v.main)
	for i, l := range v.lists {
		l.set(s.listings[i])
	}
	v.choose(nothing, v.lists[v.tabs.Selected()])
	if refit {
		v.viewport.fit(s.Bounds)
	}
}

// choose selects something in the picture and in every list but the one that it came from.
func (v *view) choose(c choice, from *list) {
	v.chosen = c
	for _, l := range v.lists {
		if l != from && l.find != nil {
			l.mark(l.find(c))
		}
	}
	rows := v.facts()
	v.details.SetRows(len(rows), func(i int) grid.Row { return rows[i] })
	v.viewport.refine()
}

func (v *view) chooseStructure(s *scene.Structure, from *list) { v.choose(choice{s, -1, -1}, from) }

func (v *view) chooseInstance(instance, part int, from *list) {
	c := choice{nil, instance, part}
	if use := v.stage.Instances[instance].Use; use != nil {
		c.structure = use.Structure
	}
	v.choose(c, from)
}

// chosenBox is around the active instances that are selected.
func (v *view) chosenBox() scene.Box {
	box := scene.NoBox
	for i := 0; v.chosen != nothing && i < len(v.stage.Instances); i++ {
		if v.chosen.holds(v.stage.World, i) {
			box = box.Join(v.stage.Instances[i].Box)
		}
	}
	return box
}

func (v *view) fitChosen() {
	if box := v.chosenBox(); !box.Empty() {
		v.viewport.fit(box)
	} else {
		v.viewport.fit(v.stage.Bounds)
	}
}
