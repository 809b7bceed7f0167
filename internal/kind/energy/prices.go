package energy

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// pricePlanner is the decoder "solve": the plan is the cheapest at the prices
// that are known, and at the predicted ones for the rest. With no prediction it
// plans as far as prices are published.
type pricePlanner struct {
	*planner
	cells []series.Point
}

func (p *pricePlanner) Extend(plan *battery.Plan, period battery.Period, predicted []float64, view series.View, measured battery.State) error {
	state, err := p.begin(plan, period, predicted, view, measured)
	if err != nil {
		return err
	}
	zone := view.Moment().Location()
	// A plan that was fixed at plan_at ignores later prices, unless it had neither a price nor a forecast then.
	planned := view.Earlier(period.AsOf)
	if p.schedule.PlanAt != "" && (len(predicted) > 0 || p.edges[0] < planned.PublishedUntil(battery.PriceSeries).Unix() || p.kept > 0) {
		view = planned
	}
	unknown := view.Read(p.prices, battery.PriceSeries, p.edges)
	reason := "the cheapest plan at the published prices"
	if unknown > 0 && len(predicted) > 0 {
		p.fillFromPrediction(predicted)
		reason = "the cheapest plan at the forecast prices"
	} else if unknown > 0 {
		if err := p.endWithPrices(plan, view); err != nil {
			return err
		}
	}
	p.setLimits(state, zone)
	for t := range p.prices {
		p.prices[t] *= p.unit.PerMWh
	}
	p.horizon.HoldWithoutPrices(p.prices)
	p.horizon.SetPrices(p.prices, 0)
	if state.Committed {
		p.fixFirstChange(p.battery.Change(state.CommittedW, p.horizon.Hours[0]), state)
	}
	relaxed := p.horizon.Relax()
	optimum, err := p.horizon.Minimize(p.changes)
	if err != nil {
		return err
	}
	copy(p.wanted, p.changes)
	p.finish(plan, state, zone)
	plan.Priced = true
	plan.Gap += optimum.Cost - optimum.Bound
	p.explain(plan, measured.SocPercent, relaxed, reason)
	return nil
}

// missHalfLife is how slowly the forecast's error on the last known price fades. Without
// it the plan would trade on the jump between the known prices and the forecast.
const missHalfLife = 6 * time.Hour

func (p *pricePlanner) fillFromPrediction(predicted []float64) {
	p.resample(p.wanted, predicted)
	miss := 0.0
	for t, price := range p.prices {
		if !math.IsNaN(price) {
			miss = price - p.wanted[t]
			continue
		}
		if miss != 0 {
			miss *= math.Exp2(-float64(p.edges[t+1]-p.edges[t]) / missHalfLife.Seconds())
		}
		p.prices[t] = p.wanted[t] + miss
	}
}

// resample writes the predicted price of each slot.
func (p *pricePlanner) resample(slots, predicted []float64) {
	if series.SameBits(p.cellEdges, p.edges) {
		copy(slots, predicted)
		return
	}
	p.cells = p.cells[:0]
	for i, price := range predicted {
		if p.cellEdges[i+1] > p.cellEdges[i] {
			p.cells = append(p.cells, series.Point{Start: p.cellEdges[i], End: p.cellEdges[i+1], Value: price})
		}
	}
	series.Resample(slots, p.cells, p.edges)
}

// endWithPrices drops the slots after the last published price, and notes any price that is due and missing.
func (p *pricePlanner) endWithPrices(plan *battery.Plan, view series.View) error {
	if math.IsNaN(p.prices[0]) {
		return &recipe.MissingError{Series: []string{battery.PriceSeries}}
	}
	firstUnknown := slices.IndexFunc(p.prices, math.IsNaN)
	if p.kept == 0 && p.edges[firstUnknown] < view.PublishedUntil(battery.PriceSeries).Unix() {
		plan.Lacks = append(plan.Lacks, battery.PriceSeries)
	}
	slots := len(p.prices)
	for math.IsNaN(p.prices[slots-1]) {
		slots--
	}
	p.setEdges(p.edges[:slots+1])
	return nil
}
