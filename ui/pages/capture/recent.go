package capture

import (
	"context"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"go.uber.org/zap"

	"tracedeck/capture/library"
	"tracedeck/internal/units"
	"tracedeck/ui/host"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const recentLimit = 20

// recentList offers the selected application's latest captures.
type recentList struct {
	object  fyne.CanvasObject
	list    *widgets.ItemList
	none    *widgets.Label
	entries []library.Entry
	loading widgets.Latest[[]library.Entry]
}

func newRecentList(h host.Host) *recentList {
	r := &recentList{none: widgets.Note("None yet.")}
	r.list = widgets.NewItemList(func(i int) {
		r.list.UnselectAll()
		h.OpenCapture(r.entries[i].Path)
	})
	r.object = widgets.Card("Recent captures", container.NewStack(r.list, container.NewVBox(r.none)),
		widgets.IconButton(theme.IconLibrary, "Show all captures", func() { h.ShowPage(host.Captures) }))
	return r
}

func (p *Page) reloadRecent() {
	r, query := p.recent, library.Query{Application: p.program.stored.Name(), Limit: recentLimit}
	r.loading.Run(func(ctx context.Context) ([]library.Entry, error) { return p.app.Library().List(ctx, query) },
		func(entries []library.Entry, err error) {
			if err != nil {
				p.app.Log.Warn("cannot list recent captures", zap.Error(err))
			}
			items := make([]widgets.Item, len(entries))
			for i, entry := range entries {
				items[i] = recentItem(entry, time.Now())
			}
			r.entries = entries
			r.list.SetItems(items, -1)
			widgets.SetVisible(r.none, len(entries) == 0)
		})
}

func recentItem(entry library.Entry, now time.Time) widgets.Item {
	item := widgets.Item{
		Icon:  theme.Tinted(theme.IconTimeline, theme.Quiet),
		Title: entry.Taken.Format(time.DateTime), Detail: entry.Workflow, Remark: units.Duration(entry.DurationNS),
	}
	if entry.Taken.Format(time.DateOnly) == now.Format(time.DateOnly) {
		item.Title = "Today " + entry.Taken.Format(time.TimeOnly)
	}
	switch {
	case entry.Problem != "":
		item.Icon, item.Detail = theme.Warning.Icon(), entry.Problem
	case entry.Dispatches > 0:
		item.Detail = units.Counted(entry.Dispatches, "dispatch", "dispatches") + " · " + entry.Workflow
	}
	return item
}
