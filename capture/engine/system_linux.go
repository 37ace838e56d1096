package engine

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"

	"tracedeck/capture/engine/control"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
)

// ShellSetup is the command after which a shell's programs have a dormant agent.
const ShellSetup = `eval "$(tracedeck env)"`

const withoutAgent = "The CPU workflow can still sample it. "

// gpuLibraries has the more specific first: Mesa's Vulkan and vendors' OpenCL drivers load other APIs' libraries
// themselves.
var gpuLibraries = []gpuLibrary{
	{"OpenCL", []string{"libOpenCL.so"}},
	{"HIP", []string{"libamdhip64.so"}},
	{"CUDA", []string{"libcuda.so", "libcudart.so"}},
	{"Level Zero", []string{"libze_loader.so"}},
	{"HSA", []string{"libhsa-runtime64.so"}},
	{"Vulkan", []string{"libvulkan.so"}},
	{"OpenGL", []string{"libGL.so", "libOpenGL.so", "libEGL.so", "libGLESv2.so"}},
}

// sourcesHere lists those that can be captured on this system.
func sourcesHere() []source.Source { return sources }

// lacks says that an API is captured only on another system, or returns "".
func lacks(string) string { return "" }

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
