package capture

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"tracedeck/app/machine"
	"tracedeck/internal/units"
	"tracedeck/internal/words"
	"tracedeck/settings"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// withBrowse puts a button beside an entry that fills it with a path on the page's machine, quoted if the entry is
// read as a shell would read it.
func (p *Page) withBrowse(entry *widgets.Entry, chooser widgets.Chooser, quoted bool) fyne.CanvasObject {
	fill := func(path string) {
		if quoted {
			path = words.Join(path)
		}
		entry.SetText(path)
		if entry.OnLeft != nil {
			entry.OnLeft()
		}
	}
	return widgets.Header(entry, container.NewCenter(widgets.IconButton(theme.IconOpen, chooser.Title+"…", func() {
		p.onMachine(func(m machine.Machine) {
			from := chooser
			if strings.ContainsAny(entry.Text, `/\`) {
				from.Start = entry.Text
			}
			if remote, ok := m.(*machine.Remote); ok {
				browseHost(p.host.Window(), remote, from, fill)
			} else {
				from.Start = settings.ExpandHome(from.Start)
				from.Show(p.host.Window(), fill)
			}
		})
	})))
}

// hostBrowser is the dialog that chooses a file or a folder on a host, where every look takes a round trip.
type hostBrowser struct {
	remote  *machine.Remote
	folders bool // a folder is wanted
	chosen  func(string)

	listing  machine.Listing
	loading  widgets.Latest[machine.Listing]
	dialog   *widgets.Dialog
	location *widgets.Entry
	row      *widgets.Field
	list     *widgets.ItemList
}

func browseHost(window fyne.Window, remote *machine.Remote, chooser widgets.Chooser, chosen func(string)) {
	b := &hostBrowser{remote: remote, folders: chooser.Kind == widgets.Folder, chosen: chosen}
	b.location = widgets.NewEntry("A path on "+remote.Name(), nil)
	b.location.OnSubmitted = func(typed string) { b.visit(typed, !b.folders) }
	b.row = widgets.NewField("Path", widgets.Header(b.location,
		widgets.IconButton(theme.IconUp, "Parent folder", func() { b.visit(path.Dir(b.listing.Folder), false) }),
		widgets.IconButton(theme.IconHome, "Home folder", func() { b.visit("~", false) })))
	b.list = widgets.NewItemList(func(i int) { b.visit(path.Join(b.listing.Folder, b.listing.Entries[i].Name), false) })
	b.dialog = widgets.ShowDialog(window, chooser.Title+" on "+remote.Name(), "Cancel", fyne.NewSize(680, 560),
		widgets.Rows(theme.TextInset, 1, b.row, widgets.Surface(b.list)),
		widgets.PrimaryButton("Choose", nil, func() { b.visit(b.location.Text, true) }))
	b.dialog.OnClosed = b.loading.Cancel
	b.location.Load(chooser.Start)
	b.visit(cmp.Or(chooser.Start, "~"), false)
	window.Canvas().Focus(b.location)
}

// visit shows a path or, with accept, chooses it if it is of the wanted kind.
func (b *hostBrowser) visit(where string, accept bool) {
	b.loading.Run(func(context.Context) (machine.Listing, error) { return b.remote.Browse(where) },
		func(l machine.Listing, err error) {
			b.row.SetError(err)
			if err != nil {
				return
			}
			whole := path.Join(l.Folder, l.File)
			if accept && b.folders == (l.File == "") {
				b.dialog.Close()
				b.chosen(whole)
				return
			}
			b.location.Load(whole)
			l.Entries = slices.DeleteFunc(l.Entries, func(e machine.Entry) bool {
				return e.Name[0] == '.' || b.folders && !e.Folder
			})
			items := make([]widgets.Item, len(l.Entries))
			for i, e := range l.Entries {
				items[i] = entryItem(e)
			}
			if l.Folder != b.listing.Folder {
				b.list.ScrollToTop()
			}
			b.listing = l
			b.list.SetItems(items, slices.IndexFunc(l.Entries, func(e machine.Entry) bool { return e.Name == l.File }))
		})
}

func entryItem(e machine.Entry) widgets.Item {
	item := widgets.Item{
		Icon: theme.Tinted(theme.IconFile, theme.Quiet), Title: units.Printable(e.Name),
		Detail: e.Kind(), Remark: units.Bytes(e.Bytes),
	}
	if e.Folder {
		item.Icon, item.Remark = theme.Tinted(theme.IconFolder, theme.Accent), ""
	} else if e.Program {
		item.Icon = theme.Tinted(theme.IconTerminal, theme.Good)
	}
	return item
}
