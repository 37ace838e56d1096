// Vulkan measures what the layer costs a program that submits 1,000 dispatches at a time, on the first Vulkan device.
//
// Usage: vulkan [FLAGS] TRACEDECK PROGRAM, where PROGRAM is built from programs/dispatches.c.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tracedeck/internal/units"
	"tracedeck/tools/bench/benchkit"
)

var (
	repeats = flag.Int("repeats", 9, "runs of each variant")
	only    = flag.String("only", "", "the `name` of the one kind of work to measure")
)

type bench struct{ tracedeck, program, dir, device string }

// variant is one way to run the program: under record with some flags, or else bare.
type variant struct{ record, args []string }

func main() {
	benchkit.Main(func(dir string) error { return (&bench{tracedeck: flag.Arg(0), program: flag.Arg(1), dir: dir}).run() })
}

func (b *bench) run() error {
	for _, work := range []struct {
		name string
		args []string
	}{
		{"resubmitted", nil},
		{"resubmitted, with barriers", []string{"barriers"}},
		{"recorded anew", []string{"rerecord"}},
		{"recorded anew, with barriers", []string{"rerecord", "barriers"}},
	} {
		if *only != "" && *only != work.name {
			continue
		}
		ns, err := benchkit.InTurn(*repeats, []variant{
			{nil, work.args}, {nil, append(work.args, "stamps")},
			{[]string{"record"}, work.args}, {[]string{"record", "--paused"}, work.args}, {nil, work.args},
		}, b.time)
		if err != nil {
			return err
		}
		fmt.Printf("1,000 dispatches, %s: bare %s, with its own timestamps %s\n", work.name, units.Duration(ns[0]), units.Duration(ns[1]))
		fmt.Printf("  captured / bare            %.3f\n", float64(ns[2])/float64(ns[0]))
		fmt.Printf("  captured / own timestamps  %.3f\n", float64(ns[2])/float64(ns[1]))
		fmt.Printf("  not armed / bare           %.3f\n", float64(ns[3])/float64(ns[0]))
		fmt.Printf("  bare again / bare          %.3f  (the noise)\n", float64(ns[4])/float64(ns[0]))
	}
	fmt.Println("Device:", b.device)
	return nil
}

func (b *bench) time(v variant) (int64, error) {
	cmd := exec.Command(b.program, v.args...)
	if v.record != nil {
		capture := filepath.Join(b.dir, "bench.tdk")
		os.Remove(capture) // or it would be kept in place of an empty one
		cmd = exec.Command(b.tracedeck, slices.Concat(v.record, []string{"-o", capture, "--", b.program}, v.args)...)
	}
	out, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", cmd, err)
	}
	line, _, _ := strings.Cut(string(out), "\n")
	figure, device, _ := strings.Cut(line, " ")
	b.device = device
	return strconv.ParseInt(figure, 10, 64)
}
