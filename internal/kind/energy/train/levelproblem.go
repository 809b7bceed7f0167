package train

// levelProblem is a period as the augmented Lagrangian sees it. The decision is
// the level at each hour's end. Each hour has four inequalities: the change's two
// bounds and the level's. Then come the cycle caps, and the end target as two more or as an equality.
type levelProblem struct {
	*planner
}

const limitsPerHour = 4

func (p levelProblem) Counts() (inequalities, equalities int) {
	inequalities = limitsPerHour*len(p.changes) + len(p.horizon.Budgets)
	if p.horizon.MinEnd == p.horizon.MaxEnd {
		return inequalities, 1
	}
	return inequalities + 2, 0
}

func (p levelProblem) Cost(gradient, levels []float64, period int) float64 {
	p.differences(levels)
	p.horizon.SetPrices(p.actual(period), 0)
	p.horizon.Gradient(p.gradient, p.changes)
	clear(gradient)
	for t, slope := range p.gradient {
		p.addThroughChange(gradient, t, slope/p.costScale(period))
	}
	return p.horizon.Cost(p.changes, p.actual(period)) / p.costScale(period)
}

// addThroughChange carries a derivative in hour t's change to the two levels that make it.
func (p levelProblem) addThroughChange(gradient []float64, t int, slope float64) {
	gradient[t] += slope
	if t > 0 {
		gradient[t-1] -= slope * p.horizon.Links[t].Retention
	}
}

func (p levelProblem) Constraints(values, levels []float64, _ int) {
	p.differences(levels)
	h := p.horizon
	values = values[:0]
	for t, change := range p.changes {
		link := &h.Links[t]
		values = append(values, change-link.MaxChange, link.MinChange-change, levels[t]-link.MaxLevel, link.MinLevel-levels[t])
	}
	for _, budget := range h.Budgets {
		excess := -budget.MaxDecrease
		for _, change := range p.changes[budget.From:budget.To] {
			excess -= min(change, 0)
		}
		values = append(values, excess)
	}
	end := levels[len(levels)-1]
	values = append(values, end-h.MaxEnd)
	if h.MinEnd != h.MaxEnd {
		_ = append(values, h.MinEnd-end)
	}
}

func (p levelProblem) AddConstraintGradients(gradient, weights, levels []float64, _ int) {
	p.differences(levels)
	for t := range levels {
		p.addThroughChange(gradient, t, weights[0]-weights[1])
		gradient[t] += weights[2] - weights[3]
		weights = weights[limitsPerHour:]
	}
	for _, budget := range p.horizon.Budgets {
		for t := budget.From; t < budget.To; t++ {
			if p.changes[t] < 0 {
				p.addThroughChange(gradient, t, -weights[0])
			}
		}
		weights = weights[1:]
	}
	gradient[len(levels)-1] += weights[0]
	if len(weights) > 1 {
		gradient[len(levels)-1] -= weights[1]
	}
}
