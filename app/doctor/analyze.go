package doctor

import (
	"errors"
	"fmt"

	"tracedeck/capture/kernel/compile"
	"tracedeck/internal/units"
)

// checkCompilers takes a missing compiler for no fault, since most users want only one or two.
func checkCompilers(e *exam) {
	var machine compile.Machine
	for _, name := range compile.Tools {
		switch t := machine.Tool(e.Context, name); {
		case errors.Is(t.Problem, compile.ErrNotInstalled):
			e.Info(name, fmt.Sprintf("%v; only analyzing %s needs it. %s", t.Problem, t.Use, t.Install))
		case errors.Is(t.Problem, errors.ErrUnsupported):
			e.Info(name, fmt.Sprintf("unavailable on this system; only analyzing %s needs it", t.Use))
		case t.Problem != nil:
			e.Warn(name, "it does not work, so "+t.Use+" cannot be analyzed: "+t.Problem.Error(), t.Install)
		case t.Chips == nil:
			e.OK(name, fmt.Sprintf("%s, version %s: %s", t.Path, t.Version, t.Use))
		default:
			e.OK(name, fmt.Sprintf("%s, version %s: %s, %s", t.Path, t.Version,
				t.Use, units.Counted(int64(len(t.Chips)), "chip", "chips")))
		}
	}
}
