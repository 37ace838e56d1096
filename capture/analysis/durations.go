package analysis

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	chunkBytes  = 1 << 14
	sortedLimit = 1 << 12 // up to this many values are simply sorted
	bucketBits  = 14
)

// durations keeps the length of every event of one name, so that its median is exact. As varints in chunks that are
// never copied, ten million take about 25 MB. A rank is found without sorting them, by counting them into ever
// narrower buckets.
type durations struct {
	full    [][]byte
	open    []byte
	n       int64
	lo, hi  int64
	totalNS int64
}

func (d *durations) add(ns int64) {
	if d.n == 0 {
		d.lo, d.hi = ns, ns
	}
	d.n++
	d.lo = min(d.lo, ns)
	d.hi = max(d.hi, ns)
	d.totalNS += ns
	if len(d.open) > chunkBytes-binary.MaxVarintLen64 {
		d.full = append(d.full, d.open)
		d.open = make([]byte, 0, chunkBytes)
	}
	d.open = binary.AppendUvarint(d.open, uint64(ns))
}

// each hands the values over a chunk at a time.
func (d *durations) each(visit func([]int64)) {
	var values []int64
	for _, chunk := range append(slices.Clip(d.full), d.open) {
		values = values[:0]
		var v uint64
		var shift uint
		for _, b := range chunk {
			v |= uint64(b&0x7f) << (shift & 63)
			shift += 7
			if b < 0x80 {
				values = append(values, int64(v))
				v = 0
				shift = 0
			}
		}
		visit(values)
	}
}

// quantiles returns the median, which for an even count is the mean of the middle two, and the 95th percentile by
// nearest rank. There must be a value.
func (d *durations) quantiles() (median, p95 int64) {
	ranked := d.ranked((d.n-1)/2, d.n/2, (d.n*95+99)/100-1)
	return ranked[0] + (ranked[1]-ranked[0])/2, ranked[2]
}

// ranked returns the values that sorting would put at the given positions.
func (d *durations) ranked(ranks ...int64) []int64 {
	found := make([]int64, len(ranks))
	if d.n <= sortedLimit {
		all := make([]int64, 0, d.n)
		d.each(func(values []int64) { all = append(all, values...) })
		slices.Sort(all)
		for i, rank := range ranks {
			found[i] = all[rank]
		}
		return found
	}
	// Each wanted value lies within 1<<width of its entry in found, and ranks counts from there.
	for i := range found {
		found[i] = d.lo
	}
	for width := bits.Len64(uint64(d.hi - d.lo)); width > 0; {
		shift := max(0, width-bucketBits)
		counts := d.count(found, shift, 1<<(width-shift))
		for i := range ranks {
			bucket := 0
			for ; ranks[i] >= counts[i][bucket]; bucket++ {
				ranks[i] -= counts[i][bucket]
			}
			found[i] += int64(bucket) << shift
		}
		width = shift
	}
	return found
}

// count makes a histogram from each origin, with buckets 1<<shift wide. Neighbouring origins that are equal share one.
func (d *durations) count(origins []int64, shift, buckets int) [][]int64 {
	counts := make([][]int64, len(origins))
	var distinct []int
	for i := range origins {
		if i > 0 && origins[i] == origins[i-1] {
			counts[i] = counts[i-1]
			continue
		}
		counts[i] = make([]int64, buckets)
		distinct = append(distinct, i)
	}
	d.each(func(values []int64) {
		for _, i := range distinct {
			histogram, origin := counts[i], origins[i]
			for _, v := range values {
				if bucket := uint64(v-origin) >> (shift & 63); v >= origin && bucket < uint64(len(histogram)) {
					histogram[bucket]++
				}
			}
		}
	})
	return counts
}
