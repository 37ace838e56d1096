package control

import (
	"errors"
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

func listen(path string) (net.Listener, error) { return net.Listen("unix", path) }
func dial(path string) (net.Conn, error)       { return net.Dial("unix", path) }

// ownPeer returns the pid at the other end, or an error if that belongs to another user.
func ownPeer(conn net.Conn) (pid int, err error) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0, err
	}
	var peer *unix.Ucred
	var refusal error
	err = raw.Control(func(fd uintptr) {
		peer, refusal = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	if err := errors.Join(err, refusal); err != nil {
		return 0, err
	}
	if int(peer.Uid) != os.Geteuid() {
		return 0, fmt.Errorf("the socket belongs to another user (uid %d)", peer.Uid)
	}
	return int(peer.Pid), nil
}
