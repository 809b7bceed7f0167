package memory

import (
	"fmt"
	"os"
	"syscall"
)

// processLimits returns what the process's resource limits leave it.
func processLimits() (limits []limit) {
	text, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return nil
	}
	var addressPages, dataPages, other int64
	_, err = fmt.Sscan(string(text), &addressPages, &other, &other, &other, &other, &dataPages)
	if err != nil {
		return nil
	}
	for _, r := range []struct {
		resource  int
		usedPages int64
		name      string
	}{
		{syscall.RLIMIT_AS, addressPages, "ulimit -v leaves this process"},
		{syscall.RLIMIT_DATA, dataPages, "ulimit -d leaves this process"},
	} {
		var set syscall.Rlimit
		if syscall.Getrlimit(r.resource, &set) != nil {
			continue
		}
		left := max(0, clamp(set.Cur)-r.usedPages*int64(os.Getpagesize()))
		// These limits count addresses, and so also the gaps that freed arrays leave in the heap.
		limits = append(limits, limit{left - left/8, r.name})
	}
	return limits
}
