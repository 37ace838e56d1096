package hip

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/sources/source"
)

// scratchVariable names the folder of rocprofv3's scratch files, which is otherwise the program's own.
const scratchVariable = "ROCPROF_TMPDIR"

// portablePattern matches the POSIX expressions that mean the same in ECMAScript. rocprofv3 takes that, and aborts the
// program on one that it cannot read.
var portablePattern = regexp.MustCompile(`^((([\w :<>,=&.)-]|\\[.*+?()|\[\]]|\[\^?[\w-]+\])[*+?]?)|[(|^$])+$`)

// Session is one run of a program under rocprofv3.
type Session struct {
	Tool     string
	Counters []string
	Selection
	// Parent is the folder in which the tool's output gets one of its own.
	Parent string

	dir    string
	pauses []pause
	// spansHosts is set for a launcher that starts ranks on other machines.
	spansHosts bool
}

// Wrap changes a program so that it runs under the tool, which replaces itself with it: the pid, the signals and the
// exit status stay the program's.
func (s *Session) Wrap(p *program.Program) error {
	if len(s.Counters) > 0 && s.lacksCounters(p.Env) {
		return fmt.Errorf("%s is too old to be given counters. %s", s.Tool, InstallAdvice)
	}
	if err := s.makeFolder(); err != nil {
		return fmt.Errorf("cannot make a folder for rocprofv3's output: %w", err)
	}
	// CSV is the one format that every release writes.
	args := []string{
		s.Tool, "--kernel-trace", "--hip-runtime-trace", "--memory-copy-trace", "--marker-trace",
		"--output-format", "csv", "--output-directory", s.dir,
	}
	if len(s.Counters) > 0 {
		// The filter only spares the other kernels their counters; the dispatches are chosen afterwards.
		if portablePattern.MatchString(s.Kernel) {
			args = append(args, "--kernel-include-regex", "("+s.Kernel+")") // or a leading - would make it a flag
		}
		args = append(args, "--pmc")
		args = append(args, s.Counters...)
	}
	if env := source.Env(p.Env); env.Get(scratchVariable) == "" {
		env.Set(scratchVariable, filepath.Join(s.dir, ".scratch"))
		p.Env = env
	}
	s.spansHosts = spansHosts(*p)
	p.Path, p.Args = s.Tool, slices.Concat(args, []string{"--", p.Path}, p.Args[1:])
	return nil
}

func (s *Session) makeFolder() (err error) {
	if err := os.MkdirAll(s.Parent, 0o700); err != nil {
		return err
	}
	s.dir, err = os.MkdirTemp(s.Parent, "run-")
	return err
}

// lacksCounters reports whether the tool is that of ROCm 6.2, which would refuse --pmc and not run the program.
func (s *Session) lacksCounters(env []string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	help := exec.CommandContext(ctx, s.Tool, "--help")
	help.Env = env
	text, _ := help.Output() // a tool that cannot run says why when it is given the program
	return bytes.Contains(text, []byte("--kernel-trace")) && !bytes.Contains(text, []byte("--pmc"))
}

var hostsOption = regexp.MustCompile(`^(-H|--?(hosts?|hostfile|machinefile))(=|$)`)

// spansHosts reports whether a program is a launcher that has been given other machines.
func spansHosts(p program.Program) bool {
	if !slices.Contains([]string{"mpirun", "mpiexec", "srun"}, filepath.Base(p.Path)) {
		return false
	}
	nodes, _ := strconv.Atoi(source.Env(p.Env).Get("SLURM_JOB_NUM_NODES")) // 0 outside a job
	return nodes > 1 || slices.ContainsFunc(p.Args, hostsOption.MatchString)
}
