package doctor

import (
	"errors"

	"tracedeck/capture/kernel/compile"
	"tracedeck/internal/units"
)

func init() { register(section{"Kernel analysis", 47, checkCompilers}) }

// checkCompilers takes a missing compiler for no fault, since most users want only one or two.
func checkCompilers(e *exam) {
	var machine compile.Machine
	for _, name := range compile.Tools {
		switch t := machine.Tool(e.ctx, name); {
		case errors.Is(t.Problem, compile.ErrNotInstalled):
			e.info(name, "%v; only analyzing %s needs it. %s", t.Problem, t.Use, t.Install)
		case errors.Is(t.Problem, errors.ErrUnsupported):
			e.info(name, "unavailable on this system; only analyzing %s needs it", t.Use)
		case t.Problem != nil:
			e.warn(name, "it does not work, so "+t.Use+" cannot be analyzed: "+t.Problem.Error(), t.Install)
		case t.Chips == nil:
			e.ok(name, "%s, version %s: %s", t.Path, t.Version, t.Use)
		default:
			e.ok(name, "%s, version %s: %s, %s", t.Path, t.Version, t.Use, units.Counted(int64(len(t.Chips)), "chip", "chips"))
		}
	}
}
