package meter

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// answerTimeout allows for a driver that has to wake its devices first.
const answerTimeout = time.Minute

// child is a running helper. It ends when its input does, and so when this process dies.
type child struct {
	cmd     *exec.Cmd
	in      io.WriteCloser
	answers chan Answer
}

func startChild(helper func() (string, error), args ...string) (*child, error) {
	path, err := helper()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(path, args...), answers: make(chan Answer, 2)}
	// The helper names NVML's functions before it has loaded them.
	c.cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "LD_BIND_NOW=") })
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // what ends our process group must not end it
	c.in, err = c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := c.cmd.StdoutPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() {
		defer close(c.answers)
		lines := bufio.NewScanner(out)
		lines.Buffer(nil, 1<<20)
		for lines.Scan() {
			var answer Answer
			if json.Unmarshal(lines.Bytes(), &answer) == nil { // a driver may print too
				c.answers <- answer
			}
		}
		_ = c.cmd.Wait() // next tells how it ended
	}()
	return c, nil
}

func (c *child) next() (Answer, error) {
	select {
	case answer, ok := <-c.answers:
		if !ok {
			return answer, fmt.Errorf("its process ended (%v)", c.cmd.ProcessState)
		}
		return answer, nil
	case <-time.After(answerTimeout):
		_ = c.cmd.Process.Kill() // it may just have ended
		return Answer{}, fmt.Errorf("there was no answer in %v", answerTimeout)
	}
}
