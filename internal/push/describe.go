package push

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/edgerule/edgerule/internal/update"
)

// Describe puts a result in words.
func Describe(r update.Result) string {
	if r.Reason == "" {
		return printable(fmt.Sprintf("%s, and runs model %s", r.Outcome, r.Model))
	}
	return printable(fmt.Sprintf("%s, and runs model %s: %s", r.Outcome, r.Model, r.Reason))
}

// printable keeps what came over the network from steering a terminal or breaking a table.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
