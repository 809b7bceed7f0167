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

// mixPlans searches for all multipliers at once, by Dantzig-Wolfe decomposition. Its work grows with
// the sum over the budgets, where nested searches grow with the product. It is exact only for linear
// costs, and returns false if rounding errors stop it.
func (c *Chain) mixPlans(result *plan) bool {
	s := &c.search
	n := len(c.Links)
	s.mixed = resized(s.mixed, chaindp.MixSlots*n)
	copy(s.mixed, s.feasible.changes)
	s.mix.Reset(s.feasible.cost, c.excess(&s.feasible))
	s.multipliers = [maxBudgets]float64{}
	for range maxMixRounds {
		c.solveWithMultipliers(result)
		size := math.Abs(result.cost) + floats.Dot(s.multipliers[:], result.used[:])
		slot, improves := s.mix.Add(result.cost, c.excess(result), costTolerance*size)
		if improves {
			copy(s.mixed[slot*n:], result.changes)
		}
		last := s.multipliers
		s.multipliers = s.mix.Multipliers()
		floats.Scale(1/c.scale, s.multipliers[:])
		switch {
		case !(floats.Max(s.multipliers[:]) <= 1e3*s.steepest):
			return false
		case s.multipliers == last:
			return c.takeMix(result, size)
		}
	}
	return false
}

// excess returns how far a plan exceeds each budget, as a share of the levels' size.
func (c *Chain) excess(p *plan) (excess [maxBudgets]float64) {
	for k, b := range c.Budgets {
		most := 4 * c.scale * float64(len(c.Links)) // more than any plan can use
		excess[k] = (p.used[k] - min(b.MaxDecrease, most)) / c.scale
	}
	return excess
}

// takeMix replaces result, the plan at the last multipliers, with the mix. It reports whether the mix
// meets the budgets and reaches the lower bound that those multipliers give.
func (c *Chain) takeMix(result *plan, size float64) bool {
	s := &c.search
	n := len(c.Links)
	least := result.cost
	for k, excess := range c.excess(result) {
		least += s.multipliers[k] * excess * c.scale
	}
	clear(result.changes)
	for slot, weight := range s.mix.Weights {
		floats.AddScaled(result.changes, weight, s.mixed[slot*n:(slot+1)*n])
	}
	c.settle(result)
	return c.fits(result.changes) && s.mix.Cost()-least <= 10*costTolerance*size
}
