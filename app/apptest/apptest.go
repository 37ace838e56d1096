// Package apptest gives a test an App of its own, which touches none of the user's folders.
package apptest

import (
	"os"
	"path/filepath"
	"testing"

	"tracedeck/app"
	"tracedeck/settings"
)

// A test that has an App stands in for the binary when that runs itself again.
func init() { app.Init() }

// New returns an App whose folders are all temporary.
func New(t testing.TB) *app.App {
	t.Helper()
	// Not t.TempDir: its name can be too long for a socket, and it fails the test if a page's last background read
	// recreates a folder during the clean-up.
	root, err := os.MkdirTemp("", "td")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(root) })
	in := func(name string) string { return filepath.Join(root, name) }
	t.Setenv("TRACEDECK_RUNTIME_DIR", in("run"))
	t.Setenv("TRACEDECK_SPOOL_DIR", in("spool"))
	a := app.OpenIn(settings.Paths{Config: in("config"), Data: in("data"), Cache: in("cache"), State: in("state")})
	t.Cleanup(a.Close)
	return a
}
