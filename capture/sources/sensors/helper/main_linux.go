// Command tracedeck-sensors is the child process that calls NVML, and that guards stable clocks so that they are put
// back even if the recorder is killed. It is a program of its own because go-nvml leaves NVML's functions to be bound
// at their first call, which would keep tracedeck itself from starting under LD_BIND_NOW.
//
// It writes a meter.Answer on each line:
//
//	read         one for each line of input
//	hold DIR     one when the clocks are stable, and one when they are put back, at the end of input
//	restore DIR  one when they are put back
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"tracedeck/capture/sources/sensors/clocks"
	"tracedeck/capture/sources/sensors/meter"
)

func main() {
	signal.Ignore(syscall.SIGPIPE)
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "read":
		read()
	case len(args) == 2 && args[0] == "hold":
		hold(clocks.In(args[1]))
	case len(args) == 2 && args[0] == "restore":
		answer(release(clocks.In(args[1])))
	default:
		fmt.Fprintln(os.Stderr, "This program is a part of tracedeck, which starts it.")
		os.Exit(2)
	}
}

func answer(a meter.Answer) {
	fmt.Println()                            // ends whatever a driver has printed
	_ = json.NewEncoder(os.Stdout).Encode(a) // the reader may have died
}

func read() {
	gpus, problems := nvidiaGPUs()
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		a := meter.Answer{Problems: problems, Last: gpus == nil}
		for _, g := range gpus {
			a.Readings = append(a.Readings, g.read()...)
		}
		answer(a)
		if a.Last {
			return
		}
	}
}

func hold(ledger *clocks.Ledger) {
	end := make(chan os.Signal, 1)
	signal.Notify(end, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	answer(stabilise(ledger))
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the input too
		end <- nil
	}()
	cause := <-end
	restored := release(ledger)
	if cause != nil {
		early := meter.Problem{Cause: "The clocks were put back before the capture ended, since their guard was told to stop."}
		restored.Problems = append(restored.Problems, early)
	}
	answer(restored)
}
