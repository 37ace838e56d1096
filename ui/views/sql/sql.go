// Package sql is the view that runs a query over a capture and shows its result, beside a list of the tables.
package sql

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/ui/grid"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for every capture.
var View = viewer.View{Title: "SQL", Icon: theme.IconTerminal, Open: func(c *viewer.Capture) viewer.Pane {
	return viewer.Load(c, "Listing the tables…",
		func(ctx context.Context) ([]table, error) { return listTables(ctx, c.Trace), nil },
		func(tables []table) viewer.Pane { return open(c, tables) })
}}

type view struct {
	capture   *viewer.Capture
	editor    *editor
	stop      *widgets.Button
	status    *widgets.Label
	problem   *widgets.Banner
	table     *grid.Table
	result    result
	requested widgets.Latest[result]
}

// editor is an entry in which Ctrl+Enter runs the query.
type editor struct {
	widgets.Entry
	run func()
}

func (e *editor) TypedShortcut(shortcut fyne.Shortcut) {
	custom, ok := shortcut.(*desktop.CustomShortcut)
	if ok && (custom.KeyName == fyne.KeyReturn || custom.KeyName == fyne.KeyEnter) {
		e.run()
		return
	}
	e.Entry.TypedShortcut(shortcut)
}

func open(c *viewer.Capture, tables []table) viewer.Pane {
	v := &view{capture: c, status: widgets.Muted("").Truncated(), problem: widgets.NewBanner(theme.Bad, ""), table: grid.New()}
	v.editor = &editor{run: v.run}
	v.editor.MultiLine = true
	v.editor.TextStyle.Monospace = true
	v.editor.PlaceHolder = "SELECT …"
	v.editor.Text, v.editor.Wrapping = examples[0].query, fyne.TextWrapWord
	v.editor.ExtendBaseWidget(v.editor)
	v.stop = widgets.NewButton("Stop", theme.IconStop, func() {
		v.requested.Cancel()
		v.finish("Stopped")
	})
	v.stop.Disable()
	v.table.Empty = "Run a query to see its result here"
	v.table.OnSort = v.sort
	v.table.OnActivate = v.jump

	bar := widgets.Columns(theme.Padding, 3,
		widgets.PrimaryButton("Run", theme.IconPlay, v.run).WithTip("Run the query (Ctrl+Enter)"), v.stop,
		widgets.MenuButton("Examples", theme.IconHelp, v.examples), v.status,
		widgets.IconButton(theme.IconCopy, "Copy the result", v.table.CopyAll))
	question := widgets.Inset(theme.TextInset, theme.TextInset, widgets.Rows(theme.TextInset, 0, v.editor, bar, v.problem))
	body := widgets.SplitColumns(0.17, v.tableList(tables), widgets.SplitRows(0.3, question, v.table))
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Surface(body)),
		Find:   func() { paint.Focus(v.editor) },
		Closed: v.requested.Cancel,
	}
}

func (v *view) examples() (items []*fyne.MenuItem) {
	for _, e := range examples {
		items = append(items, fyne.NewMenuItem(e.title, func() { v.ask(e.query) }))
	}
	return items
}

func (v *view) ask(query string) {
	v.editor.SetText(query)
	v.run()
}

func (v *view) run() {
	query := v.editor.Text
	v.stop.Enable()
	v.status.SetText("Running…")
	v.requested.Run(func(ctx context.Context) (result, error) { return run(ctx, v.capture.Trace, query) },
		func(r result, err error) {
			if err != nil {
				r = result{}
			}
			v.table.Order, v.table.Empty = grid.Order{Column: -1}, "No rows"
			v.table.SetColumns(r.layout()...)
			v.show(r)
			if err != nil {
				v.finish("")
				v.problem.Set(theme.Bad, err.Error())
			}
		})
}

func (v *view) sort(order grid.Order) {
	unsorted := v.result
	v.requested.Run(func(context.Context) (result, error) { return unsorted.sorted(order), nil },
		func(r result, _ error) { v.show(r) })
}

func (v *view) show(r result) {
	v.result = r
	v.table.SetRows(len(r.rows), r.row)
	v.table.Select(-1)
	v.table.ScrollTo(0)
	v.finish(r.summary())
}

func (v *view) finish(status string) {
	v.stop.Disable()
	v.status.SetText(status)
	v.problem.Set(theme.Bad, "")
}

func (v *view) jump(row int) {
	if event, ok := v.result.event(row); ok && v.capture.Has(viewer.Timeline) {
		v.capture.JumpToEvent(event)
	}
}
