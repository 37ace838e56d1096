package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/capture/library"
	"tracedeck/internal/tabular"
	"tracedeck/internal/units"
	"tracedeck/settings"
)

func newCaptures() *cobra.Command {
	cmd := listingGroup("captures", "List, search and look after saved captures", newCapturesList,
		newCapturesAdd(), newCapturesRename(), newCapturesDelete(), newCapturesReveal(), newCapturesPrune(),
		newCapturesMark("tag FILE TAG...", "Add tags to a capture", leadingArgs("FILE", "TAG"),
			func(m *library.Marks, tags []string) {
				m.Tags = append(m.Tags, tags...)
			}),
		newCapturesMark("untag FILE TAG...", "Take tags off a capture", leadingArgs("FILE", "TAG"),
			func(m *library.Marks, tags []string) {
				for _, tag := range library.ParseTags(strings.Join(tags, ",")) {
					m.Tags = slices.DeleteFunc(m.Tags, func(other string) bool { return strings.EqualFold(tag, other) })
				}
			}),
		newCapturesMark("note FILE TEXT", "Replace a capture's notes", namedArgs("FILE", "TEXT"),
			func(m *library.Marks, text []string) { m.Notes = text[0] }),
		newCapturesMark("pin FILE", "Keep retention from ever deleting a capture", namedArgs("FILE"),
			func(m *library.Marks, _ []string) { m.Pinned = true }),
		newCapturesMark("unpin FILE", "Let retention delete a capture again", namedArgs("FILE"),
			func(m *library.Marks, _ []string) { m.Pinned = false }))
	cmd.Long = cmd.Short + ".\n\nFILE is a path, or the file name of a capture in the library."
	return cmd
}

func newCapturesList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the captures, the newest first", Args: namedArgs()}
	var q library.Query
	flags := cmd.Flags()
	flags.StringVarP(&q.Search, "search", "s", "",
		"only captures with all these `WORDS` in their name, application, workflow, command, tags or notes")
	flags.StringVar(&q.Application, "app", "", "only captures of the application with this `NAME`")
	flags.StringVarP(&q.Workflow, "workflow", "w", "", "only captures made with this `WORKFLOW`")
	flags.StringVar(&q.Tag, "tag", "", "only captures with this `TAG`")
	flags.BoolVar(&q.Pinned, "pinned", false, "only pinned captures")
	flags.StringVar((*string)(&q.Order), "sort", string(library.ByTime),
		"sort by `COLUMN`: "+strings.Join(library.Orders(), ", "))
	flags.BoolVar(&q.Reverse, "reverse", false, "reverse the order")
	limit := flags.UintP("limit", "n", 0, "list at most `N` captures")
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
		_, syncErr := a.SyncLibrary(cmd.Context())
		q.Order = library.Order(strings.ToLower(string(q.Order)))
		q.Limit = int(*limit)
		entries, err := a.Library().List(cmd.Context(), q)
		if err != nil {
			return err
		}
		if syncErr != nil {
			warnSkipped(cmd, fmt.Errorf("the list may be out of date: %w", syncErr))
		}
		if len(entries) == 0 && *format == tabular.Text {
			cmd.PrintErrf("No captures found. New ones are saved in %s.\n", a.CapturesDir())
			return nil
		}
		return capturesTable(entries, *format).Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func capturesTable(entries []library.Entry, format tabular.Format) *tabular.Table {
	table := &tabular.Table{Columns: []tabular.Column{
		{Key: "time", Title: "Taken"},
		{Key: "application", Title: "Application"},
		{Key: "workflow", Title: "Workflow"},
		{Key: "duration_ns", Title: "Duration", Kind: tabular.Duration},
		{Key: "dispatches", Title: "Dispatches", Kind: tabular.Count},
		{Key: "bytes", Title: "Size", Kind: tabular.Bytes},
		{Key: "pinned", Title: "Pinned", Sparse: true},
		{Key: "tags", Title: "Tags", Sparse: true},
		{Key: "path", Title: "File"},
		{Key: "notes", Title: "Notes", Kind: tabular.Name, Sparse: true},
		{Key: "problem", Title: "Problem", Kind: tabular.Name, Sparse: true},
		{Key: "name", Hidden: true},
		{Key: "type", Hidden: true},
		{Key: "command", Hidden: true},
	}}
	for _, e := range entries {
		taken := e.Taken.Format(time.RFC3339)
		path := e.Path
		if format == tabular.Text {
			taken = e.Taken.Format(time.DateTime)
			path = settings.Abbreviate(path)
		}
		table.Add(tabular.String(taken), tabular.String(e.Application), tabular.String(e.Workflow),
			tabular.Int(e.DurationNS), tabular.Int(e.Dispatches), tabular.Int(e.Bytes),
			switchCell(e.Pinned, format), tabular.String(strings.Join(e.Tags, ",")),
			tabular.String(path), tabular.String(e.Notes), tabular.String(e.Problem),
			tabular.String(e.Name()), tabular.String(e.Type), tabular.String(e.Command))
	}
	return table
}

// findCapture returns the path that an argument means: itself if that exists, or else the one entry with that name.
func findCapture(a *app.App, cmd *cobra.Command, name string) (string, error) {
	_, missing := os.Lstat(name)
	if !errors.Is(missing, fs.ErrNotExist) {
		return name, missing
	}
	_, syncErr := a.SyncLibrary(cmd.Context()) // on a full disk, what is listed already must do
	entries, err := a.Library().List(cmd.Context(), library.Query{Search: name})
	entries = slices.DeleteFunc(entries, func(e library.Entry) bool { return e.Name() != name && e.Name() != name+"."+e.Type })
	switch {
	case len(entries) == 0 && cmp.Or(syncErr, err) != nil:
		return "", fmt.Errorf("cannot look for %s in the library, so give its path, as in %s: %w",
			name, filepath.Join(a.CapturesDir(), name), cmp.Or(syncErr, err))
	case len(entries) == 0:
		return "", fmt.Errorf("%s is neither a file nor the name of a capture in the library", name)
	case len(entries) > 1:
		return "", fmt.Errorf("%d captures are named %s; give a path, such as %s", len(entries), name, entries[0].Path)
	}
	return entries[0].Path, nil
}

// withCapture makes the body of a command whose first argument is a capture.
func withCapture(
	run func(a *app.App, cmd *cobra.Command, path string, rest []string) error,
) func(*cobra.Command, []string) error {
	return withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
		path, err := findCapture(a, cmd, args[0])
		if err != nil {
			return err
		}
		return run(a, cmd, path, args[1:])
	})
}

func newCapturesMark(use, short string, args cobra.PositionalArgs, change func(*library.Marks, []string)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: args,
		RunE: withCapture(func(a *app.App, cmd *cobra.Command, path string, rest []string) error {
			_, err := a.Library().Mark(cmd.Context(), path, func(m *library.Marks) { change(m, rest) })
			return err
		}),
	}
}

func newCapturesAdd() *cobra.Command {
	return &cobra.Command{
		Use:   "add FILE...",
		Short: "List captures or AMD traces that lie outside the captures folder",
		Args:  leadingArgs("FILE"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) (failures error) {
			for _, path := range args {
				_, err := a.Library().Add(cmd.Context(), path)
				failures = errors.Join(failures, err)
			}
			return failures
		}),
	}
}

func newCapturesRename() *cobra.Command {
	return &cobra.Command{
		Use:   "rename FILE NEW_NAME",
		Short: "Rename a capture's file within its folder",
		Args:  namedArgs("FILE", "NEW_NAME"),
		RunE: withCapture(func(a *app.App, cmd *cobra.Command, path string, rest []string) error {
			e, err := a.Library().Rename(cmd.Context(), path, rest[0])
			if err == nil {
				say(cmd, "%s", e.Path)
			}
			return err
		}),
	}
}

func newCapturesDelete() *cobra.Command {
	return addYesFlag(&cobra.Command{
		Use:   "delete FILE...",
		Short: "Delete captures from the disk, after asking",
		Args:  leadingArgs("FILE"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) (err error) {
			paths := make([]string, len(args))
			for i, name := range args {
				paths[i], err = findCapture(a, cmd, name)
				if err != nil {
					return err
				}
			}
			if err := confirm(cmd, fmt.Sprintf("Delete %s from the disk?", strings.Join(paths, ", "))); err != nil {
				return err
			}
			for _, path := range paths {
				err = errors.Join(err, a.Library().Delete(cmd.Context(), path))
			}
			return err
		}),
	})
}

func newCapturesReveal() *cobra.Command {
	return &cobra.Command{
		Use:   "reveal FILE",
		Short: "Show a capture's folder in the file manager",
		Args:  namedArgs("FILE"),
		RunE: withCapture(func(a *app.App, _ *cobra.Command, path string, _ []string) error {
			return a.ShowFolder(filepath.Dir(path))
		}),
	}
}

func newCapturesPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Apply the retention settings now, as happens after each capture",
		Args:  namedArgs(),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only list what would be deleted")
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) (err error) {
		limits := app.RetentionOf(a.Settings())
		var entries []library.Entry
		verb := "Deleted"
		if *dryRun {
			verb = "Would delete"
			entries, err = a.Library().Expired(cmd.Context(), a.CapturesDir(), limits)
		} else {
			entries, err = a.Prune(cmd.Context(), "")
		}
		for _, e := range entries {
			say(cmd, "%s %s (%s)", verb, units.Printable(e.Path), units.Bytes(e.Bytes))
		}
		if err == nil && limits == (library.Retention{}) {
			cmd.PrintErrln(`Retention is off; "tracedeck settings set retention.days 30" turns it on.`)
		}
		return err
	})
	return cmd
}
