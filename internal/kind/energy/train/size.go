package train

import (
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
)

// Storage implements train.Sizer.
func (Kind) Storage(p problem.Problem) train.Storage {
	m := marketOf(p)
	return train.Storage{
		KWh:         m.Battery.CapacityKWh,
		KW:          max(m.Battery.ChargeKW, m.Battery.DischargeKW),
		Currency:    m.unit.Currency,
		BehindMeter: m.Site() != nil,
	}
}

// costsOnly returns the result without its baselines. Settle computes a policy's costs.
func (e *evaluation) costsOnly(settle func(*policy)) *train.Result {
	settle(&e.rule)
	settle(&e.reference)
	return &train.Result{Costs: e.ruleCosts()}
}
