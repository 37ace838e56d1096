package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracedeck/capture/agent"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
)

// ShellEnvironment returns the variables to change in env, as NAME=VALUE, so that programs load a dormant agent.
// Its paths stay the same from one release to the next.
func (a *App) ShellEnvironment(env []string) ([]string, error) {
	config, err := a.engine()
	if err != nil {
		return nil, err
	}
	if strings.Contains(a.Paths.Data, ":") {
		return nil, fmt.Errorf("the path %s has a colon, which the drivers' lists cannot hold: "+
			"set XDG_DATA_HOME to another folder", a.Paths.Data)
	}
	library, err := agent.UnpackCurrent(a.Paths.Data)
	if err != nil {
		return nil, err
	}
	if _, err := spool.PrepareRuntime(config.Runtime); err != nil {
		return nil, err
	}
	launch, err := config.Prepare(source.Env(env), "", library)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(launch.Env, func(entry string) bool { return slices.Contains(env, entry) }), nil
}

// ShellCommands spells variables as the commands that set them in a shell: "sh", "fish" or "csh".
func ShellCommands(shell string, variables []string) string {
	format := map[string]string{"fish": "set -gx %s %s;\n", "csh": "setenv %s %s;\n"}[shell]
	if format == "" {
		format = "export %s=%s\n"
	}
	var text strings.Builder
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&text, format, name, shellquote.Join(value))
	}
	return text.String()
}

// renewShellAgent gives this release's agent to shells that were set up by an earlier one.
func (a *App) renewShellAgent() error {
	_, err := a.ShellEnvironment(nil)
	return err
}
