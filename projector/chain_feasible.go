package projector

import "math"

// relaxBudgets raises the budgets as far as the level bounds require, and then the end target as far
// as the budgets require. Without budgets, the chain must already be feasible.
func (c *Chain) relaxBudgets(widened *Relaxation) {
	if c.tighten(c.HasEnd) != nil || c.findFeasible() || c.tighten(false) != nil {
		return
	}
	lowest := c.stayLow()
	for k := range c.Budgets {
		b := &c.Budgets[k]
		used := decrease(c.search.feasible.changes[b.From:b.To])
		widened.Budget = widened.Budget || used-b.MaxDecrease > reportTolerance*c.scale
		b.MaxDecrease = max(b.MaxDecrease, used)
	}
	// Without a margin, self-discharge would magnify the end's rounding into a
	// decrease that some early budget cannot pay.
	margin := reachTolerance / 8 * c.scale
	if c.HasEnd && lowest+margin > c.MaxEnd {
		widened.End = widened.End || lowest-c.MaxEnd > reportTolerance*c.scale
		c.MaxEnd = lowest + margin
	}
}

// findFeasible looks for changes that meet all the budgets, and reports whether there are any. It
// leaves them in search.feasible.
func (c *Chain) findFeasible() bool {
	s := &c.search
	n := len(c.Links)
	s.feasible.changes = resized(s.feasible.changes, n)
	s.ceilings = resized(s.ceilings, n)
	c.moveLeast(0, n, c.Start, math.Inf(1))
	if c.fits(s.feasible.changes) {
		return true
	}
	c.stayLow()
	return c.fits(s.feasible.changes)
}

func (c *Chain) fits(changes []float64) bool {
	for _, b := range c.Budgets {
		if decrease(changes[b.From:b.To]) > b.MaxDecrease+c.budgetSlack(b) {
			return false
		}
	}
	return true
}

// moveLeast writes to search.feasible the smallest changes on links [from:to] that lead from level to
// at most ceiling. It returns the final level.
func (c *Chain) moveLeast(from, to int, level, ceiling float64) float64 {
	steps := c.solver.Steps
	s := &c.search
	for t := to - 1; t >= from; t-- {
		step := &steps[t]
		s.ceilings[t] = max(min(ceiling, step.MaxLevel), step.MinLevel)
		_, ceiling = step.Entries(step.MinLevel, s.ceilings[t], math.Inf(-1), math.Inf(1))
	}
	for t := from; t < to; t++ {
		carried := steps[t].Retention * level
		s.feasible.changes[t] = steps[t].Settle(carried, min(0, s.ceilings[t]-carried))
		level = carried + s.feasible.changes[t]
	}
	return level
}

// stayLow writes to search.feasible the changes that end each budget's range at the lowest level that
// the budget allows, since that leaves the least to decrease later. It exceeds a budget only as far as
// it must, and returns the final level.
func (c *Chain) stayLow() float64 {
	level := c.Start
	t := 0
	for _, b := range c.Budgets {
		level = c.spend(b, c.descend(t, b.From, level))
		t = b.To
	}
	return c.descend(t, len(c.Links), level)
}

func (c *Chain) descend(from, to int, level float64) float64 {
	for t := from; t < to; t++ {
		step := &c.solver.Steps[t]
		change := step.Settle(step.Retention*level, math.Inf(-1))
		c.search.feasible.changes[t] = change
		level = step.Retention*level + change
	}
	return level
}

// spend finds by bisection the lowest level that a budget allows, and returns it.
func (c *Chain) spend(b Budget, level float64) float64 {
	if b.From == b.To {
		return level
	}
	changes := c.search.feasible.changes[b.From:b.To]
	low := c.solver.Steps[b.To-1].MinLevel
	high := c.moveLeast(b.From, b.To, level, math.Inf(1))
	allowed := max(b.MaxDecrease, decrease(changes)) + c.budgetSlack(b)/16
	for range 56 {
		middle := (low + high) / 2
		c.moveLeast(b.From, b.To, level, middle)
		if decrease(changes) <= allowed {
			high = middle
		} else {
			low = middle
		}
	}
	return c.moveLeast(b.From, b.To, level, high)
}
