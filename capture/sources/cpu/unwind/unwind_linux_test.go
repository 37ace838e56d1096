package unwind

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func run(t *testing.T, command ...string) string {
	t.Helper()
	out, err := exec.Command(command[0], command[1:]...).Output()
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	return strings.TrimSpace(string(out))
}

func TestRulesAgreeWithReadelf(t *testing.T) {
	library := run(t, "gcc", "-print-file-name=libc.so.6")
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	names := strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip")
	table, compared := NewTable(file, 0), 0
	var columns []string
	var end uint64
	for line := range strings.Lines(run(t, "readelf", "--debug-dump=frames-interp,no-follow-links", library)) {
		fields := strings.Fields(line)
		if _, bounds, ok := strings.Cut(line, ".."); ok {
			end, _ = strconv.ParseUint(strings.TrimSpace(bounds), 16, 64)
		}
		if len(fields) < 3 || fields[0] == "LOC" {
			columns = fields
			continue
		}
		address, _ := strconv.ParseUint(fields[0], 16, 64)
		if len(fields[0]) != 16 || address == 0 || address >= end || len(fields) != len(columns) || fields[1] == "exp" || fields[len(fields)-1] == "u" {
			continue
		}
		r := table.ruleAt(address)
		got := map[string]string{"CFA": fmt.Sprintf("%s%+d", names[r.cfa.register], r.cfa.offset)}
		for _, s := range r.saved {
			got[strings.Replace(names[s.number], "rip", "ra", 1)] = fmt.Sprintf("c%+d", s.offset)
		}
		for i, want := range fields[1:] {
			if column := columns[i+1]; (i == 0 || want[0] == 'c') && got[column] != want {
				t.Fatalf("at %#x, %s is %q, want %q", address, column, got[column], want)
			}
		}
		compared++
	}
	if compared < 10_000 {
		t.Errorf("only %d rows were compared", compared)
	}
}

type everywhere struct{ table *Table }

func (e everywhere) TableAt(pc uint64) (*Table, uint64, bool) { return e.table, pc, true }

func TestDamagedRulesEndTheWalk(t *testing.T) {
	image, err := os.ReadFile(run(t, "gcc", "-print-file-name=ld-linux-x86-64.so.2"))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		damaged := bytes.Clone(image)
		file, err := elf.NewFile(bytes.NewReader(damaged))
		if err != nil {
			t.Fatal(err)
		}
		header, frames, text := file.Section(".eh_frame_hdr"), file.Section(".eh_frame"), file.Section(".text")
		for range 500 {
			damaged[header.Offset+random.Uint64N(header.Size+frames.Size)] = byte(random.Uint32())
		}
		var stack []byte
		for range 64 {
			pc := text.Addr + random.Uint64N(text.Size)
			stack = append(stack, byte(pc), byte(pc>>8), byte(pc>>16), 0, 0, 0, 0, 0)
		}
		code := everywhere{NewTable(file, 0)}
		for range 200 {
			registers := Registers{regSP: 0x1000, regBP: 0x1000 + random.Uint64N(512), regPC: text.Addr + random.Uint64N(text.Size)}
			if pcs, _ := Walk(nil, &registers, stack, nil, code); len(pcs) == 0 || len(pcs) > maxFrames || pcs[0] != registers[regPC] {
				t.Fatalf("the walk from %#x gave %d frames", registers[regPC], len(pcs))
			}
		}
	}
}
