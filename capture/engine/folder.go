package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"tracedeck/capture/engine/program"
	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
	"tracedeck/internal/atomicfile"
)

const (
	folderTime   = "20060102-150405-"
	manifestName = "manifest.json"
	lockName     = "lock"
	// rescuedName is that of a partial capture whose place beside the output is gone.
	rescuedName = "partial"
)

// manifest is what a recovery needs to know beyond the recordings themselves.
type manifest struct {
	Name     string
	Started  time.Time
	Partial  string
	Output   string
	Replace  bool
	Meta     map[string]string
	Secrets  trace.Secrets
	OriginNS int64
	BootID   string
	Host     string
	Rank     int64
	MaxBytes int64
	// Run is the recording in progress. Earlier ones are in the partial capture.
	Run                                                 int
	EarlierDispatches, EarlierCollected, EarlierDropped int64
	// Finished is set once every record is in the partial capture, and only publishing it remains.
	Finished *Result
	// Unstored is set when the recording went on to its end, but could not be stored.
	Unstored *unstored
}

// unstored is what only the recorder knew of how a round ended.
type unstored struct {
	Cause   cause
	PID     int
	Exit    *program.Exit // nil after an attach, and if the program ran on
	Notices []string
}

// folder is one capture's place in the spool folder: a manifest, and a recording for each run of the program.
// Its owner holds a lock on it, so a folder that is not locked was left behind.
type folder struct {
	manifest
	dir  string
	lock *flock.Flock
}

func createFolder(spoolDir string, m manifest) (*folder, error) {
	dir, err := os.MkdirTemp(spoolDir, m.Started.Format(folderTime))
	if err != nil {
		return nil, fmt.Errorf("cannot make a spool: %w", err)
	}
	f := &folder{m, dir, flock.New(filepath.Join(dir, lockName))}
	err = f.lock.Lock()
	if err == nil {
		err = f.save()
	}
	if err != nil {
		f.remove()
		return nil, fmt.Errorf("cannot make a spool: %w", err)
	}
	return f, nil
}

// claimFolder takes over a folder that was left behind. It returns nil when the folder has an owner.
func claimFolder(dir string) (*folder, error) {
	content, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))}
	if free, err := f.lock.TryLock(); !free {
		return nil, err
	}
	if json.Unmarshal(content, &f.manifest) != nil || f.Partial == "" {
		f.guessManifest()
	}
	return f, nil
}

// guessManifest stands in for one that a power cut has damaged. It names no output and no boot.
func (f *folder) guessManifest() {
	f.manifest = manifest{Name: "unknown", Partial: filepath.Join(f.dir, rescuedName), Rank: trace.Null}
	name := filepath.Base(f.dir)
	stamp := name[:min(len(name), len(folderTime))]
	f.Started, _ = time.ParseInLocation(folderTime, stamp, time.Local) // it is only a label
	entries, _ := os.ReadDir(f.dir)                                    // the recovery then says what is missing
	for _, entry := range entries {
		run, _ := strconv.Atoi(entry.Name())
		f.Run = max(f.Run, run)
	}
	if recording, err := spool.Open(f.recordingDir()); err == nil {
		first, _ := recording.Readings()
		f.OriginNS = first.NS
		recording.Close()
	}
}

// rescue copies a partial capture that has been removed, as with its folder, to where a recovery finds it.
func (f *folder) rescue(held *os.File) {
	if _, err := os.Stat(f.Partial); held == nil || err == nil {
		return
	}
	path := filepath.Join(f.dir, rescuedName)
	if copyFrom(path, held) != nil {
		os.Remove(path)
		f.Finished = nil // it was not published
	} else {
		f.Partial = path
	}
	_ = f.save() // a recovery says so if it finds no partial capture
}

func (f *folder) save() error {
	content, err := json.Marshal(f.manifest)
	if err != nil {
		return err
	}
	return atomicfile.WriteFile(filepath.Join(f.dir, manifestName), content, 0o600)
}

func (f *folder) recordingDir() string { return filepath.Join(f.dir, strconv.Itoa(f.Run)) }

func (f *folder) release() { f.lock.Close() }

// remove takes the bulk first, so that if this process dies meanwhile, the manifest is still there to lead to the rest.
func (f *folder) remove() {
	removeTree(f.recordingDir())
	removeTree(f.dir)
	f.release()
	sweep(f.dir)
}

// removeTree tries again because an agent that has yet to hear of the end may add a chunk meanwhile.
func removeTree(dir string) {
	for try := 0; try < 5 && removeAll(dir) != nil; try++ {
		time.Sleep(10 * time.Millisecond)
	}
}
