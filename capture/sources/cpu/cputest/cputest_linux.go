// Package cputest builds the programs of testdata/cpu and samples them, for the tests of all that reads CPU captures.
package cputest

import (
	"bufio"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"tracedeck/capture/sources/cpu"
	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

// Source returns the path of a file in testdata/cpu.
func Source(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "../../../../../testdata/cpu", name)
}

// Run runs a tool and returns its output. A failure ends the test.
func Run(t testing.TB, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return string(out)
}

// Build compiles a source of testdata/cpu, optimised, without frame pointers and with debug information.
func Build(t testing.TB, source string, flags ...string) string {
	t.Helper()
	extension := filepath.Ext(source)
	program := filepath.Join(t.TempDir(), source[:len(source)-len(extension)])
	command := map[string][]string{
		".c":   {"gcc", "-O2", "-g", "-fomit-frame-pointer", "-pthread"},
		".cpp": {"g++", "-O2", "-g", "-fomit-frame-pointer"},
		".rs":  {"rustc", "-O", "-g"},
		".go":  {"go", "build"},
	}[extension]
	Run(t, append(append(command, flags...), "-o", program, Source(source))...)
	return program
}

// Options are those of the CPU workflow, but for the clock, which every machine has.
func Options() cpu.Options {
	return cpu.Options{Events: []perf.Event{perf.Clock}, Frequency: 1000, StackBytes: 32 << 10}
}

// Sampling is a program that is being sampled.
type Sampling struct {
	*cpu.Collector
	Command *exec.Cmd
	Input   io.WriteCloser
	Output  *bufio.Reader
	// Steps lists what the collector reported as progress.
	Steps []string

	t   testing.TB
	out output
}

// output implements what the engine gives a collector.
type output struct{ w *trace.Writer }

func (o output) Writer() *trace.Writer { return o.w }
func (output) Dropped(int64)           {}
func (output) Collected(int64)         {}

func (o output) Process(pid int, name string) trace.ID {
	row := trace.Processes.Blank()
	row.PID, row.Name = int64(pid), name
	return trace.Processes.Put(o.w, row)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Start starts a program without sampling it yet.
func Start(t testing.TB, command ...string) *Sampling {
	t.Helper()
	s := &Sampling{t: t, Command: exec.Command(command[0], command[1:]...)}
	var err error
	s.Input, err = s.Command.StdinPipe()
	check(t, err)
	stdout, err := s.Command.StdoutPipe()
	check(t, err)
	s.Output = bufio.NewReader(stdout)
	check(t, s.Command.Start())
	t.Cleanup(func() {
		if s.Command.Process.Kill() == nil {
			_ = s.Command.Wait() // it was killed
		}
	})
	return s
}

// Await waits for the program's next byte of output.
func (s *Sampling) Await() {
	s.t.Helper()
	_, err := s.Output.ReadByte()
	check(s.t, err)
}

// Send writes to the program's input.
func (s *Sampling) Send(text string) {
	s.t.Helper()
	_, err := io.WriteString(s.Input, text)
	check(s.t, err)
}

// Open starts sampling the program.
func (s *Sampling) Open(options cpu.Options, launched bool) {
	s.t.Helper()
	var err error
	s.out.w, err = trace.Create(filepath.Join(s.t.TempDir(), "cpu.tdk"))
	check(s.t, err)
	s.t.Cleanup(s.out.w.Discard)
	s.Collector = cpu.NewCollector(options)
	check(s.t, s.Collector.Open(source.Target{PID: s.Command.Process.Pid, Launched: launched, OriginNS: perf.Now()}))
}

// Launch starts a program and samples it from its first instruction.
func Launch(t testing.TB, options cpu.Options, command ...string) *Sampling {
	t.Helper()
	s := Start(t, append([]string{"sh", "-c", `printf .; read go; exec "$@"`, "sh"}, command...)...)
	s.Await()
	s.Open(options, true)
	s.Send("\n")
	return s
}

// Finish ends the program's input, waits for it to exit and returns the capture.
func (s *Sampling) Finish() *trace.Trace {
	s.t.Helper()
	check(s.t, s.Drain(s.out))
	s.Input.Close()
	_, err := io.Copy(io.Discard, s.Output)
	check(s.t, err)
	check(s.t, s.Command.Wait())
	check(s.t, s.Close(s.out, func(what string, _, _ int) { s.Steps = append(s.Steps, what) }))
	path, err := s.out.w.Publish(filepath.Join(filepath.Dir(s.out.w.Path()), "cpu.tdk"), true)
	check(s.t, err)
	return tracetest.Open(s.t, path)
}

// Record samples a whole run of a program.
func Record(t testing.TB, command ...string) *trace.Trace {
	t.Helper()
	return Launch(t, Options(), command...).Finish()
}
