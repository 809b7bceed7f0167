package battery

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/storage"
	"github.com/edgerule/edgerule/problem"
)

func (e *evaluation) runBaselines(history *series.History) error {
	e.idle = policy{key: "idle", name: "idle", slots: e.carryOut(nil, make([]float64, len(e.prices)))}
	e.yesterday = policy{key: "yesterday", name: "yesterday's prices"}
	e.foresight = policy{key: "foresight", name: "foresight"}
	low, high := e.Battery.EndLevels()
	var yesterdayErr, foresightErr error
	e.yesterday.slots, yesterdayErr = e.solveDays(e.latestKnownPrices(history), 1, low, high)

	window := 1
	if low < high || e.Schedule.Rolling || e.Schedule.HorizonHours > 24 {
		// The rule may carry energy from day to day, so foresight must see as far, and may end where the rule did.
		last := e.levelBefore(e.rule.slots, len(e.prices))
		if window, low, high = len(e.days), min(low, last), max(high, last); e.Battery.MaxCyclesPerDay != nil {
			window = storage.MaxCappedDays
		}
	}
	e.foresight.slots, foresightErr = e.solveDays(e.prices, window, low, high)
	return cmp.Or(yesterdayErr, foresightErr)
}

// latestKnownPrices returns each slot's price a day earlier, or two where that was not known at the planning time.
func (e *evaluation) latestKnownPrices(history *series.History) []float64 {
	var prices []float64
	for _, d := range e.days {
		var earlier [2][]float64
		view := history.AsOf(e.Schedule.Period(d.start).AsOf)
		for back := range earlier {
			edges := slices.Clone(e.edges[d.first : d.past+1])
			for t := range edges {
				edges[t] -= int64(back+1) * 24 * 3600
			}
			earlier[back] = e.perMWh(view.Points(storage.PriceSeries, edges[0], edges[len(edges)-1]), edges)
		}
		for t, price := range earlier[0] {
			if math.IsNaN(price) {
				price = earlier[1][t]
			}
			prices = append(prices, price)
		}
	}
	return prices
}

// solveDays carries out the cheapest plans at prices, each seeing window days ahead and ending between two levels.
func (e *evaluation) solveDays(prices []float64, window int, low, high float64) ([]problem.Slot, error) {
	var slots []problem.Slot
	horizon, state := storage.NewHorizon(&e.Battery), e.startState()
	for i, d := range e.days {
		past := e.days[min(i+window, len(e.days))-1].past
		edges, expected := e.edges[d.first:past+1], slices.Clone(prices[d.first:past])
		state.SocPercent = 100 * e.levelBefore(slots, d.first)
		horizon.Reset(edges, state)
		horizon.CapDays(edges, e.Zone(), 0)
		horizon.SetEnd(low, high)
		horizon.HoldWithoutPrices(expected)
		horizon.SetPrices(expected, 0)
		horizon.Relax()
		changes := make([]float64, len(expected))
		if _, err := horizon.Minimize(changes); err != nil {
			return nil, err
		}
		if past == len(prices) {
			return e.carryOut(slots, changes), nil
		}
		slots = e.carryOut(slots, changes[:d.past-d.first])
	}
	return slots, nil
}

// carryOut appends the slots that changes make.
func (e *evaluation) carryOut(slots []problem.Slot, changes []float64) []problem.Slot {
	for _, change := range changes {
		t := len(slots)
		slot := problem.Slot{Start: time.Unix(e.edges[t], 0).In(e.Zone()), Duration: time.Duration(e.edges[t+1]-e.edges[t]) * time.Second}
		slot.PowerW = e.Battery.PowerW(change, slot.Duration.Hours())
		slot.SocPercent = e.Battery.SocAfter(100*e.levelBefore(slots, t), slot.PowerW, slot.Duration)
		slots = append(slots, slot)
	}
	return slots
}
