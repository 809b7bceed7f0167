package controller

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/series"
)

const (
	// absurdFactor times a series' usual size is a fault. Markets at their caps have reached about 450 times their usual price.
	absurdFactor = 1000
	// The usual size is taken from up to sampleSize values, and from no fewer than minSample.
	sampleSize = 64
	minSample  = 12
)

func (r Range) holds(value float64) bool { return value >= r.Min && value <= r.Max }

func (r Range) refuse(value float64) error {
	return fmt.Errorf("%v is outside the plausible range of %.6g to %.6g, and was set aside", value, r.Min, r.Max)
}

// checker returns a function that says why a series' value is set aside, or returns nil.
// The values are judged by those that the series holds and those that have just arrived.
func (h *history) checker(name string, arrived []series.Point, rules seriesRules) func(value float64) error {
	possible, configured := h.ranges[name]
	if !configured {
		possible = h.usualRange(name, arrived)
	}
	if !configured && rules.widen != nil {
		possible = rules.widen(possible)
	}
	return func(value float64) error {
		if !configured && rules.check != nil {
			if err := rules.check(value); err != nil {
				return err
			}
		}
		if !possible.holds(value) {
			return possible.refuse(value)
		}
		return nil
	}
}

func (h *history) usualRange(name string, arrived []series.Point) Range {
	switch strings.ToLower(h.problem.Shared().Series[name].Unit) {
	case "°c", "degc", "celsius":
		return Range{-100, 100}
	case "°f", "degf", "fahrenheit":
		return Range{-150, 212}
	}
	usual := max(usualSize(h.Series(name).Points()), usualSize(arrived))
	if usual == 0 {
		return Range{-largestValue, largestValue}
	}
	bound := min(largestValue, absurdFactor*usual)
	return Range{-bound, bound}
}

// atLeast returns a function that widens a range to hold every value of that size.
func atLeast(size float64) func(Range) Range {
	return func(r Range) Range { return Range{min(r.Min, -size), max(r.Max, size)} }
}

// usualSize returns the size that nine in ten of the values other than 0 stay within, or 0 if there are too few.
func usualSize(points []series.Point) float64 {
	var sample [sampleSize]float64
	sizes := sample[:0]
	for i := range min(len(points), sampleSize) {
		// The golden ratio spreads the sample over the hours of the day as well.
		at := i
		if len(points) > sampleSize {
			_, share := math.Modf(float64(i) * math.Phi)
			at = int(share * float64(len(points)))
		}
		if size := math.Abs(points[at].Value); size > 0 {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) < minSample {
		return 0
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*9/10-1]
}
