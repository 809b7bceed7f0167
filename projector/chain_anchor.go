package projector

import "math"

// relaxBudgets widens the budgets that the band needs, and then the end
// target that the budgets need. The band and the end are already reachable.
func (c *Chain) relaxBudgets(gave *Relaxation) {
	if c.tighten(c.HasEnd) != nil || c.findAnchor() || c.tighten(false) != nil {
		return
	}
	lowest := c.stayLow()
	for k := range c.Budgets {
		b := &c.Budgets[k]
		used := decrease(c.search.anchor.changes[b.From:b.To])
		gave.Budget = gave.Budget || used-b.MaxDecrease > reportTolerance*c.scale
		b.MaxDecrease = max(b.MaxDecrease, used)
	}
	// Without a margin, self-discharge would magnify the end's rounding into a
	// decrease that some early budget cannot pay.
	margin := reachTolerance / 8 * c.scale
	if c.HasEnd && lowest+margin > c.MaxEnd {
		gave.End = gave.End || lowest-c.MaxEnd > reportTolerance*c.scale
		c.MaxEnd = lowest + margin
	}
}

// findAnchor looks for changes that keep all the budgets, and reports whether
// there are any.
func (c *Chain) findAnchor() bool {
	s, n := &c.search, len(c.Links)
	s.anchor.changes, s.ceilings = resized(s.anchor.changes, n), resized(s.ceilings, n)
	c.idle(0, n, c.Start, math.Inf(1))
	if c.fits(s.anchor.changes) {
		return true
	}
	c.stayLow()
	return c.fits(s.anchor.changes)
}

func (c *Chain) fits(changes []float64) bool {
	for _, b := range c.Budgets {
		if decrease(changes[b.From:b.To]) > b.MaxDecrease+c.budgetSlack(b) {
			return false
		}
	}
	return true
}

// idle writes to the anchor the least changes on links [from:to] that lead
// from level to at most ceiling, and returns the level at the end.
func (c *Chain) idle(from, to int, level, ceiling float64) float64 {
	steps, s := c.solver.Steps, &c.search
	for t := to - 1; t >= from; t-- {
		step := &steps[t]
		s.ceilings[t] = max(min(ceiling, step.MaxLevel), step.MinLevel)
		_, ceiling = step.Entries(step.MinLevel, s.ceilings[t], math.Inf(-1), math.Inf(1))
	}
	for t := from; t < to; t++ {
		carried := steps[t].Retention * level
		s.anchor.changes[t] = steps[t].Settle(carried, min(0, s.ceilings[t]-carried))
		level = carried + s.anchor.changes[t]
	}
	return level
}

// stayLow writes the anchor that leaves each budget's range as low as the
// budget allows, which is best for all that follows, and returns its last level.
// It overdraws a budget only as far as it must.
func (c *Chain) stayLow() float64 {
	level, t := c.Start, 0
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
		c.search.anchor.changes[t] = change
		level = step.Retention*level + change
	}
	return level
}

// spend bisects for the lowest level that a budget can pay for.
func (c *Chain) spend(b Budget, level float64) float64 {
	if b.From == b.To {
		return level
	}
	changes := c.search.anchor.changes[b.From:b.To]
	low := c.solver.Steps[b.To-1].MinLevel
	high := c.idle(b.From, b.To, level, math.Inf(1))
	allowed := max(b.MaxDecrease, decrease(changes)) + c.budgetSlack(b)/16
	for range 56 {
		middle := (low + high) / 2
		c.idle(b.From, b.To, level, middle)
		if decrease(changes) <= allowed {
			high = middle
		} else {
			low = middle
		}
	}
	return c.idle(b.From, b.To, level, high)
}
