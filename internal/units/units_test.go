package units

import (
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tracedeck/capture/trace"
)

func TestSpelling(t *testing.T) {
	const fill = "void at::fill_all<at::Op<float, 4>, std::Array<char, 2>>(int, float*)"
	for _, c := range [][2]string{
		{Duration(0), "0 ns"}, {Duration(999), "999 ns"}, {Duration(1000), "1.00 µs"}, {Duration(9996), "10.0 µs"},
		{Duration(99_960), "100 µs"}, {Duration(999_700), "1.00 ms"}, {Duration(-1500), "-1.50 µs"},
		{Duration(7200e9), "7200 s"}, {Duration(trace.Null), Missing},
		{Bytes(1023), "1023 B"}, {Bytes(4 << 20), "4.00 MiB"}, {Bytes(1<<20 - 1), "1.00 MiB"}, {Bytes(trace.Null), Missing},
		{Rate(Bandwidth(12_500, 1000)), "12.5 GB/s"}, {Rate(Bandwidth(1, 0)), Missing}, {Rate(Bandwidth(trace.Null, 5)), Missing},
		{Count(20002), "20,002"}, {Count(trace.Null), Missing}, {Counted(1, "run", "runs"), "1 run"}, {Counted(0, "run", "runs"), "0 runs"},
		{Percent(0.125), "12.5%"}, {Percent(1e-6), "<0.1%"}, {Percent(0), "0.0%"}, {Percent(math.NaN()), Missing},
		{Change(0.2), "+20.0%"}, {Change(-0.031), "-3.1%"}, {Change(-1e-6), "0.0%"}, {Change(math.Inf(1)), Missing},
		{Printable("größe 名"), "größe 名"}, {Printable("a\x1b[0m\n\xff\u009b\u202e"), `a\x1b[0m\n\xff\u009b\u202e`},
		{Shorten("saxpy", 5), "saxpy"}, {Shorten("abcdefghijklmnop", 10), "abcdef…nop"},
		{Shorten(fill, 60), "at::fill_all<at::Op<float, 4>, std::Array<char, 2>>(…)"}, {Shorten(fill, 41), "fill_all<Op<float, 4>, Array<char, 2>>(…)"},
		{Shorten(fill, 30), "fill_all<Op<…>, Array<…>>(…)"}, {Shorten(fill, 20), "fill_all<Op<…>, Arr…"}, {Shorten(fill, 14), "fill_all<…>(…)"},
		{Shorten("std::Table<std::string, long, long>::insert(int)", 20), "Table<…>::insert(…)"}, {Shorten("NVIDIA H100 (sm_90)", 18), "NVIDIA H100 (…)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestShortenedNamesFitAndAreSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"<", ">", "(", ")", "void ", "name", "名", "\x1b", "\xc2", "\x9b", "\r"}))
		limit := rapid.IntRange(0, 40).Draw(t, "limit")
		short := Shorten(strings.Join(pieces.Draw(t, "name"), ""), limit)
		if utf8.RuneCountInString(short) > limit || !utf8.ValidString(short) || strings.ContainsFunc(short, unprintable) {
			t.Fatalf("got %q", short)
		}
	})
}

func TestEither(t *testing.T) {
	for count, want := range []string{"", "a", "a or b", "a, b or c"} {
		if got := Either([]string{"a", "b", "c"}[:count]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
