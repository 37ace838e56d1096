// Package code is the view of the programs that were built during a capture: their source, options and build log,
// and the faults that were found in them. From here a dispatch is edited and replayed, or stepped through.
package code

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/kernel/analyze"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/codeview"
	"tracedeck/ui/host"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for a capture that holds a program.
var View = viewer.View{
	Title: viewer.Code, Icon: theme.IconCode,
	Supports: func(t *trace.Trace) bool {
		codes, err := trace.Codes.All(t)
		return len(codes) > 0 || err != nil
	},
	Open: func(c *viewer.Capture) viewer.Pane {
		return viewer.Load(c, "Reading the programs…",
			func(ctx context.Context) (built, error) { return read(ctx, c.Trace) },
			func(b built) viewer.Pane { return open(c, b) })
	},
}

// program is code with the kernels that were launched from it.
type program struct {
	trace.Code
	kernels []string
	// stages are its roles in pipelines, such as "fragment shader". A dispatch names only its pipeline's first.
	stages []string
	// launches has one for each kernel: the first that was saved, or else the first.
	launches []launch
	faults   []trace.KernelFault
	// files has its own source, and then what that included.
	files []file
}

// built is what the view reads of a capture.
type built struct {
	programs []program
	saved    map[trace.ID]bool
}

func read(ctx context.Context, t *trace.Trace) (b built, err error) {
	codes, codeErr := trace.Codes.All(t)
	faults, faultErr := trace.KernelFaults.All(t)
	rows, savedErr := trace.SavedDispatches.All(t)
	stages, stageErr := trace.PipelineStages.All(t)
	includes, includeErr := trace.CodeIncludes.All(t)
	if err := cmp.Or(codeErr, faultErr, savedErr, stageErr, includeErr); err != nil {
		return b, err
	}
	b.saved = map[trace.ID]bool{}
	for _, row := range rows {
		b.saved[row.Dispatch] = true
	}
	roles := map[string][]string{}
	for _, stage := range stages {
		if role := stage.Stage + " shader"; !slices.Contains(roles[stage.CodeHash], role) {
			roles[stage.CodeHash] = append(roles[stage.CodeHash], role)
		}
	}
	launches, err := readLaunches(ctx, t, b.saved)
	for _, code := range codes {
		p := program{
			Code: code, faults: slices.DeleteFunc(slices.Clone(faults), func(f trace.KernelFault) bool {
				return f.CodeHash != code.Hash
			}),
		}
		p.stages, p.files = roles[code.Hash], filesOf(code, includes)
		for _, l := range launches[code.Hash] {
			p.kernels = append(p.kernels, l.kernel)
		}
		if code.Language == "opencl-c" && code.Source != "" {
			p.launches = launches[code.Hash]
		}
		b.programs = append(b.programs, p)
	}
	return b, err
}

// readLaunches returns the launches of each program, by its hash.
func readLaunches(ctx context.Context, t *trace.Trace, saved map[trace.ID]bool) (map[string][]launch, error) {
	launches, places := map[string][]launch{}, map[[2]trace.Str]int{}
	var last [2]trace.Str
	for block, err := range trace.Dispatches.Blocks(t, "id", "name", "code_hash") {
		err = cmp.Or(err, ctx.Err())
		if err != nil {
			return nil, err
		}
		for i := range block.Rows {
			d := &block.Rows[i]
			key := [2]trace.Str{d.CodeHash, d.Name}
			hash := t.Text(d.CodeHash)
			isSaved := saved[d.ID]
			if key == last && !isSaved {
				continue
			}
			if at, seen := places[key]; !seen {
				places[key] = len(launches[hash])
				launches[hash] = append(launches[hash], launch{d.ID, t.Text(d.Name), isSaved})
			} else if isSaved && !launches[hash][at].saved {
				launches[hash][at] = launch{d.ID, t.Text(d.Name), true}
			}
			last = key
		}
	}
	return launches, nil
}

func (p *program) item() widgets.Item {
	size := units.Counted(int64(strings.Count(strings.TrimSuffix(p.Source, "\n"), "\n")+1), "line", "lines")
	if p.Source == "" {
		size = units.Bytes(int64(len(p.Binary)))
	}
	var names []string
	for _, name := range p.kernels[:min(len(p.kernels), 8)] {
		names = append(names, units.Shorten(name, 40))
	}
	return widgets.Item{
		Icon:   theme.IconCode,
		Title:  cmp.Or(strings.Join(names, ", "), strings.Join(p.stages, ", "), "No kernel launched"),
		Detail: p.Language + " · " + size + " · " + p.Hash[:min(len(p.Hash), 8)],
	}
}

type view struct {
	capture *viewer.Capture
	built
	items       []widgets.Item
	shown       int
	list        *widgets.ItemList
	file        *widget.Select
	fileBox     fyne.CanvasObject
	source, log *codeview.View
	options     widgets.CodeLine
	search      *widgets.Entry
	verdict     *widgets.Label
	looking     widgets.Latest[trace.Dispatch]

	bar       *launchBar
	analyze   *widgets.Button
	faults    *widgets.ItemList
	faultPane fyne.CanvasObject
	fault     *widgets.Banner
	left      *widgets.Split
	// body holds the programs, or a mode in their place.
	body     *fyne.Container
	browsing fyne.CanvasObject
	mode     mode
}

// mode is work on one dispatch. The zero value is none.
type mode struct {
	object fyne.CanvasObject
	close  func()
}

func (v *view) enter(m mode) {
	if v.mode.close != nil {
		v.mode.close()
	}
	v.mode, v.body.Objects = m, []fyne.CanvasObject{cmp.Or(m.object, v.browsing)}
	v.body.Refresh()
}

func (v *view) backButton() fyne.CanvasObject {
	return widgets.IconButton(theme.IconPrevious, "Back to the programs", func() { v.enter(mode{}) })
}

func open(c *viewer.Capture, b built) viewer.Pane {
	programs := b.programs
	v := &view{
		capture: c, built: b, fault: widgets.NewBanner(theme.Bad, ""), source: codeview.New(), log: codeview.New(),
		options: widgets.NewCodeLine(""), verdict: widgets.Muted("").Truncated(),
	}
	v.list = widgets.NewItemList(v.show)
	v.faults = widgets.NewItemList(v.selectFault)
	v.bar = newLaunchBar(v)
	v.analyze = widgets.NewButton("Analyze", theme.IconChip, func() {
		if h, has := c.Host.(host.Analyzer); has {
			h.AnalyzeProgram(c.Trace.Path(), v.programs[v.shown].Hash, v.bar.chosen().kernel)
		}
	}).WithTip("Compile it for GPUs, and see its registers, occupancy and instructions")
	v.faultPane = widgets.Rows(0, 2, widgets.Chrome(widgets.Muted("Faults")), widgets.Rule(), v.faults)
	v.left, v.source.Decorate = widgets.SplitRows(0.45, v.list, v.faultPane), v.markFaults
	for i := range programs {
		v.items = append(v.items, programs[i].item())
	}
	v.file = widget.NewSelect(nil, func(string) { v.source.SetText(v.shownFile().text, v.programs[v.shown].Language) })
	v.fileBox = widgets.Sized(220, 0, v.file)
	v.source.Empty = "The capture has no source text for this program"
	v.search = widgets.SearchEntry("Find in the source", func(string) { v.find(v.source.Selected()) })
	v.search.OnSubmitted = func(string) { v.find(v.source.Selected() + 1) }
	v.show(max(0, slices.IndexFunc(programs, func(p program) bool { return p.kernels != nil })))

	bar := widgets.Columns(theme.Padding, 1, widgets.Sized(170, 0, v.search), v.verdict, v.bar.object, v.analyze,
		widgets.CopyButton("Copy the source", func() string { return v.shownFile().text }))
	log := widgets.Rows(0, 2, widgets.Chrome(widgets.Header(widgets.Muted("Build log"),
		widgets.CopyButton("Copy the build log", func() string { return v.programs[v.shown].Log }))), widgets.Rule(), v.log)
	options := widgets.Columns(theme.Padding, 1, widgets.Muted("Options"), v.options.Object, v.fileBox)
	right := widgets.Rows(theme.TextInset, 3, bar, options, v.fault, widgets.Surface(widgets.SplitRows(0.8, v.source, log)))
	v.browsing = widgets.Columns(theme.TextInset, 1, widgets.Sized(280, 0, widgets.Surface(v.left)), right)
	v.body = container.NewStack(v.browsing)
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, v.body),
		Follow: func(before, now viewer.Selection) {
			if now.Event != before.Event || now.Kernel != before.Kernel {
				v.follow()
			}
		},
		Reveal: func() {
			v.enter(mode{})
			v.follow()
		},
		Find: func() { paint.Focus(v.search) },
		Closed: func() {
			v.enter(mode{})
			v.source.Close()
			v.log.Close()
		},
	}
}

func (v *view) show(index int) {
	p := &v.programs[index]
	v.shown = index
	v.list.SetItems(v.items, index)
	v.offerFiles(p)
	v.log.Empty = "The capture has no build log for this program"
	if p.Language == "opencl-c" {
		v.log.Empty = "The compiler had nothing to say"
	}
	v.log.SetText(strings.TrimSpace(p.Log), codeview.Log)
	v.options.SetText(cmp.Or(units.Printable(p.Options), "(none)"))
	v.verdict.SetText("")
	v.bar.offer(p, launch{})
	widgets.SetEnabled(v.analyze, analyze.CanCompile(&p.Code))
	v.showFaults(-1)
	v.fault.Set(theme.Bad, "")
}

func (v *view) find(from int) {
	text := strings.ToLower(v.search.Text)
	v.verdict.SetText("")
	if text != "" && !v.source.Find(from, func(line string) bool { return strings.Contains(strings.ToLower(line), text) }) {
		v.verdict.SetText("No line holds that")
	}
}

// follow shows the selected dispatch's kernel in the very program it ran from, or else the selected kernel.
func (v *view) follow() {
	s, t := v.capture.Selection(), v.capture.Trace
	v.looking.Run(func(context.Context) (trace.Dispatch, error) {
		if s.Event.Table != trace.Dispatches.Name() {
			return trace.Dispatch{}, nil
		}
		return trace.Dispatches.Get(t, s.Event.ID)
	}, func(d trace.Dispatch, _ error) { // without the dispatch, the kernel's name still leads somewhere
		kernel := cmp.Or(t.Text(d.Name), s.Kernel)
		index := slices.IndexFunc(v.programs, func(p program) bool {
			return slices.Contains(p.kernels, kernel) && (kernel != t.Text(d.Name) || p.Hash == t.Text(d.CodeHash))
		})
		if index < 0 {
			return
		}
		if index != v.shown {
			v.show(index)
		}
		v.findKernel(kernel)
		p := &v.programs[index]
		v.bar.offer(p, launch{d.ID, kernel, v.saved[d.ID]})
		if at := slices.IndexFunc(p.faults, func(f trace.KernelFault) bool {
			return f.Dispatch == d.ID && s.Set != nil && s.Set.Title == f.Message
		}); at >= 0 {
			v.selectFault(at)
		}
	})
}

func (v *view) findKernel(name string) {
	named := regexp.QuoteMeta(strings.ToValidUTF8(name, "")) + `\s*(\(|$)`
	for _, pattern := range []string{`\bvoid\s+` + named, `\b` + named} {
		if line, err := regexp.Compile(pattern); err == nil && v.source.Find(0, line.MatchString) {
			return
		}
	}
}
