package isa

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var amdRules = []rule{
	starts(Wait, `s_wait s_barrier s_sleep buffer_gl[01]_inv buffer_inv buffer_wb global_inv global_wb s_dcache_ s_gl1_inv`),
	starts(Other, `[sv]_nop s_clause s_delay_alu s_code_end s_setprio s_sendmsg s_inst_prefetch s_set_inst_prefetch s_trap`),
	starts(Branch, `s_c?branch s_setpc s_swappc s_call s_endpgm`),
	starts(Constant, `s_(buffer_|scratch_)?(load|store|atomic)`),
	starts(Memory, `flat_ global_ scratch_ t?buffer_ image_`),
	starts(Local, `ds_ lds_`),
	starts(Matrix, `v_mfma v_smfmac v_wmma v_swmmac`),
	starts(Vector, `v_`),
	starts(Scalar, `s_`),
}

// statement splits a line of AMD assembly, whose comments start with a semicolon.
func statement(line string) (words []string, comment string) {
	code, comment, _ := strings.Cut(line, ";")
	return strings.Fields(code), strings.TrimSpace(comment)
}

// RADV reads the assembly that RADV gives for a shader. It names no lines of source.
func RADV(text string) (listing Listing) {
	classes := newClassifier(amdRules)
	for line := range strings.Lines(text) {
		switch words, _ := statement(line); {
		case len(words) == 0:
		case strings.HasPrefix(line, "BB"):
			listing = append(listing, label(strings.TrimSuffix(words[0], ":")))
		case strings.HasPrefix(line, "\t"):
			listing = append(listing, Line{Text: strings.Join(words, " "), Class: classes.of(words[0])})
		}
	}
	return listing
}

// Function is a function of LLVM's assembly.
type Function struct {
	Listing Listing
	// Facts holds the "name: value" comments that follow it, such as Occupancy, and the values of its .amdhsa_ directives.
	Facts map[string]string
	calls []string
}

// Assembly is the functions of a file, by symbol.
type Assembly map[string]*Function

// Reached returns a symbol and those of all the functions that it calls by name, directly or not.
func (a Assembly) Reached(symbol string) []string {
	reached := []string{symbol}
	for i := 0; i < len(reached); i++ {
		for _, callee := range a[reached[i]].calls {
			if a[callee] != nil && !slices.Contains(reached, callee) {
				reached = append(reached, callee)
			}
		}
	}
	return reached
}

var (
	callTarget = regexp.MustCompile(`([\w.$]+)@(gotpc)?rel32@lo`)
	factLine   = regexp.MustCompile(`^(\w+) ?[:=] (\S+)`)
)

// llvmReader keeps the lines of all functions in one listing, so that a label's place is one number.
type llvmReader struct {
	mainName  string
	classes   classifier
	functions Assembly
	current   *Function
	start     int  // of the current function
	inCode    bool // which follows a function's label, until its end
	next      string
	mainFiles map[string]bool
	source    int
	all       Listing
	spans     map[*Function][2]int
	inlining
}

// LLVM reads clang's assembly for an AMD chip. It must have DWARF 4 line tables. The main source file is the one whose
// path ends in mainName.
func LLVM(text, mainName string) Assembly {
	r := &llvmReader{
		mainName: mainName, classes: newClassifier(amdRules), functions: Assembly{}, mainFiles: map[string]bool{},
		spans: map[*Function][2]int{}, inlining: inlining{places: map[string]int{}, ranges: map[string][]string{}},
	}
	for line := range strings.Lines(text) {
		switch words, comment := statement(line); {
		case strings.HasPrefix(line, "\t.file\t"):
			r.mainFiles[words[1]] = strings.Contains(line, mainName+`"`)
		case len(words) == 0:
			if fact := factLine.FindStringSubmatch(comment); fact != nil && r.current != nil && !r.inCode {
				r.current.Facts[fact[1]] = fact[2]
			}
		case strings.HasSuffix(words[0], ":"):
			r.readLabel(strings.TrimSuffix(words[0], ":"))
		case strings.HasPrefix(words[0], "."):
			r.readDirective(words, comment)
		case r.inCode:
			r.readInstruction(words)
		}
	}
	r.attribute(r.all, r.mainFiles)
	for function, span := range r.spans {
		function.Listing = slices.Clip(r.all[span[0]:span[1]])
	}
	return r.functions
}

func (r *llvmReader) readLabel(name string) {
	r.place(name, len(r.all))
	switch {
	case name == r.next:
		r.current, r.start, r.inCode, r.source = &Function{Facts: map[string]string{}}, len(r.all), true, 0
		r.functions[name] = r.current
		r.all = append(r.all, label(name))
	case r.inCode && strings.HasPrefix(name, ".Lfunc_end"):
		r.spans[r.current], r.inCode = [2]int{r.start, len(r.all)}, false
	case r.inCode && strings.HasPrefix(name, ".LBB"):
		r.all = append(r.all, label(name))
	}
}

func (r *llvmReader) readDirective(words []string, comment string) {
	switch {
	case len(words) < 2:
	case words[0] == ".type" && strings.HasSuffix(words[1], ",@function"):
		r.next = strings.TrimSuffix(words[1], ",@function")
	case words[0] == ".loc" && len(words) > 2:
		r.source = 0
		if r.mainFiles[words[1]] {
			r.source, _ = strconv.Atoi(words[2]) // 0 is no line
		}
	case strings.HasPrefix(words[0], ".amdhsa_") && r.current != nil:
		r.current.Facts[words[0]] = words[1]
	default:
		r.readDebugData(words[1], comment)
	}
}

func (r *llvmReader) readInstruction(words []string) {
	text := strings.Join(words, " ")
	if strings.Contains(text, "@") {
		if callee := callTarget.FindStringSubmatch(text); callee != nil {
			r.current.calls = append(r.current.calls, callee[1])
		}
	}
	r.all = append(r.all, Line{text, r.classes.of(words[0]), r.source})
}
