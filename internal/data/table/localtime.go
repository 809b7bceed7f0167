package table

import (
	"math"
	"slices"
	"time"
)

// wallClock converts local times to Unix time. A local time is given in seconds since 1970, as if it
// were UTC.
type wallClock struct {
	zone *time.Location
	// Local times from from up to to are known to have this offset. It saves most zone lookups.
	from, to, offset int64
}

// moments returns the first and last Unix time at which the local time is wall. They differ in the
// hour that repeats. In the hour that is skipped, exists is false and both use the old offset.
func (w *wallClock) moments(wall int64) (first, last int64, exists bool) {
	if wall >= w.from && wall < w.to {
		return wall - w.offset, wall - w.offset, true
	}
	before := w.offsetAt(wall - daySeconds)
	after := w.offsetAt(wall + daySeconds)
	first = wall - before
	last = wall - after
	firstHolds := w.offsetAt(first) == before
	lastHolds := w.offsetAt(last) == after
	if before == after {
		start, end := time.Unix(first, 0).In(w.zone).ZoneBounds()
		w.from = start.Unix() + daySeconds
		w.to = end.Unix() - daySeconds
		w.offset = before
		if end.IsZero() {
			w.to = math.MaxInt64
		}
	}
	switch {
	case firstHolds && lastHolds:
		return first, last, true
	case lastHolds:
		return last, last, true
	}
	return first, first, firstHolds
}

func (w *wallClock) offsetAt(moment int64) int64 {
	_, offset := time.Unix(moment, 0).In(w.zone).Zone()
	return int64(offset)
}

// nextChange returns the first moment after the given one at which the offset changes.
func (w *wallClock) nextChange(moment int64) int64 {
	_, end := time.Unix(moment, 0).In(w.zone).ZoneBounds()
	return end.Unix()
}

// endMoments is like moments, for the end of an interval. The end of the repeated hour also has two
// moments, because some files write it with the old offset.
func (w *wallClock) endMoments(wall int64) (first, last int64, exists bool) {
	first, last, _ = w.moments(wall - 1)
	if first != last {
		return first + 1, last + 1, true
	}
	first, last, exists = w.moments(wall)
	endsAtChange := !exists && w.offsetAt(first-1) != w.offsetAt(first)
	return first, last, exists || endsAtChange
}

// named returns the Unix time of a local time that has a zone abbreviation, such as "BST".
func (w *wallClock) named(wall int64, abbreviation string) (int64, bool) {
	first, last, _ := w.moments(wall)
	for _, moment := range []int64{first, last} {
		name, _ := time.Unix(moment, 0).In(w.zone).Zone()
		if name == abbreviation {
			return moment, true
		}
	}
	return 0, false
}

// endAfter returns the Unix time of an interval's end, given its start and its local end time. Portals
// write the end of the hour before a clock change with either the old or the new offset.
func (w *wallClock) endAfter(start, wall int64) int64 {
	first, last, _ := w.moments(wall)
	if wall >= w.from && wall < w.to {
		return first
	}
	unchanged := wall - w.offsetAt(start)
	if unchanged > start && unchanged <= start+3600 {
		return unchanged
	}
	if first > start {
		return first
	}
	return last
}

// repeat is a row whose local time occurs twice, when summer time ends.
type repeat struct {
	index       int
	first, last int64
}

// placeRepeats decides from the order of the rows which of its two moments each repeat has. On entry,
// starts holds the first moments.
func placeRepeats(starts []int64, repeats []repeat) {
	if len(repeats) == 0 {
		return
	}
	trend := 0
	for i := 1; i < len(starts); i++ {
		trend += oneIf(starts[i] > starts[i-1]) - oneIf(starts[i] < starts[i-1])
	}
	for len(repeats) > 0 {
		n := 1
		sameNight := func(r repeat) bool { return max(r.first-repeats[0].first, repeats[0].first-r.first) < daySeconds }
		for n < len(repeats) && repeats[n].index == repeats[n-1].index+1 && sameNight(repeats[n]) {
			n++
		}
		run := repeats[:n]
		if trend < 0 {
			slices.Reverse(run)
		}
		placeRun(starts, run)
		repeats = repeats[n:]
	}
}

// placeRun places the consecutive repeats of one night. The second pass through the hour starts where
// the local time goes back. If it never does, as with hourly rows, the later half of each group of
// equal times is the second pass, and so is a single time after such a group.
func placeRun(starts []int64, run []repeat) {
	for i := 1; i < len(run); i++ {
		if run[i].first < run[i-1].first {
			for _, r := range run[i:] {
				starts[r.index] = r.last
			}
			return
		}
	}
	repeated := false
	for len(run) > 0 {
		n := 1
		for n < len(run) && run[n].first == run[0].first {
			n++
		}
		if n == 1 && repeated {
			starts[run[0].index] = run[0].last
		}
		repeated = repeated || n > 1
		for _, r := range run[(n+1)/2 : n] {
			starts[r.index] = r.last
		}
		run = run[n:]
	}
}
