package home

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/projector"
)

// Overdraws reports whether changes discharge more on any day than its budget allows.
func Overdraws(changes []float64, days []projector.Budget) bool {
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

// Ration turns the daily cycle caps of o's horizon into a limit for each slot, since a search
// for the best use of three days' caps under an uncertain load takes hundreds of plans. The
// slots get what a plan on coarse, without the spread, discharges in them. What that
// leaves of a day goes to the earliest slots that want more. Scratch has a value for each slot.
func (o *Outlook) Ration(coarse *Outlook, wanted, scratch []float64, state battery.State, zone *time.Location) error {
	for at, t := 0, 0; at < len(coarse.NetW); at++ {
		for o.Edges[t] < coarse.Edges[at] {
			t++
		}
		coarse.CapW[at] = o.CapW[t]
	}
	coarse.Bound(state, zone)
	coarse.Horizon.Relax()
	coarse.SetCosts(o.LeftValue(), true)
	changes := scratch[:len(coarse.NetW)]
	if _, err := coarse.Horizon.Minimize(changes); err != nil {
		return err
	}
	// Backwards, so that no coarse change is overwritten before it is read.
	for t, at := len(o.NetW)-1, len(changes)-1; t >= 0; t-- {
		if coarse.Edges[at] > o.Edges[t] {
			at--
		}
		scratch[t] = max(o.Horizon.Links[t].MinChange, min(0, changes[at])*o.Horizon.Hours[t]/coarse.Horizon.Hours[at])
	}
	for _, day := range o.Horizon.Budgets {
		left := day.MaxDecrease - discharge(scratch[day.From:day.To])
		for t := day.From; t < day.To; t++ {
			more := max(0, min(left, scratch[t]-wanted[t]))
			o.Horizon.Links[t].MinChange = scratch[t] - more
			left = left - more
		}
	}
	o.Horizon.Budgets = o.Horizon.Budgets[:0]
	return nil
}
