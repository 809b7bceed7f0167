package inventory

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/projector"
)

// The decoders' names.
const (
	// Project takes the level to order up to for each item, and projects.
	Project = "project"
	// Solve takes a forecast of each item's demand, and solves over its scenarios.
	Solve = "solve"
	// Paths takes quantiles of each period's demand, and solves over the stock that they leave.
	Paths = "paths"
)

// Orderer turns a prediction into feasible orders. It serves one goroutine at a time, and allocates nothing.
type Orderer interface {
	// Order writes the orders, whatever prediction holds. They need not be whole packs yet.
	Order(orders, prediction []float64, bounds *OrderBounds) error
	// Pack turns the last Order's orders into whole packs that fit the bounds. Its result is valid until the next call.
	Pack(orders []float64, bounds *OrderBounds) Binds
}

// Binds says what held the orders back.
type Binds struct {
	// Limits says of each limit whether the orders filled it, or it refused a pack that would pay.
	Limits []bool
	// MinValues says of each supplier whether its order was raised or dropped for being worth too little.
	MinValues []bool
}

// Differentiable is an Orderer that a predictor can be trained through.
type Differentiable interface {
	Orderer
	// Backward turns a gradient in the last Order's orders into one in its prediction.
	Backward(gradient []float64)
}

// demandModel holds each item's demand distribution, by which packs are chosen.
type demandModel struct {
	catalog *Catalog
	demands []demand
	packer  packer
}

func newDemandModel(c *Catalog) demandModel {
	b := demandModel{catalog: c, demands: make([]demand, len(c.Items)), packer: newPacker(c)}
	for j := range b.demands {
		b.demands[j] = demand{scenarios: certain, shortage: c.Items[j].Shortage, overage: c.Overage(j), squared: c.Cost == Squared}
	}
	return b
}

func (b *demandModel) Pack(orders []float64, bounds *OrderBounds) Binds {
	b.packer.pack(orders, bounds, b.demands)
	return Binds{b.packer.binds, b.packer.belowMinValue}
}

// usable returns a predicted quantity, or 0 in place of NaN or an absurd one.
func usable(quantity float64) float64 {
	if math.Abs(quantity) <= Largest {
		return quantity
	}
	return 0
}

// projection is the Orderer named Project.
type projection struct {
	demandModel
	set          *projector.Polyhedron
	lower, upper []float64
}

// NewProjection returns the Orderer that takes levels, and finds the feasible orders nearest to what the stock lacks of them.
func NewProjection(c *Catalog) (Differentiable, error) {
	rows := projector.NewRows(len(c.Items))
	p := &projection{demandModel: newDemandModel(c)}
	for j := range c.Items {
		rows.Add([]int{j}, []float64{1})
		p.lower = append(p.lower, c.Items[j].Min)
		p.upper = append(p.upper, c.Items[j].Max)
	}
	for _, limit := range c.Limits {
		rows.Add(limit.Items, limit.Amounts)
		p.lower = append(p.lower, math.Inf(-1))
		p.upper = append(p.upper, limit.Capacity)
	}
	var err error
	p.set, err = projector.NewPolyhedron(rows, p.lower, p.upper)
	return p, err
}

func (p *projection) Order(orders, levels []float64, bounds *OrderBounds) error {
	n := len(orders)
	if !slices.Equal(p.lower[:n], bounds.Min) || !slices.Equal(p.upper[:n], bounds.Max) || !slices.Equal(p.upper[n:], bounds.Capacity) {
		copy(p.lower, bounds.Min)
		copy(p.upper, bounds.Max)
		copy(p.upper[n:], bounds.Capacity)
		if err := p.set.SetBounds(p.lower, p.upper); err != nil {
			return err
		}
	}
	for j, level := range levels {
		orders[j] = usable(level) - bounds.Stock[j]
		p.demands[j].mean = orders[j]
	}
	if err := p.set.Project(orders, orders); err != nil {
		return err
	}
	p.catalog.Trim(orders, bounds)
	return nil
}

func (p *projection) Backward(gradient []float64) { p.set.Derivative(gradient, gradient) }

// Errors says how far demand strays from a forecast f. Item j's is f + spread·scenario, with
//
//	spread = Scales[j]·(max(f, 0) + Floors[j])^Power
type Errors struct {
	Scales, Floors []float64
	Power          float64
	// Scenarios has one entry for all items, or one for each.
	Scenarios []*Scenarios
}

// Spread returns item j's spread at a forecast, and its derivative. A forecast of
// exactly 0 is for an item that no longer sells, which needs no safety stock.
func (e *Errors) Spread(j int, forecast float64) (spread, slope float64) {
	if forecast == 0 {
		return 0, 0
	}
	if e.Power == 0 {
		return e.Scales[j], 0
	}
	base := max(forecast, 0) + e.Floors[j]
	spread = e.Scales[j] * math.Pow(base, e.Power)
	if forecast > 0 {
		slope = e.Power * spread / base
	}
	return spread, slope
}

// Solution is the Orderer named Solve.
type Solution struct {
	demandModel
	solver *solver
	errors *Errors
	// widening is each spread's derivative in its forecast.
	widening []float64
}

// NewSolution returns the Orderer that takes forecasts, and finds the orders with
// the least expected cost. With nil errors the forecasts count as certain.
func NewSolution(c *Catalog, errors *Errors) *Solution {
	s := &Solution{demandModel: newDemandModel(c), errors: errors, widening: make([]float64, len(c.Items))}
	s.solver = newSolver(c, s.demands)
	for j := 0; errors != nil && j < len(s.demands); j++ {
		s.demands[j].scenarios = errors.Scenarios[j%len(errors.Scenarios)]
	}
	return s
}

// Order implements Orderer, and never fails.
func (s *Solution) Order(orders, forecasts []float64, bounds *OrderBounds) error {
	for j, forecast := range forecasts {
		forecast = usable(forecast)
		s.demands[j].mean = forecast - bounds.Stock[j]
		if s.errors != nil {
			s.demands[j].spread, s.widening[j] = s.errors.Spread(j, forecast)
		}
	}
	s.solver.solve(bounds)
	copy(orders, s.solver.orders)
	s.catalog.Trim(orders, bounds)
	return nil
}

// Backward implements Differentiable.
func (s *Solution) Backward(gradient []float64) {
	s.solver.backward(gradient)
	for j, widening := range s.widening {
		d := &s.demands[j]
		if widening != 0 && d.spread > 0 {
			margin := s.solver.orders[j] - d.mean
			if d.squared {
				margin += s.solver.give[j] * s.solver.unitPrice[j]
			}
			gradient[j] *= 1 + widening*margin/d.spread
		}
	}
}
