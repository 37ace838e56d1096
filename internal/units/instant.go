package units

import (
	"math"
	"strconv"
	"strings"

	"tracedeck/capture/trace"
)

// Instant spells a point of a capture's time to the nanosecond, always in milliseconds so that a column of them
// lines up: "1,234.567 890 ms".
func Instant(ns int64) string {
	if ns == trace.Null {
		return Missing
	}
	if ns < 0 {
		return "-" + Instant(-ns)
	}
	fraction := strconv.FormatInt(1e6+ns%1e6, 10)
	return Count(ns/1e6) + "." + fraction[1:4] + " " + fraction[4:] + " ms"
}

// Round spells a round time exactly, in the largest unit that it reaches: "250 µs", "1.2345 s".
func Round(ns int64) string {
	if ns < 0 && ns != trace.Null {
		return "-" + Round(-ns)
	}
	unit, name := int64(1), "ns"
	for _, larger := range []string{"µs", "ms", "s"} {
		if ns >= unit*1000 {
			unit, name = unit*1000, larger
		}
	}
	fraction := strings.TrimRight("."+strconv.FormatInt(unit+ns%unit, 10)[1:], ".0")
	return Count(ns/unit) + fraction + " " + name
}

// Quantity spells the value of a counter or a sensor with its unit, which may be empty: "1,048,576", "0.8125 V".
func Quantity(value float64, unit string) string {
	switch whole := math.Round(value); {
	case !finite(value):
		return Missing
	case unit == "B":
		return Bytes(int64(whole))
	case unit == "B/s":
		return Rate(value)
	case math.Abs(value) < 1e18 && (whole == value || math.Abs(value) >= 1000):
		return strings.TrimSpace(Count(int64(whole)) + " " + unit)
	}
	return strings.TrimSpace(strconv.FormatFloat(value, 'g', 4, 64) + " " + unit)
}
