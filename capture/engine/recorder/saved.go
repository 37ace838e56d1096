package recorder

import (
	"fmt"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// savedLaunch is a thread's launch whose buffers are being saved. It is part of a checkpoint.
type savedLaunch struct {
	trace.SavedDispatch // the dispatch is 0 until its command has been read
	Arguments           []trace.SavedArgument
}

// argumentKinds is indexed by td_argument_kind.
var argumentKinds = []string{trace.ArgumentValue, trace.ArgumentLocal, trace.ArgumentBuffer, trace.ArgumentImage, trace.ArgumentSampler}

func contentName(digest uint64) string {
	if digest == 0 {
		return ""
	}
	return fmt.Sprintf("%016x", digest)
}

// readSaved stores contents whenever they were written, since a later dispatch may refer to them again.
func (p *process) readSaved(s *stream, record spool.Record) {
	r := p.r
	switch record.Kind() {
	case spool.KindSavedPiece:
		if digest, offset, piece := record.SavedPiece(); !r.Full {
			r.w.PutContent(contentName(digest), offset, piece)
			r.room = 0 // the size must be looked at again
		}
	case spool.KindSavedLaunch:
		s.Saved = p.describeLaunch(record.SavedLaunch())
	default:
		digests := record.SavedResult()
		if s.Saved != nil && s.Saved.Dispatch != 0 && len(digests) == len(s.Saved.Arguments) {
			for i, row := range s.Saved.Arguments {
				row.After = contentName(digests[i])
				trace.SavedArguments.Put(r.w, row)
			}
		}
		s.Saved = nil
	}
}

func (p *process) describeLaunch(raw spool.SavedLaunch) *savedLaunch {
	launch := &savedLaunch{SavedDispatch: trace.SavedDispatch{
		Dimensions: raw.Dimensions, GlobalOffset: trace.Size(raw.Offset[0], raw.Offset[1], raw.Offset[2]),
	}}
	for i, a := range raw.Arguments {
		row := trace.SavedArguments.Blank()
		row.Index, row.Name, row.Type = int64(i), p.text(a.Name), p.text(a.Type)
		row.Kind = argumentKinds[int(a.Kind)%len(argumentKinds)]
		row.Bytes, row.Before = int64(a.Bytes), contentName(a.Digest)
		if row.Kind == trace.ArgumentBuffer || row.Kind == trace.ArgumentImage {
			row.Storage, row.Origin, row.Flags = int64(a.Storage), int64(a.Origin), int64(a.Flags)
		}
		if row.Kind == trace.ArgumentImage || row.Kind == trace.ArgumentSampler {
			row.Shape = strings.ReplaceAll(fmt.Sprint(a.Shape), " ", ",")
		}
		launch.Arguments = append(launch.Arguments, row)
	}
	return launch
}

// storeSaved gives the launch that a thread has described to the dispatch that follows it.
func (p *process) storeSaved(launch *savedLaunch, c *command) {
	if launch.Dispatch != 0 || c.Kind != spool.Kernel {
		return
	}
	w := p.r.w
	launch.Dispatch = c.ID
	trace.SavedDispatches.Put(w, launch.SavedDispatch)
	for i := range launch.Arguments {
		launch.Arguments[i].Dispatch = c.ID
		trace.SavedArguments.Put(w, launch.Arguments[i])
	}
	w.SetMeta(trace.MetaStepped, "1")
}
