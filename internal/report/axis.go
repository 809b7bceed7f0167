package report

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// axis maps values to a place from 0 to 1.
type axis struct {
	low, high float64
	log       bool
	ticks     []tick
}

type tick struct {
	value float64
	label string
}

// extent is the range of the values that an axis can show.
type extent struct {
	low, high float64
	log, seen bool
}

// largestDrawn keeps sums and differences of drawn values finite.
const largestDrawn = 1e300

func drawable(v float64, log bool) bool { return math.Abs(v) < largestDrawn && (v > 0 || !log) }

func (e *extent) include(values ...float64) {
	for _, v := range values {
		switch {
		case !drawable(v, e.log):
		case e.seen:
			e.low = min(e.low, v)
			e.high = max(e.high, v)
		default:
			e.low = v
			e.high = v
			e.seen = true
		}
	}
}

func (a axis) place(v float64) float64 {
	if a.log {
		v = math.Log10(v)
	}
	return (v - a.low) / (a.high - a.low)
}

// spread widens a range that is too narrow to divide.
func spread(low, high float64) (float64, float64) {
	size := max(math.Abs(low), math.Abs(high))
	switch {
	case size < 1/largestDrawn:
		return 0, 1
	case high-low < 1e-9*size:
		return low - size/10, high + size/10
	}
	return low, high
}

// roundStep returns the first of 1, 2, 5, 10, 20, ... times a power of ten that is at least step.
func roundStep(step float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit >= step {
			return factor * unit
		}
	}
	return 10 * unit
}

// numberAxis returns an axis with about the given number of steps, each a round number. With outward
// set, it is widened to start and end on a tick.
func numberAxis(e extent, steps float64, outward bool) axis {
	if e.log && e.seen {
		return logAxis(e, steps)
	}
	var a axis
	a.low, a.high = spread(e.low, e.high)
	step := roundStep((a.high - a.low) / steps)
	if outward {
		a.low = math.Floor(a.low/step+1e-6) * step
		a.high = math.Ceil(a.high/step-1e-6) * step
	}
	for i := math.Ceil(a.low/step - 1e-6); i <= a.high/step+1e-6; i++ {
		a.ticks = append(a.ticks, tick{i * step, tickLabel(i*step, step)})
	}
	return a
}

func logAxis(e extent, steps float64) axis {
	a := axis{low: math.Floor(math.Log10(e.low) + 1e-9), log: true}
	a.high = max(math.Ceil(math.Log10(e.high)-1e-9), a.low+1)
	for power := a.low; power <= a.high; power += math.Ceil((a.high - a.low) / steps) {
		v := math.Pow(10, power)
		a.ticks = append(a.ticks, tick{v, tickLabel(v, v)})
	}
	return a
}

func tickLabel(v, step float64) string {
	switch {
	case v == 0:
		return "0"
	case step < 1e-4 || step >= 1e10:
		return strings.ReplaceAll(strconv.FormatFloat(v, 'g', 10, 64), "-", "−")
	case step >= 1e6:
		return Fixed(v/1e6, 0) + "M"
	case step >= 1e4:
		return Fixed(v/1e3, 0) + "k"
	}
	return Fixed(v, max(0, int(math.Ceil(-math.Log10(step)-1e-9))))
}

// timeAxis puts its ticks on whole hours, days, months or years of the zone's calendar.
func timeAxis(e extent, zone *time.Location, steps float64) axis {
	const hour, day, month = 3600, 24 * 3600, 30.5 * 24 * 3600
	const year9999 = 253e9
	if max(-e.low, e.high) > year9999 {
		return numberAxis(e, steps, false)
	}
	a := axis{low: e.low, high: max(e.high, e.low+hour)}
	y, m, d := time.Unix(int64(a.low), 0).In(zone).Date()
	step := (a.high - a.low) / steps
	atLeast := func(unit float64, counts ...int) int {
		for _, count := range counts {
			if float64(count)*unit >= step {
				return count
			}
		}
		return 0
	}
	years := int(max(1, roundStep(step/(12*month))))
	hours := atLeast(hour, 1, 2, 3, 6, 12)
	days := atLeast(day, 1, 2, 4, 7, 14)
	months := atLeast(0.8*month, 1, 2, 3, 6) // their labels are wider
	var layout string
	var at func(i int) time.Time
	switch {
	case hours > 0:
		layout = "15:04"
		at = func(i int) time.Time { return time.Date(y, m, d, i*hours, 0, 0, 0, zone) }
	case days > 0:
		layout = "2 Jan"
		at = func(i int) time.Time { return time.Date(y, m, d+i*days, 0, 0, 0, 0, zone) }
	case months > 0:
		layout = "Jan 2006"
		at = func(i int) time.Time { return time.Date(y, time.Month(1+i*months), 1, 0, 0, 0, 0, zone) }
	default:
		layout = "2006"
		at = func(i int) time.Time { return time.Date(y/years*years+i*years, 1, 1, 0, 0, 0, 0, zone) }
	}
	for i := 0; float64(at(i).Unix()) < a.high; i++ {
		t := at(i)
		label := t.Format(layout)
		if layout == "15:04" && t.Hour() == 0 && a.high-a.low > day+2*hour {
			label = t.Format("2 Jan")
		}
		v := float64(t.Unix())
		if v >= a.low {
			a.ticks = append(a.ticks, tick{v, label})
		}
	}
	return a
}
