package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestParseCounters(t *testing.T) {
	for _, text := range []string{"A,B_2", " A  B_2 A", "pmc: A\rPMC : B_2\r", "# list\n\"A\";B_2\n", "sep=;\r\nA;\r\nB_2;\r\n"} {
		if names, err := ParseCounters(text); err != nil || !slices.Equal(names, []string{"A", "B_2"}) {
			t.Errorf("%q gave %q, %v", text, names, err)
		}
	}
	for text, want := range map[string]string{
		"A --output-directory":    `"--output-directory" is not the name`,
		"Counters:\nA":            `"Counters:" is not the name`,
		"pmc: A\nkernel: gemm\n":  `"kernel: gemm" is a filter`,
		"pmc: A\nrange : 1 : 4\n": `"range : 1 : 4" is a filter`,
	} {
		if names, err := ParseCounters(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v", text, names, err)
		}
	}
}

func TestCounterListsAreReadAsPeopleSaveThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "list.txt")
	for text, want := range map[string]string{
		"\ufeffA\r\nB":                   "",
		"\xff\xfeA\x00\r\x00\n\x00B\x00": "", // as Windows PowerShell redirects
		"A\n**B**\n":                     `list.txt: "**B**" is not the name`,
		"# none\n":                       "list.txt names no counter",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		names, err := countersFromFlag("@" + path)
		if want == "" && names != "A B" || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gave %q, %v", text, names, err)
		}
	}
}
