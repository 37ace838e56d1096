package recorder

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"tracedeck/capture/engine/spool"
	"tracedeck/capture/trace"
)

// storeCode returns the program's hash. That covers the text of its included files, but not where they lay.
func (r *Recorder) storeCode(d *spool.Definition) string {
	conceal := r.w.Secrets.Conceal
	code := trace.Code{
		Language: d.Texts[0], Source: conceal(d.Texts[1]), Options: conceal(d.Texts[2]), Log: conceal(strings.TrimSpace(d.Texts[3])),
	}
	var includes []trace.CodeInclude
	if slices.Contains(r.includingLanguages, code.Language) {
		includes = readIncludes(conceal(d.Texts[4]))
	} else if d.Texts[4] != "" {
		code.Binary = []byte(d.Texts[4])
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%s\x00%s\x00%x\x00%s", code.Source, code.Options, d.Values[0], code.Binary)
	for _, include := range includes {
		fmt.Fprintf(sum, "\x00%s", include.Source)
	}
	code.Hash = hex.EncodeToString(sum.Sum(nil)[:8])
	trace.Codes.Put(r.w, code)
	for _, include := range slices.Backward(includes) { // of a repeated directive the first has the text, and must stay
		include.CodeHash = code.Hash
		trace.CodeIncludes.Put(r.w, include)
	}
	return code.Hash
}

// readIncludes reads what the agent's includes.h describes.
func readIncludes(packed string) (includes []trace.CodeInclude) {
	for texts := strings.Split(packed, "\x00"); len(texts) > 4; texts = texts[4:] {
		includes = append(includes, trace.CodeInclude{Includer: texts[0], Name: texts[1], Path: texts[2], Source: texts[3]})
	}
	return includes
}
