package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"tracedeck/app"
	"tracedeck/internal/field"
	"tracedeck/internal/tabular"
	"tracedeck/settings"
	"tracedeck/workflows"
)

func newSettings() *cobra.Command {
	return listingGroup("settings", "Show and change folders, viewers, the hotkey, retention and the watch rules",
		newSettingsList,
		newSettingsGet(), newSettingsSet(), newSettingsReset(), newSettingsFolders(), newSettingsWatchMode(), newBlocklist())
}

func newSettingsList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List every setting with its value", Args: namedArgs()}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
		warnSkipped(cmd, a.Store.Problems()...)
		current := a.Settings()
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "key", Title: "Key"}, {Key: "value", Title: "Value"}, {Key: "meaning", Title: "Meaning"},
		}}
		for _, f := range settings.Fields() {
			if len(f.Choices) > 0 {
				f.Help += ": " + strings.Join(f.Choices, ", ")
			}
			table.Add(tabular.String(f.Name), tabular.String(f.Get(current)), tabular.String(f.Help))
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func newSettingsGet() *cobra.Command {
	return &cobra.Command{
		Use:   "get KEY",
		Short: "Print a setting's value",
		Args:  namedArgs("KEY"),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			warnSkipped(cmd, a.Store.Problems()...)
			f, err := field.Find(settings.Fields(), args[0])
			if err == nil {
				say(cmd, "%s", f.Get(a.Settings()))
			}
			return err
		}),
	}
}

func newSettingsSet() *cobra.Command {
	return &cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change a setting",
		Args:  namedArgs("KEY", "VALUE"),
		Example: "  tracedeck settings set viewers.rgp /opt/amd/RadeonGPUProfiler\n" +
			"  tracedeck settings set hotkeys.capture Ctrl+Shift+F9",
		RunE: withApp(func(a *app.App, _ *cobra.Command, args []string) error {
			_, err := a.EditSettings(func(s *settings.Settings) error { return s.Set(args[0], args[1]) })
			return err
		}),
	}
}

func newSettingsReset() *cobra.Command {
	return &cobra.Command{
		Use:   "reset KEY",
		Short: "Return a setting to its default",
		Args:  namedArgs("KEY"),
		RunE: withApp(func(a *app.App, _ *cobra.Command, args []string) error {
			f, err := field.Find(settings.Fields(), args[0])
			if err == nil {
				_, err = a.EditSettings(func(s *settings.Settings) error { return f.Set(s, f.Get(settings.Defaults())) })
			}
			return err
		}),
	}
}

func newSettingsFolders() *cobra.Command {
	cmd := &cobra.Command{Use: "folders", Short: "Print where Tracedeck keeps its files", Args: namedArgs()}
	format := addFormatFlag(cmd)
	cmd.RunE = withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
		table := tabular.Table{Columns: []tabular.Column{
			{Key: "name", Title: "Folder"}, {Key: "path", Title: "Path"}, {Key: "holds", Title: "Holds"},
		}}
		for _, folder := range a.Folders() {
			warnSkipped(cmd, folder.Err)
			table.Add(tabular.String(folder.Name), tabular.String(folder.Path), tabular.String(folder.Holds))
		}
		return table.Write(cmd.OutOrStdout(), *format)
	})
	return cmd
}

func newSettingsWatchMode() *cobra.Command {
	return &cobra.Command{
		Use:   "watch-mode [any|listed]",
		Short: "Print or set whether watching captures any program, or only listed applications",
		Args:  cobra.MaximumNArgs(1),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				rules, problem := a.Store.Watch()
				warnSkipped(cmd, problem)
				say(cmd, "%s", rules.Mode)
				return nil
			}
			_, err := a.Store.EditWatch(func(w *workflows.Watch) (err error) {
				w.Mode, err = workflows.ParseWatchMode(args[0])
				return err
			})
			return err
		}),
	}
}

func newBlocklist() *cobra.Command {
	type change func(w *workflows.Watch, patterns []string) error
	edit := func(use, short string, args cobra.PositionalArgs, apply change) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args}
		cmd.RunE = withApp(func(a *app.App, _ *cobra.Command, patterns []string) error {
			_, err := a.Store.EditWatch(func(w *workflows.Watch) error { return apply(w, patterns) })
			return err
		})
		return cmd
	}
	return listingGroup("blocklist", "List the programs that watching leaves alone", newBlocklistList,
		edit("add PATTERN...", "Block programs by name, or by path if the pattern has a slash; * and ? are wildcards",
			leadingArgs("PATTERN"),
			func(w *workflows.Watch, patterns []string) error {
				w.Blocklist = append(w.Blocklist, patterns...)
				return nil
			}),
		edit("remove PATTERN...", "Take patterns off the blocklist", leadingArgs("PATTERN"), removePatterns),
		edit("reset", "Restore the default blocklist", namedArgs(), func(w *workflows.Watch, _ []string) error {
			w.Blocklist = workflows.DefaultBlocklist()
			return nil
		}))
}

func removePatterns(w *workflows.Watch, patterns []string) error {
	for _, pattern := range patterns {
		i := slices.IndexFunc(w.Blocklist, func(listed string) bool { return strings.EqualFold(listed, pattern) })
		if i < 0 {
			return fmt.Errorf("%q is not on the blocklist", pattern)
		}
		w.Blocklist = slices.Delete(w.Blocklist, i, i+1)
	}
	return nil
}

func newBlocklistList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Print the patterns",
		Args:  namedArgs(),
		RunE: withApp(func(a *app.App, cmd *cobra.Command, _ []string) error {
			rules, problem := a.Store.Watch()
			warnSkipped(cmd, problem)
			for _, pattern := range rules.Blocklist {
				say(cmd, "%s", pattern)
			}
			return nil
		}),
	}
}
