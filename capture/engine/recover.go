package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/recorder"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// Leftover is the spool of a capture whose recorder did not finish.
type Leftover struct {
	Dir     string
	Name    string // of the program
	Started time.Time
	Bytes   int64
	Output  string // where it was to be saved, or "" if that is not known
}

// Leftovers lists them, the oldest first. An error is about those that cannot be read.
func Leftovers(spoolDir string) (all []Leftover, err error) {
	entries, err := os.ReadDir(spoolDir)
	for _, entry := range entries {
		f, problem := claimFolder(filepath.Join(spoolDir, entry.Name()))
		if f == nil {
			if entry.IsDir() && !errors.Is(problem, fs.ErrNotExist) {
				err = errors.Join(err, problem)
			}
			continue
		}
		if f.wasPublished() {
			f.remove()
			continue
		}
		all = append(all, Leftover{f.dir, f.Name, f.Started, treeBytes(f.dir) + treeBytes(f.Partial), f.Output})
		f.release()
	}
	return all, err
}

// wasPublished recognises a recorder that died after saving, before it could clear up. A missing folder may instead
// be a disk that is not mounted.
func (f *folder) wasPublished() bool {
	_, partial := os.Stat(f.Partial)
	_, dir := os.Stat(filepath.Dir(f.Partial))
	return f.Finished != nil && errors.Is(partial, fs.ErrNotExist) && dir == nil
}

func treeBytes(root string) (bytes int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, _ error) error { // what has vanished counts as nothing
		if info != nil && !info.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

func (l Leftover) claim() (*folder, error) {
	f, err := claimFolder(l.Dir)
	if f == nil && err == nil {
		err = fmt.Errorf("%s is in use by another recorder", l.Dir)
	}
	return f, err
}

// Discard deletes the spool, and disarms a program that still writes to it.
func (l Leftover) Discard() error {
	f, err := l.claim()
	if err != nil {
		return err
	}
	if recording, err := spool.Open(f.recordingDir()); err == nil {
		recording.SetState(spool.Closed)
		recording.Close()
	}
	trace.RemovePartial(f.Partial)
	f.remove()
	return nil
}

// Recover turns the spool into a capture, at output or else where it was to be saved. A program that still writes to
// it is disarmed and runs on. Of config, only the folders, the sources, the log, Analyse and Saved are used.
func (l Leftover) Recover(config Config, output string) Result {
	f, err := l.claim()
	if err != nil {
		return Result{Err: err}
	}
	// The file of that name may by now be a later capture's, so only a name given today may replace one.
	f.Replace = output != ""
	f.Output = cmp.Or(output, l.Output)
	w, checkpoint, err := f.reopen(output != "" || filepath.Dir(f.Partial) == f.dir)
	if err != nil {
		f.release()
		return Result{Err: fmt.Errorf("%w; give another place with \"tracedeck recover -o FILE\"", err)}
	}
	w.Secrets = f.Secrets
	r := &Run{
		config: config, folder: f, w: w, status: Status{Name: f.Name}, saved: make(chan struct{}), stop: make(chan struct{}),
	}
	if f.Finished != nil {
		r.status = f.Finished.Status
		r.save(*f.Finished)
	} else {
		r.save(r.finishLeftover(checkpoint))
	}
	return r.Result()
}

func (r *Run) finishLeftover(checkpoint []byte) Result {
	recording, err := spool.Open(r.folder.recordingDir())
	if err != nil {
		return Result{Err: err}
	}
	r.Stop()
	if checkpoint != nil { // without one, the earlier rounds were lost with the partial capture
		r.earlier.Dispatches = r.folder.EarlierDispatches
		r.earlier.Collected = r.folder.EarlierCollected
		r.earlier.Dropped = r.folder.EarlierDropped
	}
	current := &round{run: r, recording: recording, cause: recorderLost, recovered: true}
	current.recorder = recorder.New(recording, r.w, r.recorderOptions())
	current.takeOverEnding()
	err = current.recorder.Restore(checkpoint)
	if err == nil {
		err = current.salvage()
	}
	current.recorder.Refresh()
	return current.finish(err)
}

// salvage has each source complete what its collector had stored.
func (r *round) salvage() error {
	for _, s := range r.run.config.Sources {
		if s.Salvage == nil {
			continue
		}
		if err := s.Salvage(r.run.w); err != nil {
			return err
		}
	}
	return nil
}

// storedDuration is how far collectors had got at the last checkpoint, or 0.
func storedDuration(w *trace.Writer) int64 {
	view, err := w.View()
	if err != nil { // it sticks to the writer
		return 0
	}
	ns, _ := strconv.ParseInt(view.Meta(trace.MetaDurationNS), 10, 64)
	return ns
}

// leaveEnding keeps for a recovery what the spool cannot tell.
func (r *round) leaveEnding(failure error) {
	f := r.run.folder
	if r.recovered {
		return
	}
	notice := fmt.Sprintf("The capture could not be written (%v), and was recovered from its spool.", failure)
	if r.collectors != nil {
		notice += " CPU samples, sensor readings and other tools' events end at about that failure."
	}
	f.Unstored = &unstored{Cause: r.cause, PID: r.pid, Notices: append(r.missed(), notice, r.background())}
	if isClosed(r.exited()) {
		f.Unstored.Exit = &r.process.Exit
	}
	if runs := r.run.config.Repeat; f.Run+1 < runs {
		f.Unstored.Notices = append(f.Unstored.Notices, onlyRuns(f.Run+1, runs))
	}
	_ = f.save() // without it the recovery says that the recorder was interrupted
}

// takeOverEnding tells a recovery what is known of how the recording ended.
func (r *round) takeOverEnding() {
	f := r.run.folder
	switch {
	case f.BootID == "" && f.Meta == nil:
		r.run.w.Notice("The spool's manifest was damaged, as by a power cut, " +
			"so the command is unknown and the last records may be missing.")
	case f.BootID != program.BootID():
		r.run.w.Notice("The machine has restarted since the recording. " +
			"Records that had not reached the disk by then are missing.")
	}
	if f.Unstored == nil {
		return
	}
	r.cause = f.Unstored.Cause
	r.pid = f.Unstored.PID
	if f.Unstored.Exit != nil {
		r.process = &program.Process{PID: r.pid, Done: make(chan struct{}), Exit: *f.Unstored.Exit}
		close(r.process.Done)
	}
	for _, notice := range f.Unstored.Notices {
		if notice != "" {
			r.run.w.Notice(notice)
		}
	}
}

// reopen returns to the partial capture's last checkpoint, after moving it beside a new output. If the file is gone
// it starts another, for what the spool still holds.
func (f *folder) reopen(move bool) (*trace.Writer, []byte, error) {
	w, checkpoint, lost := trace.Resume(f.Partial)
	usable := lost == nil && (checkpoint != nil || f.Finished != nil) // publishing clears the checkpoint
	if usable && !move {
		return w, checkpoint, nil
	}
	if lost == nil {
		w.Close()
	} else if _, err := os.Stat(f.Partial); err == nil && !move {
		return nil, nil, lost
	}
	fresh, err := createOutput(func(int) string { return f.Output })
	if err != nil {
		return nil, nil, err
	}
	if !usable {
		f.Finished = nil
		f.writeMeta(fresh)
		if lost != nil {
			fresh.Notice("The part of the capture that had been stored before the recorder was interrupted was not found, " +
				"so early events may be missing.")
		}
		f.adoptPartial(fresh.Path())
		return fresh, nil, nil
	}
	fresh.Close()
	if err := copyFile(fresh.Path(), f.Partial); err != nil {
		fresh.Discard()
		return nil, nil, err
	}
	f.adoptPartial(fresh.Path())
	return trace.Resume(f.Partial)
}

// adoptPartial goes on even if the spool's disk is too full for the new manifest: recovery is then needed most.
func (f *folder) adoptPartial(partial string) {
	trace.RemovePartial(f.Partial)
	f.Partial = partial
	_ = f.save()
}

func copyFile(to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	return copyFrom(to, in)
}

func copyFrom(to string, in io.Reader) error {
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
