package code

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/kernel/replay"
	"tracedeck/capture/units"
	"tracedeck/internal/atomicfile"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// replayer is the mode in which a dispatch's source is edited and run again.
type replayer struct {
	*view
	loaded
	cache                          string
	editor                         *editor
	options, local, global, device *widgets.Entry
	original, edited, gain, output widgets.Stat
	stop                           *widgets.Button
	status, line                   *widgets.Label
	notes                          *fyne.Container
	running                        widgets.Latest[*replay.Result]
}

// editor is an entry for code, in which Ctrl+Enter replays.
type editor struct {
	widgets.Entry
	run func()
}

func (e *editor) AcceptsTab() bool { return true }

func (e *editor) TypedShortcut(shortcut fyne.Shortcut) {
	if key, ok := shortcut.(*desktop.CustomShortcut); ok && slices.Contains([]fyne.KeyName{fyne.KeyReturn, fyne.KeyEnter}, key.KeyName) {
		e.run()
	} else {
		e.Entry.TypedShortcut(shortcut)
	}
}

// editable is a source as an entry can show it.
func editable(source string) string { return strings.ReplaceAll(source, "\r\n", "\n") }

func newReplayer(v *view, d loaded, cache string) mode {
	r := &replayer{
		view: v, loaded: d, cache: cache, status: widgets.Muted("").Truncated(), notes: widgets.Tight(),
		original: widgets.NewStat("Original", units.Missing), edited: widgets.NewStat("Edited", units.Missing),
		gain: widgets.NewStat("Change", units.Missing), output: widgets.NewStat("Output", units.Missing),
	}
	r.editor = &editor{run: r.run}
	r.editor.MultiLine, r.editor.TextStyle.Monospace, r.editor.PlaceHolder = true, true, "The kernel's source"
	r.editor.Text, r.editor.Wrapping = cmp.Or(v.drafts[d.Code.Hash], editable(d.Code.Source)), fyne.TextWrap(fyne.TextTruncateClip)
	r.editor.ExtendBaseWidget(r.editor)
	r.line, r.editor.OnCursorChanged = widgets.Muted("Line 1"), r.showLine
	entry := func(placeholder, text string) *widgets.Entry {
		e := widgets.NewEntry(placeholder, nil)
		e.Text, e.OnSubmitted = text, func(string) { r.run() }
		return e
	}
	r.options, r.local = entry("None", d.Code.Options), entry("Such as 64 or 16x16", replay.Recorded(d.Dispatch).Group())
	r.global, r.device = entry("As recorded", d.Global.String()), entry("As recorded", "")
	r.stop = widgets.NewButton("Stop", theme.IconStop, func() { r.running.Cancel(); r.settle("Stopped") })
	r.stop.Disable()

	bar := widgets.Columns(theme.Padding, 3, v.backButton(),
		widgets.PrimaryButton("Replay", theme.IconPlay, r.run).WithTip("Run the original and your version in turn (Ctrl+Enter)"), r.stop, r.status,
		widgets.Sized(80, 0, r.line),
		widgets.IconButton(theme.IconOpen, "Load a source file", r.loadFile), widgets.IconButton(theme.IconSave, "Save the source", r.saveFile),
		widgets.IconButton(theme.IconHistory, "Go back to the recorded source", func() {
			widgets.Confirm(v.capture.Host.Window(), "Go back to the recorded source?", "Your changes will be lost.", "Discard changes",
				func() { r.editor.SetText(editable(d.Code.Source)) })
		}))
	side := widgets.Column(theme.TextInset,
		widgets.Form(widgets.NewField("Work-group", r.local), widgets.NewField("Global size", r.global),
			widgets.NewField("Options", r.options), widgets.NewField("Device", r.device)),
		widgets.Rule(), container.NewGridWithColumns(2, r.original.Object, r.edited.Object), r.gain.Object, r.output.Object, r.notes)
	r.run()
	return mode{
		object: widgets.Rows(theme.TextInset, 1, bar, widgets.Columns(theme.TextInset, 0, r.editor,
			widgets.Sized(340, 0, widgets.Surface(container.NewVScroll(widgets.Inset(theme.TextInset, theme.TextInset, side)))))),
		close: func() { r.running.Cancel(); v.drafts[d.Code.Hash] = r.editor.Text; go d.release() },
	}
}

// showLine stands in for the line numbers that an entry lacks.
func (r *replayer) showLine() { r.line.SetText("Line " + strconv.Itoa(r.editor.CursorRow+1)) }

func (r *replayer) settle(status string) {
	r.stop.Disable()
	r.status.SetText(status)
}

func (r *replayer) run() {
	request := replay.Request{Variant: replay.Recorded(r.Dispatch), Device: strings.TrimSpace(r.device.Text), Cache: r.cache}
	if request.Options = r.options.Text; r.editor.Text != editable(request.Source) {
		request.Source = r.editor.Text
	}
	mistake := request.Resize(r.global.Text, r.local.Text)
	r.stop.Enable()
	r.status.SetText("Replaying " + units.Shorten(r.Kernel, 40) + "…")
	r.running.Run(func(ctx context.Context) (*replay.Result, error) {
		if mistake != nil {
			return nil, mistake
		}
		return replay.Run(ctx, r.Dispatch, request)
	}, r.show)
}

func (r *replayer) show(result *replay.Result, err error) {
	for _, stat := range []widgets.Stat{r.original, r.edited, r.gain, r.output} {
		stat.SetText(units.Missing)
		stat.SetTone(theme.Plain)
	}
	r.notes.Objects = nil
	defer r.notes.Refresh()
	if err != nil {
		r.showFailure(err)
		return
	}
	asked := result.Asked()
	r.settle(units.Printable("Dispatch " + units.Count(int64(r.ID)) + " on " + result.Device + ", median of " + units.Counted(int64(asked.Runs), "run", "runs")))
	for stat, outcome := range map[*widgets.Stat]*replay.Outcome{&r.original: result.Original, &r.edited: result.Edited} {
		if outcome != nil {
			stat.SetText(units.Duration(outcome.MedianNS) + map[string]string{"simulated": " (simulated)"}[result.Timing])
		}
	}
	if result.Gain != nil {
		r.gain.SetText(result.Verdict())
		r.gain.SetTone(map[compare.Verdict]theme.Tone{compare.Faster: theme.Good, compare.Slower: theme.Bad}[result.Gain.Verdict])
	}
	r.output.SetText(string(asked.Match))
	r.output.SetTone(map[replay.Match]theme.Tone{replay.Identical: theme.Good, replay.Differs: theme.Bad}[asked.Match])
	for _, sentence := range slices.Concat(asked.Differences, result.Notes) {
		r.notes.Add(widgets.Note(units.Printable(sentence)))
	}
}

var errorLine = regexp.MustCompile(`:(\d+):\d+: `)

// showFailure also puts the cursor on the line of a compiler's first complaint.
func (r *replayer) showFailure(err error) {
	const mostLines = 40
	r.settle("The replay failed")
	lines := strings.Split(err.Error(), "\n")
	for _, line := range lines[:min(len(lines), mostLines)] {
		r.notes.Add(widgets.NewLabel(units.Printable(line), theme.Bad).Wrapped())
	}
	if unbuilt, ok := errors.AsType[replay.BuildError](err); ok {
		if found := errorLine.FindStringSubmatch(unbuilt.Log); found != nil {
			line, _ := strconv.Atoi(found[1]) // it is digits
			r.editor.CursorRow, r.editor.CursorColumn = max(0, min(line-1, strings.Count(r.editor.Text, "\n"))), 0
			r.capture.Focus(r.editor)
			r.editor.Refresh()
		}
	}
}

func (r *replayer) loadFile() {
	widgets.Chooser{Title: "Load a source file", Extensions: []string{".cl"}}.Show(r.capture.Host.Window(), func(path string) {
		widgets.Go(func() (string, error) { return replay.ReadSource(path) }, func(source string, err error) {
			if err != nil {
				r.capture.Host.Fail("Cannot load the source", err)
				return
			}
			r.editor.SetText(editable(source))
			r.run()
		})
	})
}

func (r *replayer) saveFile() {
	host, source := r.capture.Host, []byte(r.editor.Text)
	widgets.Chooser{Title: "Save the source", Kind: widgets.NewFile, Start: r.Kernel + ".cl"}.Show(host.Window(), func(path string) {
		widgets.Go(func() (string, error) { return path, atomicfile.WriteFile(path, source, 0o666) }, func(path string, err error) {
			if err != nil {
				host.Fail("Cannot save the source", err)
			} else {
				host.Notify("Saved " + path)
			}
		})
	})
}
