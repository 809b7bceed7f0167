package table

import (
	"math"
	"slices"
	"time"
)

// wallClock turns a zone's clock readings, in seconds since 1970, into Unix time.
type wallClock struct {
	zone *time.Location
	// Readings from from up to to lie well within one offset.
	from, to, offset int64
}

// moments returns the first and the last moment at which the clock reads wall.
// If it never does, both are the moment at which it would have without the change.
func (w *wallClock) moments(wall int64) (first, last int64, exists bool) {
	if wall >= w.from && wall < w.to {
		return wall - w.offset, wall - w.offset, true
	}
	before := w.offsetAt(wall - daySeconds)
	after := w.offsetAt(wall + daySeconds)
	first, last = wall-before, wall-after
	firstHolds := w.offsetAt(first) == before
	lastHolds := w.offsetAt(last) == after
	if before == after {
		start, end := time.Unix(first, 0).In(w.zone).ZoneBounds()
		w.from, w.to, w.offset = start.Unix()+daySeconds, end.Unix()-daySeconds, before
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

// endMoments is like moments for the end of an interval. The end of the hour
// that the clocks repeat also comes twice, for those who write it by the old clock.
func (w *wallClock) endMoments(wall int64) (first, last int64, exists bool) {
	first, last, _ = w.moments(wall - 1)
	if first != last {
		return first + 1, last + 1, true
	}
	first, last, exists = w.moments(wall)
	endsAtChange := !exists && w.offsetAt(first-1) != w.offsetAt(first)
	return first, last, exists || endsAtChange
}

// named returns the moment of a reading that carries the zone's abbreviation.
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

// endAfter returns the end of an interval from start whose clock then reads wall.
// Portals end the hour before a clock change by the old clock or by the new one.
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

// repeat is a row whose clock reading comes twice, when summer time ends.
type repeat struct {
	index       int
	first, last int64
}

// placeRepeats settles each run of such rows by the file's order. starts holds their first moments.
func placeRepeats(starts []int64, repeats []repeat) {
	if len(repeats) == 0 {
		return
	}
	trend := 0
	for i := 1; i < len(starts); i++ {
		trend += count(starts[i] > starts[i-1]) - count(starts[i] < starts[i-1])
	}
	for len(repeats) > 0 {
		n := 1
		for n < len(repeats) && repeats[n].index == repeats[n-1].index+1 && max(repeats[n].first-repeats[0].first, repeats[0].first-repeats[n].first) < daySeconds {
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

// placeRun starts the second pass where the clock goes back. Where it never
// does, as with hourly rows, the later half of equal readings is the second pass, as is a single one after those.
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
