package symbols

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"
)

// ReadPerfMap reads the functions that a JIT lists as "START SIZE name", in hexadecimal, and keeps those that hold
// a wanted address. Where code was replaced, the later line counts.
func ReadPerfMap(r io.Reader, wanted []uint64) *Module {
	wanted = slices.Sorted(slices.Values(wanted))
	found := make(table, len(wanted))
	for lines := bufio.NewScanner(r); lines.Scan(); {
		startText, rest, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		sizeText, name, _ := strings.Cut(strings.TrimSpace(rest), " ")
		start, ok := parseHex(startText)
		size, ok2 := parseHex(sizeText)
		if !ok || !ok2 {
			continue
		}
		for i, _ := slices.BinarySearch(wanted, start); i < len(wanted) && wanted[i]-start < size; i++ {
			found[i] = symbol{start: wanted[i], end: wanted[i] + 1, name: strings.TrimSpace(name)}
		}
	}
	return &Module{table: slices.DeleteFunc(found, func(s symbol) bool { return s.name == "" })}
}

func parseHex(text string) (uint64, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
	return n, err == nil
}
