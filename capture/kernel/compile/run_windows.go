package compile

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"

	"tracedeck/internal/self"
)

// start runs a compiler, and returns what ends it. The panel has no console to share, so each would open a window.
func start(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	return func() { _ = cmd.Process.Kill() }, cmd.Start() // it may have ended
}

func hosted(compiler, _ string, _ ...string) (*exec.Cmd, error) {
	return nil, fmt.Errorf("%w: %s can be used only on Linux", errors.ErrUnsupported, compiler)
}

// Host is never started, since no compiler is a library here.
var Host = self.Role{Name: "tracedeck-compiler"}
