package library

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"tracedeck/capture/trace"
	"tracedeck/internal/tomlfile"
)

// jobMargin is how far apart the runs of two ranks may be and still count as one job: launchers start them unevenly.
const jobMargin = time.Minute

// Retention limits what the captures folder holds. A zero limit is off.
type Retention struct {
	Days  uint64 // since a file was last written
	Bytes int64
}

// Expired returns the captures that the limits would delete, oldest first. These are only ever Tracedeck's own
// files under capturesDir. They are never pinned, the newest, one of spare, or of the same job as the newest or one
// of spare. All those do count towards the size.
func (l *Library) Expired(ctx context.Context, capturesDir string, r Retention, spare ...string) ([]Entry, error) {
	if r == (Retention{}) {
		return nil, nil
	}
	_, syncErr := l.Sync(ctx, capturesDir) // on a full disk, what is listed already must do
	entries, err := l.List(ctx, Query{})
	if err != nil {
		return nil, err
	}
	pinned, err := l.cards().strayPins(entries)
	inside := canonical(capturesDir) + string(os.PathSeparator)
	entries = slices.DeleteFunc(entries, func(e Entry) bool {
		return e.Type != TypeCapture || !strings.HasPrefix(e.Path, inside) || syncErr != nil && !e.current()
	})
	if err != nil || len(entries) == 0 {
		return nil, cmp.Or(err, syncErr)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.modifiedNS, b.modifiedNS), a.Taken.Compare(b.Taken))
	})
	spared := jobsOf(append([]string{entries[len(entries)-1].Path}, spare...))
	total := totalBytes(entries)
	var expired []Entry
	for _, e := range entries {
		tooOld := r.Days > 0 && time.Since(time.Unix(0, e.modifiedNS)).Hours() > 24*float64(r.Days)
		tooMuch := r.Bytes > 0 && total > r.Bytes
		if !e.Pinned && !pinned[e.Path] && (tooOld || tooMuch) && !spared.include(e) {
			expired = append(expired, e)
			total -= e.Bytes
		}
	}
	if expired == nil {
		return nil, syncErr
	}
	return expired, nil
}

// jobs holds the origins of some captures by path.
type jobs map[string]trace.Origin

func jobsOf(paths []string) jobs {
	all := jobs{}
	for _, path := range paths {
		all[canonical(path)] = trace.OriginOf(path)
	}
	return all
}

// include reports whether an entry is one of the captures, was recorded beside one, or is another rank of its job.
func (j jobs) include(e Entry) bool {
	if _, ok := j[e.Path]; ok {
		return true
	}
	own := trace.OriginOf(e.Path)
	for _, other := range j {
		var margin time.Duration
		if own.Rank != trace.Null && other.Rank != trace.Null && own.Rank != other.Rank {
			margin = jobMargin
		}
		if own.Overlaps(other, margin) {
			return true
		}
	}
	return false
}

// Prune deletes the expired captures and returns those that it deleted.
func (l *Library) Prune(ctx context.Context, capturesDir string, r Retention, spare ...string) (deleted []Entry, err error) {
	expired, err := l.Expired(ctx, capturesDir, r, spare...)
	if len(expired) == 0 {
		return nil, err
	}
	err = tomlfile.Edit(l.dir, func() (failures error) {
		for _, e := range expired {
			// The file may have been pinned or replaced since it was chosen.
			if info, err := os.Stat(e.Path); err != nil || !e.matches(info) || l.cards().claim(&e, nil) != nil || e.Pinned {
				continue
			}
			if err := l.cards().removeWithFile(e); err != nil {
				failures = errors.Join(failures, err)
				continue
			}
			deleted = append(deleted, e)
		}
		return failures
	})
	l.unlist(ctx, deleted...)
	return deleted, err
}
