package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"tracedeck/capture/analysis/compare"
	"tracedeck/capture/kernel/replay"
	"tracedeck/internal/atomicfile"
	"tracedeck/internal/units"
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

	files    editFiles
	stored   edit // when the editor opened
	storing  widgets.Autosave
	unstored bool
	// kept says that the editor opened with an earlier edit.
	kept *widgets.Banner
	// inFile is the source as it was last loaded from a file of the user's, or saved to one.
	inFile string
}

// editor is an entry for code, in which Ctrl+Enter replays.
type editor struct {
	widgets.Entry
	run func()
}

func (e *editor) AcceptsTab() bool { return true }

func (e *editor) TypedShortcut(shortcut fyne.Shortcut) {
	key, ok := shortcut.(*desktop.CustomShortcut)
	if ok && slices.Contains([]fyne.KeyName{fyne.KeyReturn, fyne.KeyEnter}, key.KeyName) {
		e.run()
	} else {
		e.Entry.TypedShortcut(shortcut)
	}
}

// editable is a source as an entry can show it.
func editable(source string) string { return strings.ReplaceAll(source, "\r\n", "\n") }

func newReplayer(v *view, d loaded, cache string, files editFiles, stored edit) mode {
	r := &replayer{
		view: v, loaded: d, cache: cache, status: widgets.Muted("").Truncated(), notes: widgets.Tight(),
		original: widgets.NewStat("Original", units.Missing), edited: widgets.NewStat("Edited", units.Missing),
		gain: widgets.NewStat("Change", units.Missing), output: widgets.NewStat("Output", units.Missing),
		files: files, stored: stored, kept: widgets.NewBanner(theme.Accent, ""),
	}
	r.editor = &editor{run: r.run}
	r.editor.MultiLine = true
	r.editor.TextStyle.Monospace = true
	r.editor.PlaceHolder = "The kernel's source"
	r.editor.Wrapping, r.editor.OnChanged = fyne.TextWrap(fyne.TextTruncateClip), r.store
	r.editor.ExtendBaseWidget(r.editor)
	r.line, r.editor.OnCursorChanged = widgets.Muted("Line 1"), r.showLine
	entry := func(placeholder string, changed func(string)) *widgets.Entry {
		e := widgets.NewEntry(placeholder, changed)
		e.OnSubmitted = func(string) { r.run() }
		return e
	}
	r.options, r.local = entry("None", r.store), entry("Such as 64 or 16x16", r.store)
	r.global, r.device = entry("As recorded", r.store), entry("As recorded", nil)
	r.fill(stored)
	if r.differs() {
		r.kept.Set(theme.Accent, "This is your earlier edit of the program, not the recorded version.",
			widgets.NewButton("Discard…", nil, r.askToDiscard))
	}
	r.stop = widgets.NewButton("Stop", theme.IconStop, func() {
		r.running.Cancel()
		r.settle("Stopped")
	})
	r.stop.Disable()

	bar := widgets.Columns(theme.Padding, 3, v.backButton(),
		widgets.PrimaryButton("Replay", theme.IconPlay, r.run).WithTip("Run the original and your version in turn (Ctrl+Enter)"),
		r.stop, r.status,
		widgets.Sized(80, 0, r.line),
		widgets.IconButton(theme.IconOpen, "Load a source file", r.loadFile),
		widgets.IconButton(theme.IconSave, "Save the source", r.saveFile),
		widgets.IconButton(theme.IconHistory, "Go back to what was recorded", r.askToDiscard))
	side := widgets.Column(theme.TextInset,
		widgets.Form(widgets.NewField("Work-group", r.local), widgets.NewField("Global size", r.global),
			widgets.NewField("Options", r.options), widgets.NewField("Device", r.device)),
		widgets.Rule(), container.NewGridWithColumns(2, r.original.Object, r.edited.Object),
		r.gain.Object, r.output.Object, r.notes)
	r.run()
	return mode{
		object: widgets.Rows(theme.TextInset, 2, bar, r.kept, widgets.Columns(theme.TextInset, 0, r.editor,
			widgets.Sized(340, 0, widgets.Surface(container.NewVScroll(widgets.Inset(theme.TextInset, theme.TextInset, side)))))),
		close: func() {
			r.running.Cancel()
			r.storing.Close()
			go d.release()
		},
	}
}

// recordedSizes also gives the name under which changes to them are stored.
func (r *replayer) recordedSizes() (recorded sizes, name string) {
	recorded = sizes{r.Global.String(), replay.Recorded(r.Dispatch).Group()}
	return recorded, fmt.Sprintf("%s %s %s", units.Printable(r.Kernel), recorded.Global, recorded.Local)
}

func (r *replayer) typedSizes() sizes { return sizes{r.global.Text, r.local.Text} }

// fill shows the recorded dispatch with an edit.
func (r *replayer) fill(e edit) {
	recorded, name := r.recordedSizes()
	launch := cmp.Or(e.Launches[name], recorded)
	r.editor.Load(editable(cmp.Or(e.Source, r.Code.Source)))
	r.options.Load(*cmp.Or(e.Options, &r.Code.Options))
	r.global.Load(launch.Global)
	r.local.Load(launch.Local)
}

func (r *replayer) sourceDiffers() bool { return r.editor.Text != editable(r.Code.Source) }

func (r *replayer) differs() bool {
	recorded, _ := r.recordedSizes()
	return r.sourceDiffers() || r.options.Text != r.Code.Options || r.typedSizes() != recorded
}

// store keeps what is on show, once typing pauses.
func (r *replayer) store(string) {
	e := edit{Launches: maps.Clone(r.stored.Launches)}
	if r.sourceDiffers() {
		e.Source = r.editor.Text
	}
	if r.options.Text != r.Code.Options {
		e.Options = new(r.options.Text)
	}
	if recorded, name := r.recordedSizes(); r.typedSizes() == recorded {
		delete(e.Launches, name)
	} else {
		e.Launches[name] = r.typedSizes()
	}
	r.storing.Put("", func() error { return r.files.write(e) }, r.showStored)
}

// showStored tells of a failure once, and in a dialog, since the editor may have been closed meanwhile.
func (r *replayer) showStored(err error) {
	if err != nil && !r.unstored {
		r.capture.Host.Fail("Your edit is not stored, and will be lost with the editor", err)
	}
	r.unstored = err != nil
}

func (r *replayer) askToDiscard() {
	widgets.Confirm(r.capture.Host.Window(), "Go back to what was recorded?",
		"Your changes to the source, the options and the sizes will be lost.", "Discard changes", func() {
			r.kept.Set(theme.Accent, "")
			r.fill(edit{})
			r.store("")
			r.run()
		})
}

// showLine stands in for the line numbers that an entry lacks.
func (r *replayer) showLine() { r.line.SetText("Line " + strconv.Itoa(r.editor.CursorRow+1)) }

func (r *replayer) settle(status string) {
	r.stop.Disable()
	r.status.SetText(status)
}

func (r *replayer) run() {
	request := replay.Request{Variant: replay.Recorded(r.Dispatch), Device: strings.TrimSpace(r.device.Text), Cache: r.cache}
	request.Options = r.options.Text
	if r.sourceDiffers() {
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

var (
	gainTones  = map[compare.Verdict]theme.Tone{compare.Faster: theme.Good, compare.Slower: theme.Bad}
	matchTones = map[replay.Match]theme.Tone{replay.Identical: theme.Good, replay.Differs: theme.Bad}
)

func showTime(stat *widgets.Stat, outcome *replay.Outcome, timing string) {
	if outcome == nil {
		return
	}
	text := units.Duration(outcome.MedianNS)
	if timing == "simulated" {
		text += " (simulated)"
	}
	stat.SetText(text)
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
	r.settle(units.Printable(fmt.Sprintf("Dispatch %d on %s, median of %s", r.ID, result.Device,
		units.Counted(int64(asked.Runs), "run", "runs"))))
	showTime(&r.original, result.Original, result.Timing)
	showTime(&r.edited, result.Edited, result.Timing)
	if result.Gain != nil {
		r.gain.SetText(result.Verdict())
		r.gain.SetTone(gainTones[result.Gain.Verdict])
	}
	r.output.SetText(string(asked.Match))
	r.output.SetTone(matchTones[asked.Match])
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
			r.editor.CursorRow = max(0, min(line-1, strings.Count(r.editor.Text, "\n")))
			r.editor.CursorColumn = 0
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
			r.replaceSource(editable(source), filepath.Base(path))
		})
	})
}

// replaceSource asks first if that would lose an edit which is in none of the user's files.
func (r *replayer) replaceSource(source, file string) {
	replace := func() {
		r.inFile = source
		r.kept.Set(theme.Accent, "")
		r.editor.SetText(source)
		r.run()
	}
	if !r.sourceDiffers() || r.editor.Text == r.inFile || r.editor.Text == source {
		replace()
		return
	}
	widgets.Confirm(r.capture.Host.Window(), "Replace your edit?",
		"Your changes to the source will give way to "+file+".", "Replace", replace)
}

func (r *replayer) saveFile() {
	host, source := r.capture.Host, []byte(r.editor.Text)
	files := widgets.Chooser{Title: "Save the source", Kind: widgets.NewFile, Start: r.Kernel + ".cl"}
	files.Show(host.Window(), func(path string) {
		widgets.Go(func() (string, error) { return path, atomicfile.WriteFile(path, source, 0o666) },
			func(path string, err error) {
				if err != nil {
					host.Fail("Cannot save the source", err)
				} else {
					r.inFile = string(source)
					host.Notify("Saved " + path)
				}
			})
	})
}
