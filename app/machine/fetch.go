package machine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"path/filepath"
	"strings"

	"tracedeck/app"
	"tracedeck/capture/engine/control"
	"tracedeck/capture/trace"
)

// piecesInFlight keeps a link with a long round trip busy.
const piecesInFlight = 8

// Waiting lists the captures that are still on the host.
func (r *Remote) Waiting() (all []Waiting, err error) {
	err = r.call("Waiting", Nothing{}, &all)
	return all, err
}

// Fetch moves a waiting capture into a folder, by default the one for captures, and lists it in the library. It
// replaces no file. Progress may be nil.
func (r *Remote) Fetch(ctx context.Context, w Waiting, folder string, progress func(share float64)) (string, error) {
	folder = cmp.Or(folder, r.app.CapturesDir())
	place := func(name string) string { return filepath.Join(folder, name) }
	placed, err := r.fetch(ctx, w.Job, place, false, func(done, total int64) {
		if progress != nil {
			progress(float64(done) / float64(total))
		}
	})
	if err == nil {
		r.app.Catalogue(placed.Path)
	}
	return placed.Path, err
}

// StopAll stops and saves every capture of this user's on the host, such as one that a lost link left running.
func (r *Remote) StopAll() error {
	_, _, err := r.Control(control.Request{Verb: app.VerbStop})
	return err
}

// Discard deletes a waiting capture.
func (r *Remote) Discard(w Waiting) error { return r.call("Remove", w.Job, &Nothing{}) }

// fetch deletes the host's copy only once this one is checked and on the disk. The output that a program wrote while
// nobody followed it arrives beside its capture, as NAME.stdout and NAME.stderr.
func (r *Remote) fetch(
	ctx context.Context, job string, place func(name string) string, replace bool, progress func(done, total int64),
) (placed trace.Placed, err error) {
	var files []File
	if err := r.call("Files", job, &files); err != nil {
		return trace.Placed{}, err
	}
	for _, f := range files {
		output := strings.TrimSuffix(placed.Path, trace.Extension) + "." + filepath.Base(f.Name)
		if placed.Path == "" {
			output = place(filepath.Base(f.Name))
		}
		if err := os.MkdirAll(filepath.Dir(output), 0o777); err != nil {
			return trace.Placed{}, err
		}
		saved, err := trace.Receive(output, replace, func(to io.Writer) error { return r.download(ctx, job, f, to, progress) })
		if err != nil {
			return trace.Placed{}, err
		}
		placed = cmp.Or(placed, saved)
	}
	_ = r.call("Remove", job, &Nothing{}) // at worst it is offered again
	return placed, nil
}

func (r *Remote) download(ctx context.Context, job string, f File, to io.Writer, progress func(done, total int64)) error {
	var calls []*rpc.Call
	var asked, done int64
	sum := sha256.New()
	for asked < f.Bytes || len(calls) > 0 {
		for ; asked < f.Bytes && len(calls) < piecesInFlight; asked += pieceBytes {
			calls = append(calls, r.client.Go(serviceName+".Read", Piece{job, f.Name, asked}, new([]byte), nil))
		}
		select {
		case <-calls[0].Done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := r.explain(calls[0].Error); err != nil {
			return err
		}
		n, err := io.MultiWriter(to, sum).Write(*calls[0].Reply.(*[]byte))
		if err != nil {
			return err
		}
		calls = calls[1:]
		done += int64(n)
		progress(done, f.Bytes)
	}
	if [sha256.Size]byte(sum.Sum(nil)) != f.SHA256 {
		return fmt.Errorf("%s was damaged on its way from %s: its SHA-256 sum differs", f.Name, r.host.Name)
	}
	return nil
}
