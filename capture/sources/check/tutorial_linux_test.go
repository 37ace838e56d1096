package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tracedeck/internal/testkit"
)

// varies matches the lines that depend on the device or on the moment.
var varies = regexp.MustCompile(`\d [nµm]?s\b|KiB|^Replayed on|^The edited version|^…`)

// TestTheTutorialIsTrue runs the tutorial's commands, and looks for the lines that it shows.
func TestTheTutorialIsTrue(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile(testkit.Path("docs/tutorial.md"))
	u := testkit.NewUser(t)
	if err != nil || os.CopyFS(filepath.Join(u.Dir, "tutorial"), os.DirFS(testkit.Path("docs/tutorial"))) != nil {
		t.Fatal("cannot copy the tutorial", err)
	}
	u.Setenv("PATH=" + filepath.Dir(testkit.Binary(t)) + ":" + os.Getenv("PATH"))
	var steps []string
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(string(manual), -1) {
		steps = append(steps, strings.Split(block[1], "\n$ ")[1:]...)
	}
	if len(steps) < 8 {
		t.Fatalf("only %d commands were found", len(steps))
	}
	for _, step := range steps {
		command, shown, _ := strings.Cut(step, "\n")
		p := u.Start("sh", "-c", "cd tutorial && "+command)
		var wanted []string
		for line := range strings.Lines(shown) {
			if typed, ok := strings.CutPrefix(line, "(debug) "); ok {
				p.Send(strings.TrimSpace(typed))
			} else if !varies.MatchString(line) {
				wanted = append(wanted, strings.Join(strings.Fields(line), " "))
			}
		}
		outcome := p.Wait()
		said := strings.Join(strings.Fields(outcome.Stdout+outcome.Stderr), " ")
		for _, line := range append(wanted, "") {
			if !strings.Contains(said, line) || outcome.Status != 0 {
				t.Errorf("%s: status %d, and %q is wanted in:\n%s%s", command, outcome.Status, line, outcome.Stdout, outcome.Stderr)
				break
			}
		}
	}
}
