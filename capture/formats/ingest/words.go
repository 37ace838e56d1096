package ingest

import (
	"math/bits"
	"strconv"
	"strings"

	"tracedeck/capture/trace"
)

// Numbered names a thing by its number, if that is known.
func Numbered(thing string, number int64) string {
	if number == trace.Null {
		return thing
	}
	return thing + " " + strconv.FormatInt(number, 10)
}

var transferWords = []struct {
	word string
	kind trace.Str
}{
	{"memset", trace.KindFill}, {"fill", trace.KindFill}, {"map", trace.KindMap},
	{"htod", trace.KindUpload}, {"htoa", trace.KindUpload}, {"hosttodevice", trace.KindUpload}, {"write", trace.KindUpload},
	{"h2d", trace.KindUpload}, {"d2h", trace.KindDownload},
	{"dtoh", trace.KindDownload}, {"atoh", trace.KindDownload}, {"devicetohost", trace.KindDownload}, {"read", trace.KindDownload},
	{"cpy", trace.KindCopy}, {"copy", trace.KindCopy}, {"migrate", trace.KindCopy},
}

// TransferKind tells the kind of a transfer from a name such as "Memcpy HtoD", "MEMORY_COPY_DEVICE_TO_HOST" or
// "clEnqueueFillBuffer". It is NULL for the name of anything else.
func TransferKind(name string) trace.Str {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "")
	for _, known := range transferWords {
		if strings.Contains(name, known.word) {
			return known.kind
		}
	}
	return 0
}

// CopyDirection returns the direction that the name of a call such as "hipMemcpyHtoD" gives, or NULL.
func CopyDirection(function string) trace.Str {
	if !strings.Contains(function, "Memcpy") {
		return 0
	}
	if kind := TransferKind(function); kind != trace.KindCopy {
		return kind
	}
	return 0
}

// Dimensions pads one to three sizes with ones. Given none, it returns what Size takes for unknown.
func Dimensions(sizes ...int64) (all [3]int64) {
	if len(sizes) > 0 {
		all = [3]int64{1, 1, 1}
		copy(all[:], sizes)
	}
	return all
}

// Size spells a launch size, times a second one if given: CUDA's grid counts blocks, where a capture counts
// work-items. It is NULL unless every dimension is positive.
func (b *Builder) Size(factors ...[3]int64) trace.Str {
	size := [3]uint64{1, 1, 1}
	for _, factor := range factors {
		for i, n := range factor {
			overflow, product := bits.Mul64(size[i], uint64(n))
			if n <= 0 || overflow != 0 {
				return 0
			}
			size[i] = product
		}
	}
	return b.Str(trace.Size(size[0], size[1], size[2]))
}
