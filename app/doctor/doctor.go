// Package doctor finds out whether this machine can capture, and says how to mend what cannot. Each source brings its
// own section.
package doctor

import (
	"context"
	"os"
	"slices"
	"strings"

	"tracedeck/app"
	"tracedeck/capture/sources"
	"tracedeck/capture/sources/source"
)

// Check is one line of the report. A warning or a failure always has a fix.
type Check struct {
	Section, Name string
	Status        source.Status
	Detail, Fix   string
}

// section is one heading of the report, and the checks under it.
type section struct {
	name  string
	check func(*exam)
}

func sections() []section {
	list := []section{{"System", checkSystem}}
	for _, s := range sources.All.Here() {
		if s.Examine != nil {
			list = append(list, section{s.Title, func(e *exam) { s.Examine(&e.Exam) }})
		}
	}
	return append(list,
		section{"Kernel analysis", checkCompilers},
		section{"Unavailable", listUnavailable},
		section{"Permissions", checkPermissions},
		section{"Storage", checkStorage},
	)
}

// exam is a section that is being checked.
type exam struct {
	source.Exam
	app *app.App
}

func (s section) run(ctx context.Context, a *app.App, found func(Check)) {
	e := &exam{app: a}
	e.Exam = source.Exam{
		Machine:       a.Machine(),
		Context:       ctx,
		Found:         func(status source.Status, name, detail, fix string) { found(Check{s.name, name, status, detail, fix}) },
		CaptureSample: func() { checkCapture(e, a.Sample) },
	}
	s.check(e)
}

// Run checks everything, which takes a few seconds. If progress is not nil, it gets the report so far after each
// check. Once ctx ends, the report stops where it was.
func Run(ctx context.Context, a *app.App, progress func(Report)) (report Report) {
	found := func(c Check) {
		if ctx.Err() != nil {
			return // the check may only have been interrupted
		}
		report = append(report, c)
		if progress != nil {
			progress(slices.Clone(report))
		}
	}
	for _, s := range sections() {
		if ctx.Err() == nil {
			s.run(ctx, a, found)
		}
	}
	return report
}

func listUnavailable(e *exam) {
	for _, api := range sources.All.Elsewhere().APIs() {
		e.Info(api.Title, "unavailable on "+source.SystemName()+": it is captured only on Linux, and its captures open here")
	}
	for _, m := range app.Offer.Modules {
		if m.Unavailable != "" {
			e.Info(m.Label, m.Unavailable)
		}
	}
}

// readLine returns "" for a fact that the system does not offer.
func readLine(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}
