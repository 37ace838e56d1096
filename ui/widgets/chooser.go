package widgets

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

// PathKind says what a chooser asks for.
type PathKind int

// The kinds of path.
const (
	ExistingFile PathKind = iota
	NewFile               // asks before it returns a file that exists
	Folder
	FileOrFolder
)

// Chooser asks for a path, by browsing or typing. Unlike Fyne's dialogs it never opens, creates or empties a file.
type Chooser struct {
	Title string
	Kind  PathKind
	// Start is the folder to show, or a file to propose. By default the chooser shows the folder it was last in.
	Start string
	// Extensions, such as ".toml", limit the files listed. Any name can still be typed.
	Extensions []string
}

var lastFolder string

type folderEntry struct {
	name   string
	folder bool
}

// browser is a chooser on show.
type browser struct {
	Chooser
	window fyne.Window
	chosen func(string)

	folder   string
	entries  []folderEntry
	listing  Latest[[]folderEntry]
	dialog   *Dialog
	location *Label
	list     *widget.List
	name     *Entry
	field    *Field
	hidden   *widget.Check
}

// Show opens the dialog, and calls chosen with an absolute path unless the user cancels.
func (c Chooser) Show(window fyne.Window, chosen func(path string)) {
	b := &browser{Chooser: c, window: window, chosen: chosen, location: NewLabel("", theme.Plain).Truncated()}
	b.name = NewEntry("A name in this folder, or a whole path", func(string) { b.field.SetError(nil) })
	b.name.OnSubmitted = func(string) { b.accept() }
	b.field = NewField("Name", b.name)
	b.hidden = widget.NewCheck("Hidden files", func(bool) { b.enter(b.folder) })
	b.list = widget.NewList(func() int { return len(b.entries) }, newFolderRow, b.updateRow)
	b.list.HideSeparators, b.list.OnSelected = true, b.pick

	home, _ := os.UserHomeDir()
	bar := Columns(theme.Padding, 2,
		IconButton(theme.IconUp, "Parent folder", func() { b.enter(filepath.Dir(b.folder)) }),
		IconButton(theme.IconHome, "Home folder", func() { b.enter(home) }),
		b.location, b.hidden)
	verb := map[PathKind]string{ExistingFile: "Open", NewFile: "Save", Folder: "Choose", FileOrFolder: "Open"}[c.Kind]
	b.dialog = ShowDialog(window, c.Title, "Cancel", fyne.NewSize(680, 520),
		Rows(theme.TextInset, 1, bar, Surface(b.list), b.field), PrimaryButton(verb, nil, b.accept))
	b.dialog.OnClosed = b.listing.Cancel

	b.folder, _ = filepath.Abs(cmp.Or(lastFolder, "."))
	start := b.resolve(c.Start)
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		b.name.SetText(filepath.Base(start))
		start = filepath.Dir(start)
	}
	b.enter(start)
	window.Canvas().Focus(b.name)
	b.name.TypedShortcut(&fyne.ShortcutSelectAll{})
}

func newFolderRow() fyne.CanvasObject {
	return Columns(0, 1, Inset(theme.TextInset, 0, widget.NewIcon(nil)), NewLabel("", theme.Plain).Truncated())
}

func (b *browser) updateRow(i int, row fyne.CanvasObject) {
	parts, icon := row.(*fyne.Container).Objects, theme.Tinted(theme.IconFile, theme.Quiet)
	if b.entries[i].folder {
		icon = theme.Tinted(theme.IconFolder, theme.Accent)
	}
	parts[0].(*fyne.Container).Objects[0].(*widget.Icon).SetResource(icon)
	parts[1].(*Label).SetText(b.entries[i].name)
}

func (b *browser) pick(i int) {
	if entry := b.entries[i]; entry.folder {
		if b.Kind != NewFile {
			b.name.SetText("")
		}
		b.enter(b.within(entry.name))
	} else {
		b.name.SetText(entry.name)
	}
	b.window.Canvas().Focus(b.name)
}

// within gives the path of an entry, which may be a drive.
func (b *browser) within(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.folder, name)
}

func (b *browser) enter(folder string) {
	b.folder, b.entries = folder, nil
	b.location.SetText(Shorten(folder, 70))
	b.list.UnselectAll()
	b.list.ScrollToTop()
	b.list.Refresh()
	hidden := b.hidden.Checked
	b.listing.Run(func(context.Context) ([]folderEntry, error) { return b.read(folder, hidden) },
		func(entries []folderEntry, err error) {
			b.entries = entries
			b.list.Refresh()
			if err != nil {
				b.field.SetError(err)
			}
		})
}

// read lists a folder's subfolders, then the files on offer.
func (c Chooser) read(folder string, hidden bool) ([]folderEntry, error) {
	all, err := os.ReadDir(folder)
	var folders, files []folderEntry
	for _, drive := range otherDrives(folder) {
		folders = append(folders, folderEntry{drive, true})
	}
	for _, entry := range all {
		name := entry.Name()
		switch {
		case !hidden && strings.HasPrefix(name, "."):
		case entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && isFolder(filepath.Join(folder, name)):
			folders = append(folders, folderEntry{name, true})
		case c.Kind != Folder && (c.Extensions == nil || slices.Contains(c.Extensions, strings.ToLower(filepath.Ext(name)))):
			files = append(files, folderEntry{name, false})
		}
	}
	return append(folders, files...), err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (b *browser) resolve(typed string) string {
	if home, err := os.UserHomeDir(); err == nil && (typed == "~" || strings.HasPrefix(filepath.ToSlash(typed), "~/")) {
		return filepath.Join(home, typed[1:])
	}
	if typed != "" && typed == filepath.VolumeName(typed) { // a drive
		typed += string(filepath.Separator)
	}
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed)
	}
	return filepath.Join(b.folder, typed)
}

func (b *browser) accept() {
	path := b.resolve(b.name.Text)
	finish := func() {
		lastFolder = filepath.Dir(path)
		b.dialog.Close()
		b.chosen(path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && b.Kind == NewFile && isFolder(filepath.Dir(path)):
		finish()
	case os.IsNotExist(err) && b.Kind == NewFile:
		b.field.SetError(fmt.Errorf("there is no folder %s", filepath.Dir(path)))
	case os.IsNotExist(err):
		b.field.SetError(fmt.Errorf("%s does not exist", path))
	case err != nil:
		b.field.SetError(err)
	case info.IsDir() && (b.Kind == ExistingFile || b.Kind == NewFile):
		b.name.SetText("")
		b.enter(path)
	case !info.IsDir() && b.Kind == Folder:
		b.field.SetError(fmt.Errorf("%s is not a folder", path))
	case b.Kind == NewFile:
		Confirm(b.window, "Replace the file?", path+" already exists.", "Replace", finish)
	default:
		finish()
	}
}

// WithBrowse puts a button beside an entry that fills it from the chooser, which starts at the entry's path.
func WithBrowse(window fyne.Window, entry *Entry, chooser Chooser) *fyne.Container {
	return Header(entry, container.NewCenter(IconButton(theme.IconOpen, chooser.Title+"…", func() {
		from := chooser
		if filepath.IsAbs(entry.Text) {
			from.Start = entry.Text
		}
		from.Show(window, func(path string) {
			entry.SetText(path)
			if entry.OnLeft != nil {
				entry.OnLeft()
			}
		})
	})))
}
