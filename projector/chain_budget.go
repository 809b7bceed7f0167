package projector

import (
	"fmt"
	"math"

	"github.com/edgerule/edgerule/projector/internal/chaindp"
)

const (
	maxBudgets = chaindp.Limits
	// maxTrials bounds the search for one toll, which takes about ten.
	maxTrials = 60
	// maxSolves bounds the nested searches together. Past it they blend what they have.
	maxSolves = 4000
	// costTolerance is the relative difference below which two costs are equal.
	costTolerance = 1e-13
)

// A plan is a set of changes within all bounds but perhaps the budgets.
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

// A tollSearch meets the budgets by charging a toll (a Lagrange multiplier)
// for each unit of decrease.
type tollSearch struct {
	tolls       [maxBudgets]float64
	over, under [maxBudgets]plan      // the closest plans on either side of each budget
	brackets    [maxBudgets]tollRange // their tolls
	anchor      plan                  // keeps every budget
	best, rival plan
	bound       float64
	steepest    float64 // about the largest marginal cost
	ceilings    []float64
	solves      int
	mix         chaindp.Mix
	mixed       []float64 // the changes of the mix's plans, by slot
}

type tollRange struct{ low, high float64 }

func (r tollRange) holds(toll float64) bool { return toll > r.low && toll < r.high }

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

// solveWithBudgets writes the solution, starting from the anchor, and returns its gap.
func (c *Chain) solveWithBudgets() float64 {
	s := &c.search
	c.measure(&s.anchor)
	s.best.set(&s.anchor)
	s.bound, s.steepest, s.brackets, s.solves = math.Inf(-1), c.steepest(), [maxBudgets]tollRange{}, 0
	c.meetAllBudgets(&s.best)
	bound := s.bound
	if s.best.cost-bound > costTolerance*math.Abs(bound) && c.fixDirections(s.best.changes) {
		// Blending is optimal only for convex costs, so repeat it on convex ones.
		s.anchor.set(&s.best)
		s.rival.set(&s.best)
		c.meetAllBudgets(&s.rival)
		if s.rival.cost < s.best.cost {
			s.best.set(&s.rival)
		}
		c.directions = c.directions[:0]
	}
	copy(c.solution, s.best.changes)
	return max(0, s.best.cost-bound)
}

// fixDirections confines each change to the convex part of its cost where it
// lies now. It reports false if the costs are convex anyway.
func (c *Chain) fixDirections(changes []float64) bool {
	c.search.tolls = [maxBudgets]float64{}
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

// meetBudgets finds the best plan that keeps budgets k and later, and pays the
// present tolls on the earlier ones.
func (c *Chain) meetBudgets(k int, result *plan) {
	s := &c.search
	if k == len(c.Budgets) {
		c.solveWithTolls(result)
		return
	}
	s.tolls[k] = 0
	c.meetBudgets(k+1, result)
	b := c.Budgets[k]
	if result.used[k] > b.MaxDecrease+c.budgetSlack(b) {
		c.findToll(k, result)
	}
}

// findToll turns a plan that overdraws budget k into the best that spends it
// exactly: the plan at the right toll, or a blend of two that tie there.
func (c *Chain) findToll(k int, result *plan) {
	s := &c.search
	limit := c.Budgets[k].MaxDecrease
	slack := c.budgetSlack(c.Budgets[k])
	over, under := &s.over[k], &s.under[k]
	over.set(result)
	under.set(&s.anchor)
	// The last search for this toll, under other tolls, probably ended nearby.
	hints, bracket := s.brackets[k], &s.brackets[k]
	*bracket = tollRange{0, math.Inf(1)}
	lastToll := 0.0
	lastUsed := result.used[k]
	secant := math.NaN()
	for trial := range maxTrials {
		toll, even := s.nextToll(k, hints, secant, trial)
		if !bracket.holds(toll) || s.solves > maxSolves {
			break
		}
		s.tolls[k] = toll
		c.meetBudgets(k+1, result)
		used := result.used[k]
		if math.Abs(used-limit) <= slack {
			bracket.low = toll
			return
		}
		gain := s.tolled(over, k+1) - s.tolled(result, k+1)
		repeated := used >= over.used[k]-slack || used <= under.used[k]+slack
		if even && repeated && gain <= costTolerance*(math.Abs(result.cost)+toll*over.used[k]) {
			break
		}
		if used > limit {
			over.set(result)
			bracket.low = toll
		} else {
			under.set(result)
			bracket.high = toll
		}
		secant = toll + (limit-used)*((toll-lastToll)/(used-lastUsed))
		lastToll, lastUsed = toll, used
	}
	c.blend(result, under, over, (limit-under.used[k])/(over.used[k]-under.used[k]))
}

// nextToll picks the toll to try. The even one, at which both ends of the
// bracket cost the same, finds a jump in the decrease; the secant, a slope.
func (s *tollSearch) nextToll(k int, hints tollRange, secant float64, trial int) (toll float64, even bool) {
	bracket := s.brackets[k]
	over := &s.over[k]
	under := &s.under[k]
	switch {
	case bracket.holds(hints.low):
		return hints.low, false
	case bracket.holds(hints.high):
		return hints.high, false
	case bracket.holds(secant) && trial%3 != 2:
		toll = secant
	default:
		toll = (s.tolled(under, k) - s.tolled(over, k)) / (over.used[k] - under.used[k])
		even = true
	}
	// A needlessly large toll would drown the costs in rounding.
	most := max(s.steepest, 8*bracket.low)
	if toll > most {
		return most, false
	}
	return toll, even
}

// tolled is a plan's cost with the tolls of the first few budgets.
func (s *tollSearch) tolled(p *plan, budgets int) float64 {
	sum := p.cost
	for k, toll := range s.tolls[:budgets] {
		sum += toll * p.used[k]
	}
	return sum
}

func (c *Chain) solveWithTolls(result *plan) {
	s := &c.search
	s.solves++
	gap := c.solveLoose(result.changes)
	c.measure(result)
	bound := result.cost - gap
	for k, b := range c.Budgets {
		if s.tolls[k] != 0 {
			bound += s.tolls[k] * (result.used[k] - b.MaxDecrease)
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

// settle takes the rounding out of a mean of plans, and measures it.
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
