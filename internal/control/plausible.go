package control

import (
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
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
		possible = h.usualRange(name, arrived, rules)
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

func (h *history) usualRange(name string, arrived []series.Point, rules seriesRules) Range {
	switch strings.ToLower(h.problem.Shared().Series[name].Unit) {
	case "°c", "degc", "celsius":
		return Range{-100, 100}
	case "°f", "degf", "fahrenheit":
		return Range{-150, 212}
	}
	largest := plausible.Largest
	if rules.largest != nil {
		largest = rules.largest
	}
	usual := max(plausible.UsualSize(h.Series(name).Points()), plausible.UsualSize(arrived))
	bound := min(largestValue, largest(usual))
	return Range{-bound, bound}
}
