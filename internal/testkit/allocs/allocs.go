// Package allocs counts a function's heap allocations in a test.
package allocs

import "testing"

// attempts is how many counts must all find an allocation.
const attempts = 3

// Count returns how often a call of f allocates, once an earlier call has grown its buffers.
//
// Go counts for the whole process, and its garbage collector now and then allocates in the background.
// That can only raise a count, so this is the least of several.
func Count(f func()) int {
	least := testing.AllocsPerRun(1, f)
	for attempt := 1; attempt < attempts && least > 0; attempt++ {
		least = min(least, testing.AllocsPerRun(1, f))
	}
	return int(least)
}
