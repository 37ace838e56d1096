package captures

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/analysis/merge"
	"tracedeck/capture/trace"
	"tracedeck/settings"
	"tracedeck/ui/widgets"
)

// askToMerge joins the selected captures into one, and opens that.
func (p *page) askToMerge() {
	window := p.host.Window()
	first, last := p.table.SelectedRange()
	if first == last {
		widgets.ShowMessage(window, "Select the captures to merge",
			"Merge joins the captures of several ranks or machines into one, "+
				"on one time axis. Click the first of them, and click the last with Shift held. The search narrows the list.")
		return
	}
	var job merge.Job
	for _, e := range p.listing.entries[first : last+1] {
		job.Inputs = append(job.Inputs, e.Path)
	}
	ways := []string{"By the clock, as they ran", "Each from its own start"}
	align := &widget.RadioGroup{Options: ways, Selected: ways[0], Required: true}
	var dialog *widgets.Dialog
	proceed := widgets.PrimaryButton("Save as…", nil, func() {
		dialog.Close()
		chooser := widgets.Chooser{
			Title: "Save the merged capture as", Kind: widgets.NewFile, Extensions: []string{trace.Extension},
			Start: filepath.Join(filepath.Dir(job.Inputs[0]), "merged"+trace.Extension),
		}
		chooser.Show(window, func(output string) {
			job.Output, job.FromStart = output, align.Selected == ways[1]
			p.merge(job)
		})
	})
	dialog = widgets.ShowDialog(window, fmt.Sprintf("Merge %d captures", len(job.Inputs)), "Cancel", fyne.NewSize(460, 0),
		widgets.NewField("Line up", align).WithHint("The captures themselves stay as they are."), proceed)
}

func (p *page) merge(job merge.Job) {
	widgets.RunWithProgress(p.host.Window(), "Merging", func(ctx context.Context, report func(float64)) (string, error) {
		job.Progress = report
		return job.Output, p.app.Merge(ctx, job)
	}, func(output string, err error) {
		switch {
		case errors.Is(err, context.Canceled):
			p.host.Notify("Nothing was merged")
		case err != nil:
			p.host.Fail("Cannot merge", err)
		default:
			p.host.Notify("Wrote " + settings.Abbreviate(output))
			p.host.CloseCapture(output) // a tab may show the file that was replaced
			p.host.OpenCapture(output)
		}
	})
}
