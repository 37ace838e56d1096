package recorder

import (
	"fmt"
	"math"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

type pipeline struct {
	// Code is that of the fragment shader, or else of the first.
	Hash, Name, Code trace.Str
	GroupSize        [3]uint64
	Device           string
}

func (p *process) definePipeline(kind spool.Kind, d spool.Definition) {
	w, known := p.r.w, p.Pipelines[d.ID]
	switch kind {
	case spool.KindPipeline:
		hash := fmt.Sprintf("%016x", d.Values[0])
		known = pipeline{Hash: w.Str(hash), Name: w.Str(d.Texts[1]), GroupSize: [3]uint64(d.Values[1:]), Device: d.Texts[2]}
		trace.Pipelines.Put(w, trace.Pipeline{Hash: hash, Name: d.Texts[1], Kind: d.Texts[0]})
	case spool.KindStage:
		code := p.Codes[uint32(d.Values[0])]
		if known.Code == 0 || d.Texts[0] == "fragment" {
			known.Code = code
		}
		trace.PipelineStages.Put(w, trace.PipelineStage{
			Pipeline: w.Text(known.Hash), Stage: d.Texts[0], EntryPoint: d.Texts[1], CodeHash: w.Text(code),
			Constants: d.Texts[2],
		})
	case spool.KindPipelineFact:
		p.storeFact(known, d)
	}
	p.Pipelines[d.ID] = known
}

func (p *process) storeFact(of pipeline, d spool.Definition) {
	w := p.r.w
	fact := trace.PipelineFact{
		Pipeline: w.Text(of.Hash), Device: of.Device, Executable: d.Texts[0], Name: d.Texts[1], Description: d.Texts[2],
		Listing: d.Texts[3], Value: float64(int64(d.Values[0])),
	}
	switch {
	case fact.Listing != "":
		fact.Value = math.NaN()
	case d.Values[1] != 0:
		fact.Value = math.Float64frombits(d.Values[0])
	}
	trace.PipelineFacts.Put(w, fact)
}

func (p *process) readFrame(record spool.Record) bool {
	index, ticks, durationNS := record.Frame()
	endNS := p.r.Clock.ns(ticks)
	ready, keep := p.admit(endNS)
	frame := trace.Frame{Process: p.ID, Index: index, StartNS: endNS - durationNS, EndNS: endNS}
	if last := p.LastFrame; last.EndNS > 0 && last.Index == index-1 { // the duration is from another reading of the clock
		frame.StartNS = min(last.EndNS, endNS)
	}
	if keep && frame.StartNS >= 0 { // not one that began before the capture did
		p.LastFrame = frame
		trace.Frames.Add(p.r.w, &frame)
	}
	return ready
}
