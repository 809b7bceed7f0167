package value

import (
	"slices"

	"github.com/edgerule/edgerule/internal/rule/kernel"
)

// Table holds the curve after each slot of two days, for each state of a Markov chain. It
// comes from one backward pass of stochastic dynamic programming, and reuses its memory.
type Table struct {
	store        *Store
	slotsPerHour int
	centres      []float32
	// chances holds the transition matrix of each hour.
	chances [hoursPerDay][]float32
	// acted holds, for each hour and state, the distance on which the battery acts.
	acted [hoursPerDay][]float32

	// curves has a row of Levels for each slot and state, and before one for each state.
	curves, before []float32
	// odds are the states' probabilities.
	odds, nextOdds []float32
}

// NewTable returns an empty table. A blind battery learns a slot's price only afterwards,
// so a slot's state is that of the slot before it, and it acts on the price that it expects.
func NewTable(store *Store, chain *Markov, slotsPerHour int, blind bool) *Table {
	t := &Table{store: store, slotsPerHour: slotsPerHour, centres: chain.Centres}
	if len(t.centres) == 0 {
		t.centres = []float32{0}
	}
	states := len(t.centres)
	for hour := range t.chances {
		chances := make([]float32, states*states)
		if len(chain.Weights) > 0 {
			for i, weight := range chain.Weights[hour] {
				chances[i] = float32(weight)
			}
		}
		normaliseRows(chances, states)
		t.chances[hour] = chances
		t.acted[hour] = slices.Clone(t.centres)
		if blind {
			kernel.Product(kernel.Dense(t.acted[hour], states, 1), kernel.Matrix{}, t.matrix(hour), kernel.Dense(t.centres, states, 1))
		}
	}
	t.curves = make([]float32, 2*hoursPerDay*slotsPerHour*states*Levels)
	t.before = make([]float32, states*Levels)
	t.odds = make([]float32, states)
	t.nextOdds = make([]float32, states)
	return t
}

func (t *Table) hourOf(slot int) int { return (slot/t.slotsPerHour + hoursPerDay) % hoursPerDay }

func (t *Table) matrix(hour int) kernel.Matrix {
	return kernel.Dense(t.chances[hour], len(t.centres), len(t.centres))
}

func (t *Table) curvesAfter(slot int) []float32 {
	return t.curves[slot*len(t.before):][:len(t.before)]
}

// Fill computes the curves for prices around base, which has one for each of 48 hours. What is left after those is worth their median.
func (t *Table) Fill(base []float64, scale float64) {
	sorted := [2 * hoursPerDay]float64(base)
	slices.Sort(sorted[:])
	last := len(base)*t.slotsPerHour - 1
	for i := range t.before {
		t.curvesAfter(last)[i] = float32(sorted[hoursPerDay])
	}
	states := len(t.centres)
	for slot := last; slot > 0; slot-- {
		after := t.curvesAfter(slot)
		for state, distance := range t.acted[t.hourOf(slot)] {
			price := float32(base[slot/t.slotsPerHour]) + float32(scale)*distance
			*(*Curve)(t.before[state*Levels:]) = t.store.Before((*Curve)(after[state*Levels:]), price)
		}
		earlier := kernel.Dense(t.curvesAfter(slot-1), states, Levels)
		kernel.Product(earlier, kernel.Matrix{}, t.matrix(t.hourOf(slot-1)), kernel.Dense(t.before, states, Levels))
	}
}

// Expect returns the expected curve after a slot, and the expected distance on which the battery
// acts in it. Distance is the latest that is known, and lies so many steps before the slot's state.
func (t *Table) Expect(slot int, distance float32, steps int) (curve Curve, acted float32) {
	t.observe(distance)
	states := len(t.centres)
	for at := slot - steps; at < slot; at++ {
		kernel.Product(kernel.Dense(t.nextOdds, 1, states), kernel.Matrix{}, kernel.Dense(t.odds, 1, states), t.matrix(t.hourOf(at)))
		copy(t.odds, t.nextOdds)
	}
	for state, odds := range t.odds {
		if odds == 0 {
			continue
		}
		acted += odds * t.acted[t.hourOf(slot)][state]
		for i, worth := range t.curvesAfter(slot)[state*Levels:][:Levels] {
			curve[i] += odds * worth
		}
	}
	return curve, acted
}

// observe shares a distance between the two states whose centres lie around it.
func (t *Table) observe(distance float32) {
	clear(t.odds)
	above, _ := slices.BinarySearch(t.centres, distance)
	if above == 0 || above == len(t.centres) {
		t.odds[min(above, len(t.centres)-1)] = 1
		return
	}
	share := (distance - t.centres[above-1]) / (t.centres[above] - t.centres[above-1])
	t.odds[above-1] = 1 - share
	t.odds[above] = share
}
