package plausible

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// shortestDay is that of the spring's clock change, in seconds.
	shortestDay = 23 * 3600
	// A day is in another unit if its median is unitFactor times the usual one, and its lower quartile half of that.
	unitFactor = 40
	// Real prices come near 0, so a day is too low only if all of it is lowUnitFactor times below the usual.
	lowUnitFactor = 200
	// usualDays is how far back the usual level is taken from.
	usualDays = 14
	// Fewer prices than minValues have no level.
	minValues = 12
)

// Span is a stretch of time in Unix seconds.
type Span struct{ From, To int64 }

// DropPlaceholders removes each run of exact zeros that lasts a whole day, which sources
// send for prices that are not published yet. It does so only where the other prices, among
// points and those already held, usually vary. It also returns the spans that it removed.
func DropPlaceholders(points, held []series.Point) (kept []series.Point, dropped []Span) {
	for first := 0; first < len(points); first++ {
		last := first
		for last+1 < len(points) && points[last].Value == 0 && points[last+1].Value == 0 && points[last+1].Start == points[last].End {
			last++
		}
		if points[first].Value == 0 && points[last].End-points[first].Start >= shortestDay {
			dropped = append(dropped, Span{points[first].Start, points[last].End})
		}
		first = last
	}
	next := 0
	isDropped := func(p series.Point) bool {
		for next < len(dropped) && dropped[next].To <= p.Start {
			next++
		}
		return next < len(dropped) && dropped[next].From <= p.Start
	}
	if len(dropped) == 0 {
		return points, nil
	}
	kept = slices.DeleteFunc(slices.Clone(points), isDropped)
	if !usuallyVary(kept, held) {
		return points, nil
	}
	return kept, dropped
}

// usuallyVary reports whether most prices are not 0, and not all of those are the same.
func usuallyVary(lists ...[]series.Point) bool {
	zeros, others := 0, 0
	low, high := math.Inf(1), math.Inf(-1)
	for _, points := range lists {
		for _, p := range points {
			if p.Value == 0 {
				zeros++
				continue
			}
			others++
			low = min(low, p.Value)
			high = max(high, p.Value)
		}
	}
	return others > zeros && high > low
}

// UnitFactor compares the prices of the day that starts at midnight with those of the days
// before it. It returns their ratio if the whole day seems to be in another unit, and otherwise 0.
// A spike lifts a few hours, and does not count.
func UnitFactor(prices *series.Series, midnight time.Time) float64 {
	day := measureDay(prices.Between, midnight)
	if !day.odd {
		return 0
	}
	return day.median / day.usual
}

// dayLevel is the median size of a day's prices, and of those of the days before it. Odd says that it seems to be in another unit.
type dayLevel struct {
	median, usual float64
	odd           bool
}

// measureDay leaves at 0 what too few prices are known for.
func measureDay(between func(from, to int64) []series.Point, midnight time.Time) (level dayLevel) {
	day := sizes(between(midnight.Unix(), series.Midnight(midnight, 1).Unix()))
	if len(day) < minValues {
		return level
	}
	level.median = day[len(day)/2]
	before := series.SampleSizes(nil, between(series.Midnight(midnight, -usualDays).Unix(), midnight.Unix()))
	if len(before) < minValues {
		return level
	}
	level.usual = before[len(before)/2]
	tooHigh := level.median >= unitFactor*level.usual && day[len(day)/4] >= unitFactor/2*level.usual
	tooLow := level.median > 0 && lowUnitFactor*day[len(day)-1] <= level.usual
	level.odd = tooHigh || tooLow
	return level
}

// sizes returns the points' absolute values in rising order.
func sizes(points []series.Point) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = math.Abs(p.Value)
	}
	slices.Sort(values)
	return values
}
