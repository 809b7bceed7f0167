package joint

import (
	"math"

	"github.com/edgerule/edgerule/internal/kind/energy/joint/banded"
	"github.com/edgerule/edgerule/internal/support/buffer"
)

// These prices are in units of the usual one.
const (
	// flowPrice and curtailPrice break ties: no store cycles for nothing, and solar power is not given up for nothing.
	flowPrice    = 2e-5
	curtailPrice = 5e-5
	// overloadPrice is that of passing the inverter's limit, which only the stores' own bounds can force.
	overloadPrice = 1e4
)

// side says which of two cases a relaxation is held to.
type side int8

const (
	either side = iota
	// below is a store that does not charge, grid power below a fall in price, or an inverter that clips nothing.
	below
	above
)

// relaxation is a program as a convex problem, in which a store may charge and discharge at once.
type relaxation struct {
	banded.Problem
	program *Program
	// The convex problem has power in units of unitKW, and prices in units of unitPrice.
	unitKW, unitPrice float64
	// hull makes a store share a slot between charging and discharging. It takes more time, and gives a closer bound.
	hull bool

	// sides holds, for each slot, one for each store, one for the grid and one for the inverter.
	sides []side
	// steps holds each store's part, slot by slot.
	steps []relaxedStep
	slots []relaxedSlot
	knots []float64
}

type relaxedStep struct {
	// minKWh and maxKWh are the level's bounds, widened as far as they must be. Levels from lowKWh to highKWh can be reached.
	minKWh, maxKWh, lowKWh, highKWh float64
	minKW, maxKW                    float64
	row, hullRow                    int
	in, out                         banded.Variable
}

type relaxedSlot struct {
	gridRow, inverterRow int
	// leastKW and mostKW bound the grid power.
	leastKW, mostKW float64
	curtailed       banded.Variable
}

func (r *relaxation) step(t, store int) *relaxedStep { return &r.steps[t*len(r.program.Stores)+store] }

// sidesOf returns the sides of a slot: its stores', then the grid's and the inverter's.
func (r *relaxation) sidesOf(t int) (stores []side, grid, inverter *side) {
	n := len(r.program.Stores)
	sides := r.sides[t*(n+2):]
	return sides[:n], &sides[n], &sides[n+1]
}

// begin takes a program, with every side open.
func (r *relaxation) begin(p *Program) {
	r.program = p
	r.hull = false
	r.unitKW, r.unitPrice = p.scales()
	r.sides = buffer.Resized(r.sides, len(p.Slots)*(len(p.Stores)+2))
	r.steps = buffer.Resized(r.steps, len(p.Slots)*len(p.Stores))
	r.slots = buffer.Resized(r.slots, len(p.Slots))
	clear(r.sides)
	r.reach(true)
}

// reach finds the levels that each store can reach under the sides, and reports whether they
// keep their bounds. With widen it sets those bounds first, and an earlier one outranks a later one.
func (r *relaxation) reach(widen bool) bool {
	for k, store := range r.program.Stores {
		low := store.StartKWh
		high := store.StartKWh
		for t := range store.Steps {
			step := &store.Steps[t]
			relaxed := r.step(t, k)
			sides, _, _ := r.sidesOf(t)
			relaxed.minKW = step.MinKW
			relaxed.maxKW = step.MaxKW
			switch sides[k] {
			case below:
				relaxed.maxKW = max(0, step.MinKW)
			case above:
				relaxed.minKW = min(0, step.MaxKW)
			}
			hours := r.program.Slots[t].Hours
			low = step.Retention*low + hours*step.gain(relaxed.minKW) - step.DrawKWh
			high = step.Retention*high + hours*step.gain(relaxed.maxKW) - step.DrawKWh
			if step.ShortPrice > 0 {
				high = max(high, step.MinKWh)
			}
			if widen {
				relaxed.minKWh = min(step.MinKWh, high)
				relaxed.maxKWh = max(step.MaxKWh, low, relaxed.minKWh)
			}
			relaxed.lowKWh = low
			low = max(low, relaxed.minKWh)
			high = min(high, relaxed.maxKWh)
			relaxed.highKWh = high
			if low > high+1e-9*r.unitKW {
				return false
			}
		}
	}
	return true
}

// relaxedCost returns the cost of a slot's grid power as the relaxation sees it.
func (r *relaxation) relaxedCost(t int, gridKW float64) float64 {
	slot := &r.program.Slots[t]
	cost := slot.Cost(gridKW)
	for _, kink := range slot.Kinks {
		if kink.Rise < 0 {
			slope, atZero := r.line(t, kink)
			cost += slot.Hours * (slope*gridKW + atZero - kink.hourlyCost(gridKW))
		}
	}
	return cost
}

// overloadCost returns the penalty for a flow through the inverter.
func (r *relaxation) overloadCost(slot *Slot, flowKW float64) float64 {
	excessKW := math.Abs(flowKW) - slot.InverterKW - r.noiseKW()
	return overloadPrice * r.unitPrice * slot.Hours * max(0, excessKW)
}
