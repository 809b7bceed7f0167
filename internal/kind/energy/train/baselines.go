package train

import (
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// foresightReach returns how many days foresight sees, and the levels between which it ends.
func (e *evaluation) foresightReach() (window int, low, high float64) {
	low, high = e.Battery.EndLevels()
	if low == high && !e.Schedule.CarriesOver() {
		return 1, low, high
	}
	// The rule may carry energy from day to day, so foresight must see as far, and may end where the rule did.
	last := e.levelBefore(e.rule.slots, len(e.prices))
	window = len(e.days)
	if e.Battery.MaxCyclesPerDay != nil {
		window = battery.MaxCappedDays
	}
	return window, min(low, last), max(high, last)
}

// poser returns the problem for the slots from first up to past.
type poser func(first, past int, state battery.State) *battery.Horizon

// solveDays carries out each day's cheapest plan, which sees window days ahead.
func (e *evaluation) solveDays(window int, pose poser) ([]battery.Slot, error) {
	return e.withinCycleBudget(func(state battery.State) ([]battery.Slot, error) {
		return e.solveDaysFrom(state, window, pose)
	})
}

func (e *evaluation) solveDaysFrom(state battery.State, window int, pose poser) ([]battery.Slot, error) {
	var slots []battery.Slot
	state.Ramp = e.Battery.RampFrom(0, e.Step())
	for i, d := range e.days {
		past := e.days[min(i+window, len(e.days))-1].past
		state.SocPercent = 100 * e.levelBefore(slots, d.first)
		horizon := pose(d.first, past, state)
		changes := make([]float64, past-d.first)
		horizon.Relax()
		if _, err := horizon.Minimize(changes); err != nil {
			return nil, err
		}
		if past == len(e.prices) && window > 1 {
			return e.carryOut(slots, changes), nil
		}
		slots = e.carryOut(slots, changes[:d.past-d.first])
		state.Ramp = e.Battery.RampFrom(slots[len(slots)-1].PowerW, e.Step())
	}
	return slots, nil
}

// carryOut appends the slots that changes make.
func (e *evaluation) carryOut(slots []battery.Slot, changes []float64) []battery.Slot {
	for _, change := range changes {
		t := len(slots)
		slot := battery.Slot{Start: time.Unix(e.edges[t], 0).In(e.Zone()), Duration: time.Duration(e.edges[t+1]-e.edges[t]) * time.Second}
		slot.PowerW = e.Battery.PowerW(change, slot.Duration.Hours())
		slot.SocPercent = e.Battery.SocAfter(100*e.levelBefore(slots, t), slot.PowerW, slot.Duration)
		slots = append(slots, slot)
	}
	return slots
}
