package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/train"
)

// ruleCosts returns the rule's cost for each period. A period's cost is spread over its days.
func (e *evaluation) ruleCosts() train.Costs {
	costs := train.Costs{Unit: "per " + e.unit()}
	for k, period := range e.shops[0].periods {
		costs.Values = append(costs.Values, period.cost*float64(len(e.starts))/float64(e.days))
		if e.dated() {
			costs.Times = append(costs.Times, e.startOf(e.starts[k]))
		}
	}
	return costs
}

// startOf returns the start of the day with a dayNumber, in the spec's zone.
func (l *ledger) startOf(number int) time.Time {
	return time.Date(1970, 1, 1+number, 0, 0, 0, 0, l.problem.Zone())
}
