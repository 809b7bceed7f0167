package statistics

import (
	"maps"
	"slices"
)

// outages returns those hours of the load in which a meter missed energy, and those in which it caught up.
// A silence is an outage if the meter jumps at its end, or if the load is often negative without the meter.
func (h hours) outages(load hours) (lost []int64) {
	if len(h) == 0 {
		return nil
	}
	largest := 0.0
	for start, kWh := range h {
		if h.has(start - hourSeconds) {
			largest = max(largest, kWh)
		}
	}
	var silence []int64
	for _, start := range slices.Sorted(maps.Keys(load)) {
		if !h.has(start) {
			silence = append(silence, start)
			continue
		}
		// The first hour of a morning is small, or at least smaller than the next.
		jumps := h[start] > max(largest/10, h[start+hourSeconds])
		if len(silence) > 0 && (jumps || load.isOftenNegative(silence)) {
			lost = append(append(lost, silence...), start)
		}
		silence = nil
	}
	if load.isOftenNegative(silence) {
		lost = append(lost, silence...)
	}
	return lost
}

// isOftenNegative reports whether more than a tenth of some hours are. A few may come from meters that count in coarse steps.
func (h hours) isOftenNegative(starts []int64) bool {
	const noise = 0.1 // kWh
	negative := 0
	for _, start := range starts {
		if h[start] < -noise {
			negative++
		}
	}
	return 10*negative > len(starts)
}
