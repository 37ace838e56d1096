// Package symbols translates addresses of a program or library into functions, source lines and inlined calls. It
// reads symbol tables, DWARF (also from separate debug files), Go's own line table and the perf maps of JITs.
// Whatever is missing or damaged makes a result less detailed, never an error.
package symbols

import (
	"debug/elf"
	"debug/gosym"
	"io"
)

// Frame is a function and a place in its source. File and Line are zero when unknown.
type Frame struct {
	Function, File string
	Line           int
}

// Line is the source of the code from an address up to that of the next Line.
type Line struct {
	Address uint64
	File    string
	Line    int
}

// Module holds the symbols of one file. Addresses are those that it was linked at.
type Module struct {
	table   table
	debug   *debugInfo
	goTable *gosym.Table
	opened  []io.Closer
}

// Open reads the symbols of a file that was loaded from path. A separate debug file is looked for beside it, in the
// given folders and in the system's. Only the wanted addresses, and the functions around them, will have lines.
func Open(file *elf.File, path string, folders []string, wanted []uint64) *Module {
	m := &Module{}
	search := newSearch(path, folders, &m.opened)
	described := file
	if file.Section(".debug_info") == nil {
		if separate := search.debugFileOf(file); separate != nil {
			described = separate
		}
	}
	m.table = readTable(file, described)
	m.debug = readDebugInfo(described, wanted)
	if m.debug != nil {
		m.debug.shared = readShared(search.sharedFileOf(described))
	} else {
		m.goTable = readGoTable(file)
	}
	return m
}

// Close releases the debug files.
func (m *Module) Close() {
	for _, f := range m.opened {
		f.Close()
	}
}

// FunctionAt returns the bounds of the compiled function at an address.
func (m *Module) FunctionAt(address uint64) (start, end uint64, ok bool) {
	if s := m.table.find(address); s != nil {
		return s.start, s.end, true
	}
	if m.goTable != nil {
		if f := m.goTable.PCToFunc(address); f != nil {
			return f.Entry, f.End, true
		}
	}
	return 0, 0, false
}

// NameAt returns the name of the function that starts at an address, or "".
func (m *Module) NameAt(address uint64) string {
	if start, _, ok := m.FunctionAt(address); !ok || start != address {
		return ""
	}
	return m.compiledFrame(address).Function
}

func (m *Module) compiledFrame(address uint64) Frame {
	if m.goTable != nil {
		if file, line, f := m.goTable.PCToLine(address); f != nil {
			return Frame{f.Name, file, max(line, 0)}
		}
	}
	if s := m.table.find(address); s != nil {
		return Frame{Function: readable(s.name)}
	}
	return Frame{}
}

// FramesAt returns the compiled function at an address and then those inlined into it, or nil if it is unknown.
func (m *Module) FramesAt(address uint64) []Frame {
	compiled := m.compiledFrame(address)
	frames := m.debug.framesAt(address)
	switch {
	case frames == nil:
		frames = []Frame{compiled}
	case compiled.Function != "":
		frames[0].Function = compiled.Function // DWARF often lacks its namespace and parameters
	}
	if frames[0].Function == "" {
		return nil
	}
	return frames
}

// Lines returns the source lines of a function's code, by address.
func (m *Module) Lines(start, end uint64) []Line {
	var lines []Line
	add := func(line Line) {
		if n := len(lines); n == 0 || lines[n-1].File != line.File || lines[n-1].Line != line.Line {
			lines = append(lines, line)
		}
	}
	for _, line := range m.debug.linesOf(start, end) {
		add(line)
	}
	for address := start; m.goTable != nil && address < end; address++ {
		frame := m.compiledFrame(address)
		add(Line{address, frame.File, frame.Line})
	}
	return lines
}
