// Package buffers is the view of the arguments and buffers that were saved with dispatches, as typed values or as an
// image, with what each dispatch changed.
package buffers

import (
	"context"
	"fmt"
	"slices"

	"tracedeck/capture/kernel/saved"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for a capture that has saved buffers.
var View = viewer.View{
	Title: "Buffers", Icon: theme.IconTable,
	Supports: func(t *trace.Trace) bool {
		rows, err := trace.SavedDispatches.All(t)
		return len(rows) > 0 || err != nil
	},
	Open: func(c *viewer.Capture) viewer.Pane {
		return viewer.Load(c, "Reading the saved dispatches…",
			func(context.Context) ([]saved.Entry, error) { return saved.List(c.Trace) },
			func(entries []saved.Entry) viewer.Pane { return open(c, entries) })
	},
}

type view struct {
	capture               *viewer.Capture
	entries               []saved.Entry
	items                 []widgets.Item
	dispatches, arguments *widgets.ItemList
	dispatch              *saved.Dispatch
	argument              int
	contents              *contents
	loading               widgets.Latest[described]
}

// described is a dispatch with an item for each argument.
type described struct {
	*saved.Dispatch
	items []widgets.Item
}

func open(c *viewer.Capture, entries []saved.Entry) viewer.Pane {
	v := &view{capture: c, entries: entries, contents: newContents(c.Host)}
	for _, e := range entries {
		v.items = append(v.items, widgets.Item{
			Icon: theme.IconKernels, Title: units.Shorten(e.Kernel, 60),
			Detail: fmt.Sprintf("dispatch %d · %s", e.ID, c.Trace.Text(e.GlobalSize)),
		})
	}
	v.dispatches = widgets.NewItemList(func(index int) {
		c.Select(func(s *viewer.Selection) {
			s.Event = viewer.Event{Table: trace.Dispatches.Name(), ID: entries[index].ID}
		})
	})
	v.arguments = widgets.NewItemList(v.showArgument)
	v.show(0)
	left := widgets.SplitRows(0.42, v.dispatches,
		widgets.Rows(0, 2, widgets.Chrome(widgets.Muted("Arguments")), widgets.Rule(), v.arguments))
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset,
			widgets.Columns(theme.TextInset, 1, widgets.Sized(280, 0, widgets.Surface(left)), v.contents.object)),
		Follow: func(before, now viewer.Selection) {
			at := slices.IndexFunc(entries, func(e saved.Entry) bool {
				if now.Event != before.Event && now.Event.Table == trace.Dispatches.Name() {
					return e.ID == now.Event.ID
				}
				return now.Kernel != before.Kernel && e.Kernel == now.Kernel
			})
			if at >= 0 {
				v.show(at)
			}
		},
		Closed: func() {
			v.loading.Cancel()
			v.contents.reading.Cancel()
		},
	}
}

// show stays with the argument on show if the kernel is the same, and else picks the first that the dispatch changed.
func (v *view) show(index int) {
	v.dispatches.SetItems(v.items, index)
	v.loading.Run(func(context.Context) (described, error) {
		return describe(v.capture.Trace, v.entries[index].ID)
	}, func(d described, err error) {
		if err != nil {
			v.arguments.SetItems(nil, -1)
			v.contents.explain(err.Error())
			return
		}
		if v.dispatch == nil || v.dispatch.Kernel != d.Kernel || v.argument >= len(d.Arguments) {
			v.argument = max(0, slices.IndexFunc(d.Arguments, func(a saved.Argument) bool {
				return a.IsMemory() && a.After != a.Before
			}))
		}
		v.dispatch = d.Dispatch
		v.arguments.SetItems(d.items, min(v.argument, len(d.items)-1))
		if len(d.items) == 0 {
			v.contents.explain("This kernel takes no arguments")
		} else {
			v.showArgument(v.argument)
		}
	})
}

func (v *view) showArgument(index int) {
	v.argument = index
	v.contents.show(v.dispatch, &v.dispatch.Arguments[index])
}

func describe(t *trace.Trace, id trace.ID) (d described, err error) {
	d.Dispatch, err = saved.Load(t, id)
	if err != nil {
		return d, err
	}
	for _, a := range d.Arguments {
		item := widgets.Item{Icon: theme.IconTag, Title: units.Printable(a.Name), Detail: a.Describe()}
		switch {
		case a.IsMemory():
			item.Icon, item.Detail = theme.IconMemory, units.Bytes(a.Bytes)
			item.Remark = describeChange(&a)
		case a.Kind == trace.ArgumentLocal:
			item.Detail = units.Bytes(a.Bytes) + " of " + item.Detail
		case a.Kind == trace.ArgumentValue:
			item.Detail = units.Missing
			if c, err := d.Read(&a); err == nil { // choosing the argument shows why not
				item.Detail = units.Shorten(c.Before.Whole(), 40)
			}
		}
		item.Detail = units.Printable(a.Type) + " · " + item.Detail
		d.items = append(d.items, item)
	}
	return d, nil
}

func describeChange(a *saved.Argument) string {
	switch a.After {
	case a.Before:
		return "unchanged"
	case "":
		return "unfinished"
	}
	return "changed"
}
