package projector

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

// maxMixRounds bounds mixPlans, which takes about ten rounds for each budget that binds.
const maxMixRounds = 120

// meetAllBudgets finds the best plan that keeps every budget.
func (c *Chain) meetAllBudgets(result *plan) {
	if len(c.Budgets) == 1 || !c.linear() || !c.mixPlans(result) {
		c.meetBudgets(0, result)
	}
}

func (c *Chain) linear() bool {
	for t := range c.Links {
		for _, p := range c.Links[t].Pieces {
			if p.Curvature != 0 {
				return false
			}
		}
		if c.Links[t].LevelCurvature != 0 {
			return false
		}
	}
	return c.task == minimizing
}

// mixPlans searches for all the tolls at once, so that the budgets' work adds up
// where that of nested searches multiplies. It ends exactly only on linear
// costs, and reports false if rounding got in its way.
func (c *Chain) mixPlans(result *plan) bool {
	s, n := &c.search, len(c.Links)
	s.mixed = resized(s.mixed, chaindp.MixSlots*n)
	copy(s.mixed, s.anchor.changes)
	s.mix.Reset(s.anchor.cost, c.excess(&s.anchor))
	s.tolls = [maxBudgets]float64{}
	for range maxMixRounds {
		c.solveWithTolls(result)
		size := math.Abs(result.cost) + floats.Dot(s.tolls[:], result.used[:])
		slot, improves := s.mix.Add(result.cost, c.excess(result), costTolerance*size)
		if improves {
			copy(s.mixed[slot*n:], result.changes)
		}
		last := s.tolls
		s.tolls = s.mix.Tolls()
		floats.Scale(1/c.scale, s.tolls[:])
		switch {
		case !(floats.Max(s.tolls[:]) <= 1e3*s.steepest):
			return false
		case s.tolls == last:
			return c.takeMix(result, size)
		}
	}
	return false
}

// excess returns by what share of the levels' size a plan overdraws each budget.
func (c *Chain) excess(p *plan) (excess [maxBudgets]float64) {
	for k, b := range c.Budgets {
		most := 4 * c.scale * float64(len(c.Links)) // more than any plan can use
		excess[k] = (p.used[k] - min(b.MaxDecrease, most)) / c.scale
	}
	return excess
}

// takeMix replaces the plan at the last tolls by the mix, and reports whether
// that keeps the budgets and was as cheap as those tolls prove possible.
func (c *Chain) takeMix(result *plan, size float64) bool {
	s, n := &c.search, len(c.Links)
	least := result.cost
	for k, excess := range c.excess(result) {
		least += s.tolls[k] * excess * c.scale
	}
	clear(result.changes)
	for slot, weight := range s.mix.Weights {
		floats.AddScaled(result.changes, weight, s.mixed[slot*n:(slot+1)*n])
	}
	c.settle(result)
	return c.fits(result.changes) && s.mix.Cost()-least <= 10*costTolerance*size
}
