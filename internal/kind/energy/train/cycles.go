package train

import (
	"math"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// cycleBudget returns the cycles that a yearly budget allows over the range: its days' share, or what the rule made, if that is more.
func (e *evaluation) cycleBudget() float64 {
	share := 0.0
	for _, d := range e.days {
		start, end := e.Battery.CycleYear(d.start)
		share += float64(e.edges[d.past]-e.edges[d.first]) / end.Sub(start).Seconds()
	}
	return max(share**e.Battery.MaxCyclesPerYear, e.cyclesOf(e.rule.slots))
}

func (e *evaluation) cyclesOf(slots []battery.Slot) (cycles float64) {
	for _, slot := range slots {
		cycles -= e.Battery.Change(max(slot.PowerW, 0), slot.Duration.Hours())
	}
	return cycles
}

// withinCycleBudget returns solveFrom's slots at the lowest price of a cycle that keeps a yearly budget, if there is one.
func (e *evaluation) withinCycleBudget(solveFrom func(start battery.State) ([]battery.Slot, error)) ([]battery.Slot, error) {
	const halvings, highestPrice = 14, 1e6
	solve := func(pricePerMWh float64) ([]battery.Slot, error) {
		start := e.startState()
		start.Cycles.PricePerMWh = pricePerMWh
		return solveFrom(start)
	}
	slots, err := solve(0)
	if err != nil || e.Battery.MaxCyclesPerYear == nil {
		return slots, err
	}
	budget := e.cycleBudget()
	if e.cyclesOf(slots) <= budget {
		return slots, nil
	}
	low, high := 0.0, math.Log1p(highestPrice)
	for range halvings {
		middle := (low + high) / 2
		slots, err = solve(math.Expm1(middle))
		if err != nil {
			return nil, err
		}
		if e.cyclesOf(slots) > budget {
			low = middle
		} else {
			high = middle
		}
	}
	return solve(math.Expm1(high))
}

// warrantyViolation returns the most by which the rule broke the limit on ramps or a year's budget, as a share of the capacity.
func (e *evaluation) warrantyViolation() (worst float64) {
	b := &e.Battery
	if b.MaxRampKWPerSlot != nil {
		worst = e.rampViolation()
	}
	if b.MaxCyclesPerYear == nil {
		return worst
	}
	left := map[int64]float64{}
	for _, d := range e.days {
		year, _ := b.CycleYear(d.start)
		_, counted := left[year.Unix()]
		if !counted {
			left[year.Unix()] = b.CyclesFrom(d.start, d.start)
		}
		left[year.Unix()] -= e.cyclesOf(e.rule.slots[d.first:d.past])
		worst = max(worst, -left[year.Unix()])
	}
	return worst
}

// rampViolation compares each setpoint with the last one of the slot before. The slots' means can differ by more.
func (e *evaluation) rampViolation() (worst float64) {
	b := &e.Battery
	lastW := 0.0
	for t, slot := range e.rule.slots {
		parts := e.rule.parts[t]
		if parts == nil {
			parts = e.rule.slots[t : t+1]
		}
		for _, part := range parts {
			worst = max(worst, -b.Change(math.Abs(part.PowerW-lastW)-1000**b.MaxRampKWPerSlot, slot.Duration.Hours()))
		}
		lastW = parts[len(parts)-1].PowerW
	}
	return worst
}
