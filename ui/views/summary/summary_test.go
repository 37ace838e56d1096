package summary

import (
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2/widget"
	"github.com/google/go-cmp/cmp"

	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/engine/program"
	"tracedeck/capture/trace"
	"tracedeck/ui/grid"
	"tracedeck/ui/theme"
	"tracedeck/ui/uitest"
	"tracedeck/ui/viewer"
	"tracedeck/ui/widgets"
)

// show opens the summary of a program beside views that only say that they are on show.
func show(t *testing.T, play func(*analysistest.Program)) (u *uitest.UI, c *viewer.Capture) {
	t.Helper()
	u = uitest.New(t)
	views := []viewer.View{{Title: View.Title, Icon: View.Icon, Open: func(opened *viewer.Capture) viewer.Pane {
		c = opened
		return View.Open(c)
	}}}
	for title, table := range map[string]string{viewer.Timeline: "", viewer.Kernels: "dispatches", "Calls": "calls"} {
		views = append(views, viewer.View{Title: title, Table: table, Open: func(*viewer.Capture) viewer.Pane {
			return viewer.Pane{Object: widgets.Muted("in " + title)}
		}})
	}
	u.Show(viewer.New(u, analysistest.Build(t, play), views...).Object)
	u.WaitForText("Wall time")
	return u, c
}

func TestWhatItSays(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*analysistest.Program)
		want []string
	}{
		"lab":    {analysistest.Lab, []string{"./lab --size 4096", "exited with status 0", "25.6 ms", "reduce_tuned", "10.5 GB/s", "found none of the faults"}},
		"faulty": {analysistest.Faulty, []string{"CL_INVALID_ARG_INDEX", "50.0 ms at stake", "clReleaseMemObject", "4.0%"}},
		"crash":  {analysistest.Crash, []string{"SIGSEGV", "(smash)", "(clFinish)", "1,234 events were lost", "disk was full", "Leaks were not looked for"}},
		"empty":  {analysistest.Empty, []string{"used no GPU API"}},
	} {
		t.Run(name, func(t *testing.T) {
			u, _ := show(t, c.play)
			for _, text := range c.want {
				u.WaitForText(text)
			}
			if strings.Contains(u.Text(), "\x1b") {
				t.Error("a control character is on show")
			}
		})
	}
}

func showsTick(u *uitest.UI) bool {
	tick := theme.Tinted(theme.Good.Icon(), theme.Good).Name()
	return slices.ContainsFunc(uitest.All[*widget.Icon](u.Window().Content()), func(i *widget.Icon) bool {
		return i.Resource != nil && i.Resource.Name() == tick
	})
}

func TestOnlyAnExaminedSuccessGetsATick(t *testing.T) {
	if u, _ := show(t, analysistest.Lab); !showsTick(u) {
		t.Errorf("a clean run has no tick:\n%s", u.Text())
	}
	u, _ := show(t, func(p *analysistest.Program) { p.Call("clGetPlatformIDs", analysistest.MS, 0, "") })
	if showsTick(u) || !u.Shows("No dispatch was examined") {
		t.Errorf("a run without GPU work shows:\n%s", u.Text())
	}
	for _, code := range []int{3, -1} {
		ending := program.DescribeStatus(code)
		u, _ = show(t, func(p *analysistest.Program) {
			analysistest.Lab(p)
			p.W.SetMeta(trace.MetaEnding, ending)
		})
		inBanner := slices.ContainsFunc(uitest.All[*widgets.Banner](u.Window().Content()), func(b *widgets.Banner) bool {
			return slices.Contains(uitest.Texts(b), ending)
		})
		if showsTick(u) || !inBanner {
			t.Errorf("a failed run shows:\n%s", u.Text())
		}
	}
}

func TestItFollowsTheRange(t *testing.T) {
	const ms = analysistest.MS
	u, c := show(t, func(p *analysistest.Program) {
		p.Launch("early", 10*ms)
		p.NowNS = 100 * ms
		p.Launch("late", 10*ms)
	})
	c.Select(func(s *viewer.Selection) { s.Range = viewer.Range{StartNS: 102 * ms, EndNS: 106 * ms} })
	u.WaitForText("whole capture")
	kernels := strings.Join(uitest.Texts(uitest.All[*grid.Table](u.Window().Content())[1]), " ")
	if !u.Shows("Device busy\n4.00 ms") || !u.Shows("Dispatches\n1\n") || strings.Contains(kernels, "early") || !strings.Contains(kernels, "late") {
		t.Errorf("the range shows:\n%s", u.Text())
	}
	u.Tap("Show the whole capture")
	u.WaitForText("Device busy\n20.0 ms")
}

func TestFindingsLeadToTheirEvents(t *testing.T) {
	u, c := show(t, analysistest.Faulty)
	u.Tap("List the events in Calls")
	u.WaitForText("in Calls")
	want := viewer.Selection{Event: viewer.Event{Table: "calls", ID: 3}, Set: &viewer.Set{Title: "failed call", Table: "calls", IDs: []trace.ID{3}}}
	if diff := cmp.Diff(want, c.Selection()); diff != "" {
		t.Error(diff)
	}

	u, c = show(t, func(p *analysistest.Program) {
		p.Launch("k", analysistest.MS)
		p.NowNS += 90 * analysistest.MS
		p.Launch("k", analysistest.MS)
	})
	u.Tap("Show on timeline")
	u.WaitForText("in Timeline")
	if gap := c.Selection().Range; gap != (viewer.Range{StartNS: 1_007_000, EndNS: 91_009_000}) {
		t.Errorf("selected %v", gap)
	}
}

func TestRowLeadsToItsKernel(t *testing.T) {
	u, c := show(t, analysistest.Lab)
	uitest.All[*grid.Table](u.Window().Content())[1].OnActivate(1)
	u.WaitForText("in Kernels")
	if got := c.Selection().Kernel; got != "reduce_tuned" {
		t.Errorf("selected %q", got)
	}
}
