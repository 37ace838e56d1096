package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"tracedeck/capture/trace"
)

func (r *Run) save(result Result) {
	r.showTask("Summarising", 0, 0)
	if result.Err == nil {
		finished := result
		finished.Status = r.Status()
		r.folder.Finished = &finished
		_ = r.folder.save() // a full spool disk must not keep the capture from being saved
		result.Err = r.publish(&result)
	}
	if result.Err != nil {
		r.w.Close()
		r.folder.rescue(r.held)
		r.folder.release()
		result.Err = fmt.Errorf("%w; the records are kept in %s, and \"tracedeck recover -o FILE\" saves them elsewhere",
			result.Err, r.folder.dir)
		r.config.Log.Error("capture not saved", zap.Error(result.Err))
	} else {
		r.folder.remove()
		r.config.Log.Info("capture saved", zap.String("path", result.Path), zap.String("empty", result.EmptyReason))
		if r.config.Saved != nil {
			r.config.Saved(result.Path)
		}
	}
	r.held.Close()
	if result.Failed {
		result.LastOutput = LastOutput(r.stderr)
	}
	r.update(func(s *Status) {
		if info, err := os.Stat(result.Path); err == nil {
			s.Bytes = info.Size()
		}
		s.Phase = Saved
		s.Task = ""
		result.Status = *s
		r.outcome.Result = result
	})
	close(r.saved)
}

// publish saves the capture, and notes in the result where and with which notices.
func (r *Run) publish(result *Result) error {
	if err := r.config.Analyse(r.w); err != nil {
		return err
	}
	view, err := r.w.View()
	if err != nil {
		return err
	}
	rows, err := trace.Notices.All(view)
	err = errors.Join(err, os.MkdirAll(filepath.Dir(r.folder.Output), 0o777))
	if err != nil {
		return err
	}
	placed, err := r.w.PublishRun(r.folder.Output, r.folder.Replace)
	if err != nil {
		return err
	}
	for _, row := range rows {
		result.Notices = append(result.Notices, row.Message)
	}
	result.Place(placed)
	return nil
}

// Place notes where the capture was saved.
func (r *Result) Place(placed trace.Placed) {
	r.Path = placed.Path
	r.Withheld = placed.Failed
	if placed.Why != "" {
		r.Notices = append(r.Notices, placed.Why)
	}
}
