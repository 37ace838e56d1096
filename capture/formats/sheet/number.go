package sheet

import (
	"regexp"
	"strings"
)

var (
	numberShape = regexp.MustCompile(`^([-+]?)([\d.,' \x{a0}\x{202f}’]*\d[.,]?)([eE][-+]?\d+)?$`)
	// The two ways to spell the digits: with a decimal point or with a decimal comma, thousands grouped or not.
	withPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[,' \x{a0}\x{202f}’]\d{3})+)(?:\.(\d*))?$`)
	withComma = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(?:[.' \x{a0}\x{202f}’]\d{3})+)(?:,(\d*))?$`)
)

// noNumber is the one problem of standardise that is the cell's own, and not how the file was saved.
const noNumber = "which is no number"

// readings returns what a cell means with a decimal point and with a decimal comma; "" where it means nothing.
func readings(cell string) (point, comma string) {
	parts := numberShape.FindStringSubmatch(cell)
	if parts == nil {
		return "", ""
	}
	read := func(spelling *regexp.Regexp) string {
		digits := spelling.FindStringSubmatch(parts[2])
		if digits == nil || parts[3] != "" && key(digits[1]) != digits[1] { // nothing groups thousands before an exponent
			return ""
		}
		if fraction := strings.TrimRight(digits[2], "0"); fraction != "" {
			return parts[1] + key(digits[1]) + "." + fraction + parts[3]
		}
		return parts[1] + "0" + key(digits[1]) + parts[3]
	}
	return read(withPoint), read(withComma)
}

// learn looks through the first rows for the columns that hold numbers, and for a number that can be read only one way.
func (h *Header) learn(lines []string) {
	for _, line := range lines {
		cells, ok := h.split(nil, line, len(h.names))
		if !ok {
			continue
		}
		for i, cell := range cells[:min(len(cells), len(h.names))] {
			cell = strings.TrimSpace(cell)
			if numberShape.MatchString(cell) {
				h.numeric[i] = true
				h.standardise(cell, false)
			}
		}
	}
}

// isPlain reports whether a cell is digits with at most one point, which cannot be one between thousands.
func isPlain(cell string) (plain, hasPoint bool) {
	point := -1
	for i := range len(cell) {
		if cell[i] == '.' && point < 0 && len(cell)-i != len(".000") && len(cell) > 1 {
			point = i
		} else if cell[i] < '0' || cell[i] > '9' {
			return false, false
		}
	}
	return true, point >= 0
}

// standardise spells a number as Go does, or says why it cannot. Only the like of 1,234 and 1.234 can mean two things.
func (h *Header) standardise(cell string, whole bool) (number, problem string) {
	if plain, hasPoint := isPlain(cell); plain {
		if hasPoint {
			h.decimalMark = '.'
		}
		return cell, ""
	}
	point, comma := readings(cell)
	switch {
	case point == "" && comma == "":
		return "", noNumber
	case point == comma:
	case comma == "":
		h.decimalMark = '.'
	case point == "":
		h.decimalMark = ','
		return comma, ""
	default:
		return h.choose(cell, point, comma, whole)
	}
	return point, ""
}

func (h *Header) choose(cell, point, comma string, whole bool) (number, problem string) {
	hasPoint := strings.Contains(cell, ".")
	switch {
	case whole && strings.Contains(point, "."):
		return comma, ""
	case whole && strings.Contains(comma, "."), h.decimalMark == '.':
		return point, ""
	case h.decimalMark == ',':
		return comma, ""
	// A spreadsheet separates cells with commas where the point is the decimal mark, and with semicolons elsewhere.
	case h.separator == ',' && hasPoint:
		return point, ""
	case h.separator == ';' && !hasPoint:
		return comma, ""
	}
	return "", "which may have a decimal mark or a thousands separator; save it without separators, or with other than three decimals"
}
