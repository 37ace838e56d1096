package engine

import (
	"errors"
	"time"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/sources/source"
	"tracedeck/capture/trace"
)

// These make a round the source.Output of its collectors.

func (r *round) Writer() *trace.Writer                 { return r.run.w }
func (r *round) Process(pid int, name string) trace.ID { return r.recorder.ProcessID(pid, name) }
func (r *round) Dropped(n int64)                       { r.recorder.Collectors.Dropped += n }
func (r *round) Collected(n int64)                     { r.recorder.Collectors.Collected += n }

func (r *round) openCollectors(pid int, launched bool) error {
	r.enabled = r.isTime() && r.recording.State() == spool.Running
	for _, c := range r.collectors {
		if err := c.Open(source.Target{PID: pid, Launched: launched, OriginNS: r.run.folder.OriginNS}); err != nil {
			return err
		}
		r.opened++
	}
	// One may have made the clocks stable, which must come before any measures.
	for _, c := range r.collectors {
		if err := c.Enable(r.enabled); err != nil {
			return err
		}
	}
	return nil
}

func (r *round) drainCollectors() (err error) {
	on := r.isTime() && r.recording.State() == spool.Running
	for _, c := range r.collectors {
		if on != r.enabled {
			err = errors.Join(err, c.Enable(on))
		}
		err = errors.Join(err, c.Drain(r))
	}
	r.enabled = on
	if err == nil && r.collectors != nil && time.Now().After(r.checkpointAt) {
		err = r.keepCollected()
	}
	return err
}

// keepCollected makes what collectors have gathered survive the recorder. It is in no spool.
func (r *round) keepCollected() error {
	start := time.Now()
	r.run.w.SetMetaInt(trace.MetaDurationNS, spool.Now()-r.run.folder.OriginNS)
	err := r.recorder.Checkpoint()
	r.checkpointAt = start.Add(min(max(checkpointShare*time.Since(start), leastCheckpointGap), mostCheckpointGap))
	return err
}

func (r *round) closeCollectors() (err error) {
	for _, c := range r.collectors[:r.opened] {
		err = errors.Join(err, c.Close(r, r.run.showTask))
		if importer, ok := c.(source.Importer); ok {
			r.imported = importer.Imported()
		}
	}
	r.opened = 0
	return err
}
