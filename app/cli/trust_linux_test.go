package cli_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"tracedeck/capture/kernel/kerneltest"
	"tracedeck/internal/testkit"
)

func TestCodeInAnotherUsersCaptureRunsOnlyWhenAccepted(t *testing.T) {
	t.Parallel()
	author, reader := testkit.NewUser(t), testkit.NewUser(t)
	path := author.Record(kerneltest.Sum(t, "fixed", "--save-cap", "2000B")...).Path()
	for _, command := range [][]string{
		{"replay", path, "--dispatch", "1", "--runs", "1"}, {"debug", path, "--dispatch", "1"}, {"debug", path, "--dispatch", "9", "--rerun"}, {"analyze", path},
	} {
		kerneltest.Expect(t, reader.Run(command...), 2, "not known to be one of your own", "--yes")
		accepted := reader.Start(testkit.Binary(t), append(command, "--yes")...)
		if command[0] == "debug" {
			accepted.Send("quit")
		}
		kerneltest.Expect(t, accepted.Wait(), 0, "sum")
	}
	kerneltest.Expect(t, reader.Run("debug", path, "--dispatch", "9", "--rerun"), 2, "fixed.cl 256")
	kerneltest.Expect(t, reader.Run("replay", path, "--dispatch", "1", "--print-source"), 0, "__kernel void sum")

	moved := filepath.Join(author.Dir, "moved.tdk")
	if err := os.Rename(path, moved); err != nil {
		t.Fatal(err)
	}
	kerneltest.Expect(t, author.Run("analyze", moved), 0, "sum")
	db, err := sql.Open("sqlite3", moved)
	if err == nil {
		defer db.Close()
		_, err = db.Exec("UPDATE code SET source = source || '// by someone else'")
	}
	if err != nil {
		t.Fatal(err)
	}
	kerneltest.Expect(t, author.Run("analyze", moved), 2, "--yes")
}
