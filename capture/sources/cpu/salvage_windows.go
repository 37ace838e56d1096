package cpu

import "tracedeck/capture/trace"

// Salvage has nothing to do where nothing is sampled.
func Salvage(*trace.Writer) (int64, error) { return 0, nil }
