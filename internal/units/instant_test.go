package units

import (
	"math"
	"testing"

	"tracedeck/capture/trace"
)

func TestPointsOfTimeAndQuantities(t *testing.T) {
	for _, c := range [][2]string{
		{Instant(1234567890), "1,234.567 890 ms"},
		{Instant(-50), "-0.000 050 ms"},
		{Instant(trace.Null), Missing},
		{Round(0), "0 ns"},
		{Round(250_000), "250 µs"},
		{Round(10_050_000_000), "10.05 s"},
		{Round(-1500), "-1.5 µs"},
		{Quantity(1048576, ""), "1,048,576"},
		{Quantity(1979.6, "MHz"), "1,980 MHz"},
		{Quantity(0.81251, "V"), "0.8125 V"},
		{Quantity(2048, "B"), "2.00 KiB"},
		{Quantity(math.NaN(), "W"), Missing},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
