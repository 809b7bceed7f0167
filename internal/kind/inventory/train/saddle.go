package train

import (
	"math"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// lagrangian is the inventory problem in a design's outputs, as learn.Constrained wants it. It is only read.
type lagrangian struct {
	*forecaster
	// costUnit is the usual length of the cost's gradient, and rowUnits that of each limit's.
	costUnit float64
	rowUnits []float64
}

func (f *forecaster) newLagrangian() *lagrangian {
	d := f.design
	c := f.Catalog
	count := float64(len(f.examples))
	l := &lagrangian{forecaster: f, rowUnits: make([]float64, len(c.Limits))}
	for _, entry := range f.examples {
		for j, demand := range f.demand[entry] {
			scale := d.scales[entry*f.Items()+j]
			_, slope := c.ItemCost(j, f.constant[j]-demand)
			l.costUnit += slope * slope * scale * scale / count
			for _, use := range c.Items[j].Uses {
				l.rowUnits[use.Limit] += use.Amount * use.Amount * scale * scale / count
			}
		}
	}
	l.costUnit = math.Sqrt(l.costUnit)
	if l.costUnit == 0 {
		l.costUnit = 1
	}
	for i, square := range l.rowUnits {
		l.rowUnits[i] = math.Sqrt(square)
	}
	return l
}

func (l *lagrangian) Counts() (inequalities, equalities int) { return len(l.rowUnits), 0 }

// order returns the order that item j's output asks for.
func (l *lagrangian) order(y []float64, example, j int) float64 {
	cell := example*len(y) + j
	return l.design.centers[cell] + l.design.scales[cell]*y[j] - l.bounds[example].Stock[j]
}

// Cost gives an order no credit for what it asks above its maximum, so an item's own bounds need no multipliers.
func (l *lagrangian) Cost(gradient, y []float64, example int) (total float64) {
	bounds := l.bounds[example]
	for j, demand := range l.demand[example] {
		order := l.order(y, example, j)
		cost, slope := l.Catalog.ItemCost(j, bounds.Stock[j]+min(order, bounds.Max[j])-demand)
		if order > bounds.Max[j] {
			slope = math.Abs(slope)
			cost += slope * (order - bounds.Max[j])
		}
		total += cost
		gradient[j] = slope * l.design.scales[example*len(y)+j] / l.costUnit
	}
	return total / l.costUnit
}

// Constraints counts an order below its minimum as that minimum, since it frees nothing for the others.
func (l *lagrangian) Constraints(values, y []float64, example int) {
	bounds := l.bounds[example]
	for i := range values {
		limit, used := &l.Catalog.Limits[i], 0.0
		for k, j := range limit.Items {
			used += limit.Amounts[k] * max(bounds.Min[j], l.order(y, example, j))
		}
		values[i] = (used - bounds.Capacity[i]) / l.rowUnits[i]
	}
}

func (l *lagrangian) AddConstraintGradients(gradient, weights, y []float64, example int) {
	for i, weight := range weights {
		if weight == 0 {
			continue
		}
		limit := &l.Catalog.Limits[i]
		for k, j := range limit.Items {
			if l.order(y, example, j) > l.bounds[example].Min[j] {
				gradient[j] += weight / l.rowUnits[i] * limit.Amounts[k] * l.design.scales[example*len(y)+j]
			}
		}
	}
}

// constantStart returns the best constant order or, where items share an output, each item's recent level.
func (f *forecaster) constantStart() *ensemble {
	d := f.design
	fits := make([]*network.Network, f.folds+1)
	for k := range fits {
		fits[k] = network.New(d.shape.Inputs, 0, d.shape.Outputs, network.ReLU, false)
		if f.Dated() {
			continue
		}
		levels := f.constant
		if k < f.folds {
			train, _ := f.fold(k)
			levels = f.bestConstant(train)
		}
		for j, level := range levels {
			fits[k].OutputBias[j] = float32((level - d.centers[j]) / d.scales[j])
		}
	}
	return exactEnsemble(fits)
}

// scoreBy returns the config with a Score that prices the orders which its outputs lead to, and that scorer.
func (f *forecaster) scoreBy(config learn.FitConfig, errors *inventory.Errors) (learn.FitConfig, *scorer, error) {
	j, err := f.newScorer(errors)
	config.Score = func(y []float64, example int) (float64, error) {
		return j.cost(f.design.restore(j.prediction, y, example), example)
	}
	return config, j, err
}

func (f *forecaster) trySaddle(run learn.Run) (learn.Trial, error) {
	return f.tryConstrained(run, f.settings(saddleSettings), func(run learn.Run, config learn.FitConfig, problem learn.Constrained) (learn.Result, error) {
		saddle, err := learn.DescendAscend(run, config, problem)
		return saddle.Result, err
	})
}

func (f *forecaster) tryPrimalDual(run learn.Run) (learn.Trial, error) {
	return f.tryConstrained(run, learn.PrimalDualSettings().With(f.Problem.Train), func(run learn.Run, config learn.FitConfig, problem learn.Constrained) (learn.Result, error) {
		return learn.PrimalDual(run, config, f.design.features, problem)
	})
}

func (f *forecaster) tryConstrained(run learn.Run, settings learn.Settings, method func(learn.Run, learn.FitConfig, learn.Constrained) (learn.Result, error)) (learn.Trial, error) {
	problem := f.newLagrangian()
	e, err := f.teach(run, f.constantStart(), settings, func(run learn.Run, config learn.FitConfig) (learn.Result, error) {
		config, _, err := f.scoreBy(config, nil)
		if err != nil {
			return learn.Result{}, err
		}
		return method(run, config, problem)
	})
	if err != nil {
		return learn.Trial{}, err
	}
	return f.trial(e, e.cost, nil)
}
