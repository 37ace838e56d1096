package trace

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestColumnsSurviveEveryCoding(t *testing.T) {
	cell := rapid.OneOf(rapid.Int64(), rapid.Int64Range(-3, 3), rapid.Just(Null), rapid.Just[int64](math.MaxInt64))
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(cell, 1, 40).Draw(t, "values")
		f := field{delta: rapid.Bool().Draw(t, "delta")}
		var base []int64
		if rapid.Bool().Draw(t, "based") {
			f.base, base = "other", rapid.SliceOfN(cell, len(values), len(values)).Draw(t, "base")
		}
		c, stored := encodeColumn(&f, values, base)
		if !stored {
			c = column{lo: Null, coding: codeConstant}
		}
		got := make([]int64, len(values))
		if err := decodeColumn(&c, got, base); err != nil || !slices.Equal(got, values) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestOnlyStatement(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT 1":                  "SELECT 1",
		"; SELECT ';' ; -- end":     "SELECT ';' ",
		"/* a; b */ SELECT [x;y];;": "SELECT [x;y]",
		"SELECT 1; SELECT 2":        "",
		" -- nothing":               "",
	} {
		if got, err := onlyStatement(query); got != want || (err == nil) != (want != "") {
			t.Errorf("onlyStatement(%q) = %q, %v; want %q", query, got, err, want)
		}
	}
}
