package train

import "github.com/edgerule/edgerule/internal/rule/model"

// yardstick returns the mean daily cost of the validation periods when idle and in hindsight, or nil without any.
func (p *periods) yardstick() *model.Baseline {
	var y model.Baseline
	planner, count := p.newPlanner(), 0.0
	for _, f := range p.folds {
		for _, period := range f.Validation {
			clear(planner.changes)
			y.IdleCost += planner.dailyCost(period)
			planner.horizon.SetPrices(planner.actual(period), 0)
			if _, err := planner.horizon.Minimize(planner.changes); err != nil {
				return nil
			}
			y.HindsightCost = y.HindsightCost + planner.dailyCost(period)
			count = count + 1
		}
	}
	if count == 0 {
		return nil
	}
	return &model.Baseline{IdleCost: y.IdleCost / count, HindsightCost: y.HindsightCost / count}
}
