//go:build bench

package bench

import (
	"os"
	"runtime/debug"
	"testing"
)

// forgetPeakMemory precedes a command whose peak memory is measured, since Linux starts a child's peak at its parent's.
func forgetPeakMemory(t *testing.T) {
	t.Helper()
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		t.Logf("the memory figures may be too high: %v", err)
	}
}
