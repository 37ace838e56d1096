package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

const (
	tracedeck   = "bin/tracedeck"
	loadProgram = "build/bench/load"
)

// bench runs programs. After its first failure it runs no more.
type bench struct {
	dir, peer, device string
	err               error
}

// result is one run of the load program.
type result struct {
	ns, programKB, recorderKB float64
	trailer                   string // what was printed after the program's own line
}

func (b *bench) fail(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return b.err != nil
}

func (b *bench) capture() string { return filepath.Join(b.dir, "capture.tdk") }

// output runs a command, and returns what it printed and its own peak memory.
func (b *bench) output(command ...string) (stdout string, peakKB float64) {
	var out, said bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &out, &said
	if b.err != nil || b.fail(cmd.Start()) {
		return "", 0
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				b.fail(fmt.Errorf("%q: %w\n%s", command, err, said.String()))
			}
			return out.String(), peakKB
		case <-time.After(20 * time.Millisecond):
		}
		// The figure that wait gives would include the children.
		if proc, err := procfs.NewProc(cmd.Process.Pid); err == nil {
			if status, err := proc.NewStatus(); err == nil {
				peakKB = max(peakKB, float64(status.VmHWM)/1024)
			}
		}
	}
}

func (b *bench) load(prefix []string, kind string, count, threads int) (r result) {
	var stdout string
	stdout, r.recorderKB = b.output(append(prefix, loadProgram, kind, strconv.Itoa(count), strconv.Itoa(threads))...)
	stdout, r.trailer, _ = strings.Cut(stdout, "\n")
	_, err := fmt.Sscan(stdout, &r.ns, &r.programKB)
	if !b.fail(err) {
		b.device = strings.Join(strings.Fields(stdout)[2:], " ")
	}
	return r
}

// recorded runs the load under record, and requires a query on its capture to be true.
func (b *bench) recorded(check string, flags []string, kind string, count, threads int) result {
	os.Remove(b.capture()) // or it would be kept in place of an empty one
	r := b.load(append([]string{tracedeck, "record", "-o", b.capture()}, flags...), kind, count, threads)
	if b.query(b.capture(), check) != 1 {
		b.fail(fmt.Errorf("the capture fails %s", check))
	}
	return r
}

// underMinimalLayer fails if the layer did not time every launch, since the figure would then be the bare program's.
func (b *bench) underMinimalLayer(count int) float64 {
	layer, err := filepath.Abs("build/bench/minimal-layer.so")
	b.fail(err)
	r := b.load([]string{"env", "OPENCL_LAYERS=" + layer}, "launches", count, 1)
	if r.trailer != fmt.Sprintf("timed %d\n", count+1) {
		b.fail(fmt.Errorf("%s did not time the launches: if the loader ignores OPENCL_LAYERS, as the CUDA toolkit's does, "+
			"name the folder of ocl-icd's libOpenCL.so.1 in LD_LIBRARY_PATH", layer))
	}
	return r.ns
}

func (b *bench) underPeer(kind string, count, threads int) float64 {
	if b.peer == "" {
		return math.NaN()
	}
	dump := filepath.Join(b.dir, "peer")
	defer os.RemoveAll(dump)
	return b.load([]string{b.peer, "-q", "-ccl", "-cdt", "--dump-dir", dump}, kind, count, threads).ns
}

func (b *bench) query(path, sql string) float64 {
	stdout, _ := b.output(tracedeck, "query", "--format", "csv", path, "SELECT ("+sql+") AS n")
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimPrefix(stdout, "n")), 64)
	b.fail(err)
	return n
}
