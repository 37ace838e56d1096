package workflows

import (
	"fmt"
	"strings"

	"tracedeck/internal/field"
)

// Range holds the indices from Start up to but not including End. An End of 0 means to the end of the run.
type Range struct{ Start, End uint64 }

// ParseRange reads "A:B", "A:" or ":B". Empty text is the whole run.
func ParseRange(text string) (Range, error) {
	if strings.TrimSpace(text) == "" {
		return Range{}, nil
	}
	first, last, ok := strings.Cut(text, ":")
	if !ok {
		return Range{}, fmt.Errorf("%q is not a range: write A:B for A up to but not including B, or A: for A to the end", text)
	}
	start, err := field.ParseCount(first)
	if err != nil {
		return Range{}, err
	}
	end, err := field.ParseCount(last)
	if err != nil {
		return Range{}, err
	}
	if strings.TrimSpace(last) != "" && end <= start {
		return Range{}, fmt.Errorf("%d:%d is empty: the end is excluded, so it must be above %d", start, end, start)
	}
	return Range{start, end}, nil
}

// String is the inverse of ParseRange.
func (r Range) String() string {
	if r == (Range{}) {
		return ""
	}
	return fmt.Sprintf("%d:%s", r.Start, field.FormatCount(r.End))
}
