// Package cpu is the view of CPU samples: hot functions, call trees, a flame graph, source beside assembly, and
// threads. All its panes show one result, which the filters and the selected range of time decide. The package also
// gives the timeline its lanes of samples.
package cpu

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/trace"
	"tracedeck/internal/units"
	"tracedeck/ui/paint"
	"tracedeck/ui/theme"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// View is offered for a capture with CPU samples.
var View = viewer.View{
	Title: "CPU", Icon: theme.IconFlame, Supports: viewer.HasRows(trace.CPUSamples),
	Open: func(c *viewer.Capture) viewer.Pane {
		return viewer.Load(c, "Reading the samples…",
			func(ctx context.Context) (*result, error) {
				p, err := profile.Load(c.Trace)
				if err != nil {
					return nil, err
				}
				return compute(ctx, p, nil, profile.Filter{}, profile.Detail{})
			},
			func(r *result) viewer.Pane { return open(c, r) })
	},
}

// result is all that the panes show for one choice of filters.
type result struct {
	*profile.Tree
	functions, modules []profile.Sum
	threads            []profile.Thread
	unit               string
}

// compute reads the samples again only if the filter differs from that of the previous result, which may be nil.
func compute(
	ctx context.Context, p *profile.Profile, previous *result, filter profile.Filter, detail profile.Detail,
) (*result, error) {
	r := &result{unit: p.Event(filter.Event).Unit}
	if previous != nil && previous.Filter == filter {
		r.Tree, r.threads = previous.Tally.Tree(detail), previous.threads
	} else {
		tally, err := p.Tally(ctx, filter)
		if err != nil {
			return nil, err
		}
		r.threads, err = tally.Threads(ctx)
		if err != nil {
			return nil, err
		}
		r.Tree = tally.Tree(detail)
	}
	r.functions, r.modules = r.ByFunction(), r.ByModule()
	return r, nil
}

// pane is one way to show the result. Show is called when it comes to the front, and while it is there after each
// change of the result or the search.
type pane struct {
	title  string
	object fyne.CanvasObject
	show   func()
}

const (
	functionsTitle = "Functions"
	sourceTitle    = "Source"
)

type view struct {
	capture *viewer.Capture
	result  *result
	filter  profile.Filter
	detail  profile.Detail
	// function is the one that the user last pointed out, in any pane.
	function profile.FunctionID

	panes     []pane
	tabs      *widgets.TabBar
	body      *fyne.Container
	search    *widgets.Entry
	scope     *widget.Select
	scopes    []profile.ThreadID
	status    *widgets.Label
	computing widgets.Latest[*result]
}

func open(c *viewer.Capture, r *result) viewer.Pane {
	v := &view{
		capture: c, result: r, body: container.NewStack(), status: widgets.Muted("").Truncated().Aligned(fyne.TextAlignTrailing),
	}
	v.search = widgets.SearchEntry("Find functions", func(string) { v.show() })
	v.tabs = widgets.NewTabBar(func(int) { v.show() })
	v.panes = []pane{
		newFunctions(v), newFlame(v), newCallTree(v, "Top down", topDown), newCallTree(v, "Bottom up", (*profile.Tree).BottomUp),
		newSource(v), newModules(v), newThreads(v, false), newThreads(v, true),
	}
	for _, p := range v.panes {
		v.tabs.Add(p.title, nil)
	}
	filters := v.newFilters()
	v.tabs.Select(0)
	return viewer.Pane{
		Object: widgets.Inset(theme.TextInset, theme.TextInset, widgets.Rows(theme.Padding, 2, filters, v.tabs.Object, v.body)),
		Follow: func(before, now viewer.Selection) {
			if now.Range != before.Range {
				v.filter.FromNS, v.filter.ToNS = now.Range.StartNS, now.Range.EndNS
				v.recompute()
			}
		},
		Find:   func() { paint.Focus(v.search) },
		Closed: v.computing.Cancel,
	}
}

func (v *view) newFilters() fyne.CanvasObject {
	controls := []fyne.CanvasObject{widgets.Sized(190, 0, v.search), widgets.Sized(190, 0, v.newScope())}
	if events := v.result.Events; len(events) > 1 {
		var names []string
		for _, event := range events {
			names = append(names, units.Printable(event.Name))
		}
		choice := widget.NewSelect(names, nil)
		choice.SetSelectedIndex(0)
		choice.OnChanged = func(string) {
			v.filter.Event = events[choice.SelectedIndex()].ID
			v.recompute()
		}
		controls = append(controls, widgets.Sized(140, 0, choice))
	}
	controls = append(controls,
		widget.NewCheck("Fold inlined", func(on bool) {
			v.detail.FoldInlined = on
			v.recompute()
		}),
		widget.NewCheck("Hide system libraries", func(on bool) {
			v.detail.HideSystem = on
			v.recompute()
		}),
		widgets.WithTip(v.status, profile.Describe(v.capture.Trace)))
	return widgets.Columns(theme.Padding, len(controls)-1, controls...)
}

// newScope offers the busiest processes and threads. The Threads pane leads to any other.
func (v *view) newScope() *widget.Select {
	const listed = 12
	v.scope = widget.NewSelect([]string{"All threads"}, nil)
	v.scopes = make([]profile.ThreadID, 1)
	for _, list := range [][]profile.Thread{profile.ByProcess(v.result.threads), v.result.threads} {
		for i := 0; len(list) > 1 && i < min(len(list), listed); i++ {
			v.offerScope(&list[i])
		}
	}
	v.scope.SetSelectedIndex(0)
	v.scope.OnChanged = func(string) {
		v.filter.Thread = v.scopes[v.scope.SelectedIndex()]
		v.recompute()
	}
	return v.scope
}

// offerScope returns the index of a thread or process among the scopes, adding it if need be.
func (v *view) offerScope(t *profile.Thread) int {
	for i, scope := range v.scopes {
		if scope == t.ThreadID {
			return i
		}
	}
	name := fmt.Sprintf("%s (thread %s)", units.Printable(t.Name), identifier(t.TID))
	if t.TID == 0 {
		name = fmt.Sprintf("%s (process %s)", units.Printable(t.ProcessName), identifier(t.PID))
	}
	for slices.Contains(v.scope.Options, name) { // the list knows an option by its text, and an exec keeps the number
		name += " "
	}
	v.scopes = append(v.scopes, t.ThreadID)
	v.scope.Options = append(v.scope.Options, name)
	return len(v.scopes) - 1
}

func (v *view) recompute() {
	previous, filter, detail := v.result, v.filter, v.detail
	v.status.SetText("Summing…")
	v.computing.Run(func(ctx context.Context) (*result, error) {
		return compute(ctx, previous.Profile, previous, filter, detail)
	},
		func(r *result, err error) {
			if err != nil {
				v.capture.Host.Fail("Cannot read the CPU samples", err)
			} else {
				v.result = r
			}
			v.show()
		})
}

func (v *view) show() {
	status := profile.Describe(v.capture.Trace)
	if v.result.Filter != (profile.Filter{}) {
		status = units.Counted(v.result.Total.Samples, "sample", "samples") + " selected"
	}
	v.status.SetText(status)
	p := v.panes[v.tabs.Selected()]
	v.body.Objects = []fyne.CanvasObject{p.object}
	p.show()
	v.body.Refresh()
}

func (v *view) showPane(title string) {
	v.tabs.Select(slices.IndexFunc(v.panes, func(p pane) bool { return p.title == title }))
}

func (v *view) showSource(function profile.FunctionID) {
	v.function = function
	v.showPane(sourceTitle)
}

// menuFor is the context menu of a function, in any pane.
func (v *view) menuFor(function profile.FunctionID) []*fyne.MenuItem {
	return []*fyne.MenuItem{
		fyne.NewMenuItem("Show source and assembly", func() { v.showSource(function) }),
		fyne.NewMenuItem("Show callers and callees", func() {
			v.function = function
			v.search.SetText("")
			v.showPane(functionsTitle)
		}),
	}
}

// matches reports whether the search, which may be empty, finds a function by its name or its module.
func (v *view) matches(function profile.FunctionID) bool {
	f := &v.result.Functions[function]
	return v.search.Text == "" || widgets.Matches(f.Name+" "+f.Module, v.search.Text)
}

// found marks the functions that the search finds, or is nil without a search.
func (v *view) found() []bool {
	if strings.TrimSpace(v.search.Text) == "" {
		return nil
	}
	found := make([]bool, len(v.result.Functions))
	for _, sum := range v.result.functions {
		found[sum.Function] = v.matches(sum.Function)
	}
	return found
}
