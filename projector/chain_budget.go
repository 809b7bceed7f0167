package projector

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

const (
	maxBudgets = chaindp.Limits
	// maxTrials bounds the search for one multiplier, which takes about ten.
	maxTrials = 60
	// maxSolves bounds the nested searches together. After it, they blend the plans found so far.
	maxSolves = 4000
	// costTolerance is the relative difference below which two costs are equal.
	costTolerance = 1e-13
)

// A plan is a set of changes that meets all bounds, except perhaps the budgets.
type plan struct {
	changes []float64
	cost    float64
	used    [maxBudgets]float64
}

func (p *plan) set(q *plan) {
	p.changes = append(p.changes[:0], q.changes...)
	p.cost = q.cost
	p.used = q.used
}

// A multiplierSearch meets the budgets by charging a Lagrange multiplier for each unit of decrease.
type multiplierSearch struct {
	multipliers     [maxBudgets]float64
	over, under     [maxBudgets]plan            // the closest plans on either side of each budget
	brackets        [maxBudgets]multiplierRange // their multipliers
	feasible        plan                        // keeps every budget
	best, candidate plan
	bound           float64
	steepest        float64 // about the largest marginal cost
	ceilings        []float64
	solves          int
	mix             chaindp.Mix
	mixed           []float64 // the changes of the mix's plans, by slot
}

type multiplierRange struct{ low, high float64 }

func (r multiplierRange) holds(multiplier float64) bool {
	return multiplier > r.low && multiplier < r.high
}

func (c *Chain) checkBudgets() error {
	if len(c.Budgets) > maxBudgets {
		return fmt.Errorf("projector: the chain has %d budgets, and the most is %d", len(c.Budgets), maxBudgets)
	}
	from := 0
	for k, b := range c.Budgets {
		if b.From < from || b.To < b.From || b.To > len(c.Links) {
			return fmt.Errorf("projector: budget %d covers links [%d:%d], which is not within [%d:%d]", k, b.From, b.To, from, len(c.Links))
		}
		if math.IsNaN(b.MaxDecrease) {
			return fmt.Errorf("projector: budget %d is NaN", k)
		}
		from = b.To
	}
	return nil
}

func (c *Chain) budgetSlack(b Budget) float64 {
	return reachTolerance * max(c.scale, chaindp.Clamp(b.MaxDecrease, 0, chainLimit))
}

func decrease(changes []float64) float64 {
	sum := 0.0
	for _, change := range changes {
		if change < 0 {
			sum -= change
		}
	}
	return sum
}

func (c *Chain) measure(p *plan) {
	p.cost = c.cost(p.changes)
	for k, b := range c.Budgets {
		p.used[k] = decrease(p.changes[b.From:b.To])
	}
}

// solveWithBudgets writes the solution, starting from search.feasible, and returns its optimality gap.
func (c *Chain) solveWithBudgets() float64 {
	s := &c.search
	c.measure(&s.feasible)
	s.best.set(&s.feasible)
	s.bound = math.Inf(-1)
	s.steepest = c.steepest()
	s.brackets = [maxBudgets]multiplierRange{}
	s.solves = 0
	c.meetAllBudgets(&s.best)
	bound := s.bound
	if s.best.cost-bound > costTolerance*math.Abs(bound) && c.fixDirections(s.best.changes) {
		// Blending is optimal only for convex costs, so repeat it on convex ones.
		s.feasible.set(&s.best)
		s.candidate.set(&s.best)
		c.meetAllBudgets(&s.candidate)
		if s.candidate.cost < s.best.cost {
			s.best.set(&s.candidate)
		}
		c.directions = c.directions[:0]
	}
	copy(c.solution, s.best.changes)
	return max(0, s.best.cost-bound)
}

// fixDirections confines each change to the convex part of its cost where it
// lies now. It reports false if the costs are convex anyway.
func (c *Chain) fixDirections(changes []float64) bool {
	c.search.multipliers = [maxBudgets]float64{}
	c.loadCosts()
	if c.solver.Costs.Convex() {
		return false
	}
	c.solver.Costs.Restrict(changes)
	for t := range changes {
		from, to := c.solver.Costs.Range(t)
		c.directions = append(c.directions, [2]float64{from, to})
	}
	return true
}

// meetBudgets finds the best plan that meets budgets k and later, with the multipliers of the earlier
// ones fixed.
func (c *Chain) meetBudgets(k int, result *plan) {
	s := &c.search
	if k == len(c.Budgets) {
		c.solveWithMultipliers(result)
		return
	}
	s.multipliers[k] = 0
	c.meetBudgets(k+1, result)
	b := c.Budgets[k]
	if result.used[k] > b.MaxDecrease+c.budgetSlack(b) {
		c.findMultiplier(k, result)
	}
}

// findMultiplier turns a plan that exceeds budget k into the best one that uses it exactly. That is
// the plan at the right multiplier, or a blend of two plans that tie there.
func (c *Chain) findMultiplier(k int, result *plan) {
	s := &c.search
	limit := c.Budgets[k].MaxDecrease
	slack := c.budgetSlack(c.Budgets[k])
	over := &s.over[k]
	under := &s.under[k]
	over.set(result)
	under.set(&s.feasible)
	// The last search for this multiplier, under other multipliers, probably ended nearby.
	hints := s.brackets[k]
	bracket := &s.brackets[k]
	*bracket = multiplierRange{0, math.Inf(1)}
	lastMultiplier := 0.0
	lastUsed := result.used[k]
	secant := math.NaN()
	for trial := range maxTrials {
		multiplier, breakEven := s.nextMultiplier(k, hints, secant, trial)
		if !bracket.holds(multiplier) || s.solves > maxSolves {
			break
		}
		s.multipliers[k] = multiplier
		c.meetBudgets(k+1, result)
		used := result.used[k]
		if math.Abs(used-limit) <= slack {
			bracket.low = multiplier
			return
		}
		gain := s.lagrangian(over, k+1) - s.lagrangian(result, k+1)
		repeated := used >= over.used[k]-slack || used <= under.used[k]+slack
		if breakEven && repeated && gain <= costTolerance*(math.Abs(result.cost)+multiplier*over.used[k]) {
			break
		}
		if used > limit {
			over.set(result)
			bracket.low = multiplier
		} else {
			under.set(result)
			bracket.high = multiplier
		}
		secant = multiplier + (limit-used)*((multiplier-lastMultiplier)/(used-lastUsed))
		lastMultiplier = multiplier
		lastUsed = used
	}
	c.blend(result, under, over, (limit-under.used[k])/(over.used[k]-under.used[k]))
}

// nextMultiplier picks the multiplier to try. A secant step works where the decrease changes
// smoothly. Where it jumps, the break-even multiplier finds the jump: at that value the plans at
// both ends of the bracket cost the same.
func (s *multiplierSearch) nextMultiplier(k int, hints multiplierRange, secant float64, trial int) (multiplier float64, breakEven bool) {
	bracket := s.brackets[k]
	over := &s.over[k]
	under := &s.under[k]
	switch {
	case bracket.holds(hints.low):
		return hints.low, false
	case bracket.holds(hints.high):
		return hints.high, false
	case bracket.holds(secant) && trial%3 != 2:
		multiplier = secant
	default:
		multiplier = (s.lagrangian(under, k) - s.lagrangian(over, k)) / (over.used[k] - under.used[k])
		breakEven = true
	}
	// A needlessly large multiplier would drown the costs in rounding.
	most := max(s.steepest, 8*bracket.low)
	if multiplier > most {
		return most, false
	}
	return multiplier, breakEven
}

// lagrangian returns a plan's cost plus the multipliers' charges for the first few budgets.
func (s *multiplierSearch) lagrangian(p *plan, budgets int) float64 {
	sum := p.cost
	for k, multiplier := range s.multipliers[:budgets] {
		sum += multiplier * p.used[k]
	}
	return sum
}

func (c *Chain) solveWithMultipliers(result *plan) {
	s := &c.search
	s.solves++
	gap := c.solveRelaxed(result.changes)
	c.measure(result)
	bound := result.cost - gap
	for k, b := range c.Budgets {
		if s.multipliers[k] != 0 {
			bound += s.multipliers[k] * (result.used[k] - b.MaxDecrease)
		}
	}
	if bound > s.bound {
		s.bound = bound
	}
}

// blend writes the plan that lies a share of the way from one to another.
func (c *Chain) blend(result, from, to *plan, share float64) {
	share = chaindp.Clamp(share, 0, 1)
	for t, change := range from.changes {
		result.changes[t] = change + share*(to.changes[t]-change)
	}
	c.settle(result)
}

// settle removes rounding errors from a blend of plans, and measures it.
func (c *Chain) settle(p *plan) {
	level := c.Start
	for t, change := range p.changes {
		step := &c.solver.Steps[t]
		carried := step.Retention * level
		p.changes[t] = step.Settle(carried, change)
		level = carried + p.changes[t]
	}
	c.measure(p)
}
