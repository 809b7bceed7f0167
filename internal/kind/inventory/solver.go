package inventory

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// solver finds the orders with the least expected cost. Given a price on each
// limit, every item's best order has a closed form; Newton's method with a line
// search finds the prices at which the limits hold. A step is linear in the items.
type solver struct {
	catalog *Catalog
	demands []demand
	bounds  *OrderBounds
	groups  []group

	// By item: the order and −∂order/∂price at the unit's price, and that price's change along a search.
	orders, give, unitPrice, unitStep []float64
	// By limit: its price, its overuse, and its place among the active ones or −1.
	prices, excess []float64
	place          []int
	// By active limit.
	active       []int
	step, matrix []float64
}

// group is limits that share items, and those items.
type group struct{ limits, items []int }

func newSolver(c *Catalog, demands []demand) *solver {
	n, m := len(c.Items), len(c.Limits)
	s := &solver{
		catalog: c, demands: demands, groups: groupLimits(c),
		orders: make([]float64, n), give: make([]float64, n), unitPrice: make([]float64, n), unitStep: make([]float64, n),
		prices: make([]float64, m), excess: make([]float64, m), place: make([]int, m),
	}
	widest := 0
	for _, g := range s.groups {
		widest = max(widest, len(g.limits))
	}
	s.active = make([]int, 0, widest)
	s.step = make([]float64, widest)
	s.matrix = make([]float64, widest*widest)
	return s
}

func groupLimits(c *Catalog) (groups []group) {
	hasLimit := make([]bool, len(c.Limits))
	hasItem := make([]bool, len(c.Items))
	for first := range c.Limits {
		if hasLimit[first] {
			continue
		}
		g := group{limits: []int{first}}
		hasLimit[first] = true
		for next := 0; next < len(g.limits); next++ {
			for _, j := range c.Limits[g.limits[next]].Items {
				if hasItem[j] {
					continue
				}
				g.items, hasItem[j] = append(g.items, j), true
				for _, use := range c.Items[j].Uses {
					if !hasLimit[use.Limit] {
						g.limits = append(g.limits, use.Limit)
						hasLimit[use.Limit] = true
					}
				}
			}
		}
		groups = append(groups, g)
	}
	return groups
}

// solve sets s.orders.
func (s *solver) solve(bounds *OrderBounds) {
	s.bounds = bounds
	clear(s.prices)
	clear(s.unitPrice)
	for j := range s.orders {
		s.respond(j, 0)
	}
	for _, g := range s.groups {
		for range 50 + 20*len(g.limits) {
			if s.settled(g) || !s.newtonStep(g) {
				break
			}
		}
	}
}

func (s *solver) respond(j int, price float64) {
	order, give := s.demands[j].best(price)
	if order <= s.bounds.Min[j] {
		order, give = s.bounds.Min[j], 0
	} else if order > s.bounds.Max[j] {
		order, give = s.bounds.Max[j], 0
	}
	s.orders[j], s.give[j] = order, give
}

// settled lists the limits that are priced or overused, and reports whether each of them is just met.
func (s *solver) settled(g group) bool {
	settled := true
	s.active = s.active[:0]
	for _, i := range g.limits {
		used := s.catalog.Limits[i].Used(s.orders)
		tolerance := 1e-9 * (used + s.bounds.Capacity[i])
		s.excess[i] = used - s.bounds.Capacity[i]
		if s.prices[i] > 0 || s.excess[i] > tolerance {
			s.active = append(s.active, i)
			settled = settled && math.Abs(s.excess[i]) <= tolerance
		}
	}
	return settled
}

func (s *solver) newtonStep(g group) (moved bool) {
	if !s.direction(g) {
		return false
	}
	longest := math.Inf(1)
	blocker := -1
	slope := 0.0
	capacity := 0.0
	for k, i := range s.active {
		if s.step[k] < 0 && -s.prices[i]/s.step[k] < longest {
			longest, blocker = -s.prices[i]/s.step[k], i
		}
		slope += s.step[k] * s.excess[i]
		capacity += s.step[k] * s.bounds.Capacity[i]
	}
	if !(slope > 0) {
		return false
	}
	for _, j := range g.items {
		s.unitStep[j] = s.alongStep(j)
	}
	length := s.search(g, slope, capacity, longest)
	for k, i := range s.active {
		s.prices[i] = max(0, s.prices[i]+length*s.step[k])
	}
	if length == longest {
		s.prices[blocker] = 0
	}
	for _, j := range g.items {
		s.unitPrice[j] += length * s.unitStep[j]
	}
	return true
}

// direction sets s.step to Newton's, leaving out the limits whose price it would take below 0.
func (s *solver) direction(g group) bool {
	for len(s.active) > 0 {
		for k, i := range s.active {
			s.step[k] = s.excess[i]
		}
		if !s.solveSystem(g, 1e-5) {
			return false
		}
		kept := s.active[:0]
		for k, i := range s.active {
			if s.prices[i] > 0 || s.step[k] >= 0 {
				kept = append(kept, i)
			}
		}
		if len(kept) == len(s.active) {
			return true
		}
		s.active = kept
	}
	return false
}

// solveSystem replaces s.step by (A·diag(give)·Aᵀ)⁻¹·s.step, over the active limits.
// Damping keeps it solvable where no order gives way.
func (s *solver) solveSystem(g group, damping float64) bool {
	n := len(s.active)
	for _, i := range g.limits {
		s.place[i] = -1
	}
	for k, i := range s.active {
		s.place[i] = k
	}
	matrix := s.matrix[:n*n]
	clear(matrix)
	for _, j := range g.items {
		uses := s.catalog.Items[j].Uses
		floor := damping*s.demands[j].usualGive() + 1e-13*s.give[j]
		for _, a := range uses {
			row := s.place[a.Limit]
			if row < 0 {
				continue
			}
			matrix[row*n+row] += a.Amount * a.Amount * floor
			for _, b := range uses {
				column := s.place[b.Limit]
				if column >= row {
					matrix[row*n+column] += a.Amount * b.Amount * s.give[j]
				}
			}
		}
	}
	factor, ok := lapack64.Potrf(blas64.Symmetric{N: n, Stride: n, Data: matrix, Uplo: blas.Upper})
	if ok {
		lapack64.Potrs(factor, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: s.step[:n]})
	}
	return ok
}

// alongStep returns item j's entry of Aᵀ·s.step.
func (s *solver) alongStep(j int) (sum float64) {
	for _, use := range s.catalog.Items[j].Uses {
		k := s.place[use.Limit]
		if k >= 0 {
			sum += use.Amount * s.step[k]
		}
	}
	return sum
}

// search returns the step's length at which the dual stops rising, at most
// longest, and leaves the orders at it. The dual's slope only falls, from firstSlope.
func (s *solver) search(g group, firstSlope, capacity, longest float64) float64 {
	const tries = 100
	low := 0.0
	high := math.Inf(1)
	length := min(1, longest)
	for try := 1; ; try++ {
		slope, curvature := -capacity, 0.0
		for _, j := range g.items {
			s.respond(j, s.unitPrice[j]+length*s.unitStep[j])
			slope += s.unitStep[j] * s.orders[j]
			curvature += s.unitStep[j] * s.unitStep[j] * s.give[j]
		}
		if math.Abs(slope) <= 0.01*firstSlope || slope > 0 && length == longest || try == tries {
			return length
		}
		if slope > 0 {
			low = length
		} else {
			high = length
		}
		next := length + slope/curvature
		switch {
		case math.IsInf(high, 1):
			next = min(next, 8*length, longest)
		case !(next > low && next < high) || try%4 == 0:
			next = (low + high) / 2
		}
		if next == length {
			return length
		}
		length = next
	}
}

// backward turns a gradient in the last orders into one in the items' unconstrained
// best orders: v − Aᵀ(A·D·Aᵀ)⁻¹·A·D·v over the priced limits, with D = diag(give).
func (s *solver) backward(gradient []float64) {
	for _, g := range s.groups {
		s.active = s.active[:0]
		for _, i := range g.limits {
			limit := &s.catalog.Limits[i]
			if s.prices[i] > 0 {
				s.step[len(s.active)] = 0
				for k, j := range limit.Items {
					s.step[len(s.active)] += limit.Amounts[k] * s.give[j] * gradient[j]
				}
				s.active = append(s.active, i)
			}
		}
		if len(s.active) > 0 && s.solveSystem(g, 1e-10) {
			for _, j := range g.items {
				gradient[j] -= s.alongStep(j)
			}
		}
	}
	for j, order := range s.orders {
		if order <= s.bounds.Min[j] || order >= s.bounds.Max[j] {
			gradient[j] = 0
		}
	}
}
