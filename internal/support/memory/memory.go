// Package memory keeps a process within the memory that it may use. Go cannot recover
// from a failed allocation, so large work must ask before it starts.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// MB is a megabyte.
const MB = 1_000_000

// runtimeBytes is about what the program's code and Go's own tables take beside the heap.
const runtimeBytes = 40 * MB

// limit is a bound on the process's memory, and a phrase that names it after "that".
type limit struct {
	bytes int64
	name  string
}

// tightestLimit is read once, since a limit on addresses is counted from those that the process starts with.
var tightestLimit = sync.OnceValue(func() limit {
	tightest := limit{math.MaxInt64, ""}
	limits := processLimits()
	system, err := memlimit.FromSystem()
	if err == nil {
		limits = append(limits, limit{clamp(system), "this machine has"})
	}
	group, err := memlimit.FromCgroup()
	if err == nil {
		limits = append(limits, limit{clamp(group), "this container or job may use"})
	}
	for _, l := range limits {
		if l.bytes < tightest.bytes {
			tightest = l
		}
	}
	return tightest
})

func clamp(bytes uint64) int64 { return int64(min(bytes, math.MaxInt64)) }

// Check returns an error if the process cannot keep so many more bytes.
// The error reads as the end of a sentence, such as "20,000 items need ...".
func Check(more int64) error {
	if tightestLimit().check(liveHeap()+more) == nil {
		return nil
	}
	runtime.GC() // some of what the last collection kept may be garbage by now
	return tightestLimit().check(liveHeap() + more)
}

func (l limit) check(heap int64) error {
	peak := runtimeBytes + heap + heap*leastGrowthPercent/100
	if peak <= l.bytes {
		return nil
	}
	return fmt.Errorf("%d MB of memory, more than the %d MB that %s", (peak+MB-1)/MB, l.bytes/MB, l.name)
}

// liveHeap returns the bytes that the last garbage collection kept.
func liveHeap() int64 {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return clamp(samples[0].Value.Uint64())
}
