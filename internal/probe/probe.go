// Package probe asks drivers questions in a child process, so that a broken driver becomes an error and not a crash.
package probe

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tracedeck/internal/self"
)

const (
	roleName = "tracedeck-probe"
	// answerMark starts a probe's answer, since drivers print to the same stream.
	answerMark = "\ntracedeck-probe-answer:"
	// timeout allows for a GPU driver that has to wake its devices first.
	timeout = time.Minute
)

// Probe is a question whose answer is a T, which must survive JSON.
type Probe[T any] struct {
	Name string
	// Ask runs in the child.
	Ask func(argument string) (T, error)
}

// Any is a Probe with any type of answer.
type Any interface {
	name() string
	answer(argument string) ([]byte, error)
}

type answer[T any] struct {
	Value T
	Error string
}

func (p Probe[T]) name() string { return p.Name }

func (p Probe[T]) answer(argument string) ([]byte, error) {
	value, err := p.Ask(argument)
	if err != nil {
		return json.Marshal(answer[T]{Error: err.Error()})
	}
	return json.Marshal(answer[T]{Value: value})
}

// Role is the child's side of these probes.
func Role(probes ...Any) self.Role {
	return self.Role{Name: roleName, Main: func(args []string) int {
		if err := serve(probes, args[0], args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		return 0
	}}
}

func serve(probes []Any, name, argument string) error {
	at := slices.IndexFunc(probes, func(p Any) bool { return p.name() == name })
	if at < 0 {
		return fmt.Errorf("no source lists the probe %s", name)
	}
	crashQuietly()
	text, err := probes[at].answer(argument)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s%s\n", answerMark, text)
	return err
}

// Run asks the question in a child.
func (p Probe[T]) Run(ctx context.Context, argument string) (T, error) {
	var got answer[T]
	text, err := runChild(ctx, p.Name, argument)
	if err == nil {
		err = json.NewDecoder(bytes.NewReader(text)).Decode(&got)
	}
	if err == nil && got.Error != "" {
		err = errors.New(got.Error)
	}
	return got.Value, err
}

func runChild(ctx context.Context, name, argument string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	child := self.Command(ctx, roleName, name, argument)
	child.Stdout, child.Stderr = &stdout, &stderr
	child.WaitDelay = time.Second
	prepare(child)
	err := child.Run()
	if _, text, answered := bytes.Cut(stdout.Bytes(), []byte(answerMark)); answered {
		return text, nil
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("it hung: there was no answer in %v", timeout)
	}
	if err == nil {
		err = errors.New("exit status 0")
	}
	crash := fmt.Sprintf("it crashed (%v): %s", err, LastLine(stderr.String()))
	return nil, errors.New(strings.TrimSuffix(crash, ": "))
}

// LastLine returns a child's last words.
func LastLine(output string) string {
	output = strings.TrimSpace(output)
	return output[strings.LastIndex(output, "\n")+1:]
}
