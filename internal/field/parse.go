package field

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// ParseCount reads a whole number that is not negative. Empty text is 0.
func ParseCount(text string) (uint64, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(text, 10, 63)
	if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%s is too large", text)
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number from 0 up", text)
	}
	return n, nil
}

// FormatCount is the inverse of ParseCount.
func FormatCount(n uint64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatUint(n, 10)
}

// ParseSwitch reads true or false, yes or no, on or off. Empty text is false.
func ParseSwitch(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

// ParseChoice returns the choice that text names, in any letter case.
func ParseChoice(text string, choices []string) (string, error) {
	for _, choice := range choices {
		if strings.EqualFold(choice, strings.TrimSpace(text)) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
}

// quantity removes the spaces from a number with a unit. It refuses a comma, which is a decimal mark to some users
// and a thousands separator to others.
func quantity(text string) (string, error) {
	if strings.Contains(text, ",") {
		return "", fmt.Errorf("the comma in %q is ambiguous: write decimals with a point, and no thousands separator", text)
	}
	return strings.ToLower(strings.Join(strings.Fields(text), "")), nil
}

// ParseDuration reads a time such as 500ms, 2s or 1m30s. Empty text is 0.
func ParseDuration(text string) (time.Duration, error) {
	compact, err := quantity(text)
	if compact == "" {
		return 0, err
	}
	d, err := time.ParseDuration(compact)
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a time with a unit, such as 500ms, 2s or 1m30s", text)
	}
	return d, nil
}

// FormatDuration is the inverse of ParseDuration.
func FormatDuration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	if d%time.Minute == 0 {
		return strings.TrimSuffix(d.String(), "0s")
	}
	return d.String()
}

// ParseSize reads a size such as 500MB or 2GiB, in bytes. Empty text is 0.
func ParseSize(text string) (int64, error) {
	compact, err := quantity(text)
	if compact == "" {
		return 0, err
	}
	n, err := humanize.ParseBytes(compact)
	if err != nil || n > math.MaxInt64 {
		return 0, fmt.Errorf("%q is not a size, such as 500MB or 2GiB", text)
	}
	return int64(n), nil
}

// FormatSize is the inverse of ParseSize: it never rounds.
func FormatSize(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	units := []struct {
		name  string
		bytes int64
	}{{"TB", 1e12}, {"TiB", 1 << 40}, {"GB", 1e9}, {"GiB", 1 << 30}, {"MB", 1e6}, {"MiB", 1 << 20}, {"kB", 1e3}, {"KiB", 1 << 10}}
	for _, unit := range units {
		if bytes%unit.bytes == 0 {
			return fmt.Sprintf("%d%s", bytes/unit.bytes, unit.name)
		}
	}
	return fmt.Sprintf("%dB", bytes)
}
