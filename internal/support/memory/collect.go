package memory

import (
	"os"
	"runtime"
	"runtime/debug"
)

// Between two garbage collections the heap grows by leastGrowthPercent or by leastGrowthBytes,
// whichever is more, but never by more than Go's default of 100 %.
const (
	leastGrowthPercent = 20
	leastGrowthBytes   = 40 * MB
)

// Conserve makes the process collect its garbage sooner as its heap grows, and as it nears its limit.
// A large heap here is mostly arrays of numbers, which cost the collector little. GOGC and GOMEMLIMIT still win.
func Conserve() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(runtimeBytes, tightestLimit().bytes-runtimeBytes))
	}
	if os.Getenv("GOGC") == "" {
		pace(100)
	}
}

// pace sets the heap's growth after each collection. It takes the percentage that is in force.
func pace(percent int) {
	wanted := growthPercent(liveHeap())
	if wanted != percent {
		debug.SetGCPercent(wanted)
	}
	runtime.AddCleanup(new(*int), pace, wanted) // the next collection frees this
}

// growthPercent comes in steps, since each change stops the program briefly.
func growthPercent(live int64) int {
	const step = 10
	percent := min(100, 100*leastGrowthBytes/max(1, live))
	return max(leastGrowthPercent, int(percent)/step*step)
}
