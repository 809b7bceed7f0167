package train

import (
	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/train"
)

// Costs implements workstation.Evaluation. A row's cost is its mean squared error.
func (e *evaluation) Costs() train.Costs {
	costs := train.Costs{Unit: "mean squared error"}
	for i, seen := range e.seen.plays {
		miss := floats.Distance(e.predicted[i], seen.Actions, 2)
		costs.Values = append(costs.Values, miss*miss/float64(len(seen.Actions)))
		times := e.seen.table.Times()
		if times != nil {
			costs.Times = append(costs.Times, times[e.seen.rows[i]])
		}
	}
	return costs
}
