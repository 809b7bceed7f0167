package allocs

import "testing"

var kept []byte

func TestOnlyARepeatedAllocationCounts(t *testing.T) {
	for name, c := range map[string]struct{ allocatingCalls, want int }{
		"never":          {0, 0},
		"while it warms": {1, 0},
		"in one count":   {2, 0},
		"in every count": {2 * attempts, 1},
	} {
		calls := 0
		got := Count(func() {
			calls++
			if calls <= c.allocatingCalls {
				kept = make([]byte, 64)
			}
		})
		if got != c.want {
			t.Errorf("%s: %d allocations, want %d", name, got, c.want)
		}
	}
}
