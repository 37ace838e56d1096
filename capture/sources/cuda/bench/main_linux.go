// Command cuda measures how much a capture slows CUDA programs, beside Nsight Systems and a CUPTI client that discards
// the same records. It needs an NVIDIA GPU, and runs in the repository's root after "make gpu-programs cli".
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracedeck/capture/engine/program"
	"tracedeck/tools/bench/benchkit"
)

// tool is a way to run a program: the command that goes in front of it.
type tool struct {
	name   string
	prefix []string
}

const (
	bare        = "bare"
	tracedeck   = "Tracedeck"
	kernelsOnly = "Tracedeck, kernels only"
	outOfRange  = "Tracedeck, paused"
	discarding  = "discarding CUPTI client"
	nsight      = "Nsight Systems"

	discardingClient = "build/cuda/discard.so"
)

var (
	rounds = flag.Int("rounds", 9, "batches of each program's work under each tool")
	only   = flag.String("only", "", "measure only `launches` or torch")
)

func main() { benchkit.Main(run) }

func run(dir string) error {
	tools := toolsIn(dir)
	if *only != "torch" {
		if err := compare("200,000 empty launches", []string{"build/cuda/scenes", "timed"}, tools, dir); err != nil || *only != "" {
			return err
		}
	}
	hasTorch := exec.Command("python3", "-c", "import importlib.util as u; assert u.find_spec('torch')").Run() == nil
	if !hasTorch {
		fmt.Println("PyTorch is not installed, so its training step is not measured.")
		return nil
	}
	return compare("PyTorch training step", []string{"python3", "capture/sources/cuda/testdata/train.py", "timed"}, tools, dir)
}

func toolsIn(dir string) []tool {
	record := func(flags ...string) []string {
		return slices.Concat([]string{"bin/tracedeck", "record", "-o", filepath.Join(dir, "{pid}.tdk")}, flags, []string{"--"})
	}
	client, _ := filepath.Abs(discardingClient) // measure checks that it was loaded
	tools := []tool{
		{bare, nil},
		{tracedeck, record()},
		{kernelsOnly, record("--kernels-only")},
		{outOfRange, record("--paused")},
		{discarding, []string{"env", "CUDA_INJECTION64_PATH=" + client}},
	}
	// Nsight Compute carries the collector of Nsight Systems.
	collectors, _ := filepath.Glob("/opt/nvidia/nsight-compute/*/host/target-linux-x64/nsys")
	if path, err := exec.LookPath("nsys"); err == nil {
		collectors = []string{path}
	}
	if collectors == nil {
		fmt.Println("Nsight Systems is not installed, so it is not measured.")
		return tools
	}
	return append(tools, tool{nsight, []string{
		collectors[0], "profile", "--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none", "--force-overwrite=true", "-o", filepath.Join(dir, "nsys"),
	}})
}

// runner is a program that stays up under a tool, and times a batch of its work each time it is asked.
type runner struct {
	cmd               *exec.Cmd
	requests, answers *os.File
}

// start talks to the program through named pipes, which pass any tool's launcher.
func start(command []string, dir string) (*runner, error) {
	dir, err := os.MkdirTemp(dir, "")
	if err != nil {
		return nil, err
	}
	var pipes [2]*os.File
	for i := range pipes {
		path := filepath.Join(dir, strconv.Itoa(i))
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return nil, err
		}
		pipes[i], err = os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		command = append(command, path)
	}
	r := &runner{exec.Command(command[0], command[1:]...), pipes[0], pipes[1]}
	r.cmd.Stderr = os.Stderr
	return r, r.cmd.Start()
}

func (r *runner) ask(processor int) (ns float64, err error) {
	const settle = 150 * time.Millisecond // for the tool to finish with the batch before the next is timed
	defer time.Sleep(settle)
	if _, err := fmt.Fprintln(r.requests, processor); err != nil {
		return 0, err
	}
	if err := r.answers.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		return 0, err
	}
	_, err = fmt.Fscanln(r.answers, &ns)
	return ns, err
}

// hasLoaded keeps a client that the driver passed over from showing as one that costs nothing.
func (r *runner) hasLoaded(library string) error {
	if !slices.Contains(program.Loaded(r.cmd.Process.Pid), filepath.Base(library)) {
		return fmt.Errorf("the program has not loaded %s", library)
	}
	return nil
}

// measure interleaves the tools, so that a change in the machine's load falls on all of them. Processors differ by more
// than the tools do, so all take the same one in a round. The first round warms up.
func measure(command []string, tools []tool, dir string) (map[string][]float64, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return nil, err
	}
	var runners []*runner
	defer func() {
		for _, r := range runners {
			r.requests.Close()
		}
		for _, r := range runners {
			_ = r.cmd.Wait() // a collector without its importer fails once the program has run
		}
	}()
	for _, t := range tools {
		r, err := start(slices.Concat(t.prefix, command), dir)
		if err != nil {
			return nil, err
		}
		runners = append(runners, r)
	}
	times := map[string][]float64{}
	const mostProcessors = 1024
	for round, processor := 0, 0; round <= *rounds; round++ {
		for processor++; !allowed.IsSet(processor); {
			processor = (processor + 1) % mostProcessors
		}
		for _, i := range rand.Perm(len(runners)) {
			ns, err := runners[i].ask(processor)
			if err == nil && round == 0 && tools[i].name == discarding {
				err = runners[i].hasLoaded(discardingClient)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", tools[i].name, err)
			}
			if round > 0 {
				times[tools[i].name] = append(times[tools[i].name], ns)
			}
		}
	}
	return times, nil
}

func compare(title string, command []string, tools []tool, dir string) error {
	times, err := measure(command, tools, dir)
	if err != nil {
		return err
	}
	ratio := func(name, over string) string {
		var ratios []float64
		for round, ns := range times[name] {
			ratios = append(ratios, ns/times[over][round])
		}
		return fmt.Sprintf("%.2f× (%.2f to %.2f)", benchkit.Median(ratios), slices.Min(ratios), slices.Max(ratios))
	}
	fmt.Printf("%s, medians and extremes of %d rounds\n", title, *rounds)
	for _, t := range tools {
		fmt.Printf("  %-26s %9.2f µs  over bare %s\n", t.name, benchkit.Median(times[t.name])/1000, ratio(t.name, bare))
	}
	for _, pair := range []struct{ name, over string }{{tracedeck, nsight}, {tracedeck, discarding}, {kernelsOnly, tracedeck}} {
		if times[pair.over] != nil {
			fmt.Printf("  %s over %s: %s\n", pair.name, pair.over, ratio(pair.name, pair.over))
		}
	}
	return nil
}
