package cpu

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/report"
	"tracedeck/internal/tabular"
	"tracedeck/ui/grid"
	"tracedeck/ui/widgets"
)

// functions lists the hot functions, beside the callers and callees of the selected one.
type functions struct {
	*view
	all, callers, callees *table[profile.Sum]
	relating              widgets.Latest[[2][]profile.Sum]
}

func newFunctions(v *view) pane {
	f := &functions{view: v}
	f.all = newTable(slices.Concat(
		[]column[profile.Sum]{functionColumn(v, "Function", itself), moduleColumn(v, false, itself)}, costColumns(v, itself))...)
	f.all.OnSelect = f.all.with(func(s *profile.Sum) {
		v.function = s.Function
		f.relate()
	})
	f.all.OnActivate = f.all.with(func(s *profile.Sum) { v.showSource(s.Function) })
	f.all.Menu = func(row int) []*fyne.MenuItem { return v.menuFor(f.all.rows[row].Function)[:1] }
	f.callers = f.newRelatives("Called by", "The selected function's samples when called by this one")
	f.callees = f.newRelatives("Calls", "This function's samples when called by the selected one")
	return pane{functionsTitle, widgets.SplitColumns(0.66, widgets.Surface(f.all.Table),
		widgets.SplitRows(0.5, widgets.Surface(f.callers.Table), widgets.Surface(f.callees.Table))), f.show}
}

func (f *functions) newRelatives(title, tip string) *table[profile.Sum] {
	t := newTable(functionColumn(f.view, title, itself),
		numberColumn("Total", tip, f.amount, func(s *profile.Sum) int64 { return s.Total.Weight }),
		shareColumn(f.view, "Total %", tip, func(s *profile.Sum) profile.Cost { return s.Total }))
	t.Empty = ""
	t.OnActivate = t.with(func(s *profile.Sum) {
		f.function = s.Function
		f.search.Load("")
		f.show()
	})
	t.Menu = func(row int) []*fyne.MenuItem { return f.menuFor(t.rows[row].Function)[:1] }
	return t
}

func (f *functions) show() {
	rows := slices.DeleteFunc(slices.Clone(f.result.functions), func(s profile.Sum) bool { return !f.matches(s.Function) })
	f.all.Empty = noSamples
	if len(f.result.functions) > 0 {
		f.all.Empty = "No function matches the search"
	}
	f.all.set(rows)
	at := max(slices.IndexFunc(rows, func(s profile.Sum) bool { return s.Function == f.function }), 0)
	f.function = profile.Everything
	if len(rows) > 0 {
		f.function = rows[at].Function
		f.all.Select(at)
	}
	f.relate()
}

func (f *functions) relate() {
	r, function := f.result, f.function
	f.relating.Run(func(context.Context) (relatives [2][]profile.Sum, _ error) {
		if function != profile.Everything {
			relatives = [2][]profile.Sum{r.Callers(function), r.Callees(function)}
		}
		return relatives, nil
	}, func(relatives [2][]profile.Sum, _ error) {
		f.callers.Empty = "Nothing calls it"
		f.callees.Empty = "It calls nothing that was sampled"
		for i, t := range []*table[profile.Sum]{f.callers, f.callees} {
			t.set(relatives[i])
			t.Select(-1)
		}
	})
}

func newModules(v *view) pane {
	t := newTable(append([]column[profile.Sum]{moduleColumn(v, true, itself)}, costColumns(v, itself)...)...)
	t.OnActivate = t.with(func(s *profile.Sum) {
		v.search.Load(v.result.Functions[s.Function].Module)
		v.showPane(functionsTitle)
	})
	return pane{"Modules", widgets.Surface(t.Table), func() { t.set(slices.Clone(v.result.modules)) }}
}

func newThreads(v *view, byProcess bool) pane {
	type thread = profile.Thread
	title := "Threads"
	fields := report.ThreadFields(func() profile.Cost { return v.result.Total })
	if byProcess {
		title, fields = "Processes", fields[2:]
	}
	var columns []column[thread]
	for _, f := range fields {
		columns = append(columns, threadColumn(v, f))
	}
	t := newTable(columns...)
	t.OnActivate = t.with(func(t *thread) {
		v.scope.SetSelectedIndex(v.offerScope(t))
		v.showPane(functionsTitle)
	})
	return pane{title, widgets.Surface(t.Table), func() {
		if byProcess {
			t.set(profile.ByProcess(v.result.threads))
		} else {
			t.set(slices.Clone(v.result.threads))
		}
	}}
}

func threadColumn(v *view, f report.Field[profile.Thread]) column[profile.Thread] {
	type thread = profile.Thread
	switch f.Kind {
	case tabular.Name:
		return textColumn(f.Title, 140, true, func(t *thread) string { return f.Cell(t).Text })
	case tabular.Percent:
		return shareColumn(v, f.Title, f.Tip, func(t *thread) profile.Cost { return t.Cost })
	}
	return column[thread]{
		grid.Column{Title: f.Title, Tip: f.Tip, Width: numberWidth, Numeric: true},
		func(t *thread) grid.Cell { return grid.Cell{Text: f.Text(t)} },
		f.Compare,
	}
}
