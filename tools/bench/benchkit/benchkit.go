// Package benchkit holds what the benchmarks share: a scratch home, and medians of measurements taken in turn.
package benchkit

import (
	"cmp"
	"errors"
	"flag"
	"log"
	"os"
	"slices"
)

// Main parses the flags and runs a benchmark in a scratch folder. That is also where the commands that it starts keep
// their settings and catalogue, so the user's own neither change a figure nor fill with captures.
func Main(run func(folder string) error) {
	log.SetFlags(0)
	flag.Parse()
	folder, err := os.MkdirTemp("", "tdbench")
	if err != nil {
		log.Fatal(err)
	}
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		os.Setenv(variable, folder)
	}
	if err := errors.Join(run(folder), os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}
}

// Median returns the middle one of some values.
func Median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// InTurn measures every subject once in each round, so that a change in the machine's load falls on all alike, and
// returns the median of each.
func InTurn[S any, T cmp.Ordered](rounds int, subjects []S, measure func(S) (T, error)) ([]T, error) {
	samples, medians := make([][]T, len(subjects)), make([]T, len(subjects))
	for range rounds {
		for i, subject := range subjects {
			sample, err := measure(subject)
			if err != nil {
				return medians, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	for i := range samples {
		medians[i] = Median(samples[i])
	}
	return medians, nil
}
