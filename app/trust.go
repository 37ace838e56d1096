package app

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"go.uber.org/zap"

	"tracedeck/capture/trace"
	"tracedeck/internal/units"
)

// A capture can claim any host, so whether it is the user's own is not taken from it. Each one that is recorded here
// leaves a mark in the state folder, named by a digest of all in it that can be compiled or run. A copy or a new tag
// keeps that digest, and someone else's change to the code does not.

// markOf returns the path of a capture's mark, or "" for a capture without code.
func (a *App) markOf(t *trace.Trace) (string, error) {
	codes, codeErr := trace.Codes.All(t)
	includes, includeErr := trace.CodeIncludes.All(t)
	var facts []string
	keys := []string{
		trace.MetaHost, trace.MetaStartUnixNS, trace.MetaCommand, trace.MetaEnvironment, trace.MetaDirectory,
	}
	for _, key := range keys {
		facts = append(facts, t.Meta(key))
	}
	sum := sha256.New()
	digest := json.NewEncoder(sum)
	err := errors.Join(codeErr, includeErr, digest.Encode(facts), digest.Encode(codes), digest.Encode(includes))
	if err != nil || codes == nil {
		return "", err
	}
	return filepath.Join(a.Paths.State, "recorded", hex.EncodeToString(sum.Sum(nil))), nil
}

// markOwn notes that a capture was recorded here. If that fails, the user is asked more often than they need be.
func (a *App) markOwn(path string) {
	var mark string
	t, err := trace.Open(path)
	if err == nil {
		defer t.Close()
		mark, err = a.markOf(t)
	}
	if mark != "" {
		err = errors.Join(os.MkdirAll(filepath.Dir(mark), 0o700), os.WriteFile(mark, nil, 0o600))
	}
	if err != nil {
		a.Log.Warn("cannot note that the capture was recorded here", zap.String("capture", path), zap.Error(err))
	}
}

// Caution returns what to tell the user, and have them accept, before anything in a capture is compiled or run. It
// is "" for a capture that they recorded on this machine.
func (a *App) Caution(t *trace.Trace) string {
	mark, _ := a.markOf(t) // "" names no file
	if _, err := os.Stat(mark); err == nil {
		return ""
	}
	host := units.Shorten(cmp.Or(t.Meta(trace.MetaHost), "an unnamed machine"), 60)
	return units.Printable(fmt.Sprintf("%s is not known to be one of your own captures: it says that it was recorded on %s. "+
		"Code in it that is compiled or run can do whatever you can, so go on only if you trust its author.",
		filepath.Base(t.Path()), host))
}

// CautionFiles is Caution for the captures among some files.
func (a *App) CautionFiles(paths ...string) string {
	var cautions []string
	for _, path := range paths {
		if t, err := trace.Open(path); err == nil { // nothing is run of what does not open
			cautions = append(cautions, a.Caution(t))
			t.Close()
		}
	}
	return strings.TrimSpace(strings.Join(cautions, " "))
}

// marking adds markOwn to what is done with a capture that was just recorded.
func (a *App) marking(saved func(path string)) func(path string) {
	return func(path string) {
		a.markOwn(path)
		if saved != nil {
			saved(path)
		}
	}
}
