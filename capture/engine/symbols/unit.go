package symbols

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
)

// unit is one compilation unit.
type unit struct {
	entry     *dwarf.Entry
	parsed    bool
	functions spans[*function]
	lines     []Line // by address; one without a line ends a run of code
	files     []*dwarf.LineFile
}

type function struct {
	offset dwarf.Offset
	parsed bool
	calls  []inlinedCall // each before those inlined into it
}

type inlinedCall struct {
	offset     dwarf.Offset
	ranges     [][2]uint64
	file, line int
}

func (c *inlinedCall) holds(address uint64) bool {
	return slices.ContainsFunc(c.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
}

// descend visits the entries below the one at an offset. Visit reports whether to go into an entry's children.
func descend(data *dwarf.Data, offset dwarf.Offset, visit func(*dwarf.Entry) bool) {
	r := data.Reader()
	r.Seek(offset)
	if top, _ := r.Next(); top == nil || !top.Children {
		return
	}
	for depth := 1; depth > 0; {
		entry, _ := r.Next()
		switch {
		case entry == nil:
			return
		case entry.Tag == 0:
			depth--
		case !visit(entry):
			r.SkipChildren()
		case entry.Children:
			depth++
		}
	}
}

func (u *unit) parse(data *dwarf.Data) {
	u.parsed = true
	// In C every function is at the top. Elsewhere one may be in a namespace, a class or another function.
	language, _ := u.entry.Val(dwarf.AttrLanguage).(int64)
	const c89, c, c99, c11, c17 = 0x1, 0x2, 0xc, 0x1d, 0x2c
	flat := slices.Contains([]int64{c89, c, c99, c11, c17}, language)
	descend(data, u.entry.Offset, func(entry *dwarf.Entry) bool {
		if entry.Tag == dwarf.TagSubprogram {
			ranges, _ := data.Ranges(entry)
			u.functions.add(ranges, &function{offset: entry.Offset})
		}
		return !flat && entry.Tag != dwarf.TagInlinedSubroutine && entry.Val(dwarf.AttrDeclaration) == nil
	})
	u.functions.sort()
	u.parseLines(data)
}

func (f *function) inlinedCalls(data *dwarf.Data) []inlinedCall {
	if f.parsed {
		return f.calls
	}
	f.parsed = true
	descend(data, f.offset, func(entry *dwarf.Entry) bool {
		if entry.Tag == dwarf.TagInlinedSubroutine {
			ranges, _ := data.Ranges(entry)
			file, _ := entry.Val(dwarf.AttrCallFile).(int64)
			line, _ := entry.Val(dwarf.AttrCallLine).(int64)
			f.calls = append(f.calls, inlinedCall{entry.Offset, ranges, int(file), int(line)})
		}
		return entry.Tag == dwarf.TagInlinedSubroutine || entry.Tag == dwarf.TagLexDwarfBlock
	})
	return f.calls
}

func (u *unit) parseLines(data *dwarf.Data) {
	r, _ := data.LineReader(u.entry)
	if r == nil {
		return
	}
	var runs [][]Line
	var run []Line
	names := map[*dwarf.LineFile]string{nil: ""}
	for row := (dwarf.LineEntry{}); r.Next(&row) == nil; {
		if n := len(run); n > 0 && run[n-1].Address == row.Address {
			run = run[:n-1] // of several rows for one address, the last describes the instruction
		}
		if row.EndSequence {
			if len(run) > 0 && run[0].Address > 0 {
				runs = append(runs, append(run, Line{Address: row.Address}))
			}
			run = nil
			continue
		}
		if _, ok := names[row.File]; !ok {
			names[row.File] = u.pathOf(row.File)
		}
		run = append(run, Line{row.Address, names[row.File], row.Line})
	}
	slices.SortStableFunc(runs, func(a, b []Line) int { return cmp.Compare(a[0].Address, b[0].Address) })
	for _, run := range runs {
		if n := len(u.lines); n == 0 || u.lines[n-1].Address <= run[0].Address { // merged functions repeat a run
			u.lines = append(u.lines, run...)
		}
	}
	u.files = r.Files()
}

// pathOf completes a name of DWARF 5, which the library leaves relative to the compiler's folder.
func (u *unit) pathOf(file *dwarf.LineFile) string {
	if folder, _ := u.entry.Val(dwarf.AttrCompDir).(string); path.IsAbs(folder) && !path.IsAbs(file.Name) {
		return path.Join(folder, file.Name)
	}
	return file.Name
}

func (u *unit) fileName(index int) string {
	if index < 0 || index >= len(u.files) || u.files[index] == nil {
		return ""
	}
	return u.pathOf(u.files[index])
}

// lineIndex returns the index of the line that covers an address, or -1.
func (u *unit) lineIndex(address uint64) int {
	return sort.Search(len(u.lines), func(i int) bool { return u.lines[i].Address > address }) - 1
}
