package listing_test

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tracedeck/capture/analysis/profile"
	"tracedeck/capture/analysis/profile/listing"
	"tracedeck/capture/sources/cpu/cputest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestListingNeedsNoProgram(t *testing.T) {
	program := cputest.Build(t, "split.c")
	capture := cputest.Record(t, program, "400")
	check(t, os.Remove(program))
	p, err := profile.Load(capture)
	check(t, err)
	tally, err := p.Tally(t.Context(), profile.Filter{})
	check(t, err)
	list := func(name string, detail profile.Detail) (*listing.Listing, []string) {
		function := slices.Index(p.Functions, profile.Function{Name: name, Module: "split"})
		l, err := listing.Of(tally.Tree(detail), profile.FunctionID(function))
		check(t, err)
		source, _, err := listing.ReadSource(l.File, "")
		check(t, err)
		return l, source
	}

	l, source := list("main", profile.Detail{})
	call := slices.IndexFunc(l.Instructions, func(in listing.Instruction) bool { return in.Text == "call heavy" })
	if call < 0 {
		t.Fatalf("main does not call heavy: %+v", l.Instructions)
	}
	in := l.Instructions[call]
	if !strings.Contains(source[in.OwnLine-1], "heavy(steps)") || in.Total.Share(tally.Total) < 0.6 || l.Lines[in.OwnLine].Total != in.Total {
		t.Errorf("the call is %+v, and its line has %+v", in, l.Lines[in.OwnLine])
	}

	l, source = list("spin", profile.Detail{})
	loop := 1 + slices.IndexFunc(source, func(line string) bool { return strings.Contains(line, "i < steps") })
	if filepath.Base(l.File) != "work.h" || l.Lines[loop].Self.Share(tally.Total)+l.Lines[loop+1].Self.Share(tally.Total) < 0.8 || l.Instructions[0].Starts != "heavy" {
		t.Errorf("spin is in %s with %+v, and starts in %q", l.File, l.Lines, l.Instructions[0].Starts)
	}

	unfolded, _ := list("heavy", profile.Detail{})
	folded, _ := list("heavy", profile.Detail{FoldInlined: true})
	if unfolded.Lines[10].Self.Share(tally.Total) > 0.1 || folded.Lines[10].Self.Share(tally.Total) < 0.6 {
		t.Errorf("heavy has %+v, and folded %+v", unfolded.Lines, folded.Lines)
	}
}

// The C library has every kind of vector instruction.
func TestInstructionsStartWhereObjdumpsDo(t *testing.T) {
	library := strings.TrimSpace(cputest.Run(t, "gcc", "-print-file-name=libc.so.6"))
	file, err := elf.Open(library)
	check(t, err)
	defer file.Close()
	code, err := file.Section(".text").Data()
	check(t, err)
	ours := map[uint64]string{}
	for _, in := range listing.Decode(code, file.Section(".text").Addr, nil) {
		ours[in.Address] = in.Text
	}
	theirs := regexp.MustCompile(`(?m)^ +([0-9a-f]+):\t(.*)`).FindAllStringSubmatch(cputest.Run(t, "objdump", "-d", "-j.text", "--no-show-raw-insn", library), -1)
	var wrong []string
	for _, match := range theirs {
		address, _ := strconv.ParseUint(match[1], 16, 64)
		if text := ours[address]; text == "" || strings.HasPrefix(text, "db ") {
			wrong = append(wrong, match[2])
		}
	}
	if len(theirs) < 100_000 || len(wrong) > len(theirs)/10_000 {
		t.Errorf("%d of %d instructions are not decoded:\n%s", len(wrong), len(theirs), strings.Join(wrong[:min(len(wrong), 20)], "\n"))
	}
}

func TestSourceRoot(t *testing.T) {
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "src"), 0o755))
	check(t, os.WriteFile(filepath.Join(root, "a.c"), []byte("the wrong one"), 0o644))
	check(t, os.WriteFile(filepath.Join(root, "src", "a.c"), []byte("\ufeffone\r\n\r\nthree"), 0o644))
	lines, _, err := listing.ReadSource("/build/machine/project/src/a.c", root)
	if err != nil || !slices.Equal(lines, []string{"one", "", "three"}) {
		t.Errorf("got %q, %v", lines, err)
	}
	if _, _, err := listing.ReadSource("/build/b.c", root); err == nil || !strings.Contains(err.Error(), root) {
		t.Errorf("a missing file gives %v", err)
	}
}
