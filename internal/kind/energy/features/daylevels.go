package features

import (
	"math"

	"github.com/edgerule/edgerule/internal/rule/kernel"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// DayLevels gives the paper's decision rule its context: one row for the whole
// period, from which the network gives the level of charge at each hour's end.
type DayLevels struct {
	Market
}

// Name is the recipe's entry in the model file.
func (*DayLevels) Name() string { return "day-levels" }

// The row holds the price's first profiles, and two for each context series.
const dayPriceProfiles, dayContextProfiles = fortnightShape + 1, 2

// Shape returns one row.
func (d *DayLevels) Shape() recipe.Shape {
	return recipe.Shape{Rows: 1, Inputs: d.levelCount() + 1 + 7 + (dayPriceProfiles+dayContextProfiles*d.shownContexts())*d.Hours, Outputs: d.Hours}
}

// NewReader returns a reader with memory of its own.
func (d *DayLevels) NewReader() recipe.Reader { return &dayLevelsReader{d.newReader()} }

type dayLevelsReader struct {
	MarketReader
}

func (r *dayLevelsReader) Read(features []float32, input recipe.Input) ([]string, error) {
	if err := r.read(input); err != nil {
		return nil, err
	}
	rest := features[copy(features, r.levels):]
	// Against the spec's wear and penalties, the same shape is worth more when prices swing more.
	rest[0] = float32(math.Log(r.Scale / r.market.LeastScale))
	rest = rest[1:]
	clear(rest[:7])
	rest[input.Start.Weekday()] = 1
	rest = rest[7:]
	prices := rest[:copy(rest, r.profiles[:dayPriceProfiles*r.market.Hours])]
	kernel.Asinh(prices[:fortnightShape*r.market.Hours])
	rest = rest[len(prices):]
	for i := range r.market.shownContexts() {
		own := r.shownProfile(i, ownContext)
		rest = rest[copy(rest, own):]
		for t, latest := range r.shownProfile(i, latestContext) {
			rest[t] = own[t] - latest // the change from the day before, which the daily shape would drown
		}
		rest = rest[len(own):]
	}
	return r.lacks, nil
}

func (r *dayLevelsReader) Restore(levels []float64, outputs []float32) {
	for t, level := range outputs {
		levels[t] = float64(level)
	}
}
