package home

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/projector"
)

// ExceedsBudget reports whether changes discharge more on any day than its budget allows.
func ExceedsBudget(changes []float64, days []projector.Budget) bool {
	return slices.ContainsFunc(days, func(day projector.Budget) bool {
		return discharge(changes[day.From:day.To]) > day.MaxDecrease+1e-12
	})
}

func discharge(changes []float64) (total float64) {
	for _, change := range changes {
		total -= min(change, 0)
	}
	return total
}

// Ration replaces the daily cycle caps with a discharge limit for each slot, since an exact search
// under an uncertain load takes hundreds of plans. Each slot gets what a capped plan on coarse
// discharges in it. The rest of a day's cap goes to the earliest slots in which wanted, the plan
// without caps, discharges more. Scratch needs room for a value for each slot.
func (s *SiteHorizon) Ration(coarse *SiteHorizon, wanted, scratch []float64, state battery.State, zone *time.Location) error {
	for at, t := 0, 0; at < len(coarse.NetW); at++ {
		for s.Edges[t] < coarse.Edges[at] {
			t++
		}
		coarse.CapW[at] = s.CapW[t]
	}
	coarse.SetLimits(state, zone)
	coarse.Horizon.Relax()
	coarse.SetCosts(s.EndValue(), true)
	changes := scratch[:len(coarse.NetW)]
	if _, err := coarse.Horizon.Minimize(changes); err != nil {
		return err
	}
	// Backwards, so that no coarse change is overwritten before it is read.
	for t, at := len(s.NetW)-1, len(changes)-1; t >= 0; t-- {
		if coarse.Edges[at] > s.Edges[t] {
			at--
		}
		scratch[t] = max(s.Horizon.Links[t].MinChange, min(0, changes[at])*s.Horizon.Hours[t]/coarse.Horizon.Hours[at])
	}
	for _, day := range s.Horizon.Budgets {
		left := day.MaxDecrease - discharge(scratch[day.From:day.To])
		for t := day.From; t < day.To; t++ {
			more := max(0, min(left, scratch[t]-wanted[t]))
			link := &s.Horizon.Links[t]
			link.MinChange = min(scratch[t]-more, link.MaxChange)
			left -= more
		}
	}
	s.Horizon.Budgets = s.Horizon.Budgets[:0]
	return nil
}
