package chaindp

import (
	"math"
	"slices"
)

const (
	// Limits is the number of limits that a [Mix] keeps.
	Limits = 3
	// MixSlots is the number of plans that it remembers.
	MixSlots = 24

	mixRows = Limits + 1
	// leastPivot is the share of a column below which an entry is taken as rounding.
	leastPivot = 1e-9
)

// A column is a plan's excess over each limit followed by 1, or a limit's slack.
type column struct {
	entries [mixRows]float64
	cost    float64
}

// A Mix finds the cheapest weighted mean of some plans that keeps the limits, by
// the simplex method. It is the master problem of Dantzig and Wolfe.
type Mix struct {
	columns [Limits + MixSlots]column // the slacks, then the plans by slot
	basis   [mixRows]int
	inverse [mixRows][mixRows]float64
	last    int // the slot that was filled last
}

// Reset starts from the plan in slot 0, which keeps the limits. Excesses are of order 1.
func (m *Mix) Reset(cost float64, excess [Limits]float64) {
	*m = Mix{}
	first := column{cost: cost}
	for k, e := range excess {
		m.columns[k].entries[k] = 1
		first.entries[k] = min(e, 0)
		m.basis[k] = k
		m.inverse[k][k] = 1
		m.inverse[k][Limits] = -min(e, 0)
	}
	first.entries[Limits] = 1
	m.basis[Limits] = Limits
	m.inverse[Limits][Limits] = 1
	m.columns[Limits] = first
}

// Add offers a plan, and returns its slot. It reports false if the plan saves no
// more than tolerance at the present multipliers, and then leaves the mix as it was.
func (m *Mix) Add(cost float64, excess [Limits]float64, tolerance float64) (slot int, improves bool) {
	offered := column{cost: cost}
	copy(offered.entries[:], excess[:])
	offered.entries[Limits] = 1
	if !(offered.reducedCost(m.prices()) < -tolerance) {
		return 0, false
	}
	m.last = (m.last + 1) % MixSlots
	for slices.Contains(m.basis[:], Limits+m.last) {
		m.last = (m.last + 1) % MixSlots
	}
	m.columns[Limits+m.last] = offered
	for range 4 * MixSlots { // bounded, since rounding can make the method cycle
		prices := m.prices()
		entering := -1
		least := -tolerance
		for j := range m.columns {
			reduced := m.columns[j].reducedCost(prices)
			if reduced < least && !slices.Contains(m.basis[:], j) {
				entering = j
				least = reduced
			}
		}
		if entering < 0 || !m.pivot(entering) {
			break
		}
	}
	return m.last, true
}

// Multipliers returns what the mix would gain from one more unit of each limit.
func (m *Mix) Multipliers() (multipliers [Limits]float64) {
	for k, price := range m.prices() {
		if k < Limits && price < 0 && !slices.Contains(m.basis[:], k) {
			multipliers[k] = -price
		}
	}
	return multipliers
}

// Cost returns the weighted mean of the plans' costs.
func (m *Mix) Cost() float64 { return m.prices()[Limits] }

// Weights yields the slot and the weight of each plan in the mix.
func (m *Mix) Weights(yield func(slot int, weight float64) bool) {
	for i, weight := range m.solve([mixRows]float64{Limits: 1}) {
		if m.basis[i] >= Limits && weight > 0 && !yield(m.basis[i]-Limits, weight) {
			return
		}
	}
}

func (c *column) reducedCost(prices [mixRows]float64) float64 { return c.cost - dot(c.entries, prices) }

func dot(a, b [mixRows]float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// prices returns the rows' multipliers. Like solve, it does one round of iterative refinement to
// remove the rounding errors in the inverse.
func (m *Mix) prices() (prices [mixRows]float64) {
	for range 2 {
		before := prices
		for i, j := range m.basis {
			miss := m.columns[j].reducedCost(before)
			for k, v := range m.inverse[i] {
				prices[k] += miss * v
			}
		}
	}
	return prices
}

// solve expresses a vector in the basis.
func (m *Mix) solve(vector [mixRows]float64) (x [mixRows]float64) {
	for range 2 {
		miss := vector
		for i, j := range m.basis {
			for k, v := range m.columns[j].entries {
				miss[k] -= x[i] * v
			}
		}
		for i, row := range m.inverse {
			x[i] += dot(row, miss)
		}
	}
	return x
}

// pivot brings a column into the basis, and reports false if none can leave.
func (m *Mix) pivot(entering int) bool {
	weights := m.solve([mixRows]float64{Limits: 1})
	shares := m.solve(m.columns[entering].entries)
	leaving := -1
	step := math.Inf(1)
	for i, share := range shares {
		if share > leastPivot && max(weights[i], 0)/share < step {
			leaving = i
			step = max(weights[i], 0) / share
		}
	}
	if leaving < 0 {
		return false
	}
	m.basis[leaving] = entering
	for k := range mixRows {
		entry := m.inverse[leaving][k] / shares[leaving]
		for i, share := range shares {
			m.inverse[i][k] -= share * entry
		}
		m.inverse[leaving][k] = entry
	}
	return true
}
