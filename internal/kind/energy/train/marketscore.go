package train

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/earnings"
	"github.com/edgerule/edgerule/internal/train"
)

// marketEvaluation holds a rule against an idle battery, yesterday's prices and foresight.
type marketEvaluation struct {
	*evaluation
	yesterday policy
}

func (e *evaluation) onMarket(history *series.History, span train.Span, warn warner) (*train.Result, error) {
	if err := e.layOutMarket(history, span); err != nil {
		return nil, err
	}
	if err := e.runModels(history, span); err != nil {
		return nil, err
	}
	m := &marketEvaluation{evaluation: e}
	if err := m.runBaselines(history); err != nil {
		return nil, err
	}
	e.policies = []*policy{&e.rule, &e.reference, &m.yesterday, &e.foresight}
	for _, p := range e.policies {
		e.settleMarket(p)
	}
	e.warn(warn)
	return m.marketResult(), nil
}

func (e *marketEvaluation) runBaselines(history *series.History) error {
	e.reference = policy{key: "idle", name: "idle", slots: e.carryOut(nil, make([]float64, len(e.prices)))}
	e.yesterday = policy{key: "yesterday", name: "yesterday's prices"}
	e.foresight = policy{key: "foresight", name: "foresight"}
	var yesterdayErr, foresightErr error
	low, high := e.Battery.EndLevels()
	e.yesterday.slots, yesterdayErr = e.solveAt(e.latestKnownPrices(history), 1, low, high)
	window, low, high := e.foresightReach()
	e.foresight.slots, foresightErr = e.solveAt(e.prices, window, low, high)
	return cmp.Or(yesterdayErr, foresightErr)
}

// latestKnownPrices returns each slot's price a day earlier, or two where that was not known at the planning time.
func (e *marketEvaluation) latestKnownPrices(history *series.History) []float64 {
	var prices []float64
	for _, d := range e.days {
		var earlier [2][]float64
		view := history.AsOf(e.Schedule.Period(d.start).AsOf)
		for back := range earlier {
			edges := slices.Clone(e.edges[d.first : d.past+1])
			for t := range edges {
				edges[t] -= int64(back+1) * 24 * 3600
			}
			earlier[back] = e.perMWh(view.Points(battery.PriceSeries, edges[0], edges[len(edges)-1]), edges)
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

// solveAt returns the cheapest plans at prices, each seeing window days ahead and ending between two levels.
func (e *evaluation) solveAt(prices []float64, window int, low, high float64) ([]battery.Slot, error) {
	horizon := battery.NewHorizon(&e.Battery)
	return e.solveDays(window, func(first, past int, state battery.State) *battery.Horizon {
		edges := e.edges[first : past+1]
		expected := slices.Clone(prices[first:past])
		horizon.Reset(edges, state)
		horizon.CapDays(edges, e.Zone(), 0)
		horizon.SetEnd(low, high)
		horizon.HoldWithoutPrices(expected)
		horizon.SetPrices(expected, 0)
		return horizon
	})
}

func (e *marketEvaluation) marketResult() *train.Result {
	s := e.summary()
	var findings []string
	if s.GapPerDay > 1e-9*math.Abs(s.Policies[e.rule.key].CostPerDay) || e.pricesArePublished() {
		findings = append(findings, fmt.Sprintf("gap between the plans and their bound: %.3f %s", s.GapPerDay, e.costUnit()))
	}
	return e.result(s, findings, e.marketStatement)
}

func (e *marketEvaluation) marketStatement() earnings.Statement {
	s := e.statement("Foresight knows the actual prices beforehand: what it earns is what was possible.")
	s.PriceUnit = e.Series[battery.PriceSeries].Unit
	s.Baselines = []earnings.Run{e.run(&e.yesterday, "Yesterday's prices is the best plan for the latest day of prices that was known.")}
	return s
}
