package capture

import (
	"errors"
	"fmt"
	"time"

	"fyne.io/fyne/v2"
	"go.uber.org/zap"

	engine "tracedeck/capture/engine"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// OfferRecovery looks for captures whose recorder did not finish, and asks what to do with any that it finds.
func (p *Page) OfferRecovery() {
	widgets.Go(func() ([]engine.Leftover, error) {
		if dir, err := p.app.Paths.SpoolDir(); err == nil {
			removeOldOutput(dir)
		}
		return p.app.Leftovers()
	}, func(found []engine.Leftover, err error) {
		if err != nil {
			p.app.Log.Warn("cannot look for interrupted captures", zap.Error(err))
		}
		if len(found) > 0 {
			p.askToRecover(found)
		}
	})
}

func (p *Page) askToRecover(found []engine.Leftover) {
	items := make([]widgets.Item, len(found))
	for i, left := range found {
		items[i] = widgets.Item{
			Icon: theme.Warning.Icon(), Title: units.Printable(left.Name),
			Detail: "Started " + left.Started.Local().Format(time.DateTime), Remark: units.Bytes(left.Bytes),
		}
	}
	list := widgets.NewItemList(nil)
	list.OnSelected = list.Unselect
	list.SetItems(items, -1)

	var dialog *widgets.Dialog
	window := p.host.Window()
	discard := widgets.NewButton("Discard…", nil, func() {
		widgets.Confirm(window, "Discard what was recorded?", "It cannot be recovered afterwards.", "Discard", func() {
			dialog.Close()
			p.discard(found)
		})
	})
	restore := widgets.PrimaryButton("Recover", nil, func() {
		dialog.Close()
		p.recover(found)
	})
	content := widgets.Rows(theme.Padding, 1,
		widgets.NewLabel("The recorder ended before it could save. What it had recorded is still on the disk.", theme.Plain).
			Wrapped(), widgets.Surface(list))
	title := units.Counted(int64(len(found)), "capture was interrupted", "captures were interrupted")
	dialog = widgets.ShowDialog(window, title, "Later",
		fyne.NewSize(560, float32(150+46*min(len(found), 5))), content, discard, restore)
}

func (p *Page) discard(found []engine.Leftover) {
	guarded(p, func() (_ bool, err error) {
		for _, left := range found {
			err = errors.Join(err, left.Discard())
		}
		return true, err
	}, func(_ bool, err error) {
		if err != nil {
			p.host.Fail("Cannot discard the records", err)
		}
	})
}

func (p *Page) recover(found []engine.Leftover) {
	p.host.Notify("Recovering…")
	guarded(p, func() (paths []string, err error) {
		for _, left := range found {
			if result := p.app.Recover(left, ""); result.Err != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", left.Name, result.Err))
			} else {
				paths = append(paths, result.Path)
			}
		}
		return paths, err
	}, func(paths []string, err error) {
		if len(paths) > 0 {
			p.host.Notify("Recovered " + units.Counted(int64(len(paths)), "capture", "captures"))
			p.host.OpenCapture(paths[len(paths)-1])
		}
		if err != nil {
			p.host.Fail("Cannot recover", err)
		}
	})
}
