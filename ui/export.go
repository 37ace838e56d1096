package ui

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"tracedeck/capture/formats"
	"tracedeck/capture/trace"
	"tracedeck/settings"
	"tracedeck/ui/widgets"
)

// withExtension proposes a name for what is made from the file at path.
func withExtension(path, extension string) string {
	path = strings.TrimSuffix(path, ".gz")
	return strings.TrimSuffix(path, filepath.Ext(path)) + extension
}

// askToExport shows the dialog that exports the capture on show.
func (f *frame) askToExport() {
	path := f.current.path
	if path == "" {
		widgets.ShowMessage(f.window, "Nothing to export",
			"Export writes the capture that is on show. Open a capture, or select its tab, first.")
		return
	}
	format, table := &widget.Select{}, &widget.Select{Selected: "dispatches"}
	separator := &widget.Select{Options: []string{"Comma", "Semicolon", "Tab", "|"}, Selected: "Comma"}
	for _, exporter := range formats.Exporters {
		format.Options = append(format.Options, exporter.Title)
	}
	for _, info := range trace.Tables() {
		table.Options = append(table.Options, info.Name)
	}
	format.OnChanged = func(string) {
		widgets.SetEnabled(table, formats.Exporters[format.SelectedIndex()].HasTable)
		widgets.SetEnabled(separator, formats.Exporters[format.SelectedIndex()].HasSeparator)
	}
	format.SetSelectedIndex(0)

	var dialog *widgets.Dialog
	proceed := widgets.PrimaryButton("Export…", nil, func() {
		export := formats.Export{Format: formats.Exporters[format.SelectedIndex()]}
		if export.Format.HasTable {
			export.Table = table.Selected
		}
		if export.Format.HasSeparator {
			export.Separator, _ = formats.ParseSeparator(separator.Selected) // each option is a spelling that it knows
		}
		dialog.Close()
		f.export(path, export)
	})
	form := widgets.Form(widgets.NewField("Format", format),
		widgets.NewField("Table", table), widgets.NewField("Separator", separator))
	dialog = widgets.ShowDialog(f.window, "Export "+f.current.Title, "Cancel", fyne.NewSize(500, 220), form, proceed)
}

func (f *frame) export(path string, export formats.Export) {
	extension := export.Format.Extension
	chooser := widgets.Chooser{
		Title: "Export as " + export.Format.Title, Kind: widgets.NewFile,
		Start: withExtension(path, extension), Extensions: []string{filepath.Ext(extension)},
	}
	chooser.Show(f.window, func(output string) {
		f.write(output, func(ctx context.Context, report func(float64)) error {
			export.Progress = report
			return f.app.Export(ctx, path, export, output)
		}, func() {})
	})
}

// askToImport makes a lasting capture of another tool's file, where Open keeps one only in the cache.
func (f *frame) askToImport() {
	files := widgets.Chooser{Title: "Import another profiler's file or folder", Kind: widgets.FileOrFolder}
	files.Show(f.window, func(input string) {
		chooser := widgets.Chooser{
			Title: "Save the capture as", Kind: widgets.NewFile,
			Start: withExtension(input, trace.Extension), Extensions: []string{trace.Extension},
		}
		chooser.Show(f.window, func(output string) {
			f.write(output, func(ctx context.Context, report func(float64)) error {
				return f.app.Import(ctx, []string{input}, output, report)
			}, func() { f.OpenCapture(output) })
		})
	})
}

// write makes a file in the background, and tells the user how that went.
func (f *frame) write(output string, work func(context.Context, func(float64)) error, written func()) {
	name := filepath.Base(output)
	widgets.RunWithProgress(f.window, "Writing "+name, func(ctx context.Context, report func(float64)) (string, error) {
		return output, work(ctx, report)
	}, func(_ string, err error) {
		switch {
		case errors.Is(err, context.Canceled):
			f.Notify(name + " was not written")
		case err != nil:
			f.Fail("Cannot write "+name, err)
		default:
			f.Notify("Wrote " + settings.Abbreviate(output))
			written()
		}
	})
}
