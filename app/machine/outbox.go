package machine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tracedeck/capture/trace"
)

const (
	lockName   = ".lock"
	pieceBytes = 512 << 10
)

// outbox is the folder on a host where captures wait to be fetched, each in a folder of its own. It lies in the user's
// home, which a cluster's login node shares with the node that ran the program.
type outbox string

func (s *service) outbox() outbox { return outbox(filepath.Join(s.app.Paths.Data, "outbox")) }

// slot is one capture's folder. It is locked while its recorder or that recorder's client has a use for it.
type slot struct {
	id, dir string
	lock    *flock.Flock
}

func (o outbox) slot(id string) *slot {
	dir := filepath.Join(string(o), filepath.Base(id))
	return &slot{id, dir, flock.New(filepath.Join(dir, lockName))}
}

func (o outbox) create() (*slot, error) {
	if err := os.MkdirAll(string(o), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(string(o), time.Now().Format("20060102-150405-"))
	if err != nil {
		return nil, err
	}
	s := o.slot(filepath.Base(dir))
	_ = s.lock.Lock() // a file system without locks can still hold a capture
	return s, nil
}

func (s *slot) release() { s.lock.Close() }

func (s *slot) remove() {
	s.release()
	os.RemoveAll(s.dir)
}

// isFree waits a moment for a slot that has its capture, since its recorder is then about to let go.
func (s *slot) isFree() bool {
	defer s.release()
	for deadline := time.Now().Add(3 * outputGrace); ; time.Sleep(pollTime) {
		if free, noLocks := s.lock.TryLock(); free || noLocks != nil {
			return true
		} else if s.files() == nil || time.Now().After(deadline) {
			return false
		}
	}
}

// keep stores a file beside the capture, if the folder is still there.
func (s *slot) keep(name string, content io.Reader) {
	if file, err := os.Create(filepath.Join(s.dir, name)); err == nil {
		_, _ = io.Copy(file, content) // nobody is left to tell
		file.Close()
	}
}

// files lists the capture and then the rest, or nothing while there is no capture.
func (s *slot) files() (files []File) {
	entries, _ := os.ReadDir(s.dir) // then it has none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, File{Name: entry.Name(), Bytes: info.Size()})
		}
	}
	at := slices.IndexFunc(files, func(f File) bool { return filepath.Ext(f.Name) == trace.Extension })
	if at < 0 {
		return nil
	}
	files[0], files[at] = files[at], files[0]
	return files
}

// Waiting is a capture that is still on a host.
type Waiting struct {
	Job  string
	Name string // "" while it is being made
	// Ready is set when it can be fetched. Otherwise it is being recorded, or another client is fetching it.
	Ready bool
	Bytes int64
}

// Waiting lists the outbox. It first saves what killed recorders left of its captures on this node.
func (s *service) Waiting(_ Nothing, all *[]Waiting) error {
	box := s.outbox()
	leftovers, _ := s.app.Leftovers() // "tracedeck recover" there tells of those that cannot be read
	for _, left := range leftovers {
		if filepath.Dir(filepath.Dir(left.Output)) == string(box) {
			s.app.Recover(left, "") // if this fails, so does the next try, and nothing is lost
		}
	}
	entries, err := os.ReadDir(string(box))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		slot := box.slot(entry.Name())
		w := Waiting{Job: slot.id, Ready: slot.isFree()}
		if files := slot.files(); files != nil {
			w.Name = files[0].Name
			w.Bytes = files[0].Bytes
		}
		if w.Name != "" || !w.Ready {
			*all = append(*all, w)
		}
	}
	return err
}

// Files lists a job's files with their checksums.
func (s *service) Files(job string, files *[]File) error {
	slot := s.outbox().slot(job)
	*files = slot.files()
	if *files == nil {
		return fmt.Errorf("%s holds no capture", slot.dir)
	}
	for i, f := range *files {
		file, err := os.Open(filepath.Join(slot.dir, f.Name))
		if err != nil {
			return err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		err = errors.Join(err, file.Close())
		if err != nil {
			return err
		}
		(*files)[i].SHA256 = [sha256.Size]byte(sum.Sum(nil))
	}
	return nil
}

func (s *service) Read(p Piece, content *[]byte) error {
	file, err := os.Open(filepath.Join(s.outbox().slot(p.Job).dir, filepath.Base(p.File)))
	if err != nil {
		return err
	}
	defer file.Close()
	*content, err = io.ReadAll(io.NewSectionReader(file, p.Offset, pieceBytes))
	return err
}

func (s *service) Remove(job string, _ *Nothing) error {
	slot := s.outbox().slot(job)
	if j, err := s.job(job); err == nil {
		slot = j.slot
	}
	if slot.files() == nil {
		return fmt.Errorf("%s holds no capture", slot.dir)
	}
	slot.remove()
	return nil
}
