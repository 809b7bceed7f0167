package input

import (
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/data/series"
)

// Holds reports whether value is within r.
func (r Range) Holds(value float64) bool { return value >= r.Min && value <= r.Max }

// Refuse returns the error for a value outside r.
func (r Range) Refuse(value float64) error {
	return fmt.Errorf("%v is outside the plausible range of %.6g to %.6g, and was set aside", value, r.Min, r.Max)
}

// checker returns a function that says why a series' value is set aside, or returns nil.
// The values are judged by those that the series holds and those that have just arrived.
func (h *History) checker(name string, arrived []series.Point, rules SeriesRules) func(value float64) error {
	possible, configured := h.ranges[name]
	if !configured {
		possible = h.usualRange(name, arrived, rules)
	}
	return func(value float64) error {
		if !configured && rules.Check != nil {
			if err := rules.Check(value); err != nil {
				return err
			}
		}
		if !possible.Holds(value) {
			return possible.Refuse(value)
		}
		return nil
	}
}

func (h *History) usualRange(name string, arrived []series.Point, rules SeriesRules) Range {
	switch strings.ToLower(h.Problem.Shared().Series[name].Unit) {
	case "°c", "degc", "celsius":
		return Range{Min: -100, Max: 100}
	case "°f", "degf", "fahrenheit":
		return Range{Min: -150, Max: 212}
	}
	largest := series.Largest
	if rules.Largest != nil {
		largest = rules.Largest
	}
	usual := max(series.UsualSize(h.Series(name).Points()), series.UsualSize(arrived))
	bound := min(LargestValue, largest(usual))
	return Range{Min: -bound, Max: bound}
}

// Range is the values from Min to Max.
type Range struct {
	Min, Max float64
}
