// Package packaging_test checks the list of installed files. "make test-install" checks the packages.
package packaging_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracedeck/internal/testkit"
)

func filesUnder(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is missed
		if err == nil && !entry.IsDir() {
			paths = append(paths, strings.TrimPrefix(path, root+"/"))
		}
		return nil
	})
	return paths
}

func TestUninstallRemovesWhatInstallAddedAndNothingElse(t *testing.T) {
	u := testkit.NewUser(t)
	run := func(program string, args ...string) string {
		t.Helper()
		got := u.Start(program, args...).Wait()
		if got.Status != 0 {
			t.Fatalf("%s %q: %+v", program, args, got)
		}
		return got.Stdout
	}
	// Only the panel's name matters here, so the command line stands in for it.
	binaries, destdir := t.TempDir(), filepath.Join(u.Dir, "a stage")
	root := destdir + "/opt/my tools"
	for _, name := range []string{"tracedeck", "tracedeck-panel"} {
		run("ln", "-s", testkit.Binary(t), filepath.Join(binaries, name))
	}
	run("install", "-D", "/dev/null", root+"/share/man/man1/other.1")
	for _, part := range []string{"panel", "cli"} {
		run(testkit.Path("tools/packaging/files"), "install", part, destdir, "/opt/my tools", binaries)
	}
	installed := filesUnder(root)
	for _, want := range []string{
		"bin/tracedeck-panel", "include/tracedeck.h", "share/man/man1/tracedeck.1", "share/man/man1/tracedeck-panel.1",
		"share/zsh/site-functions/_tracedeck", "share/icons/hicolor/scalable/apps/tracedeck.svg", "share/doc/tracedeck/docs/install.md",
	} {
		if !slices.Contains(installed, want) {
			t.Errorf("%s is not among %q", want, installed)
		}
	}
	entry, _ := os.ReadFile(root + "/share/applications/tracedeck.desktop")
	run("desktop-file-validate", root+"/share/applications/tracedeck.desktop")
	run("bash", "-n", root+"/share/bash-completion/completions/tracedeck")
	run("cp", "-R", root+"/share/mime", "mime")
	run("update-mime-database", "mime")
	globs, _ := os.ReadFile(u.Dir + "/mime/globs2")
	for want, text := range map[string]string{
		`Exec="/opt/my tools/bin/tracedeck-panel" %F`: string(entry), "application/x-tracedeck:*.tdk": string(globs),
		"--dispatches": run("man", "-l", root+"/share/man/man1/tracedeck-record.1"), "tracedeck version": run(root+"/bin/tracedeck", "--version"),
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
	run("make", "-s", "-C", testkit.Path(), "uninstall", "DESTDIR="+destdir, "PREFIX=/opt/my tools")
	if left := filesUnder(destdir); !slices.Equal(left, []string{"opt/my tools/share/man/man1/other.1"}) {
		t.Errorf("left %q", left)
	}
}
