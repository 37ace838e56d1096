package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/formats"
)

func newExport() *cobra.Command {
	long := "Write a capture, or any file that import reads, in another format.\n\nFormats:"
	for _, exporter := range formats.Exporters {
		long += fmt.Sprintf("\n  %-9s %s (%s)", exporter.Name, exporter.Title, exporter.Extension)
	}
	cmd := &cobra.Command{
		Use:   "export FILE --format FORMAT -o OUT",
		Short: "Write a capture in another tool's format",
		Long:  long,
		Example: "  tracedeck export saxpy.tdk --format perfetto -o saxpy.pftrace\n" +
			"  tracedeck export saxpy.tdk --format csv --table calls --separator ';' -o calls.csv",
		Args: namedArgs("FILE"),
	}
	var export formats.Export
	format := cmd.Flags().String("format", "", "the `FORMAT` to write (default: the one that OUT's extension stands for)")
	output := cmd.Flags().StringP("output", "o", "", "write to `FILE`, or to standard output for -")
	separator := cmd.Flags().String("separator", "",
		"the `CHARACTER` between the cells of csv and codexl: , ; | or tab (default ,)")
	cmd.Flags().StringVar(&export.Table, "table", "", "the `TABLE` that csv holds (default dispatches)")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, args []string) (err error) {
		if *output == "" {
			return errors.New("name the file to write with -o, or use -o - for standard output")
		}
		export.Format, err = formats.FindExporter(*format, *output)
		if err != nil {
			return err
		}
		export.Separator, err = formats.ParseSeparator(*separator)
		if err != nil {
			return err
		}
		if *output == "-" {
			return exportToStdout(cmd, args[0], export)
		}
		return runLong(cmd, "Exporting", func(ctx context.Context, progress func(float64)) error {
			export.Progress = progress
			return a.Export(ctx, args[0], export, *output)
		})
	})
	return cmd
}

func exportToStdout(cmd *cobra.Command, path string, export formats.Export) error {
	t, err := openCapture(cmd, path)
	if err != nil {
		return err
	}
	defer t.Close()
	export.Notice = func(text string) { note(cmd, "%s", text) }
	return export.ToStream(cmd.Context(), t, cmd.OutOrStdout())
}
