package train

import (
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
)

// Storage implements train.Sizer.
func (Kind) Storage(p problem.Problem) train.Storage {
	m := marketOf(p)
	s := train.Storage{Currency: m.unit.Currency, BehindMeter: m.Site() != nil}
	if !m.Battery.Absent {
		s.FirstKWh = m.Battery.CapacityKWh
		s.KWh = m.Battery.CapacityKWh
		s.KW = max(m.Battery.ChargeKW, m.Battery.DischargeKW)
	}
	for _, extra := range m.Batteries {
		s.KWh += extra.CapacityKWh
		s.KW += max(extra.ChargeKW, extra.DischargeKW)
	}
	return s
}

// costsOnly returns the result without its baselines. Settle computes a policy's costs.
func (e *evaluation) costsOnly(settle func(*policy)) *train.Result {
	settle(&e.rule)
	settle(&e.reference)
	return &train.Result{Costs: e.ruleCosts()}
}

// costsOnlyAtHome adds a site's costs without its batteries, since planning a car or a tank saves money that they do not.
func (h *homeEvaluation) costsOnlyAtHome(history *series.History, span train.Span) (result *train.Result, err error) {
	result = h.costsOnly(h.bill)
	switch {
	case h.Count() == len(h.Batteries):
	case h.Battery.Absent && len(h.Batteries) == 0:
		result.Costs.WithoutStorage = h.rule.costs
	default:
		result.Costs.WithoutStorage, err = h.costsWithoutBatteries(history, span)
	}
	return result, err
}

// costsWithoutBatteries backtests the model's forecast on the site's other assets alone.
func (h *homeEvaluation) costsWithoutBatteries(history *series.History, span train.Span) ([]float64, error) {
	bare := *h.Problem
	bare.Battery = battery.Battery{Absent: true}
	bare.Batteries = nil
	if err := bare.Validate(); err != nil {
		return nil, err
	}
	parts := h.model.Parts()
	parts.Problem = &bare
	m, err := model.New(parts)
	if err != nil {
		return nil, err
	}
	other := newHomeEvaluation(&evaluation{market: marketOf(&bare), model: m, sessions: h.sessions})
	if err := other.layOutHome(history, span); err != nil {
		return nil, err
	}
	if err := other.runModels(history, span); err != nil {
		return nil, err
	}
	other.bill(&other.rule)
	return other.rule.costs, nil
}
