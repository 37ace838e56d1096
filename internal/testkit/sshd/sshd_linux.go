// Package sshd starts a real OpenSSH server on the loopback address for a test, with keys, configs and an account of
// its own. Neither the server nor the client reads the machine's ssh configuration, and whatever host name the client
// is given leads to the loopback address.
package sshd

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/kballard/go-shellquote"

	"tracedeck/internal/testkit"
)

// The names that the client's config knows.
const (
	Host        = "lab"
	BehindJump  = "behind-jump"
	WrongKey    = "wrong-key"
	UnknownHost = "unknown-host"
	ChangedHost = "changed-host"
	ClosedPort  = "closed-port"
)

// Server is a running sshd.
type Server struct {
	// User is the account there. Commands that the test runs as it share its folders with ssh sessions.
	*testkit.User
	// Client is the value of TRACEDECK_SSH that reaches it.
	Client string

	t    testing.TB
	keys string

	mu    sync.Mutex
	conns []*net.TCPConn
}

// Start starts a server for the length of a test. Sessions have the folder "bin" of the account first on their PATH.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{User: testkit.NewUser(t), t: t, keys: t.TempDir()}
	tool := func(name string) string { return testkit.Installed(t, "build/openssh/bin/"+name) }
	for _, name := range []string{"host", "user", "other"} {
		generate := exec.Command(tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", s.path(name))
		if said, err := generate.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, said)
		}
	}
	port := s.listen(tool("sshd"))
	hostKey, otherKey := s.read("host.pub"), s.read("other.pub")
	s.write("known_hosts", "right "+hostKey+"changed "+otherKey)
	s.write("ssh_config", fmt.Sprintf(`Host %s
  ProxyJump %s
Host %s
  IdentityFile %q
Host %s
  HostKeyAlias unknown
Host %s
  HostKeyAlias changed
Host %s
  Port %d
Host * !%[3]s
  IdentityFile %[9]q
Host *
  HostName 127.0.0.1
  Port %d
  User tester
  HostKeyAlias right
  UserKnownHostsFile %q
  GlobalKnownHostsFile /dev/null
  IdentitiesOnly yes
  IdentityAgent none
  BatchMode yes
`, BehindJump, Host, WrongKey, s.path("other"), UnknownHost, ChangedHost, ClosedPort, s.closedPort(),
		s.path("user"), port, s.path("known_hosts")))
	s.Client = shellquote.Join(tool("ssh"), "-F", s.path("ssh_config"))
	return s
}

func (s *Server) path(name string) string { return filepath.Join(s.keys, name) }

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) read(name string) string {
	content, err := os.ReadFile(s.path(name))
	s.check(err)
	return string(content)
}

func (s *Server) write(name, content string) {
	s.check(os.WriteFile(s.path(name), []byte(content), 0o600))
}

// Script puts a shell script in the account's folder "bin".
func (s *Server) Script(name, body string) string {
	path := filepath.Join(s.Dir, "bin", name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	return path
}

// closedPort holds a port without listening on it, so that nothing else can come to answer there.
func (s *Server) closedPort() int {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	s.check(err)
	s.t.Cleanup(func() { syscall.Close(socket) })
	s.check(syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	s.check(err)
	return address.(*syscall.SockaddrInet4).Port
}

// listen gives each connection to an sshd of its own, as inetd does, so that the port is ours from the start.
func (s *Server) listen(sshd string) (port int) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	s.check(err)
	port = listener.Addr().(*net.TCPAddr).Port
	variables := []string{"PATH=" + filepath.Join(s.Dir, "bin") + ":/usr/bin:/bin"}
	for _, entry := range s.Env {
		if strings.HasPrefix(entry, "TRACEDECK_") || strings.HasPrefix(entry, "POCL_") || strings.HasPrefix(entry, "GORACE=") {
			variables = append(variables, entry)
		}
	}
	s.write("sshd_config", fmt.Sprintf(`HostKey %q
AuthorizedKeysFile %q
AuthenticationMethods publickey
StrictModes no
UseDNS no
PermitOpen 127.0.0.1:%d
SetEnv "%s"
`, s.path("host"), s.path("user.pub"), port, strings.Join(variables, `" "`)))
	// The account exists only for sshd.
	uid, gid := cmp.Or(os.Getuid(), 1000), cmp.Or(os.Getgid(), 1000)
	s.write("passwd", fmt.Sprintf("tester:x:%d:%d::%s:/bin/sh\n", uid, gid, s.Dir))
	s.write("group", fmt.Sprintf("tester:x:%d:\n", gid))
	command := append(s.asUser(uid, gid), sshd, "-i", "-E", s.path("log"), "-f", s.path("sshd_config"))
	s.t.Cleanup(func() {
		listener.Close()
		s.Drop()
	})
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, _ := conn.File() // without it sshd fails, and so does the test
			cmd := exec.CommandContext(s.t.Context(), command[0], command[1:]...)
			cmd.Env = []string{"LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD=" + s.path("passwd"),
				"NSS_WRAPPER_GROUP=" + s.path("group")}
			cmd.Stdin, cmd.Stdout = socket, socket
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			go func() {
				_ = cmd.Run() // the client tells of a failure
				socket.Close()
				conn.Close()
			}()
		}
	}()
	return port
}

// asUser returns what goes before sshd's command. As root, sshd would need a system account and folder, so root runs
// it as an ordinary user of a namespace that all sessions share.
func (s *Server) asUser(uid, gid int) []string {
	if os.Getuid() != 0 {
		return nil
	}
	holder := s.Command("cat")
	holder.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: 0, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: os.Getgid(), Size: 1}},
	}
	return []string{"nsenter", "--user", "--preserve-credentials", "--target", fmt.Sprint(s.StartCommand(holder).PID)}
}

// Drop cuts every connection, as a network that fails does.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_, _ = conn.CloseRead(), conn.CloseWrite() // its session may be over
		conn.Close()
	}
	s.conns = nil
}
