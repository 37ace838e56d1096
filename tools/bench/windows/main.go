// Command windows measures the time that capturing adds to a cheap OpenCL call in the Windows build, under Wine, over
// the time that it adds on Linux.
package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tracedeck/internal/wine"
	"tracedeck/tools/bench/benchkit"
)

const rounds, calls = 11, 1_000_000

func main() { benchkit.Main(compare) }

func compare(dir string) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	stop, err := wine.Boot(root)
	if err != nil {
		return err
	}
	defer stop()
	env := slices.Concat(os.Environ(), wine.Environment(root))
	capture, count := filepath.Join(dir, "capture.tdk"), strconv.Itoa(calls)
	const linux, windows = "build/bench/cheap-call", "build/bench/cheap-call.exe"
	commands := [][]string{
		{linux, count}, {"bin/tracedeck", "record", "-o", capture, linux, count},
		{"wine", windows, count}, {"wine", "bin/windows/tracedeck.exe", "record", "-o", wine.Path(capture), windows, count},
	}
	ns, err := benchkit.InTurn(rounds, commands, func(command []string) (float64, error) {
		ns, err := number(env, command...)
		if err == nil && slices.Contains(command, "record") {
			err = checkWhole(env, capture)
		}
		return ns, err
	})
	if err != nil {
		return err
	}
	ratio := (ns[3] - ns[2]) / (ns[1] - ns[0])
	fmt.Printf("clSetKernelArg on Linux: bare %.1f ns, recorded %.1f ns. Under Wine: bare %.1f ns, recorded %.1f ns\n",
		ns[0], ns[1], ns[2], ns[3])
	fmt.Printf("  time added, over Linux's %.2f×\n", ratio)
	return nil
}

func checkWhole(env []string, capture string) error {
	stored, err := number(env, "bin/tracedeck", "query", "--format", "csv", capture, "SELECT count(*) AS n FROM calls WHERE name = 'clSetKernelArg'")
	if err == nil && stored != calls {
		return fmt.Errorf("the capture has %.0f of %d calls", stored, calls)
	}
	return err
}

// number runs a command whose last line is one.
func number(env []string, command ...string) (float64, error) {
	var said bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = env, &said
	output, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("%q: %w\n%s", command, err, said.String())
	}
	text := strings.TrimSpace(string(output))
	return strconv.ParseFloat(text[strings.LastIndexByte(text, '\n')+1:], 64)
}
