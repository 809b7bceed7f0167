package convex

import (
	"cmp"

	"github.com/edgerule/edgerule/internal/workstation"
)

// Costs implements workstation.Evaluation.
func (e *evaluation) Costs() workstation.Costs {
	return workstation.Costs{Unit: cmp.Or(e.summary.CostUnit, "per row"), Values: e.summary.costs, Times: e.times}
}
