package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// missing stands for a figure that is not a finite number.
const missing = "–"

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// Fixed formats v with the given decimals and with commas between thousands.
func Fixed(v float64, decimals int) string {
	if !finite(v) {
		return missing
	}
	digits := strconv.FormatFloat(math.Abs(v), 'f', decimals, 64)
	for at := strings.IndexByte(digits+".", '.') - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if v < 0 && strings.Trim(digits, "0.") != "" {
		return "−" + digits
	}
	return digits
}

// Number formats v with four significant digits, or all those before the point.
func Number(v float64) string {
	size := math.Abs(v)
	if finite(v) && v != 0 && (size < 1e-4 || size >= 1e12) {
		return strings.ReplaceAll(strconv.FormatFloat(v, 'g', 3, 64), "-", "−")
	}
	return Fixed(v, Decimals(v))
}

// Decimals returns how many decimals show the largest of values with four
// significant digits, so that a column of them lines up under Fixed.
func Decimals(values ...float64) int {
	largest := 0.0
	for _, v := range values {
		if finite(v) {
			largest = max(largest, math.Abs(v))
		}
	}
	if largest == 0 {
		return 0
	}
	return min(max(3-int(math.Floor(math.Log10(largest))), 0), 8)
}

// Percent formats a share, where 1 is 100 %, with one decimal.
func Percent(share float64) string {
	if !finite(share) {
		return missing
	}
	return Fixed(100*share, 1) + "\u00a0%"
}

// Brief formats v for a sentence, with three significant digits and no trailing zeros.
func Brief(v float64) string {
	text := Fixed(v, max(Decimals(v)-1, 0))
	if strings.Contains(text, ".") {
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return text
}

// Capital returns text with its first letter in upper case.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}
