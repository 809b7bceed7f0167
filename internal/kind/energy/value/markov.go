package value

import (
	"errors"
	"math"
	"slices"
	"sort"
)

const (
	hoursPerDay = 24
	mostStates  = 64
	// weightTotal is the sum of a fitted row of weights. Whole numbers keep the model file small.
	weightTotal = 100_000
)

// Markov is a Markov chain of the price's distance from its base, in units of the day's scale.
// The zero value has one state, in which the price is the base.
type Markov struct {
	// Centres holds each state's mean distance, rising.
	Centres []float32 `json:"centres,omitempty"`
	// Weights holds a matrix for each hour of the day. A row has the relative chances of each state in the next slot.
	Weights [][]uint32 `json:"weights,omitempty"`
}

// Validate checks a chain that came from a file.
func (m *Markov) Validate() error {
	states := len(m.Centres)
	if states == 0 && len(m.Weights) == 0 {
		return nil
	}
	misshapen := slices.ContainsFunc(m.Weights, func(matrix []uint32) bool { return len(matrix) != states*states })
	if states == 0 || states > mostStates || len(m.Weights) != hoursPerDay || misshapen || !slices.IsSorted(m.Centres) {
		return errors.New("its Markov chain has the wrong shape")
	}
	return nil
}

// Observation is one slot's distance from the base, NaN where it is not known.
type Observation struct {
	Distance float32
	Hour     int
}

// stateQuantiles part the states. They are dense in the upper tail, where the money is.
var stateQuantiles = []float64{0.004, 0.02, 0.06, 0.14, 0.25, 0.38, 0.52, 0.66, 0.78, 0.87, 0.93, 0.965, 0.985, 0.995, 0.9988}

// FitMarkov estimates a chain from consecutive slots.
func FitMarkov(slots []Observation) Markov {
	var sorted []float32
	for _, slot := range slots {
		if !isNaN(slot.Distance) {
			sorted = append(sorted, slot.Distance)
		}
	}
	if len(sorted) == 0 {
		return Markov{}
	}
	slices.Sort(sorted)
	tops, centres := partition(sorted)
	states := len(centres)
	stateOf := func(slot Observation) int {
		state, _ := slices.BinarySearch(tops, slot.Distance)
		return state
	}
	counts := make([][]float64, hoursPerDay)
	for hour := range counts {
		counts[hour] = make([]float64, states*states)
	}
	for i, next := range slots[1:] {
		if !isNaN(slots[i].Distance + next.Distance) {
			counts[slots[i].Hour][stateOf(slots[i])*states+stateOf(next)]++
		}
	}
	return Markov{Centres: centres, Weights: smooth(counts, states)}
}

func isNaN(value float32) bool { return math.IsNaN(float64(value)) }

// partition returns each state's largest and mean distance. Equal distances share a state.
func partition(sorted []float32) (tops, centres []float32) {
	from := 0
	for _, quantile := range append(slices.Clone(stateQuantiles), 1) {
		top := sorted[int(quantile*float64(len(sorted)-1))]
		to := sort.Search(len(sorted), func(i int) bool { return sorted[i] > top })
		if to == from {
			continue
		}
		sum := 0.0
		for _, distance := range sorted[from:to] {
			sum += float64(distance)
		}
		tops = append(tops, top)
		centres = append(centres, float32(sum/float64(to-from)))
		from = to
	}
	return tops, centres
}

// smooth turns each hour's counts into weights. Rare states are seen too seldom in one
// hour, so the hours beside it count half, and the whole day counts as a few more slots.
func smooth(counts [][]float64, states int) [][]uint32 {
	const neighbourShare, daySlots = 0.5, 10
	day := make([]float64, states*states)
	for _, matrix := range counts {
		for i, count := range matrix {
			day[i] += count
		}
	}
	normaliseRows(day, states)
	weights := make([][]uint32, hoursPerDay)
	for hour := range weights {
		before := counts[(hour+hoursPerDay-1)%hoursPerDay]
		after := counts[(hour+1)%hoursPerDay]
		mixed := make([]float64, len(day))
		for i, count := range counts[hour] {
			mixed[i] = count + neighbourShare*(before[i]+after[i]) + daySlots*day[i]
		}
		normaliseRows(mixed, states)
		for _, chance := range mixed {
			weights[hour] = append(weights[hour], uint32(math.Round(chance*weightTotal)))
		}
	}
	return weights
}

// normaliseRows makes each row of a square matrix sum to 1. A state whose row is empty stays as it is.
func normaliseRows[T float32 | float64](matrix []T, states int) {
	for state := range states {
		row := matrix[state*states:][:states]
		var total T
		for _, weight := range row {
			total += weight
		}
		if total == 0 {
			row[state] = 1
			continue
		}
		for i := range row {
			row[i] /= total
		}
	}
}
