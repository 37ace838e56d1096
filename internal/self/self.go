// Package self runs this binary again in another role: as the gate before a program, a compiler, a replay or a probe.
// The child's first argument names its role.
package self

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
)

// Role is a job that a child does in place of the binary's own.
type Role struct {
	Name string
	// Main runs on the main thread, with the arguments after the name, and returns the exit status.
	Main func(args []string) int
}

// served holds the names of the roles that Dispatch was given.
var served []string

// Dispatch plays the role that this process was started for, if any, and then exits. Call it from the init function of
// a main package or of a test, since only that is sure to run on the main thread.
func Dispatch(roles ...Role) {
	for _, role := range roles {
		if os.Args[0] == role.Name {
			os.Exit(role.Main(os.Args[1:]))
		}
		served = append(served, role.Name)
	}
}

// Command prepares a child for the role of this name.
func Command(ctx context.Context, role string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path(), args...)
	cmd.Args[0] = role
	if !slices.Contains(served, role) { // the child would run main, or all the tests, again
		cmd.Err = errors.New("this program has not given self.Dispatch the role " + role)
	}
	return cmd
}
