// Command library measures the catalogue with 10,000 captures. Each figure is a ratio to the least that any program
// needs to look at those files: one walk of the folder that reads each file's size and date.
package main

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"tracedeck/capture/library"
	"tracedeck/capture/trace"
	"tracedeck/tools/bench/benchkit"
)

const runs = 9

func main() {
	count := flag.Int("captures", 10000, "how many captures to list")
	benchkit.Main(func(folder string) error { return run(folder, *count) })
}

// fill makes links to a few real captures, since the catalogue cannot tell them from as many files.
func fill(dir string, count int) error {
	const applications = 20
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	name := func(i int) string { return filepath.Join(dir, fmt.Sprintf("program%d-%05d.tdk", i%applications, i)) }
	for i := range count {
		if i >= applications {
			if err := os.Link(name(i%applications), name(i)); err != nil {
				return err
			}
			continue
		}
		w, err := trace.Create(name(i))
		if err != nil {
			return err
		}
		w.SetMeta(trace.MetaApplication, fmt.Sprint("program", i))
		w.SetMeta(trace.MetaWorkflow, "Profiling")
		w.SetMeta(trace.MetaCommand, fmt.Sprintf("/home/user/lab/program%d --size 1048576", i))
		w.SetMetaInt(trace.MetaStartUnixNS, time.Now().UnixNano())
		if _, err := w.Publish(name(i), true); err != nil {
			return err
		}
	}
	return nil
}

func median(n int, work func() error) (time.Duration, error) {
	times := make([]time.Duration, n)
	for i := range times {
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	return benchkit.Median(times), nil
}

func run(root string, count int) error {
	ctx, dir, l := context.Background(), filepath.Join(root, "captures"), library.New(filepath.Join(root, "library"))
	if err := fill(dir, count); err != nil {
		return err
	}
	walk, err := median(runs, func() error {
		return filepath.WalkDir(dir, func(_ string, file fs.DirEntry, err error) error {
			if err == nil {
				_, err = file.Info()
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	fmt.Printf("Library of %d captures; a walk of their folder takes %v\n", count, walk.Round(time.Microsecond))
	sync := func() error { _, err := l.Sync(ctx, dir); return err }
	list := func(q library.Query, want int) func() error {
		return func() error {
			entries, err := l.List(ctx, q)
			if err == nil && len(entries) != want {
				return fmt.Errorf("%+v lists %d captures and not %d", q, len(entries), want)
			}
			return err
		}
	}
	for _, step := range []struct {
		name string
		runs int
		work func() error
	}{
		{"rebuild a lost catalogue", 1, sync},
		{"check against the disk", runs, sync},
		{"list all, by name", runs, list(library.Query{Order: library.ByName}, count)},
		{"search", runs, list(library.Query{Search: "program7-00007"}, 1)},
		{"add one capture", runs, func() error { _, err := l.Add(ctx, filepath.Join(dir, "program0-00000.tdk")); return err }},
	} {
		took, err := median(step.runs, step.work)
		if err != nil {
			return err
		}
		fmt.Printf("  %-26s %10v  %7.2f× the walk\n", step.name, took.Round(time.Microsecond), float64(took)/float64(walk))
	}
	return nil
}
