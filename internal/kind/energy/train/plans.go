package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/features"
)

// planner gives a fit its loss and its gradient. It plans one period by the hour, from the starting
// charge. Candidates are not compared by it, but by replay.
type planner struct {
	*periods
	horizon                   *battery.Horizon
	changes, prices, gradient []float64
}

func (p *periods) newPlanner() *planner {
	hours := p.Schedule.HorizonHours
	edges := make([]int64, hours+1)
	for t := range edges {
		edges[t] = int64(t) * 3600
	}
	horizon := battery.NewHorizon(&p.Battery)
	horizon.Reset(edges, p.startState())
	horizon.CapDays(edges, time.UTC, 0)
	horizon.Relax()
	return &planner{p, horizon, make([]float64, hours), make([]float64, p.scalers.Hours), make([]float64, hours)}
}

// actual returns a period's prices within the horizon.
func (p *planner) actual(period int) []float64 { return p.all[period].prices[:len(p.changes)] }

func (p *planner) dailyCost(period int) float64 {
	return p.horizon.Cost(p.changes, p.actual(period)) * 24 / float64(len(p.changes))
}

// solve plans at the prices that the outputs of features.HourPrices stand for.
func (p *planner) solve(outputs []float64, period int, smoothing float64) error {
	features.HourlyPrices(p.prices, outputs, p.all[period].centre, p.all[period].scale)
	limit := 1e6 * p.all[period].scale // keeps the solver finite until the trainer reports the divergence
	for t, price := range p.prices {
		p.prices[t] = min(max(price, p.all[period].centre-limit), p.all[period].centre+limit)
	}
	p.horizon.SetPrices(p.prices[:len(p.changes)], smoothing)
	_, err := p.horizon.Minimize(p.changes)
	return err
}

func (p *planner) scorePrices(outputs []float64, period int) (float64, error) {
	err := p.solve(outputs, period, 0)
	return p.dailyCost(period), err
}

// differences sets the changes that lead through levels.
func (p *planner) differences(levels []float64) {
	before := p.horizon.Start
	for t, level := range levels {
		p.changes[t] = level - p.horizon.Links[t].Retention*before
		before = level
	}
}

func (p *planner) scoreLevels(levels []float64, period int) (float64, error) {
	p.differences(levels)
	err := p.horizon.Project(p.changes, p.changes)
	return p.dailyCost(period), err
}

// costScale brings a period's cost to order one, whatever the battery's size and the prices' spread.
func (p *planner) costScale(period int) float64 {
	return p.all[period].scale * p.Battery.CapacityMWh()
}
