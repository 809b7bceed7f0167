package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

const scenarioCount = 100

// fitSpread returns errors without scenarios, whose spread is the root mean square
// of the entries' errors. Forecasts and demand are by entry and item.
func fitSpread(forecasts []float64, demand [][]float64, entries []int, items int, power float64) *inventory.Errors {
	e := &inventory.Errors{Power: power, Scales: slices.Repeat([]float64{1}, items), Floors: make([]float64, items)}
	count := float64(len(entries))
	squares := make([]float64, items)
	counts := make([]float64, items)
	for _, entry := range entries {
		for j := range items {
			e.Floors[j] += (0.1*demand[entry][j] + 1e-9) / count
		}
	}
	for _, entry := range entries {
		for j := range items {
			cell := entry*items + j
			spread, _ := e.Spread(j, forecasts[cell])
			if spread > 0 {
				miss := (demand[entry][j] - forecasts[cell]) / spread
				squares[j], counts[j] = squares[j]+miss*miss, counts[j]+1
			}
		}
	}
	for j, square := range squares {
		e.Scales[j] = math.Sqrt(square / max(1, counts[j]))
	}
	return e
}

// fitErrors adds scenarios to fitSpread. All items share them, which steadies their tails.
func fitErrors(forecasts []float64, demand [][]float64, entries []int, items int, power float64) *inventory.Errors {
	e := fitSpread(forecasts, demand, entries, items, power)
	misses := make([]float64, 0, len(entries)*items)
	for _, entry := range entries {
		for j := range items {
			cell := entry*items + j
			spread, _ := e.Spread(j, forecasts[cell])
			if spread > 0 {
				misses = append(misses, (demand[entry][j]-forecasts[cell])/spread)
			}
		}
	}
	e.Scenarios = []*inventory.Scenarios{scenariosOf(misses)}
	return e
}

// scenariosOf returns equally likely values that stand for all of values, which it sorts.
func scenariosOf(values []float64) *inventory.Scenarios {
	if len(values) == 0 {
		return inventory.NewScenarios([]float64{0})
	}
	slices.Sort(values)
	picked := make([]float64, min(len(values), scenarioCount))
	for k := range picked {
		picked[k] = stat.Mean(values[k*len(values)/len(picked):(k+1)*len(values)/len(picked)], nil)
	}
	slices.Sort(picked) // means of equal values can differ by rounding
	return inventory.NewScenarios(picked)
}
