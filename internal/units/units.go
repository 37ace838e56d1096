// Package units spells measurements and names for people, the same in every locale. A measurement has three
// significant digits and its unit, so that a right-aligned column of them is easy to scan.
package units

import (
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"tracedeck/capture/trace"
)

// Missing stands for a value that was not measured: trace.Null or NaN.
const Missing = "–"

// Duration spells nanoseconds: "850 ns", "12.3 µs", "1.50 s".
func Duration(ns int64) string {
	if ns == trace.Null {
		return Missing
	}
	return scaled(float64(ns), 1000, "ns", "µs", "ms", "s")
}

// Bytes spells a size in binary units: "512 B", "4.00 MiB".
func Bytes(n int64) string {
	if n == trace.Null {
		return Missing
	}
	return scaled(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB")
}

// Rate spells bytes a second in decimal units, as data sheets do: "12.5 GB/s".
func Rate(bytesPerSecond float64) string {
	if !finite(bytesPerSecond) {
		return Missing
	}
	return scaled(bytesPerSecond, 1000, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
}

// Bandwidth is bytes a second, or NaN when either value is unknown or no time passed.
func Bandwidth(bytes, ns int64) float64 {
	if bytes == trace.Null || ns <= 0 {
		return math.NaN()
	}
	return float64(bytes) / float64(ns) * 1e9
}

// Count spells a whole number in full: "20,002".
func Count(n int64) string {
	if n == trace.Null {
		return Missing
	}
	return humanize.Comma(n)
}

// Counted puts a count before its noun: "1 launch", "20,002 launches".
func Counted(n int64, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}

// Percent spells a fraction of 1: "12.5%". A small part of something is never shown as none of it.
func Percent(fraction float64) string {
	switch {
	case !finite(fraction):
		return Missing
	case fraction > 0 && fraction < 0.0005:
		return "<0.1%"
	}
	return strconv.FormatFloat(fraction*100, 'f', 1, 64) + "%"
}

// Change spells a relative change with its sign: "+20.0%" for 0.2.
func Change(fraction float64) string {
	switch {
	case !finite(fraction):
		return Missing
	case math.Abs(fraction) < 0.0005:
		return "0.0%"
	case fraction > 0:
		return "+" + Percent(fraction)
	}
	return Percent(fraction)
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// scaled picks the unit after rounding, so that 999.7 µs is 1.00 ms and not 1000 µs.
func scaled(v, step float64, names ...string) string {
	unit := 0
	for ; math.Abs(v) >= step-0.5 && unit < len(names)-1; unit++ {
		v /= step
	}
	decimals := 0
	switch size := math.Abs(v); {
	case unit == 0:
	case size < 9.995:
		decimals = 2
	case size < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + " " + names[unit]
}
