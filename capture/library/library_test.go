package library

import (
	"bytes"
	"database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tracedeck/capture/trace"
)

// shelf is a library with a captures folder and a folder elsewhere.
type shelf struct {
	*Library
	t                   *testing.T
	captures, elsewhere string
	made                int64
}

func newShelf(t *testing.T) *shelf {
	root := canonical(t.TempDir())
	return &shelf{
		Library: New(filepath.Join(root, "könyvtár #1?")), t: t,
		captures: filepath.Join(root, "data", "my captures"), elsewhere: filepath.Join(root, "home", "lab", "ő's"),
	}
}

func (s *shelf) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// capture writes a capture that is newer than all before it.
func (s *shelf) capture(dir, name, application string, dispatches int) string {
	s.t.Helper()
	path := filepath.Join(dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	w, err := trace.Create(path)
	s.must(err)
	s.made++
	w.SetMeta(trace.MetaApplication, application)
	w.SetMeta(trace.MetaWorkflow, "Profiling")
	w.SetMetaInt(trace.MetaStartUnixNS, 1e18+s.made)
	for range dispatches {
		row := trace.Dispatches.Blank()
		trace.Dispatches.Add(w, &row)
	}
	_, err = w.Publish(path, true)
	s.must(err)
	return path
}

func (s *shelf) mark(path string, marks Marks) {
	s.t.Helper()
	_, err := s.Mark(s.t.Context(), path, func(m *Marks) { *m = marks })
	s.must(err)
}

func (s *shelf) move(from, to string) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(to), 0o700))
	s.must(os.Rename(from, to))
}

// expect syncs, and compares the list with names that carry their tags in brackets.
func (s *shelf) expect(q Query, want string) []Entry {
	s.t.Helper()
	_, err := s.Sync(s.t.Context(), s.captures)
	s.must(err)
	entries, err := s.List(s.t.Context(), q)
	s.must(err)
	if got := names(entries); got != want {
		s.t.Errorf("%+v lists %q, want %q", q, got, want)
	}
	if changed, err := s.Sync(s.t.Context(), s.captures); changed || err != nil {
		s.t.Errorf("a second sync gave %v, %v", changed, err)
	}
	return entries
}

func names(entries []Entry) string {
	var list []string
	for _, e := range entries {
		list = append(list, strings.TrimSuffix(fmt.Sprint(e.Name(), e.Tags), "[]"))
	}
	return strings.Join(list, " ")
}

func TestSearchFilterAndSort(t *testing.T) {
	s := newShelf(t)
	s.expect(Query{}, "")
	s.capture(s.captures, "b.tdk", "saxpy", 3)
	tagged := s.capture(s.captures, "deep/A.tdk", "gemm", 7)
	s.capture(s.captures, "c.TDK", "saxpy", 1)
	s.mark(tagged, Marks{Tags: []string{"Óra", " óra", "week 2"}, Notes: "100% ÁRVÍZ'; DROP TABLE captures", Pinned: true})
	const a = "A.tdk[Óra week 2]"
	for want, queries := range map[string][]Query{
		"c.TDK " + a + " b.tdk": {{}, {Workflow: "profiling"}},
		a + " b.tdk c.TDK":      {{Order: ByName}, {Order: ByDispatches}},
		"b.tdk " + a + " c.TDK": {{Reverse: true}},
		"c.TDK b.tdk":           {{Application: "SAXPY"}, {Search: "sax prof"}},
		"c.TDK":                 {{Limit: 1}},
		a:                       {{Search: "árvíz'; 0%"}, {Search: "%"}, {Tag: "ÓRA"}, {Tag: "week 2"}, {Pinned: true}},
		"":                      {{Search: "_"}, {Tag: "week"}, {Search: "gemm saxpy"}},
	} {
		for _, q := range queries {
			s.expect(q, want)
		}
	}
	facets, err := s.Facets(t.Context())
	s.must(err)
	if diff := cmp.Diff(Facets{[]string{"gemm", "saxpy"}, []string{"Profiling"}}, facets); diff != "" {
		t.Error(diff)
	}
	if _, err := s.List(t.Context(), Query{Order: "path; --"}); err == nil {
		t.Error("an unknown order was accepted")
	}
}

func TestMarksFollowMovesButNotCopies(t *testing.T) {
	s := newShelf(t)
	path := s.capture(s.captures, "a.tdk", "saxpy", 1)
	s.mark(path, Marks{Tags: []string{"mine"}})
	data, err := os.ReadFile(path)
	s.must(err)
	s.must(os.WriteFile(filepath.Join(s.captures, "copy.tdk"), data, 0o600))
	s.expect(Query{Order: ByName}, "a.tdk[mine] copy.tdk")

	moved := filepath.Join(s.captures, "old", "b.tdk")
	s.move(path, moved)
	s.capture(s.captures, "a.tdk", "gemm", 1)
	s.expect(Query{Order: ByName}, "a.tdk b.tdk[mine] copy.tdk")

	far := filepath.Join(s.elsewhere, "far.tdk")
	s.move(moved, far)
	s.expect(Query{Order: ByName}, "a.tdk copy.tdk")
	_, err = s.Add(t.Context(), far)
	s.must(err)
	s.expect(Query{Tag: "mine"}, "far.tdk[mine]")

	s.capture(s.elsewhere, "stranger.tdk", "saxpy", 1)
	s.move(far, filepath.Join(s.elsewhere, "results", "near \xff.tdk"))
	s.expect(Query{Order: ByName}, "a.tdk copy.tdk near \xff.tdk[mine]")
}

func TestRebuildKeepsEverything(t *testing.T) {
	for name, lose := range map[string]func(path string) error{
		"deleted":     os.Remove,
		"overwritten": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("junk"), 5000), 0o600) },
		"truncated":   func(path string) error { return os.Truncate(path, 5000) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShelf(t)
			s.mark(s.capture(s.captures, "in.tdk", "saxpy", 2), Marks{[]string{"x"}, "two\nlines", true})
			_, err := s.Add(t.Context(), s.capture(s.elsewhere, "out.tdk", "gemm", 5))
			s.must(err)
			before := s.expect(Query{}, "out.tdk in.tdk[x]")
			s.must(lose(filepath.Join(s.Dir(), FileName)))
			if diff := cmp.Diff(before, s.expect(Query{}, "out.tdk in.tdk[x]"), cmp.AllowUnexported(Entry{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRemovedAndDamagedFiles(t *testing.T) {
	s := newShelf(t)
	gone, cut := s.capture(s.elsewhere, "gone.tdk", "a", 1), s.capture(s.captures, "cut.tdk", "b", 1)
	_, err := s.Add(t.Context(), gone)
	s.must(err)
	s.expect(Query{}, "cut.tdk gone.tdk")
	s.must(os.Remove(gone))
	s.must(os.Truncate(cut, 2000))
	if entries := s.expect(Query{}, "cut.tdk"); !strings.Contains(entries[0].Problem, "truncated") || entries[0].Dispatches != trace.Null {
		t.Errorf("a truncated capture is listed as %+v", entries[0])
	}
	if cards, _ := s.cards().names(); len(cards) != 0 {
		t.Errorf("cards left behind: %v", cards)
	}
	notes := filepath.Join(s.elsewhere, "notes.txt")
	s.must(os.WriteFile(notes, []byte("MINIMAL notes that are no trace of any kind"), 0o600))
	if err := s.Delete(t.Context(), notes); err == nil {
		t.Error("deleted a file that is no capture")
	}
}

func TestRenameAndDelete(t *testing.T) {
	s := newShelf(t)
	a, b := s.capture(s.captures, "a.tdk", "x", 1), s.capture(s.captures, "b.tdk", "x", 1)
	s.mark(a, Marks{Tags: []string{"t"}})
	for _, bad := range []string{"b", "b.tdk", "", "../up", `..\up`, `sub\b`, ".hidden"} {
		if _, err := s.Rename(t.Context(), a, bad); err == nil {
			t.Errorf("renamed to %q", bad)
		}
	}
	_, err := s.Rename(t.Context(), a, `v1.2 "gyors"`)
	s.must(err)
	s.must(s.Delete(t.Context(), b))
	s.expect(Query{}, `v1.2 "gyors".tdk[t]`)
}

func TestRetention(t *testing.T) {
	s := newShelf(t)
	aged := func(dir, name string, days int) string {
		path := s.capture(dir, name, "x", 1)
		when := time.Now().Add(-time.Duration(days)*24*time.Hour - time.Hour)
		s.must(os.Chtimes(path, when, when))
		return path
	}
	_, err := s.Add(t.Context(), aged(s.elsewhere, "outside.tdk", 99))
	s.must(err)
	aged(s.captures, "amd.rgp", 98)
	s.mark(aged(s.captures, "pinned.tdk", 50), Marks{Pinned: true})
	s.mark(aged(s.captures, "torn.tdk", 45), Marks{Notes: "its card is damaged below"})
	torn := s.expect(Query{Search: "torn"}, "torn.tdk")[0]
	s.must(os.WriteFile(filepath.Join(string(s.cards()), torn.cardName()), []byte("pinned = tr"), 0o600))
	aged(s.captures, "old.tdk", 40)
	spare := aged(s.captures, "mid.tdk", 20)
	aged(s.captures, "new.tdk", 10)
	s.must(os.Remove(filepath.Join(s.Dir(), FileName))) // pins must not depend on the catalogue

	for limits, want := range map[Retention]string{
		{}: "", {Days: 30}: "old.tdk", {Days: 1}: "old.tdk mid.tdk", {Days: 1 << 62}: "",
		{Bytes: 5 * torn.Bytes}: "", {Bytes: 4 * torn.Bytes}: "old.tdk", {Bytes: 1}: "old.tdk mid.tdk",
	} {
		if expired, err := s.Expired(t.Context(), s.captures, limits); err != nil || names(expired) != want {
			t.Errorf("%+v expires %q, %v; want %q", limits, names(expired), err, want)
		}
	}
	if expired, err := s.Expired(t.Context(), s.captures, Retention{Days: 1}, spare); err != nil || names(expired) != "old.tdk" {
		t.Errorf("with one to spare, %q expire, %v", names(expired), err)
	}
	_, err = s.Prune(t.Context(), s.captures, Retention{Days: 1})
	s.must(err)
	s.expect(Query{Order: ByName}, "amd.rgp new.tdk outside.tdk pinned.tdk torn.tdk")
}

func TestAPinOutlastsDamageToItsFile(t *testing.T) {
	s := newShelf(t)
	pinned := s.capture(s.captures, "pinned.tdk", "x", 1)
	s.mark(pinned, Marks{Pinned: true})
	s.must(os.Truncate(pinned, 9000))
	s.must(os.Chtimes(pinned, time.Time{}, time.Unix(1, 0)))
	s.capture(s.captures, "new.tdk", "x", 1)
	if deleted, err := s.Prune(t.Context(), s.captures, Retention{Days: 1}); len(deleted) > 0 || err != nil {
		t.Errorf("deleted %q, %v", names(deleted), err)
	}
}

func TestConcurrentMarksAreAllKept(t *testing.T) {
	s := newShelf(t)
	path := s.capture(s.captures, "a.tdk", "x", 1)
	var editors sync.WaitGroup
	for i := range 8 {
		editors.Go(func() {
			_, markErr := New(s.Dir()).Mark(t.Context(), path, func(m *Marks) { m.Tags = append(m.Tags, fmt.Sprint(i)) })
			if _, err := New(s.Dir()).Sync(t.Context(), s.captures); err != nil || markErr != nil {
				t.Error(err, markErr)
			}
		})
	}
	editors.Wait()
	if entries, err := s.List(t.Context(), Query{}); err != nil || len(entries) != 1 || len(entries[0].Tags) != 8 {
		t.Errorf("got %q, %v; want one entry with 8 tags", names(entries), err)
	}
}

func container(chunks ...string) []byte {
	file := binary.LittleEndian.AppendUint64([]byte("AMD_RDF \x03\x00\x00\x00\x00\x00\x00\x00"), 32)
	file = binary.LittleEndian.AppendUint64(file, uint64(64*len(chunks)))
	for _, chunk := range chunks {
		file = append(append(file, chunk...), make([]byte, 64-len(chunk))...)
	}
	return file
}

func TestTypeOf(t *testing.T) {
	padding := strings.Repeat("\x00", 60)
	for _, c := range []struct {
		name, want string
		data       []byte
	}{
		{"crash", "rgd", container("RmtData", "DDEvent")},
		{"memory.rgp", "rmv", container("SystemInfo", "RmtData")},
		{"scene", "rra", container("RawAccelStruct")},
		{"profile", "rgp", container("SqttData")},
		{"old-profile", "rgp", []byte("B00P" + padding)},
		{"old-memory", "rmv", []byte("MINI\x01" + padding)},
		{"cut.RRA", "rra", container("RawAccelStruct")[:40]},
		{"other", "", container("Unknown")},
		{"words", "", []byte("MINIMUM, MAXIMUM, and more words than a header has")},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, c.data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got := TypeOf(path); got != c.want {
			t.Errorf("%s is %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRetentionSparesAWholeJob(t *testing.T) {
	s := newShelf(t)
	s.must(os.MkdirAll(s.captures, 0o700))
	save := func(name string, rank int64, start, duration time.Duration) {
		w, err := trace.Create(filepath.Join(s.captures, name))
		s.must(err)
		w.SetMetaInt(trace.MetaStartUnixNS, int64(start))
		w.SetMetaInt(trace.MetaDurationNS, int64(duration))
		trace.Processes.Put(w, trace.Process{Rank: rank})
		path, err := w.Publish(filepath.Join(s.captures, name), false)
		s.must(err)
		s.must(os.Chtimes(path, time.Time{}, time.Unix(0, int64(start+duration))))
	}
	save("earlier-job.tdk", 0, time.Hour, time.Second)
	save("just-before.tdk", trace.Null, 2*time.Hour-time.Second, 1)
	save("quick-rank.tdk", 0, 2*time.Hour, time.Second)
	save("beside.tdk", trace.Null, 3*time.Hour, time.Second)
	save("slow-rank.tdk", 1, 2*time.Hour+5*time.Second, 2*time.Hour)
	if expired, err := s.Expired(t.Context(), s.captures, Retention{Bytes: 1}); err != nil || names(expired) != "earlier-job.tdk just-before.tdk" {
		t.Errorf("%q expire, %v", names(expired), err)
	}
}

func TestTheFirstCatalogueLosesItsSecrets(t *testing.T) {
	s := newShelf(t)
	s.mark(s.capture(s.captures, "a.tdk", "x", 1), Marks{Tags: []string{"t"}})
	s.must(s.read(t.Context(), func(db *sql.DB) error {
		_, err := db.Exec(`UPDATE captures SET command = 'x --token swordfish', folded_text = 'swordfish'; PRAGMA user_version = 1;
			CREATE TABLE deleted AS SELECT replace(hex(zeroblob(9000)), '00', 'swordfish'); DROP TABLE deleted`)
		return err
	}))
	s.expect(Query{Search: "x"}, "a.tdk[t]")
	if stored, err := os.ReadFile(filepath.Join(s.Dir(), FileName)); err != nil || bytes.Contains(stored, []byte("swordfish")) {
		t.Errorf("the secret is still there (%v)", err)
	}
}
