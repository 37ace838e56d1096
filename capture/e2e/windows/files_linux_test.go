package windows

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/formats"
	"tracedeck/capture/trace/tracetest"
	"tracedeck/internal/testkit"
	"tracedeck/internal/wine"
)

// zoneName is a line with the name of the time zone, which each system has its own for.
var zoneName = regexp.MustCompile(`<dt>Recorded.*`)

func TestFilesAtAwkwardPaths(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.speakHungarian()
	folder := strings.Repeat("árvíztűrő tükörfúrógép 100% #1 日本語/", 9)
	at := func(name string) string { return wine.Path(filepath.Join(u.Dir, folder, name)) }
	u.run("record", "-o", at("mérés.tdk"), linked, "2", "launch", "print")

	// Both systems must say the same of one file, and write the same from it.
	here := filepath.Join(folder, "mérés.tdk")
	windows, linux := u.run("report", at("mérés.tdk"), "--view", "kernels"), u.Run("report", here, "--view", "kernels").Stdout
	if expectText(t, windows, "add_one"); windows != linux {
		t.Errorf("Windows reports\n%s\nand Linux\n%s", windows, linux)
	}
	for _, format := range formats.Exporters {
		name := "kimenő." + format.Name
		outcome := u.start("export", at("mérés.tdk"), "--format", format.Name, "-o", at(name)).Wait()
		if want := u.Run("export", here, "--format", format.Name, "-o", name); want.Status != outcome.Status {
			t.Fatalf("%s: Windows gives %+v, and Linux %+v", format.Name, outcome, want)
		}
		ours, _ := os.ReadFile(filepath.Join(u.Dir, folder, name)) // neither has one for a format that needs CPU samples
		if theirs, _ := os.ReadFile(filepath.Join(u.Dir, name)); zoneName.ReplaceAllString(string(ours), "") != zoneName.ReplaceAllString(string(theirs), "") {
			t.Errorf("%s differs between the systems", format.Name)
		}
	}
	u.run("import", at("kimenő.chrome"), "-o", at("vissza.tdk"))
	tracetest.Expect(t, u.open(filepath.Join(folder, "vissza.tdk")), "SELECT name, count(end_ns) FROM dispatches", "add_one|2")
	cards, _ := filepath.Glob(appData("Local/Tracedeck/library/cards/*")) // the pattern is valid
	if !slices.ContainsFunc(cards, func(path string) bool {
		card, _ := os.ReadFile(path) // another test may have replaced it
		return strings.Contains(string(card), "file:///Z:"+u.Dir)
	}) {
		t.Errorf("none of %d cards has the capture's drive and folder", len(cards))
	}
	expectText(t, u.run("captures"), "mérés")
}

func TestCapturesFromLinuxOpen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	stored, _ := filepath.Glob(testkit.Path("testdata/format1/*.tdk")) // the pattern is valid
	const query = "SELECT (SELECT count(*) FROM calls), count(*), sum(end_ns - start_ns) FROM dispatches"
	for _, path := range []string{stored[0], testkit.Path("capture/formats/testdata/rocprofv3")} {
		if windows, linux := u.run("query", wine.Path(path), query), u.Run("query", path, query).Stdout; windows != linux {
			t.Errorf("%s: Windows finds\n%s\nand Linux\n%s", path, windows, linux)
		}
	}
}

func TestAWorkflowIsEditedAsText(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("workflow", "new", "Szerkesztett", "--dispatches", "10:100")
	edited := strings.Replace(u.run("workflow", "export", "Szerkesztett"), "10:100", "1:3", 1)
	check(t, os.WriteFile(filepath.Join(u.Dir, "new text.toml"), []byte(edited), 0o600))
	u.Setenv(`EDITOR=cmd /c copy /y "new text.toml"`)
	expectText(t, u.run("workflow", "edit", "Szerkesztett"), "1 to 2")
}
