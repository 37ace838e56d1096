package ui

import (
	"fmt"
	"strings"

	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// noticeBar tells of what was done unasked, such as a deletion by retention. It stays until it is dismissed.
type noticeBar struct {
	*widgets.Banner
	texts []string
}

func (f *frame) showNotice(text string) {
	const listed = 3
	if fault, ok := strings.CutPrefix(text, "warning: "); ok { // the Capture and Settings pages show it until it is mended
		f.Notify(fault)
		return
	}
	n := &f.notices
	n.texts = append(n.texts, strings.ToUpper(text[:1])+text[1:])
	summary := strings.Join(n.texts[max(0, len(n.texts)-listed):], "\n")
	if len(n.texts) > listed {
		summary += fmt.Sprintf("\nand %d more, which the log lists (Ctrl+L)", len(n.texts)-listed)
	}
	n.Set(theme.Warning, summary, widgets.NewButton("Dismiss", nil, func() {
		n.texts = nil
		n.Set(theme.Warning, "")
		f.layOut()
	}))
	f.layOut()
}
