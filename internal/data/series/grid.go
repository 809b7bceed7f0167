package series

import (
	"math"
	"time"
)

// GridEdges fills edges with the Unix times of a grid whose cells are equally long in local time. The
// grid begins at start's time of day, days after start's date. A cell is therefore empty where the
// clocks go forward, and longer where they go back.
func GridEdges(edges []int64, start time.Time, days int, cell time.Duration) {
	const day = 24 * 3600
	first := start.Unix() + int64(days)*day
	seconds := int64(cell / time.Second)
	last := first + seconds*int64(len(edges)-1)
	from, to := start.ZoneBounds()
	// Far from a clock change, the cells are equally long in Unix time too.
	afterLastChange := from.IsZero() || from.Unix()+day < min(first, start.Unix())
	beforeNextChange := to.IsZero() || last < to.Unix()
	if afterLastChange && beforeNextChange {
		fillEvenly(edges, first, seconds)
		return
	}
	offset := SinceMidnight(start)
	if start.Equal(Midnight(start, 0)) {
		offset = 0 // some zones skip midnight itself
	}
	for i := range edges {
		edges[i] = WallClock(start, days, offset+time.Duration(i)*cell).Unix()
	}
	if days == 0 {
		// In the hour that repeats, start may be the later of two moments with its time of day.
		for i := range edges {
			edges[i] = max(edges[i], start.Unix())
		}
	}
}

func fillEvenly(edges []int64, first, step int64) {
	for ; len(edges) >= 4; edges = edges[4:] {
		edges[0] = first
		edges[1] = first + step
		edges[2] = first + 2*step
		edges[3] = first + 3*step
		first += 4 * step
	}
	for i := range edges {
		edges[i] = first + int64(i)*step
	}
}

// FillGaps replaces each run of NaNs by linear interpolation, or by the nearest value at either end.
// It returns false if all values are NaN.
func FillGaps(values []float64) bool {
	previous := -1
	for i, value := range values {
		if math.IsNaN(value) {
			continue
		}
		for j := previous + 1; j < i; j++ {
			values[j] = value
			if previous >= 0 {
				values[j] += (values[previous] - value) * float64(i-j) / float64(i-previous)
			}
		}
		previous = i
	}
	for j := previous + 1; previous >= 0 && j < len(values); j++ {
		values[j] = values[previous]
	}
	return previous >= 0
}
