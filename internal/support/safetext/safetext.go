// Package safetext makes users' text safe to show on a terminal or in a spreadsheet.
package safetext

import (
	"strings"
	"unicode"
)

// Line replaces control characters, line breaks and text-direction marks with spaces.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// Cell puts an apostrophe before text that a spreadsheet would run as a formula.
func Cell(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}
