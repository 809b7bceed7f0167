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
)

// Orderer turns a prediction into feasible orders. It serves one goroutine at a time, and allocates nothing.
type Orderer interface {
	// Order writes the orders, whatever prediction holds. They need not be whole packs yet.
	Order(orders, prediction []float64, room *Room) error
	// Pack turns the last Order's orders into whole packs that fit the room. It says of each limit, until
	// the next call, whether it binds: the orders filled it, or it refused a pack that would pay.
	Pack(orders []float64, room *Room) (binds []bool)
	// Backward turns a gradient in the last Order's orders into one in its prediction.
	Backward(gradient []float64)
}

// believer is what the orderers share: a belief about each demand, by which packs are chosen.
type believer struct {
	catalog *Catalog
	demands []demand
	packer  packer
}

func newBeliever(c *Catalog) believer {
	b := believer{catalog: c, demands: make([]demand, len(c.Items)), packer: newPacker(c)}
	for j := range b.demands {
		b.demands[j] = demand{scenarios: certain, shortage: c.Items[j].Shortage, overage: c.Overage(j), squared: c.Cost == Squared}
	}
	return b
}

func (b *believer) Pack(orders []float64, room *Room) []bool {
	b.packer.pack(orders, room, b.demands)
	return b.packer.binds
}

// believable returns a predicted quantity, or 0 in place of NaN or an absurd one.
func believable(quantity float64) float64 {
	if math.Abs(quantity) <= Largest {
		return quantity
	}
	return 0
}

// projection is the Orderer named Project.
type projection struct {
	believer
	set          *projector.Polyhedron
	lower, upper []float64
}

// NewProjection returns the Orderer that takes levels, and finds the feasible orders nearest to what the stock lacks of them.
func NewProjection(c *Catalog) (Orderer, error) {
	rows := projector.NewRows(len(c.Items))
	p := &projection{believer: newBeliever(c)}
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

func (p *projection) Order(orders, levels []float64, room *Room) error {
	n := len(orders)
	if !slices.Equal(p.lower[:n], room.Min) || !slices.Equal(p.upper[:n], room.Max) || !slices.Equal(p.upper[n:], room.Capacity) {
		copy(p.lower, room.Min)
		copy(p.upper, room.Max)
		copy(p.upper[n:], room.Capacity)
		if err := p.set.SetBounds(p.lower, p.upper); err != nil {
			return err
		}
	}
	for j, level := range levels {
		orders[j] = believable(level) - room.Stock[j]
		p.demands[j].mean = orders[j]
	}
	if err := p.set.Project(orders, orders); err != nil {
		return err
	}
	p.catalog.Trim(orders, room)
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
	believer
	solver *solver
	errors *Errors
	// widening is each spread's derivative in its forecast.
	widening []float64
}

// NewSolution returns the Orderer that takes forecasts, and finds the orders with
// the least expected cost. With nil errors the forecasts count as certain.
func NewSolution(c *Catalog, errors *Errors) *Solution {
	s := &Solution{believer: newBeliever(c), errors: errors, widening: make([]float64, len(c.Items))}
	s.solver = newSolver(c, s.demands)
	for j := 0; errors != nil && j < len(s.demands); j++ {
		s.demands[j].scenarios = errors.Scenarios[j%len(errors.Scenarios)]
	}
	return s
}

// Order implements Orderer, and never fails.
func (s *Solution) Order(orders, forecasts []float64, room *Room) error {
	for j, forecast := range forecasts {
		forecast = believable(forecast)
		s.demands[j].mean = forecast - room.Stock[j]
		if s.errors != nil {
			s.demands[j].spread, s.widening[j] = s.errors.Spread(j, forecast)
		}
	}
	s.solver.solve(room)
	copy(orders, s.solver.orders)
	s.catalog.Trim(orders, room)
	return nil
}

// Backward implements Orderer.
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
