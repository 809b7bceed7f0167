package train

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/train/backend"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// task trains the forecast further on the cost of the plans that it leads to.
func (f *forecaster) task(run learn.Run, data backend.Data, index int, train []int) (learn.Result, error) {
	share := 1.0
	if f.ensembles[index].Network == nil {
		share = 0.15
	}
	start, err := f.ensemble(run.Share(1-share), data, index, train)
	if err != nil {
		return start, err
	}
	settings := f.settings(len(train))
	settings.Epochs = max(1, settings.Epochs/3)
	settings.Rate *= 0.1
	settings.Decay = 0.05
	config := learn.FitConfig{Data: data, Rows: f.shape.Rows, Start: start.Network, Settings: settings, Train: train}
	return learn.Descend(run.Share(share), config, f.newPlanner().taskLoss)
}

// smoothing returns the curvature that makes full power dearer by a share of the
// period's price scale. Without any, a linear cost passes no gradient. The spec's own counts towards it.
func (p *planner) smoothing(period int, progress float64) float64 {
	const first, last = 1, 0.3
	powerMW := (p.Battery.ChargeKW + p.Battery.DischargeKW) / 2000
	return max(0, first*math.Pow(last/first, progress)*p.all[period].scale/powerMW-2*p.Battery.PowerPenalty)
}

// taskLoss is the smoothed cost, at the real prices, of the plan that is cheapest
// at the predicted ones. Its gradient goes back through the solve.
func (p *planner) taskLoss(gradient, outputs []float64, period int, progress float64) (float64, error) {
	loss, err := p.planCost(gradient, outputs, period, p.smoothing(period, progress))
	// Clip the gradient, so that one extreme day cannot undo the others.
	const largest = 2
	norm := floats.Norm(gradient, 2)
	if norm > largest {
		floats.Scale(largest/norm, gradient)
	}
	return loss, err
}

func (p *planner) planCost(gradient, outputs []float64, period int, smoothing float64) (float64, error) {
	if err := p.solve(outputs, period, smoothing); err != nil {
		return 0, err
	}
	h, actual := p.horizon, p.actual(period)
	cost := h.Cost(p.changes, actual)
	h.Gradient(p.gradient, p.changes)
	for t, change := range p.changes {
		grid := h.GridMWh(change)
		p.gradient[t] += (actual[t] - p.prices[t]) * grid
		cost += smoothing * grid * change * grid * change / 2
	}
	h.Derivative(p.gradient, p.gradient)

	clear(gradient)
	var level, byLevel float64
	for t, change := range p.changes {
		byPrice := -p.gradient[t] * h.GridMWh(change) * p.all[period].scale / p.costScale(period)
		gradient[2*t] = byPrice * math.Cosh(outputs[2*t])
		byLevel += byPrice
	}
	for t := range p.prices {
		level += outputs[2*t+1] / float64(len(p.prices))
	}
	for t := range p.prices {
		gradient[2*t+1] = byLevel * math.Cosh(level) / float64(len(p.prices))
	}
	return cost / p.costScale(period), nil
}
