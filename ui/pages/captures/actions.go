package captures

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/capture/library"
	"tracedeck/internal/units"
	"tracedeck/settings"
	"tracedeck/ui/widgets"
)

func (p *page) menu(e library.Entry) []*fyne.MenuItem {
	items := []*fyne.MenuItem{fyne.NewMenuItem("Open", func() { p.host.OpenCapture(e.Path) })}
	if p.hasSecondViewer(e) {
		items = append(items, fyne.NewMenuItem("Open in the external viewer", func() { p.openExternally(e) }))
	}
	pin := fyne.NewMenuItem("Pinned", func() { p.pin(e, !e.Pinned) })
	pin.Checked = e.Pinned
	return append(items, fyne.NewMenuItem("Show in folder", func() { p.reveal(e) }), pin,
		fyne.NewMenuItem("Rename…", func() { p.askToRename(e) }), fyne.NewMenuItem("Delete…", p.askToDelete))
}

// hasSecondViewer reports whether a capture has an external viewer besides the built-in one. AMD's files have only
// theirs, which Open uses.
func (p *page) hasSecondViewer(e library.Entry) bool {
	return e.Type == library.TypeCapture && p.listing.settings.Viewers[e.Type] != ""
}

// outcome returns a function that reports a failure and then shows the library as it is.
func (p *page) outcome(title string) func(error) {
	return func(err error) {
		if err != nil {
			p.host.Fail(title, err)
			p.refresh()
		}
		p.reload()
	}
}

func (p *page) mark(e library.Entry, key string, change func(*library.Marks)) {
	p.saves.Put(key+e.Path, func() error {
		_, err := p.app.Library().Mark(context.Background(), e.Path, change)
		return err
	}, p.outcome("Cannot mark "+e.Name()))
}

func (p *page) pin(e library.Entry, pinned bool) {
	p.mark(e, "pin", func(m *library.Marks) { m.Pinned = pinned })
	p.saves.Flush()
}

func (p *page) openExternally(e library.Entry) {
	p.saves.Now("open", func() error { return p.app.ViewExternally(e.Path) }, p.outcome("Cannot open "+e.Name()))
}

func (p *page) reveal(e library.Entry) {
	p.saves.Now("reveal", func() error { return p.app.ShowFolder(filepath.Dir(e.Path)) }, p.outcome("Cannot show the folder"))
}

func (p *page) askToRename(e library.Entry) {
	widgets.Prompt(p.host.Window(), "Rename "+units.Printable(e.Name()), "Name",
		strings.TrimSuffix(e.Name(), filepath.Ext(e.Path)), "Rename", func(name string) error {
			target, err := e.RenamedPath(name)
			if err != nil {
				return err
			}
			if target != e.Path {
				p.host.CloseCapture(e.Path) // Windows cannot rename an open file
			}
			p.saves.Now("rename", func() error {
				_, err := p.app.Library().Rename(context.Background(), e.Path, name)
				return err
			}, func(err error) {
				if err == nil {
					p.selected = target
				}
				p.outcome("Cannot rename " + e.Name())(err)
			})
			return nil
		})
}

// askToDelete deletes the capture at the cursor, or all the selected ones.
func (p *page) askToDelete() {
	first, last := p.table.SelectedRange()
	if first < 0 {
		return
	}
	doomed := p.listing.entries[first : last+1]
	title, what := units.Printable(doomed[0].Name()), units.Printable(settings.Abbreviate(doomed[0].Path))
	if len(doomed) > 1 {
		title = library.Summary(doomed)
		what = fmt.Sprintf("Each capture from %s to %s", units.Printable(doomed[0].Name()),
			units.Printable(doomed[len(doomed)-1].Name()))
	}
	text := what + " is deleted from the disk, with its tags and notes. This cannot be undone."
	if slices.ContainsFunc(doomed, func(e library.Entry) bool { return e.Pinned }) {
		text += " You are deleting a pinned capture."
	}
	widgets.Confirm(p.host.Window(), "Delete "+title+"?", text, "Delete", func() {
		for _, e := range doomed {
			p.host.CloseCapture(e.Path)
		}
		p.table.Select(p.table.Selected()) // which ends a selection of several
		p.saves.Now("delete", func() (failures error) {
			for _, e := range doomed {
				failures = errors.Join(failures, p.app.Library().Delete(context.Background(), e.Path))
			}
			return failures
		}, p.outcome("Cannot delete "+title))
	})
}
