package compare

import (
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis/compare"
	"tracedeck/internal/units"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// pairing lets the user pair kernels of different names. A pair is made as soon as both are chosen.
type pairing struct {
	object    fyne.CanvasObject
	old, next *kernelList
	chips     *fyne.Container
	chosen    []compare.Pair
	changed   func()
}

type kernelList struct {
	*widget.Select
	names []string
}

func newPairing(changed func()) *pairing {
	const listWidth = 190
	p := &pairing{chips: container.NewHBox(), changed: changed}
	p.old, p.next = p.newList("A base kernel"), p.newList("A new kernel")
	p.object = widgets.Columns(theme.Padding, 2,
		widgets.NewField("Pair", widgets.Sized(listWidth, 0, p.old.Select)),
		widgets.NewField("with", widgets.Sized(listWidth, 0, p.next.Select)),
		container.NewHScroll(p.chips))
	return p
}

func (p *pairing) newList(placeholder string) *kernelList {
	list := &kernelList{Select: widget.NewSelect(nil, func(string) { p.picked() })}
	list.PlaceHolder = placeholder
	return list
}

// offer numbers names that shorten alike, since the list knows an option by its text.
func (l *kernelList) offer(names []string) {
	const longest = 70
	options, seen := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		options[i] = units.Shorten(name, longest)
		seen[options[i]]++
		if seen[options[i]] > 1 {
			options[i] += fmt.Sprintf(" (%d)", seen[options[i]])
		}
	}
	l.names = names
	l.SetOptions(options)
	widgets.SetEnabled(l.Select, len(names) > 0)
}

func (p *pairing) offer(old, next []string, chosen []compare.Pair) {
	const longest = 20
	p.old.offer(old)
	p.next.offer(next)
	p.chosen, p.chips.Objects = chosen, nil
	for i, pair := range chosen {
		p.chips.Add(widgets.NewButton(units.Shorten(pair.Old, longest)+" → "+units.Shorten(pair.New, longest),
			theme.IconClose, func() {
				p.chosen = slices.Delete(slices.Clone(chosen), i, i+1)
				p.changed()
			}).WithTip("Undo this pair"))
	}
	p.chips.Refresh()
}

func (p *pairing) picked() {
	old, next := p.old.SelectedIndex(), p.next.SelectedIndex()
	if old < 0 || next < 0 {
		return
	}
	if pair := (compare.Pair{Old: p.old.names[old], New: p.next.names[next]}); !slices.Contains(p.chosen, pair) {
		p.chosen = append(p.chosen, pair)
	}
	p.old.ClearSelected()
	p.next.ClearSelected()
	p.changed()
}

func (p *pairing) swap() {
	for i, pair := range p.chosen {
		p.chosen[i] = compare.Pair{Old: pair.New, New: pair.Old}
	}
}
