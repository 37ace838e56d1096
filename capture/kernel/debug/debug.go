// Package debug stops a saved OpenCL dispatch under Oclgrind's interactive mode. The dispatch runs alone in a child
// process, so the program's own input, output and other kernels stay out of the way. To Oclgrind's commands it adds
// listing the variables, staying with one work-item, and stepping over a barrier.
package debug

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"tracedeck/capture/kernel/replay"
	"tracedeck/capture/kernel/saved"
)

// Through a pipe Oclgrind shows no prompt. Its complaint about this word, sent after each command, serves as one.
const (
	marker = "@tracedeck@"
	prompt = "Unrecognized command '" + marker + "'\n"
)

// Help lists the commands.
const Help = `break LINE, clear LINE   set or remove a breakpoint; "info break" lists them
continue                 run to a breakpoint or a fault
next, step               run one line, over or into calls
workitem X [Y [Z]]       switch to a work-item, and stop only for it; "workitem any" stops for all again
locals                   show the variables
print NAME...            show a variable, a member or an element with a constant index
backtrace, list, info    show the calls, the source, or the launch
gmem, lmem, pmem ADDRESS [BYTES]   show global, local or private memory
quit
`

// State is where a session has stopped.
type State struct {
	// Ended is set once the dispatch has run to its end.
	Ended bool
	Item  saved.Size
	// Line is 0 when the work-item has finished.
	Line     int
	Function string
}

// Session is a dispatch under the debugger. It is for one goroutine at a time, but for Close.
type Session struct {
	State
	source   string
	offset   saved.Size
	group    saved.Size
	followed *saved.Size
	input    io.Writer
	output   *bufio.Reader
	cancel   context.CancelFunc
	done     chan struct{}
	err      error // set once done is closed
}

// Start runs a dispatch up to its first line. Close must follow. Cache is a folder for files that are kept.
func Start(ctx context.Context, d *saved.Dispatch, v replay.Variant, cache string) (*Session, error) {
	ctx, cancel := context.WithCancel(ctx)
	s := &Session{source: v.Source, offset: d.Offset, cancel: cancel, done: make(chan struct{})}
	child, err := replay.Simulation(ctx, d, v, cache)
	if err != nil {
		cancel()
		return nil, err
	}
	theirInput, input, inputErr := os.Pipe()
	output, theirOutput, outputErr := os.Pipe()
	s.input, s.output = input, bufio.NewReader(output)
	child.Stdin, child.Stdout, child.Stderr = theirInput, theirOutput, theirOutput
	child.Env = append(child.Env, "OCLGRIND_INTERACTIVE=1", "OCLGRIND_BUILD_OPTIONS=-cl-opt-disable", "LC_ALL=C")
	go func() {
		s.err = errors.Join(inputErr, outputErr)
		if s.err == nil {
			s.err = child.Run()
		}
		s.err = cmp.Or(ctx.Err(), child.Finish(s.err))
		theirInput.Close()
		theirOutput.Close()
		close(s.done)
		<-ctx.Done()
		input.Close()
		output.Close()
	}()
	_, err = s.move("")
	if err == nil && s.Ended {
		err = errors.New("the dispatch ended without a stop")
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the child, and with it any command that is under way.
func (s *Session) Close() {
	s.cancel()
	<-s.done
}

// ask sends lines to Oclgrind, and returns what it says until it waits again or ends.
func (s *Session) ask(lines string) (string, error) {
	const kept = 1 << 20 // of a kernel that prints without end
	fmt.Fprintf(s.input, "%s\n%s\n", lines, marker)
	var said strings.Builder
	for {
		line, err := s.output.ReadString('\n')
		line, waits := strings.CutSuffix(line, prompt)
		if said.Len() < kept {
			said.WriteString(line)
		}
		if waits {
			return said.String(), nil
		}
		if err != nil {
			<-s.done
			s.State = State{Ended: true}
			return said.String(), s.err
		}
	}
}

var (
	groupInfo    = regexp.MustCompile(`Local work size: +(\(.*\))`)
	itemInfo     = regexp.MustCompile(`Current work-item: (\(.*\))`)
	functionInfo = regexp.MustCompile(`(?m)^In function (\w+)\(.* at line (\d+)$`)
	hit          = regexp.MustCompile(`(?m)^Breakpoint \d+ hit at line \d+ by work-item (\(.*\))\n`)
)

func numbersIn(pattern *regexp.Regexp, text string) (numbers saved.Size, found bool) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		numbers, err := saved.ParseNumbers(match[1], 0)
		return numbers, err == nil
	}
	return numbers, false
}

// move is ask for a command that may change the state.
func (s *Session) move(command string) (string, error) {
	said, err := s.ask(command)
	if err != nil || s.Ended {
		return said, err
	}
	info, err := s.ask("info")
	if s.Ended {
		return said, err
	}
	s.State = State{}
	s.group, _ = numbersIn(groupInfo, info)
	s.Item, _ = numbersIn(itemInfo, info)
	if found := functionInfo.FindStringSubmatch(info); found != nil {
		s.Function = found[1]
		s.Line, _ = strconv.Atoi(found[2]) // it is digits
	}
	return said, err
}

// Where says in a few words where the session has stopped.
func (s State) Where() string {
	item := fmt.Sprintf("Work-item (%d,%d,%d)", s.Item[0], s.Item[1], s.Item[2])
	switch {
	case s.Ended:
		return "The dispatch has ended."
	case s.Function == "":
		return item + " has finished."
	}
	return fmt.Sprintf("%s is in %s at line %d.", item, s.Function, s.Line)
}
