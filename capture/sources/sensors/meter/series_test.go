package meter

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestReadsBecomeSamplesAndGaps(t *testing.T) {
	gone := math.NaN()
	for _, c := range []struct {
		what  string
		kind  Kind
		reads [][2]float64 // seconds and value
		want  string
	}{
		{"a level that vanishes", Level, [][2]float64{{0, 5}, {1, 6}, {2, gone}, {3, 7}}, "0=5 1=6 1=NaN 3=7 3=NaN"},
		{"a stall", Level, [][2]float64{{0, 5}, {9, 6}}, "0=5 0=NaN 9=6 9=NaN"},
		{"a mean", Mean, [][2]float64{{0, 99}, {1, 6}, {2, 3}}, "0=6 1=3 2=NaN"},
		{"a rate that wraps", Rate, [][2]float64{{0, 80}, {2, 90}, {3, 4}, {4, 6}}, "0=5 2=NaN 3=2 4=NaN"},
		{"a rate that vanishes", Rate, [][2]float64{{0, 0}, {1, 1}, {2, gone}, {3, 500}, {4, 502}}, "0=1 1=NaN 3=2 4=NaN"},
		{"a rate over no time", Rate, [][2]float64{{0, 0}, {1, 1}, {1.001, 2}}, "0=1 1=NaN"},
		{"a sum that is reset", Sum, [][2]float64{{0, 80}, {1, 90}, {2, 4}, {3, 6}}, "0=0 1=10 1=NaN 2=10 3=12 3=NaN"},
	} {
		tr := tracker{longest: 5 * time.Second, shortest: time.Second / 2}
		for _, read := range c.reads {
			tr.add(int64(read[0]*1e9), []Reading{{Kind: c.kind, Value: read[1]}})
		}
		tr.end()
		var got []string
		for _, s := range tr.out {
			got = append(got, fmt.Sprint(s.TimeNS/1e9, "=", s.Value))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s gives %v, want %s", c.what, got, c.want)
		}
	}
}

// A counter of a steady 50 W wraps, is reset and vanishes, and its reader stalls.
func TestAFaultyCounterNeverGivesAWrongRate(t *testing.T) {
	const watts, wrapsAt = 50, 1000
	rapid.Check(t, func(r *rapid.T) {
		tr, joules, now := tracker{longest: 3 * time.Second}, 0.0, int64(0)
		for _, fault := range rapid.SliceOf(rapid.SampledFrom([]string{"", "", "", "reset", "vanish", "stall"})).Draw(r, "faults") {
			seconds := int64(1)
			if fault == "stall" {
				seconds = rapid.Int64Range(4, 100).Draw(r, "stall")
			}
			now, joules = now+seconds*1e9, math.Mod(joules+float64(watts*seconds), wrapsAt)
			if fault == "reset" && joules > watts {
				joules = 0
			}
			if fault == "vanish" {
				tr.add(now, nil)
			} else {
				tr.add(now, []Reading{{Kind: Rate, Value: joules}})
			}
		}
		tr.end()
		for i, s := range tr.out {
			if !math.IsNaN(s.Value) && (s.Value != watts || tr.out[i+1].TimeNS-s.TimeNS > 1e9+1) {
				r.Fatalf("sample %d of %v is wrong, or lasts too long", i, tr.out)
			}
		}
	})
}
