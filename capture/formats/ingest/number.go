package ingest

import "math"

// Scaled reads a decimal number, with an optional fraction and exponent, as a whole number of units that are 10^scale
// times smaller: microseconds become nanoseconds at scale 3. It rounds to the nearest and never goes through a float,
// which could not hold a time since 1970 to the nanosecond.
func Scaled[T string | []byte](text T, scale int) (value int64, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	digits, point, end := 0, -1, 0
	for ; end < len(text) && text[end]|0x20 != 'e'; end++ {
		switch c := text[end]; {
		case c >= '0' && c <= '9':
			digits++
		case c == '.' && point < 0:
			point = end
		default:
			return 0, false
		}
	}
	if point < 0 {
		point = end
	}
	exponent, ok := exponentOf(text[end:])
	if digits == 0 || !ok {
		return 0, false
	}
	value, ok = leadingDigits(text[:end], point+exponent+scale)
	if negative {
		value = -value
	}
	return value, ok
}

// exponentOf reads "", or the like of "e-7".
func exponentOf[T string | []byte](text T) (exponent int, ok bool) {
	if len(text) == 0 {
		return 0, true
	}
	sign := 1
	text = text[1:]
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return 0, false
		}
		exponent = exponent*10 + int(text[i]-'0')
	}
	return sign * exponent, len(text) > 0 && len(text) <= 3
}

// leadingDigits returns the first count digits as a number, padded with zeros and rounded by the digit after.
func leadingDigits[T string | []byte](text T, count int) (value int64, ok bool) {
	for i := 0; count >= 0; i++ {
		var digit int64
		if i < len(text) {
			if text[i] == '.' {
				continue
			}
			digit = int64(text[i] - '0')
		}
		if count == 0 {
			return value + digit/5, true
		}
		if value >= math.MaxInt64/10 {
			return 0, false
		}
		value = value*10 + digit
		count--
	}
	return 0, true
}
