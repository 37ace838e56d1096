package cpu

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"tracedeck/capture/engine/symbols"
	"tracedeck/capture/sources/cpu/perf"
	"tracedeck/capture/sources/cpu/unwind"
	"tracedeck/capture/trace"
	"tracedeck/capture/trace/stacks"
)

const (
	vdsoName      = "[vdso]"
	generatedName = "[jit]"
	deletedMark   = " (deleted)"
)

// module is a file of code, or other executable memory. A file is opened when it is mapped and stays open, so that
// it can still be read after it has been rebuilt or deleted.
type module struct {
	path string
	// number is the store's, and zero until a sample refers to it. The capture's id is set before it is translated.
	number, id trace.ID
	// perfMap is the file that describes generated code.
	perfMap string

	raw   *os.File
	file  *elf.File
	table *unwind.Table
}

// parse reads the file's headers, the first time that they are needed.
func (m *module) parse() {
	if m.raw == nil || m.file != nil {
		return
	}
	file, err := elf.NewFile(m.raw)
	if err != nil || file.Machine != elf.EM_X86_64 {
		m.close()
		return
	}
	m.file = file
	m.table = unwind.NewTable(file, symbols.GoText(file))
}

func (m *module) close() {
	if m.raw != nil {
		m.raw.Close()
		m.raw = nil
	}
}

// linked turns an offset in the file into the address that its symbols use.
func (m *module) linked(offset uint64) uint64 {
	if m.file != nil {
		for _, p := range m.file.Progs {
			if p.Type == elf.PT_LOAD && offset-p.Off < p.Filesz {
				return offset - p.Off + p.Vaddr
			}
		}
	}
	return offset
}

// code returns the bytes that are linked at a range of addresses, or nil.
func (m *module) code(start, end uint64) []byte {
	for _, p := range m.file.Progs {
		if p.Type == elf.PT_LOAD && start-p.Vaddr < p.Filesz {
			code := make([]byte, end-start)
			if _, err := p.ReadAt(code, int64(start-p.Vaddr)); err == nil {
				return code
			}
		}
	}
	return nil
}

// moduleKey tells a file from one that has replaced it.
type moduleKey struct {
	path        string
	inode       uint64
	modifiedNS  int64
	generatedBy int
}

// modules shares each module among the processes that map it.
type modules struct {
	byKey map[moduleKey]*module
	used  []*module // in the order of their numbers
	since time.Time
}

func (ms *modules) intern(key moduleKey) (m *module, isNew bool) {
	if known := ms.byKey[key]; known != nil {
		return known, false
	}
	m = &module{path: key.path}
	if key.generatedBy != 0 {
		m.perfMap = fmt.Sprintf("/tmp/perf-%d.map", key.generatedBy)
	}
	ms.byKey[key] = m
	return m, true
}

// mark returns a module that is only a name.
func (ms *modules) mark(name string) *module {
	m, _ := ms.intern(moduleKey{path: name})
	return m
}

// numberOf returns a module's number in the store, adding it when it is first used.
func (ms *modules) numberOf(m *module, store *stacks.Store) trace.ID {
	if m.number != 0 {
		return m.number
	}
	var buildID string
	if m.file != nil {
		buildID = symbols.BuildID(m.file)
	}
	row := stacks.Module(m.path, buildID)
	row.Path = cmp.Or(m.perfMap, row.Path)
	m.number = store.AddModule(row)
	ms.used = append(ms.used, m)
	return m.number
}

// of returns the module that a thread of a process has mapped.
func (ms *modules) of(pid, tid int, mapping perf.Mapping) *module {
	path := mapping.Path
	switch {
	case path == vdsoName:
		m, isNew := ms.intern(moduleKey{path: path})
		if isNew {
			m.readVDSO()
		}
		return m
	case path == "[vsyscall]":
		return ms.mark(path)
	case !strings.HasPrefix(path, "/"), path == "//anon",
		strings.HasPrefix(path, "/memfd:"), strings.HasPrefix(path, "/dev/zero"):
		m, _ := ms.intern(moduleKey{path: generatedName, generatedBy: pid})
		return m
	}
	return ms.ofFile(tid, mapping)
}

// ofFile looks for the file as the process sees it, since it may be in a container. A program that has been
// deleted can still be read through its process.
func (ms *modules) ofFile(tid int, mapping perf.Mapping) *module {
	path, deleted := strings.CutSuffix(mapping.Path, deletedMark)
	program := fmt.Sprintf("/proc/%d/exe", tid)
	for _, candidate := range []string{fmt.Sprintf("/proc/%d/root%s", tid, path), path, program} {
		info, err := os.Stat(candidate)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		// Stacked file systems number a mapped file differently, so another number alone proves nothing.
		stat := info.Sys().(*syscall.Stat_t)
		if stat.Ino != mapping.Inode && (deleted || candidate == program || changedAt(info).After(ms.since)) {
			continue
		}
		m, isNew := ms.intern(moduleKey{path: path, inode: stat.Ino, modifiedNS: info.ModTime().UnixNano()})
		if isNew {
			m.raw, _ = os.Open(candidate) // a module that cannot be read is shown by offsets
		}
		return m
	}
	return ms.mark(path)
}

func changedAt(info os.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// readVDSO reads this process's copy, which is that of every 64-bit process.
func (m *module) readVDSO() {
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return
	}
	defer memory.Close()
	for _, mapping := range readMappings(os.Getpid()) {
		if mapping.Path != vdsoName {
			continue
		}
		image := make([]byte, mapping.End-mapping.Start)
		n, _ := memory.ReadAt(image, int64(mapping.Start))
		if file, err := elf.NewFile(bytes.NewReader(image[:n])); err == nil {
			m.file = file
			m.table = unwind.NewTable(file, 0)
		}
	}
}

func (ms *modules) close() {
	for _, m := range ms.byKey {
		m.close()
	}
}
