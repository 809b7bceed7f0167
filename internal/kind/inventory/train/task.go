package train

import (
	"math"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// firstSmoothing is the width, in outputs, over which a linear cost's kink is rounded at the start of training.
const firstSmoothing = 0.3

// tryThroughSolve goes on from the best forecast, on the cost of the orders that its solve gives.
func (f *forecaster) tryThroughSolve(run learn.Run) (learn.Trial, error) {
	start, err := f.best(run, f.forecasts()...)
	if err != nil {
		return learn.Trial{}, err
	}
	e, err := f.teachTask(run, start.ensemble, start.errors)
	switch {
	case err != nil:
		return learn.Trial{}, err
	case e.idle:
		return f.trial(start.ensemble, start.cost, start.errors)
	}
	return f.trial(e, e.cost, start.errors)
}

// tryThroughProjection is the paper's OptNet baseline. It starts from the best
// forecast, raised or lowered by as much as that one's orders are on average.
func (f *forecaster) tryThroughProjection(run learn.Run) (learn.Trial, error) {
	start, err := f.best(run, f.forecasts()...)
	if err != nil {
		return learn.Trial{}, err
	}
	d, items := f.design, f.Items()
	predictions := make([]float64, f.cells())
	orders := make([]float64, items)
	d.predict(predictions, start.members[0], f.examples)
	solution := inventory.NewSolution(f.Catalog, start.errors)
	margins := make([]float64, d.shape.Outputs)
	scales := make([]float64, d.shape.Outputs)
	for _, entry := range f.examples {
		if err := solution.Order(orders, predictions[entry*items:][:items], f.bounds[entry]); err != nil {
			return learn.Trial{}, err
		}
		for j, order := range orders {
			margins[j%len(margins)] += f.bounds[entry].Stock[j] + order - predictions[entry*items+j]
			scales[j%len(margins)] += d.scales[entry*items+j]
		}
	}
	offsets := make([]float32, len(margins))
	for j := range offsets {
		offsets[j] = float32(margins[j] / max(scales[j], 1e-12))
	}
	e, err := f.teachTask(run, start.shifted(offsets), nil)
	if err != nil {
		return learn.Trial{}, err
	}
	return f.trial(e, e.cost, nil)
}

func (f *forecaster) teachTask(run learn.Run, start *ensemble, errors *inventory.Errors) (*ensemble, error) {
	costUnit := f.newLagrangian().costUnit
	return f.teach(run, start, f.settings(taskSettings), func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		config, j, err := f.scoreBy(config, errors)
		if err != nil {
			return learn.Result{}, err
		}
		return learn.Descend(run, config, j.taskLoss(f.design, costUnit))
	})
}

// taskLoss returns the cost of an example's orders before they are packed, differentiated through the orderer.
func (j *scorer) taskLoss(d *design, costUnit float64) learn.Loss {
	s := j.study
	return func(gradient, y []float64, example int, progress float64) (total float64, err error) {
		bounds := s.bounds[example]
		scales := d.scales[example*len(y):][:len(y)]
		if err := j.orderer.Order(j.orders, d.restore(j.prediction, y, example), bounds); err != nil {
			return 0, err
		}
		for item, demand := range s.demand[example] {
			var cost float64
			cost, gradient[item] = smoothCost(s.Catalog, item, bounds.Stock[item]+j.orders[item]-demand, firstSmoothing*(1-progress)*scales[item])
			total += cost
		}
		j.orderer.Backward(gradient)
		for item, scale := range scales {
			gradient[item] *= scale / costUnit
		}
		return total / costUnit, nil
	}
}

// smoothCost is Catalog.ItemCost with a parabola in place of a linear cost's kink, from −width to width.
func smoothCost(c *inventory.Catalog, item int, excess, width float64) (cost, slope float64) {
	if c.Cost == inventory.Squared || math.Abs(excess) >= width {
		return c.ItemCost(item, excess)
	}
	shortage := c.Items[item].Shortage
	into := excess + width
	curvature := (shortage + c.Overage(item)) / (2 * width)
	return curvature*into*into/2 - shortage*excess, curvature*into - shortage
}
