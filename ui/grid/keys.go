package grid

import (
	"context"
	"encoding/csv"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"

	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/widgets"
)

// copyLimit is the most rows that go to the clipboard.
const copyLimit = 100_000

// FocusGained implements fyne.Focusable.
func (t *Table) FocusGained() { t.pointer.focused = true; t.Refresh() }

// FocusLost implements fyne.Focusable.
func (t *Table) FocusLost() { t.pointer.focused = false; t.Refresh() }

// TypedRune implements fyne.Focusable.
func (t *Table) TypedRune(rune) {}

// TypedKey implements fyne.Focusable.
func (t *Table) TypedKey(e *fyne.KeyEvent) {
	steps := map[fyne.KeyName]int{
		fyne.KeyUp: -1, fyne.KeyDown: 1, fyne.KeyPageUp: -t.pageRows(), fyne.KeyPageDown: t.pageRows(),
		fyne.KeyHome: -t.count, fyne.KeyEnd: t.count,
	}
	if step, ok := steps[e.Name]; ok && t.count > 0 {
		t.moveCursor(max(0, min(t.cursor+step, t.count-1)), paint.Held(fyne.KeyModifierShift))
	}
	switch e.Name {
	case fyne.KeyLeft:
		t.sideways(Expanded, -60)
	case fyne.KeyRight:
		t.sideways(Collapsed, 60)
	case fyne.KeyReturn, fyne.KeyEnter:
		if t.cursor >= 0 && t.OnActivate != nil {
			t.OnActivate(t.cursor)
		}
	case fyne.KeyEscape:
		widgets.DismissDialog()
	}
}

// sideways toggles the branch at the cursor if it is in the given state, and otherwise scrolls.
func (t *Table) sideways(toggles Branch, distance float32) {
	if row, _ := t.row(t.cursor); row.Branch == toggles && t.OnToggle != nil {
		t.OnToggle(t.cursor)
		return
	}
	t.left += distance
	t.Refresh()
}

// Choose acts as a click on a row.
func (t *Table) Choose(row int) { t.moveCursor(row, false) }

func (t *Table) moveCursor(row int, extend bool) {
	moved := row != t.cursor
	t.cursor = row
	if !extend || t.anchor < 0 {
		t.anchor = row
	}
	t.ScrollTo(max(min(t.top, row), row-t.pageRows()+1))
	if moved && t.OnSelect != nil {
		t.OnSelect(row)
	}
}

// TypedShortcut copies and selects all, and leaves other shortcuts to the window.
func (t *Table) TypedShortcut(shortcut fyne.Shortcut) {
	switch shortcut.(type) {
	case *fyne.ShortcutCopy:
		t.copySelection()
	case *fyne.ShortcutSelectAll:
		if t.count > 0 {
			t.anchor, t.cursor = t.count-1, 0
			t.Refresh()
		}
	default:
		paint.PassOn(t, shortcut)
	}
}

// CopyAll puts the titles and every row on the clipboard, with tabs between the cells.
func (t *Table) CopyAll() { t.copyRows(0, t.count) }

func (t *Table) copySelection() {
	if first, last := t.selection(); first >= 0 {
		t.copyRows(first, last-first+1)
	}
}

func (t *Table) copyRows(first, count int) {
	corner := fyne.CurrentApp().Driver().AbsolutePositionForObject(t).AddXY(0, headerHeight)
	if count > copyLimit {
		widgets.ShowTip(fmt.Sprintf(
			"%s rows are too many for the clipboard, which takes %s. Filter them, or export the capture as CSV.",
			units.Count(int64(count)), units.Count(copyLimit)), corner)
		return
	}
	var rows []Row
	if count > 1 {
		rows = []Row{{}}
		for _, column := range t.columns {
			rows[0].Cells = append(rows[0].Cells, Cell{Text: column.Title})
		}
	}
	for i := 0; t.rowAt != nil && i < count; i++ {
		rows = append(rows, t.rowAt(first+i))
	}
	fetch := t.fetch
	t.copying.Run(func(ctx context.Context) (string, error) {
		if fetch == nil {
			return tabSeparated(rows)
		}
		fetched, err := fetch(ctx, first, count)
		if err != nil {
			return "", err
		}
		return tabSeparated(append(rows, fetched...))
	}, func(text string, err error) {
		if err != nil {
			widgets.ShowTip("Nothing was copied: "+err.Error(), corner)
			return
		}
		fyne.CurrentApp().Clipboard().SetContent(text)
	})
}

func tabSeparated(rows []Row) (string, error) {
	records := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row.Cells {
			records[i] = append(records[i], cell.whole())
		}
	}
	var text strings.Builder
	out := csv.NewWriter(&text)
	out.Comma = '\t'
	err := out.WriteAll(records)
	return text.String(), err
}
