package buffers

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/kernel/saved"
	"tracedeck/internal/units"
	"tracedeck/ui/grid"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

var filters = []saved.Filter{saved.All, saved.Changed, saved.NaNs}

// contents shows one argument.
type contents struct {
	host     host.Host
	object   fyne.CanvasObject
	dispatch *saved.Dispatch
	argument *saved.Argument
	shown    reading
	reading  widgets.Latest[reading]

	tabs                 *widgets.TabBar
	kind, filter, moment *widget.Select
	width                *widgets.Entry
	marks                *widget.Check
	forValues, forImage  fyne.CanvasObject
	bar                  *fyne.Container
	export               *widgets.Button
	summary              *widgets.Label
	table                *grid.Table
	picture              *picture
}

// reading is an argument's contents as the controls ask for them.
type reading struct {
	saved.Contents
	of *saved.Argument
	// kept lists the elements that pass the filter, unless all do.
	kept    []uint32
	count   int
	summary string
	picture *saved.Picture
}

func newContents(h host.Host) *contents {
	c := &contents{host: h, summary: widgets.Muted("").Truncated(), picture: newPicture(), table: grid.New(
		grid.Column{Title: "Index", Width: 90, Numeric: true, Unsorted: true},
		grid.Column{Title: "Before", Grow: true, Numeric: true, Mono: true, Unsorted: true},
		grid.Column{Title: "After", Grow: true, Numeric: true, Mono: true, Unsorted: true},
		grid.Column{Title: "", Width: 130, Unsorted: true})}
	choice := func(options ...string) *widget.Select {
		s := widget.NewSelect(options, nil)
		s.SetSelectedIndex(0)
		s.OnChanged = func(string) { c.read() }
		return s
	}
	var types []string
	for _, lanes := range []string{"", "2", "4"} {
		for _, scalar := range saved.Scalars {
			types = append(types, scalar.Name+lanes)
		}
	}
	c.kind = choice(append([]string{"As declared"}, types...)...)
	c.filter = choice("All elements", "Changed", "NaN")
	c.moment = choice("After", "Before")
	c.width = widgets.NewEntry("Width", func(string) { c.read() })
	c.marks = widget.NewCheck("Mark changes", func(bool) { c.read() })
	c.forValues = widgets.Sized(130, 0, c.filter)
	c.forImage = widgets.Columns(theme.Padding, -1, c.moment, widgets.Sized(70, 0, c.width), c.marks)
	c.export = widgets.MenuButton("Save", theme.IconSave, func() []*fyne.MenuItem {
		return []*fyne.MenuItem{
			fyne.NewMenuItem("After, as .npy…", func() { c.save(false, ".npy") }),
			fyne.NewMenuItem("Before, as .npy…", func() { c.save(true, ".npy") }),
			fyne.NewMenuItem("After, as .png…", func() { c.save(false, ".png") }),
			fyne.NewMenuItem("Before, as .png…", func() { c.save(true, ".png") }),
		}
	})
	c.tabs = widgets.NewTabBar(func(index int) {
		for object, tab := range map[fyne.CanvasObject]int{c.table: 0, c.forValues: 0, c.picture: 1, c.forImage: 1} {
			widgets.SetVisible(object, tab == index)
		}
		c.bar.Refresh()
	})
	c.tabs.Add("Values", nil)
	c.tabs.Add("Image", nil)
	c.picture.onTap = func(index int) {
		if c.shown.kept == nil {
			c.tabs.Select(0)
			c.table.Select(index)
		}
	}
	c.bar = widgets.Columns(theme.Padding, 0, c.tabs.Object, c.forValues, c.forImage,
		widgets.WithTip(widgets.Sized(130, 0, c.kind), "The type to read the bytes as"), c.export)
	c.tabs.Select(0)
	c.object = widgets.Rows(theme.Padding, 1, c.bar, widgets.Surface(container.NewStack(c.table, c.picture)), c.summary)
	return c
}

func (c *contents) show(d *saved.Dispatch, a *saved.Argument) {
	if c.argument != nil && (c.argument.Name != a.Name || c.dispatch.Kernel != d.Kernel) {
		c.kind.Selected = c.kind.Options[0]
		c.kind.Refresh()
		c.width.Load("")
		c.table.ScrollTo(0)
	}
	c.dispatch, c.argument = d, a
	c.read()
}

func (c *contents) explain(text string) {
	c.reading.Cancel()
	c.shown = reading{}
	c.table.Empty = text
	c.picture.empty = text
	c.table.SetRows(0, nil)
	c.picture.set(nil)
	c.summary.SetText("")
	c.export.Disable()
}

func (c *contents) read() {
	if c.argument == nil {
		return
	}
	d, a, last := c.dispatch, c.argument, c.shown
	layout, mistake := saved.ParseType(c.kind.Selected)
	if mistake != nil {
		layout = a.Layout()
	}
	if width, _ := strconv.Atoi(strings.TrimSpace(c.width.Text)); width > 0 {
		layout.Width = width
	}
	filter := filters[c.filter.SelectedIndex()]
	before := c.moment.SelectedIndex() == 1
	marks := c.marks.Checked
	c.reading.Run(func(context.Context) (r reading, err error) {
		r.of, r.Contents = a, last.Contents
		if last.of != a {
			r.Contents, err = d.Read(a)
		}
		if err == nil {
			r.Contents = r.As(layout)
			r.prepare(d, filter, before, marks)
		}
		return r, err
	}, func(r reading, err error) {
		if err != nil {
			c.explain(err.Error())
			return
		}
		c.shown = r
		c.table.Empty = "No element is like that"
		c.picture.empty = "There is no whole element of this type"
		c.table.SetRows(r.count, r.row)
		c.picture.set(r.picture)
		c.summary.SetText(r.summary)
		c.export.Enable()
	})
}

func (r *reading) prepare(d *saved.Dispatch, filter saved.Filter, before, marks bool) {
	r.count = r.Before.Elements()
	if filter != saved.All {
		r.kept = []uint32{}
		for i := range r.count {
			if r.Keeps(filter, i) {
				r.kept = append(r.kept, uint32(i))
			}
		}
		r.count = len(r.kept)
	}
	pictured := r.Latest()
	if before {
		pictured = r.Before
	}
	r.picture = saved.NewPicture(pictured, d.Width(pictured))
	if marks {
		r.picture.Mark = r.Changed
	}
	least, most, nans := r.Latest().Span()
	changed := units.Count(r.Count(saved.Changed)) + " changed"
	if r.After.Data == nil {
		changed = "not known after the dispatch"
	}
	if r.Before.Class == 'f' {
		changed += " · " + units.Count(nans) + " NaN"
	}
	r.summary = fmt.Sprintf("%s of %s · %s · from %s to %s", units.Counted(int64(r.Before.Elements()), "element", "elements"),
		r.Before.TypeName(), changed, units.Quantity(least, ""), units.Quantity(most, ""))
}

func (r reading) row(index int) grid.Row {
	if r.kept != nil {
		index = int(r.kept[index])
	}
	cells := []grid.Cell{
		{Text: strconv.Itoa(index), Tone: theme.Quiet},
		{Text: r.Before.Element(index)},
		{Text: units.Missing, Tone: theme.Quiet},
		{},
	}
	var remarks []string
	if r.After.Data != nil {
		cells[2].Text = r.After.Element(index)
	}
	if r.Changed(index) {
		cells[2].Tone = theme.Accent
		cells[3].Tone = theme.Accent
		remarks = []string{"changed"}
	}
	for i, a := range []saved.Array{r.Before, r.After} {
		if a.Data != nil && a.HasNaN(index) {
			cells[1+i].Tone = theme.Bad
			cells[3].Tone = theme.Bad
			remarks = append(remarks, "NaN")
		}
	}
	cells[3].Text = strings.Join(slices.Compact(remarks), ", ")
	return grid.Row{Cells: cells}
}

func (c *contents) save(before bool, suffix string) {
	d, shown := c.dispatch, c.shown
	name := fmt.Sprintf("%s-%d", shown.of.Name, d.ID)
	if before {
		name += "-before"
	}
	name += suffix
	chooser := widgets.Chooser{Title: "Save " + shown.of.Name, Kind: widgets.NewFile, Start: name, Extensions: []string{suffix}}
	chooser.Show(c.host.Window(), func(path string) {
		widgets.Go(func() (string, error) { return path, d.Export(path, shown.Contents, before) }, func(path string, err error) {
			if err != nil {
				c.host.Fail("Cannot save "+shown.of.Name, err)
			} else {
				c.host.Notify("Saved " + path)
			}
		})
	})
}
