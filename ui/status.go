package ui

import (
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/layout"

	"fyne.io/fyne/v2/container"

	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

const noticeTime = 8 * time.Second

// statusBar has passing notices at the left, and at the right what is being captured, whichever page is on show.
type statusBar struct {
	object   fyne.CanvasObject
	notice   *widgets.Label
	activity *widgets.Label
	notices  int // counts them, so that only the newest one's timer clears the label
}

func newStatusBar(toggleLog func()) *statusBar {
	s := &statusBar{notice: widgets.NewLabel("", theme.Plain).Truncated(), activity: widgets.NewLabel("", theme.Accent)}
	row := widgets.Columns(theme.Gap, 0, s.notice, s.activity,
		widgets.IconButton(theme.Tinted(theme.IconTerminal, theme.Quiet), "Show or hide the log (Ctrl+L)", toggleLog))
	s.object = widgets.Chrome(container.New(layout.NewCustomPaddedLayout(-3, -3, theme.Padding, theme.Padding), row))
	return s
}

func (s *statusBar) notify(message string) {
	s.notices++
	notice := s.notices
	s.notice.SetText(message)
	widgets.After(noticeTime, func() {
		if notice == s.notices {
			s.notice.SetText("")
		}
	})
}
