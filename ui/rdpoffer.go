package ui

import (
	"fyne.io/fyne/v2"

	"tracedeck/app"
	"tracedeck/ui/host"
	"tracedeck/ui/pages/workflows"
	"tracedeck/ui/theme"
	"tracedeck/ui/widgets"
)

// offerRDPImport asks, once, whether to take over the settings of a Radeon Developer Panel on this machine.
func (f *frame) offerRDPImport() {
	widgets.Go(func() (string, error) { return f.app.RDPOffer(), nil }, func(path string, _ error) {
		if path == "" {
			return
		}
		var dialog *widgets.Dialog
		text := "Its workflows, applications and hotkey can be taken over from " + path +
			". That file stays as it is, and so does whatever you have set here. The Workflows page can also import it later."
		dialog = widgets.ShowDialog(f.window, "Import Radeon Developer Panel's settings?", "Not now", fyne.NewSize(600, 190),
			widgets.NewLabel(text, theme.Plain).Wrapped(), widgets.PrimaryButton("Import", nil, func() {
				dialog.Close()
				f.importRDP(path)
			}))
	})
}

func (f *frame) importRDP(path string) {
	widgets.Go(func() (app.WorkflowImport, error) { return f.app.ImportWorkflows(path, false) },
		func(report app.WorkflowImport, err error) {
			if err != nil {
				f.Fail("Cannot import "+path, err)
				return
			}
			f.SettingsChanged()
			f.ShowPage(host.Workflows)
			workflows.ShowImport(f, path, report)
		})
}
