package widgets

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/ui/theme"
)

// Item is a row of an ItemList: a title over a line of detail, between an icon and a remark.
type Item struct {
	Icon          fyne.Resource
	Title, Detail string
	Remark        string
}

// ItemList is a list of items.
type ItemList struct {
	widget.List
	items []Item
}

// NewItemList returns an empty list.
func NewItemList(selected func(index int)) *ItemList {
	l := &ItemList{}
	l.Length = func() int { return len(l.items) }
	l.CreateItem = func() fyne.CanvasObject { return newItemRow() }
	l.UpdateItem = func(i int, row fyne.CanvasObject) { row.(*itemRow).set(l.items[i]) }
	l.OnSelected, l.HideSeparators = selected, true
	l.ExtendBaseWidget(l)
	return l
}

// SetItems replaces the items and marks one, or none if selected is negative, without calling back.
func (l *ItemList) SetItems(items []Item, selected int) {
	callback := l.OnSelected
	l.items, l.OnSelected = items, nil
	if selected < 0 {
		l.UnselectAll()
	} else {
		l.Select(selected)
	}
	l.OnSelected = callback
	l.Refresh()
}

type itemRow struct {
	widget.BaseWidget
	icon                  *widget.Icon
	title, detail, remark *Label
}

func newItemRow() *itemRow {
	r := &itemRow{
		icon: widget.NewIcon(nil), title: NewLabel("", theme.Plain).Truncated(),
		detail: Muted("").Small().Truncated(), remark: Muted("").Small(),
	}
	r.ExtendBaseWidget(r)
	return r
}

func (r *itemRow) set(item Item) {
	r.icon.SetResource(item.Icon)
	r.title.SetText(item.Title)
	r.detail.SetText(item.Detail)
	r.remark.SetText(item.Remark)
	SetVisible(r.remark, item.Remark != "")
	r.Refresh()
}

func (r *itemRow) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(Inset(theme.TextInset, -2,
		Columns(2, 1, container.NewCenter(r.icon), Tight(r.title, r.detail), container.NewCenter(r.remark))))
}
