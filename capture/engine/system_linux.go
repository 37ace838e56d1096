package engine

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"

	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/spool"
)

// ShellSetup is the command after which a shell's programs have a dormant agent.
const ShellSetup = `eval "$(tracedeck env)"`

const withoutAgent = "The CPU workflow can still sample it. "

func removeAll(dir string) error { return os.RemoveAll(dir) }

// sweep has nothing to do, since a file that is in use can be removed.
func sweep(string) {}

// hold opens a file so that it can still be read once it has been removed. It returns nil if it cannot.
func hold(path string) *os.File {
	file, _ := os.Open(path)
	return file
}

// openDoor tells each agent that knocks at a recording under which pid we see it. Without a door, one in another PID
// namespace keeps its own. The socket is named through a descriptor, since an address holds only a short path.
func openDoor(recordingDir string) (closeDoor func()) {
	dir, err := os.Open(recordingDir)
	if err != nil {
		return nil
	}
	door, err := control.Accept(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), spool.DoorSocket), func(conn net.Conn, pid int) {
		_ = binary.Write(conn, binary.NativeEndian, uint32(pid)) // the agent may have given up
	})
	if err != nil {
		dir.Close()
		return nil
	}
	return func() {
		door.Close()
		dir.Close()
	}
}
