package train

import (
	"cmp"

	"github.com/edgerule/edgerule/internal/train"
)

// Costs implements workstation.Evaluation.
func (e *evaluation) Costs() train.Costs {
	return train.Costs{Unit: cmp.Or(e.summary.CostUnit, "per row"), Values: e.summary.costs, Times: e.times}
}
