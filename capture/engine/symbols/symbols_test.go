package symbols

import (
	"strings"
	"testing"
)

func TestReadableNames(t *testing.T) {
	for raw, want := range map[string]string{
		"main":                          "main",
		"solve.constprop.0.isra.0.cold": "solve",
		"memcpy@@GLIBC_2.14":            "memcpy",
		"runtime.goexit.abi0":           "runtime.goexit",
		"example.org/m@v1.2/p.F":        "example.org/m@v1.2/p.F",
		"_Znwm@plt":                     "operator new(unsigned long)@plt",
		"_Z3maxIiET_S0_S0_":             "max<int>(int, int)",
		"_ZNK4Grid4sizeEv.cold":         "Grid::size() const",
		"_Zbroken":                      "_Zbroken",
		"_RNvCs1234_7mycrate3run":       "mycrate::run",

		"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42": "core::fmt::write",
	} {
		if got := readable(raw); got != want {
			t.Errorf("%s reads %q, want %q", raw, got, want)
		}
	}
}

func TestPerfMap(t *testing.T) {
	text := "1000 100 old\r\n\r\nnot a line\n0x1080 0X10  LazyCompile:~f a.js:1 \n2000 0 empty\n3000 10 cut sh"
	want := map[uint64]string{0x1000: "old", 0x1088: "LazyCompile:~f a.js:1", 0x10ff: "old", 0x1100: "", 0x2000: "", 0x3000: "cut sh"}
	var wanted []uint64
	for address := range want {
		wanted = append(wanted, address)
	}
	m := ReadPerfMap(strings.NewReader(text), wanted)
	for address, name := range want {
		if frames := append(m.FramesAt(address), Frame{}); frames[0].Function != name {
			t.Errorf("%#x is in %q, want %q", address, frames[0].Function, name)
		}
	}
}
