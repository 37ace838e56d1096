// Package layering_test keeps the project's imports pointing one way.
package layering_test

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"tracedeck/internal/testkit"
)

// layer is a set of packages, which may import each other and the layers that it uses, directly or not. A pattern
// that ends in "/..." takes in the folders below.
type layer struct {
	name     string
	packages []string
	uses     []string
}

// layers has every package. The first pattern that matches decides.
var layers = []layer{
	{"tests", []string{
		"internal/testkit/...", "internal/layering", "internal/wine", "capture/e2e/...", "tools/...",
		"capture/agent/gen/...", "capture/sources/*/bench",
		"*/*test/...", "*/*/*test", "*/*/*/*test",
	}, []string{"panel", "command line"}},

	{"trace", []string{"capture/trace/..."}, nil},
	{"plumbing", []string{
		"internal/account", "internal/atomicfile", "internal/clresult", "internal/field", "internal/option", "internal/probe",
		"internal/self", "internal/tabular", "internal/textfile", "internal/tomlfile", "internal/units", "internal/words",
	}, []string{"trace"}},
	{"stored choices", []string{"workflows/...", "settings"}, []string{"plumbing"}},

	{"engine", []string{"capture/agent", "capture/engine/...", "capture/sources/source"}, []string{"plumbing"}},
	{"analysis", []string{"capture/analysis/..."}, []string{"plumbing"}},
	{"readers", []string{
		"capture/formats/ingest", "capture/formats/radeon", "capture/formats/rocm", "capture/formats/rocprof",
		"capture/formats/sheet", "capture/kernel/chip", "capture/kernel/includes", "capture/kernel/saved",
	}, []string{"plumbing"}},
	{"sources", []string{"capture/sources/..."}, []string{"engine", "analysis", "readers"}},

	{"presentation", []string{"capture/report", "capture/formats/..."}, []string{"analysis", "readers"}},
	{"kernels", []string{"capture/kernel/..."}, []string{"sources"}},
	{"library", []string{"capture/library"}, []string{"readers"}},

	{"command line", []string{"app/cli", "app/cmd/tracedeck"}, []string{"app"}},
	{"panel", []string{"ui/...", "assets/icons", "app/cmd/tracedeck-panel"}, []string{"app"}},
	{"app", []string{"app", "app/doctor", "app/machine/..."}, []string{"stored choices", "presentation", "kernels", "library"}},
}

func matches(pattern, pkg string) bool {
	folder, below := strings.CutSuffix(pattern, "/...")
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if matched, _ := path.Match(folder, pkg); matched || !below {
			return matched
		}
	}
	return false
}

// layerOf returns "" for a package that no layer has.
func layerOf(pkg string) string {
	for _, l := range layers {
		if slices.ContainsFunc(l.packages, func(pattern string) bool { return matches(pattern, pkg) }) {
			return l.name
		}
	}
	return ""
}

func mayImport(from, to string) bool {
	at := slices.IndexFunc(layers, func(l layer) bool { return l.name == from })
	return from == to || slices.ContainsFunc(layers[at].uses, func(used string) bool { return mayImport(used, to) })
}

// imports returns those of each package, on Linux and on Windows.
func imports(t *testing.T) map[string][]string {
	all := map[string][]string{}
	for _, system := range []string{"linux", "windows"} {
		list := exec.Command("go", "list", "-e", "-tags", "sqlite_vtable", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
		list.Dir = testkit.Path()
		list.Env = append(list.Environ(), "GOOS="+system, "CGO_ENABLED=1")
		output, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(output)) {
			paths := strings.Fields(line)
			pkg := strings.TrimPrefix(paths[0], "tracedeck/")
			all[pkg] = append(all[pkg], paths[1:]...)
		}
	}
	return all
}

func TestImportsPointOneWay(t *testing.T) {
	for pkg, imported := range imports(t) {
		from := layerOf(pkg)
		if from == "" {
			t.Errorf("%s is in no layer", pkg)
			continue
		}
		for _, other := range imported {
			own, isOurs := strings.CutPrefix(other, "tracedeck/")
			if isOurs && !mayImport(from, layerOf(own)) {
				t.Errorf("%s (%s) imports %s (%s)", pkg, from, own, layerOf(own))
			}
			isWindowSystem := strings.HasPrefix(other, "fyne.io/") || strings.HasPrefix(other, "github.com/go-gl/")
			if isWindowSystem && !mayImport(from, "panel") {
				t.Errorf("%s imports %s, but the command line must link no window system", pkg, other)
			}
		}
	}
}

// This keeps the source's folder and its line all that there is to delete.
func TestOnlyTheListImportsCUDA(t *testing.T) {
	const folder = "capture/sources/cuda"
	for pkg, imported := range imports(t) {
		if slices.Contains(imported, "tracedeck/"+folder) && pkg != "capture/sources" && !matches(folder+"/...", pkg) {
			t.Errorf("%s imports %s", pkg, folder)
		}
	}
}
