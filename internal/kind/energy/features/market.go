package features

import (
	"errors"
	"math"
	"slices"
	"time"
)

// Market is what the recipes for a battery on a market read: a price and its context, by the hour.
type Market struct {
	// Hours is the length of the grid that a prediction covers.
	Hours int    `json:"hours"`
	Price string `json:"price"`
	// LeastScale is 1 for each MWh in the price's unit. It keeps a flat week from dividing by 0.
	LeastScale float64  `json:"least_scale"`
	Context    []Scaled `json:"context,omitempty"`
	// Weights blend the context series into one, such as the load less the wind and the sun of several zones.
	// The predictor sees that blend's past in place of each series' own. Without weights it sees them all.
	Weights []float32 `json:"weights,omitempty"`
}

// Scaled is a series with the mean and the standard deviation of its training values.
type Scaled struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Spread float64 `json:"spread"`
}

// standardise puts values in standard deviations from the mean, and caps them.
func (s Scaled) standardise(values []float64) {
	gain := 1 / s.Spread
	for i, value := range values {
		value = (value - s.Centre) * gain
		if value*value > largestContext*largestContext {
			value = math.Copysign(largestContext, value)
		}
		values[i] = value
	}
}

// Validate checks a recipe that came from a file.
func (m *Market) Validate() error {
	if m.Hours < hoursPerDay || m.Hours > 2*hoursPerDay || !(m.LeastScale > 0) || !validContext(m.Context) {
		return errors.New("its hours or scalers are out of range")
	}
	if m.isBlended() && len(m.Weights) != len(m.Context) {
		return errors.New("it needs one weight for each context series")
	}
	return nil
}

func (m *Market) isBlended() bool { return len(m.Weights) > 0 }

// shownContexts returns how many context series the predictor sees in full.
func (m *Market) shownContexts() int {
	if m.isBlended() {
		return 1
	}
	return len(m.Context)
}

func validContext(context []Scaled) bool {
	const mostSeries = 256
	return len(context) <= mostSeries && !slices.ContainsFunc(context, func(s Scaled) bool { return !(s.Spread > 0) })
}

// Lookback returns how much history the recipe reads, with a day for the period itself and the clocks.
func (m *Market) Lookback() time.Duration { return (pastDays + 2) * hoursPerDay * time.Hour }

// The profiles of the price. Each has a value for every hour of the period, around its own mean.
const (
	latestPrices = iota
	weekPrices
	weekAgoPrices
	fortnightShape
	earlierPrices
	sameWeekdayPrices
	priceProfiles
)

// The profiles of each context series. All but the first are read at the hours of the price's profile of the same name.
const (
	ownContext = iota
	latestContext
	weekContext
	weekAgoContext
	contextProfiles
)

// The levels of each context series: the period's mean, and how far that is from the latest day's and the past week's.
const (
	ownLevel = iota
	dayChange
	weekChange
	contextLevels
)

const (
	priceLevels, seasonLevels = 7, 2
	// largestContext is in standard deviations. It keeps one absurd value from steering a plan.
	largestContext = 6
)

func (m *Market) levelCount() int {
	return priceLevels + contextLevels*m.shownContexts() + seasonLevels
}
