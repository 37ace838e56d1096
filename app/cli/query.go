package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/capture/trace"
	"tracedeck/internal/tabular"
	"tracedeck/internal/textfile"
)

func newQuery() *cobra.Command {
	long := "Run one read-only SQLite statement over a capture. Times are nanoseconds from its start.\n\nTables:"
	tables := trace.Tables()
	slices.SortFunc(tables, func(a, b trace.TableInfo) int { return cmp.Compare(a.Name, b.Name) })
	for _, table := range tables {
		long += "\n  " + table.Name + ": " + strings.Join(table.Columns, ", ")
	}
	cmd := &cobra.Command{
		Use:     "query FILE SQL",
		Short:   "Run SQL over a capture",
		Long:    long,
		Example: `  tracedeck query saxpy.tdk "SELECT name, end_ns - start_ns AS ns FROM dispatches ORDER BY ns DESC LIMIT 5"`,
		Args:    namedArgs("FILE", "SQL"),
	}
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := openCapture(cmd, args[0])
		if err != nil {
			return err
		}
		defer t.Close()
		statement := textfile.Decode([]byte(args[1])) // it often comes from a file, by "$(cat FILE)"
		rows, err := t.Query(cmd.Context(), statement)
		if err != nil {
			return err
		}
		var columns []tabular.Column
		for _, name := range rows.Columns() {
			columns = append(columns, tabular.Column{Key: name})
		}
		w := tabular.NewWriter(cmd.OutOrStdout(), *format, columns)
		for row, ok := rows.Next(); ok && err == nil; row, ok = rows.Next() {
			err = w.Row(row)
		}
		// A table that was cut short is left unclosed, so that it cannot pass for a whole one.
		if err := cmp.Or(err, rows.Close()); err != nil {
			return err
		}
		return w.Close()
	}
	return cmd
}
