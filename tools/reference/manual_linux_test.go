package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"

	"tracedeck/app/cli"
	"tracedeck/capture/analysis/analysistest"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
)

var (
	listing     = regexp.MustCompile("(?ms)^```.*?^```")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	query       = regexp.MustCompile(`(?m)^SELECT .*`)
	// example matches the arguments of a command in a listing, up to a comment or a redirection.
	example = regexp.MustCompile(`(?m)^(?:\$ |mpirun .*|torchrun .*)?tracedeck (.*?)(?: +[#>] .*)?$`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func markdownIn(t *testing.T, folder string) []string {
	t.Helper()
	paths, err := filepath.Glob(testkit.Path(folder, "*.md"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages in %s: %v", folder, err)
	}
	return paths
}

func allPages(t *testing.T) []string { return append(markdownIn(t, "."), markdownIn(t, "docs")...) }

func prose(t *testing.T, path string) string { return listing.ReplaceAllString(read(t, path), "") }

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, path string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, path), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestGeneratedPagesAreCurrent(t *testing.T) {
	for _, p := range pages {
		if diff := cmp.Diff(read(t, testkit.Path("docs", p.file)), string(render(p.write))); diff != "" {
			t.Errorf("docs/%s is stale; run \"make reference\":\n%s", p.file, diff)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, path := range allPages(t) {
		for _, match := range link.FindAllStringSubmatch(prose(t, path), -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading #%s", path, target, anchor)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index := read(t, testkit.Path("docs/README.md"))
	for _, path := range markdownIn(t, "docs") {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(index, "]("+name+")") {
			t.Errorf("docs/README.md does not list %s", name)
		}
	}
}

func TestExamplesParse(t *testing.T) {
	var examples [][]string
	for _, path := range allPages(t) {
		if filepath.Base(path) != "commands.md" { // its lines are forms, not examples
			listings := strings.Join(listing.FindAllString(read(t, path), -1), "\n")
			examples = append(examples, example.FindAllStringSubmatch(listings, -1)...)
		}
	}
	if len(examples) == 0 {
		t.Fatal("the manual has no examples")
	}
	for _, match := range examples {
		if err := parse(match[1]); err != nil {
			t.Errorf("%s: %v", match[0], err)
		}
	}
}

// parse checks a command's name, flags and number of arguments, and does not run it.
func parse(line string) error {
	words, err := shellquote.Split(line)
	if err != nil {
		return err
	}
	cmd, args, err := cli.Root().Find(words)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(args); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestQueriesGiveRows(t *testing.T) {
	queries := query.FindAllString(read(t, testkit.Path("docs/report.md")), -1)
	if len(queries) == 0 {
		t.Fatal("docs/report.md has no queries")
	}
	capture := analysistest.Build(t, analysistest.Faulty)
	for _, sql := range queries {
		if tracetest.Query(t, capture, sql) == "" {
			t.Errorf("%s gives no rows", sql)
		}
	}
}
