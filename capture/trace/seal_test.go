package trace_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"tracedeck/capture/trace"
	"tracedeck/capture/trace/tracetest"
)

func TestEveryLostSectorIsNoticed(t *testing.T) {
	path := tracetest.Build(t, launches(3000)).Path()
	must(t, trace.AddSnapshot(path, "sealed again", 1))
	tracetest.Expect(t, tracetest.Open(t, path), "SELECT name FROM memory_snapshots", "sealed again")
	whole, err := os.ReadFile(path)
	must(t, err)
	for at := 512; at < len(whole); at += 512 {
		damaged := slices.Clone(whole)
		if clear(damaged[at : at+512]); slices.Equal(damaged, whole) {
			continue
		}
		must(t, os.WriteFile(path, damaged, 0o600))
		if _, err := trace.Open(path); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Fatalf("with the sector at %d lost: %v", at, err)
		}
	}
	if err := trace.AddSnapshot(path, "cover", 1); err == nil {
		t.Error("a snapshot sealed a damaged capture")
	}
}

func TestAnUnsealedCaptureHasItsStructureChecked(t *testing.T) {
	path := altered(t, "PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = 2 WHERE name = 'findings'")
	if _, err := trace.Open(path); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Error(err)
	}
}

func TestNothingInACaptureIsRun(t *testing.T) {
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i AS key, i AS value FROM n"
	for _, statement := range []string{
		"DROP TABLE meta; CREATE VIEW meta AS " + endless,
		"CREATE TRIGGER later AFTER INSERT ON memory_snapshots BEGIN DELETE FROM blocks; END",
		"DROP TABLE notices; CREATE VIRTUAL TABLE notices USING fts4(message)",
		"DROP TABLE notices; CREATE TABLE notices (a, message AS (zeroblob(1e9)))",
		"DROP TABLE notices; CREATE TABLE notices (message CHECK (zeroblob(1e9)))",
		"CREATE INDEX slow ON meta (zeroblob(1000))",
		"CREATE INDEX slow ON meta (key) WHERE value LIKE '%a%b'",
	} {
		path := altered(t, statement)
		_, openErr := trace.Open(path)
		_, peekErr := trace.Peek(path)
		for _, err := range []error{openErr, peekErr, trace.AddSnapshot(path, "x", 1)} {
			if err == nil || !strings.Contains(err.Error(), "neither writes nor runs") {
				t.Errorf("%s: %v", statement, err)
			}
		}
	}
	tracetest.Expect(t, tracetest.Open(t, altered(t, "ANALYZE; VACUUM")), "SELECT count(*) FROM calls", "100")
}

func TestAReplacedCaptureIsNotMixedWithItsSuccessor(t *testing.T) {
	first, second := tracetest.Build(t, launches(10)), tracetest.Build(t, launches(20))
	must(t, os.Rename(second.Path(), first.Path()))
	if _, err := first.Query(t.Context(), "SELECT count(*) FROM calls"); err == nil || !strings.Contains(err.Error(), "has been replaced") {
		t.Error(err)
	}
}

func TestAMovedCaptureIsNotCalledDamaged(t *testing.T) {
	capture := tracetest.Build(t, launches(10))
	must(t, os.Rename(capture.Path(), capture.Path()+".old"))
	if _, err := capture.Query(t.Context(), "SELECT 1"); err == nil || !strings.Contains(err.Error(), "moved or deleted") {
		t.Error(err)
	}
}
