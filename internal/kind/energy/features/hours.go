package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	hoursPerDay  = 24
	hoursPerWeek = 7 * hoursPerDay
	// pastDays reaches a fortnight behind a plan that is made a day early.
	pastDays = 15
	// origin is the index of the period's first hour in a grid.
	origin = pastDays * hoursPerDay
)

// hours is one series on a grid of wall-clock hours around a period, with its
// gaps filled. An hour that is not due yet repeats the day before.
type hours struct {
	values []float64
	window series.Window
	// due is the first hour that is not known yet, counted from the period's start.
	due int
	// missingLatest and missingWeek count the gaps in the latest day and week that are due.
	missingLatest, missingWeek int
}

// read takes the period's hours and so many days before it. It reports whether the series has any value there.
func (h *hours) read(view series.View, name string, edges []int64, days int) bool {
	known := lastEdgeBy(edges, view.PublishedUntil(name).Unix())
	first := origin - days*hoursPerDay
	h.values = slices.Grow(h.values[:0], len(edges)-1)[:len(edges)-1]
	h.due = known - origin
	h.missingLatest = 0
	h.missingWeek = 0
	if h.window.Read(h.values[first:known], view, name, edges[first:]) > 0 {
		h.missingLatest = countGaps(h.values[min(known, origin+hoursPerDay)-hoursPerDay : known])
		h.missingWeek = countGaps(h.values[min(known, origin)-hoursPerWeek : known])
		if !fillByDay(h.values[first:known]) {
			return false
		}
	}
	for known < len(h.values) {
		known += copy(h.values[known:], h.values[known-hoursPerDay:known])
	}
	return true
}

// lastEdgeBy returns the index of the last edge up to a moment, but at least that of the day before the period.
func lastEdgeBy(edges []int64, moment int64) int {
	const earliest = origin - hoursPerDay
	index, exact := slices.BinarySearch(edges[earliest:], moment)
	if !exact && index > 0 {
		index--
	}
	return earliest + index
}

// hasGaps reports whether so much was filled in that the operator should know.
func (h *hours) hasGaps() bool { return h.missingLatest > 0 || h.missingWeek > hoursPerWeek/4 }

// latest returns the index of the last known hour with the same time of day as the period's hour t.
func (h *hours) latest(t int) int {
	for t >= h.due {
		t -= hoursPerDay
	}
	return origin + t
}

// dayEnd returns the index after the last known hour of the period's first day.
func (h *hours) dayEnd() int { return origin + min(h.due, hoursPerDay) }

func countGaps(values []float64) (gaps int) {
	for _, value := range values {
		if math.IsNaN(value) {
			gaps++
		}
	}
	return gaps
}

// fillByDay fills each gap from the same hour of an earlier day, else of a later one, else from its neighbours.
func fillByDay(values []float64) bool {
	for i := hoursPerDay; i < len(values); i++ {
		if math.IsNaN(values[i]) {
			values[i] = values[i-hoursPerDay]
		}
	}
	for i := len(values) - hoursPerDay - 1; i >= 0; i-- {
		if math.IsNaN(values[i]) {
			values[i] = values[i+hoursPerDay]
		}
	}
	return series.FillGaps(values)
}

func mean(values []float64) float64 {
	return floats.Sum(values) / float64(len(values))
}

// dayMoments keeps three sums, so that no addition waits for the one before.
func dayMoments(day *[hoursPerDay]float64) (centre, deviation float64) {
	centre = mean(day[:])
	var a, b, c float64
	for t := range hoursPerDay / 3 {
		x := day[t] - centre
		y := day[t+hoursPerDay/3] - centre
		z := day[t+2*hoursPerDay/3] - centre
		a += x * x
		b += y * y
		c += z * z
	}
	return centre, math.Sqrt((a + b + c) * (1. / hoursPerDay))
}
