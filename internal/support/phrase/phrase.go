// Package phrase formats lists and counts for messages.
package phrase

import (
	"fmt"
	"strings"
)

// FirstFew joins names for a message, and counts those past the first few.
func FirstFew(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Count returns a number with its noun, such as "1 day" or "2 days".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
