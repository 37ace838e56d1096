package trace

// Str is a string of the capture, stored once. Zero is NULL. Writer.Str makes one and Trace.Text reads one.
type Str int64

// The words that every capture numbers alike, so that code can compare without a look-up.
// The numbers are part of the file format: add at the end only.
const (
	KindKernel Str = iota + 1
	KindDraw
	KindTraceRays
	KindASBuild
	KindUpload
	KindDownload
	KindCopy
	KindFill
	KindMap
	StatusDone
	StatusUnfinished
	StatusFailed
	TimingMeasured
	TimingReplayed
	TimingSimulated
	StateFreed
	StateLeaked
	StateLiveAtStop
	APIOpenCL
	APIVulkan
	APICUDA
	APIHIP
	StateInPool

	// firstFreeStr leaves room for later words.
	firstFreeStr Str = 64
)

var words = [firstFreeStr]string{
	KindKernel: "kernel", KindDraw: "draw", KindTraceRays: "trace_rays", KindASBuild: "as_build",
	KindUpload: "upload", KindDownload: "download", KindCopy: "copy", KindFill: "fill", KindMap: "map",
	StatusDone: "done", StatusUnfinished: "unfinished", StatusFailed: "failed",
	TimingMeasured: "measured", TimingReplayed: "replayed", TimingSimulated: "simulated",
	StateFreed: "freed", StateLeaked: "leaked", StateLiveAtStop: "live_at_stop", StateInPool: "in_pool",
	APIOpenCL: "opencl", APIVulkan: "vulkan", APICUDA: "cuda", APIHIP: "hip",
}

// texts holds a capture's strings, indexed by Str.
type texts []string

// Text returns the string, or "" for NULL.
func (t texts) Text(s Str) string {
	if s < 0 || int(s) >= len(t) {
		return ""
	}
	return t[s]
}

// StrLimit is one more than the highest Str, for slices indexed by Str.
func (t texts) StrLimit() int { return len(t) }

type storedString struct {
	ID   ID     `col:"id,key"`
	Text string `col:"text"`
}

var storedStrings = NewPrivateTable[storedString]("strings")

func readTexts(s *store) (texts, error) {
	rows, err := storedStrings.all(s)
	if err != nil {
		return nil, err
	}
	all := append(make(texts, 0, len(words)+len(rows)), words[:]...)
	for _, row := range rows {
		if int(row.ID) != len(all) {
			return nil, s.damaged(errStringGap)
		}
		all = append(all, row.Text)
	}
	return all, nil
}

// Str returns the capture's number for a string, adding it when new. The empty string is NULL.
func (w *Writer) Str(text string) Str {
	if s, known := w.strs[text]; known {
		return s
	}
	clean := w.Secrets.Conceal(text)
	s, known := w.strs[clean]
	if !known {
		s = Str(len(w.texts))
		w.texts = append(w.texts, clean)
		w.strs[clean] = s
		storedStrings.Put(w, storedString{ID(s), clean})
	}
	w.strs[text] = s
	return s
}
