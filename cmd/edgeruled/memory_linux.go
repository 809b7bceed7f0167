package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapStartupPages takes the program's own file out of the resident memory. Starting touches nearly all of it,
// also the code of features that are off. What is still used comes back from the page cache.
func unmapStartupPages() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	smaps, _ := os.ReadFile("/proc/self/smaps") // without it, nothing is unmapped
	for _, m := range unchangedMappings(string(smaps), program) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, m.start, m.end-m.start, syscall.MADV_DONTNEED) // it is only advice
	}
}

type memoryRange struct{ start, end uintptr }

// unchangedMappings returns the read-only mappings of a file in which no page differs from the file.
func unchangedMappings(smaps, path string) []memoryRange {
	var unchanged []memoryRange
	var current memoryRange
	readOnly := false
	for line := range strings.Lines(smaps) {
		var next memoryRange
		var access string
		var changedKB int
		_, notHeader := fmt.Sscanf(line, "%x-%x %s", &next.start, &next.end, &access)
		if notHeader == nil {
			current = next
			readOnly = !strings.Contains(access, "w") && strings.HasSuffix(line, " "+path+"\n")
			continue
		}
		_, err := fmt.Sscanf(line, "Anonymous: %d kB", &changedKB)
		if err != nil {
			continue
		}
		if readOnly && changedKB == 0 {
			unchanged = append(unchanged, current)
		}
		readOnly = false
	}
	return unchanged
}
