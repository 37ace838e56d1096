package trace

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// CheckReplace returns an error if output names a file that a capture must not replace: any but an empty one or
// another capture, which may be damaged.
func CheckReplace(output string) error {
	if err := checkOutput(output); err != nil {
		return err
	}
	if info, err := os.Lstat(output); err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil //nolint:nilerr // checkOutput lets only a missing file through
	}
	_, err := readHeader(output)
	if errors.Is(err, ErrForeign) {
		return fmt.Errorf("%s exists and is %w, so it is not replaced; choose another name, or remove it", output, ErrForeign)
	}
	if errors.Is(err, fs.ErrPermission) {
		return cannotWrite(output, err)
	}
	return nil
}

// Placed says where the capture of a run was saved.
type Placed struct {
	Path string
	// Why is a sentence on why the file of the name that was asked for was kept, or "".
	Why string
	// Failed is set if that file was kept because this run failed.
	Failed bool
}

// Origin is what tells one run of a program from another.
type Origin struct {
	Rank           int64 // Null outside a parallel job
	StartNS, EndNS int64 // since 1970, or both 0 if unknown
	grade          grade
}

// grade orders runs by how well they went.
type grade int

const (
	emptyRun grade = iota
	failedRun
	killedRun
	goodRun
)

// Overlaps reports whether two runs were under way at once, or less than margin apart.
func (o Origin) Overlaps(other Origin, margin time.Duration) bool {
	if o.StartNS <= 0 || other.StartNS <= 0 {
		return false
	}
	return o.StartNS-other.EndNS < int64(margin) && other.StartNS-o.EndNS < int64(margin)
}

// OriginOf reads a capture's origin. A file that cannot be read counts as an empty run of no rank and no time.
func OriginOf(path string) Origin {
	o := Origin{Rank: Null}
	t, err := Peek(path)
	if err != nil {
		return o
	}
	defer t.Close()
	if startNS := t.MetaInt(MetaStartUnixNS); startNS > 0 {
		o.StartNS, o.EndNS = startNS, startNS+max(0, t.MetaInt(MetaDurationNS))
	}
	processes, err := t.launched()
	o.grade = goodRun
	if len(processes) > 0 {
		o.Rank, o.grade = processes[0].Rank, processes[0].grade()
	}
	if o.grade == killedRun && t.Meta(MetaKeepLastNS) != "" { // a hang or a kill is what such a run waits for
		o.grade = goodRun
	}
	if err != nil || t.Meta(MetaEmptyReason) != "" {
		o.grade = emptyRun
	}
	return o
}

// ProgramFailed reports whether the launched program crashed or exited with an error. One that was stopped from
// outside has not failed.
func (t *Trace) ProgramFailed() bool {
	launched, _ := t.launched() // an unreadable table tells of no failure
	return len(launched) > 0 && launched[0].grade() == failedRun
}

// launched returns the process that was launched, if the capture has it.
func (t *Trace) launched() ([]Process, error) { return Processes.read(t.store, "WHERE id = 1") }

// grade takes Ctrl+C for a good end, since a person chose it. The other signals from outside also come from a job's
// time limit, from a lack of memory, or from mpirun when another rank has crashed.
func (p Process) grade() grade {
	const shellOffset, controlCExit = 128, 0xC000013A // how a shell reports a signal, and Windows Ctrl+C
	const interrupt = 2
	stops := []int64{1, 9, 13, 14, 15} // HUP, KILL, PIPE, ALRM and TERM
	signal := p.Signal
	if signal == Null {
		if p.ExitCode == Null || p.ExitCode == 0 || uint32(p.ExitCode) == controlCExit {
			return goodRun
		}
		signal = p.ExitCode - shellOffset
	}
	switch {
	case signal == interrupt:
		return goodRun
	case slices.Contains(stops, signal):
		return killedRun
	}
	return failedRun
}

// placeRun gives a run's capture the name output, or one like it where the file of that name must be kept.
func placeRun(partial, output string, replace bool) (Placed, error) {
	if !replace {
		path, err := giveName(partial, output, false)
		return Placed{Path: path}, err
	}
	run := OriginOf(partial)
	defer takeTurn(output)()
	var placed Placed
	name := output
	if _, err := os.Lstat(output); err == nil && run.Rank != Null {
		if rank := OriginOf(output).Rank; rank != Null && rank != run.Rank {
			name = withSuffix(output, fmt.Sprint(".rank", run.Rank))
			placed.Why = fmt.Sprintf("%s was kept, because it is the capture of rank %d. Put {rank} in the name.", output, rank)
		}
	}
	because, failed := run.reasonToKeep(name)
	if because != "" {
		placed = Placed{Why: fmt.Sprintf("%s was kept, because %s.", name, because), Failed: failed}
	}
	var err error
	placed.Path, err = giveName(partial, name, because == "")
	return placed, err
}

// reasonToKeep gives the reason, if there is one, why a run must not replace a file.
func (o Origin) reasonToKeep(path string) (because string, failed bool) {
	if CheckReplace(path) != nil {
		return "it is not a capture", false
	}
	switch old := OriginOf(path); {
	case o.Overlaps(old, 0):
		return "another run saved it while this one was under way", false
	case o.grade < old.grade && o.grade == emptyRun:
		return "this run recorded nothing", true
	case o.grade < old.grade && o.grade == killedRun:
		return "this run's program was killed", true
	case o.grade < old.grade:
		return "this run's program failed", true
	}
	return "", false
}

// takeTurn keeps other processes from changing a file until done is called. Creating a file is the one lock that
// holds across the nodes of every shared file system. A holder that takes too long is taken to have been killed.
func takeTurn(path string) (done func()) {
	const patience = 30 * time.Second
	name := fmt.Sprintf(".tracedeck-%08x.lock", crc32.ChecksumIEEE([]byte(strings.ToLower(filepath.Base(path)))))
	lock := filepath.Join(filepath.Dir(path), name)
	for began := time.Now(); time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		f, err := os.OpenFile(lock, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			f.Close()
			break
		}
	}
	return func() { os.Remove(lock) }
}
