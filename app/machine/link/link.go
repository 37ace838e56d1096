// Package link reaches another machine through the system's ssh, sees to it that this version of tracedeck is there,
// and starts "tracedeck serve". All of that takes one ssh session, so the user is asked for a password at most once.
package link

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"tracedeck/internal/words"
	"tracedeck/workflows"
)

// CommandVariable names the ssh command and any options of its own, as in "ssh -F ~/lab/ssh_config".
const CommandVariable = "TRACEDECK_SSH"

// remoteShell is all that the account's own shell, of whatever family, has to parse. It runs the lines that it is sent.
const remoteShell = `exec sh -c 'while IFS= read -r line; do eval "$line"; done'`

// Options say how to connect.
type Options struct {
	// Version is what "tracedeck --version" must print on the host.
	Version string
	// Binary returns the tracedeck to copy to a host that lacks it.
	Binary func() (string, error)
	// Terminal lets ssh ask its questions on this process's terminal. Otherwise it uses SSH_ASKPASS, or fails.
	Terminal bool
	// Progress hears what is being done, with a share from 0 to 1 or else a negative one. It may be nil.
	Progress func(task string, share float64)
}

// Link is a stream of bytes to and from "tracedeck serve" on a host.
type Link struct {
	*Lines
	host    workflows.Host
	options Options
	ssh     *exec.Cmd
	stdin   io.WriteCloser
	stdout  *os.File
	stderr  transcript
	// exited is closed when ssh has ended, and status is then set.
	exited chan struct{}
	status int
}

// Dial connects. The context ends the attempt, not the link.
func Dial(ctx context.Context, host workflows.Host, options Options) (*Link, error) {
	if options.Progress == nil {
		options.Progress = func(string, float64) {}
	}
	l := &Link{host: host, options: options, exited: make(chan struct{})}
	options.Progress("Connecting to "+host.Name, -1)
	if err := l.startSSH(); err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, l.kill)
	err := l.bootstrap()
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Link) startSSH() (err error) {
	command, err := words.Split(cmp.Or(strings.TrimSpace(os.Getenv(CommandVariable)), "ssh"))
	if err != nil {
		return fmt.Errorf("%s: %w", CommandVariable, err)
	}
	command[0], err = exec.LookPath(command[0])
	if err != nil {
		return fmt.Errorf("cannot reach %s without ssh (%w): install OpenSSH's client, or set %s",
			l.host.Name, err, CommandVariable)
	}
	// These overrule what a config sets for interactive use. The rest, keys and jump hosts included, is the user's.
	command = append(command, "-T", "-x", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none",
		"-o", "ServerAliveInterval=15", "--", l.host.Address(), remoteShell)
	l.ssh = shielded(command, l.options.Terminal)
	l.stdin, err = l.ssh.StdinPipe()
	if err != nil {
		return err
	}
	var output *os.File // a pipe of our own, which Wait does not close with its last bytes unread
	l.stdout, output, err = os.Pipe()
	if err != nil {
		return err
	}
	defer output.Close()
	l.ssh.Stdout = output
	l.ssh.Stderr = &l.stderr
	l.ssh.WaitDelay = time.Second
	if err := l.ssh.Start(); err != nil {
		l.stdout.Close()
		return err
	}
	l.Lines = NewLines(l.stdout, l.stdin)
	go func() {
		_ = l.ssh.Wait() // the status tells
		l.status = l.ssh.ProcessState.ExitCode()
		close(l.exited)
	}()
	return nil
}

func (l *Link) kill() {
	_ = l.ssh.Process.Kill() // it may have ended
	l.stdout.Close()
}

// awaitExit gives ssh a moment to end by itself.
func (l *Link) awaitExit(patience time.Duration) {
	select {
	case <-l.exited:
	case <-time.After(patience):
		l.kill()
		<-l.exited
	}
}

// Close ends the session. The recorder on the host stays for as long as a program that it launched does.
func (l *Link) Close() error {
	l.stdin.Close()
	l.awaitExit(300 * time.Millisecond)
	l.stdout.Close()
	return nil
}

// Lost says why the link broke.
func (l *Link) Lost() error {
	l.awaitExit(2 * time.Second)
	return fmt.Errorf("the link to %s was lost%s", l.host.Name, l.stderr.quoted())
}

// refusals explain what ssh says when it cannot get in. The first that matches counts.
var refusals = []struct{ says, means string }{
	{"REMOTE HOST IDENTIFICATION HAS CHANGED", `the host key of %[1]s is not the one that ssh knows. Someone may be ` +
		`intercepting the connection; if the host was reinstalled, "ssh %[2]s" says how to remove the old key`},
	{
		"Host key verification failed",
		`the host key of %[1]s is not known yet: run "ssh %[2]s" once in a terminal, and check its fingerprint`,
	},
	{
		"Permission denied (",
		`%[1]s refused the login: "ssh %[2]s" must work first, for example after "ssh-add" or "ssh-copy-id %[2]s"`,
	},
	{
		"Too many authentication failures",
		`%[1]s refused the login after too many keys: name the right one for %[2]s with IdentityFile in ssh's config`,
	},
}

// failure explains the end of the session during a step of the set-up.
func (l *Link) failure(step string) error {
	const sshFailed = 255
	l.awaitExit(5 * time.Second)
	if step != "" || l.status != sshFailed {
		return fmt.Errorf("cannot %s on %s (status %d)%s", cmp.Or(step, "run sh"), l.host.Name, l.status, l.stderr.quoted())
	}
	for _, r := range refusals {
		if strings.Contains(l.stderr.String(), r.says) {
			return errors.New(fmt.Sprintf(r.means, l.host.Name, l.host.Address()) + l.stderr.quoted())
		}
	}
	return fmt.Errorf("cannot connect to %s%s", l.host.Name, l.stderr.quoted())
}

// transcript keeps the end of what ssh and the host write to standard error.
type transcript struct {
	mu    sync.Mutex
	text  []byte
	heard func(line string)
}

func (t *transcript) Write(p []byte) (int, error) {
	const kept = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	for line := range bytes.Lines(p) {
		line = bytes.TrimSpace(line)
		if t.heard != nil && len(line) > 0 {
			t.heard(string(line))
		}
	}
	return len(p), nil
}

// restart forgets what was said so far, such as a banner, and passes later lines to heard unless that is nil.
func (t *transcript) restart(heard func(string)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
	t.heard = heard
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// quoted returns the last lines as the end of a message.
func (t *transcript) quoted() string {
	const shown = 3
	lines := strings.FieldsFunc(t.String(), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return ""
	}
	return " (" + strings.Join(lines[max(0, len(lines)-shown):], " / ") + ")"
}
