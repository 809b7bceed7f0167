// Package curved projects onto a polyhedron intersected with convex constraints gₖ(y) ≤ limitₖ.
//
// Cutting planes approach the set from outside. They always converge, and can prove that the set is
// empty, but they gain accuracy slowly. Once they are close, Newton's method (sequential quadratic
// programming) takes over. If it fails, the cutting planes continue.
package curved

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// feasibility is the distance outside a constraint that counts as on it,
// relative to the size of the point.
const feasibility = 1e-12

// Solver projects onto one such set. It does not allocate after set-up.
type Solver struct {
	Limits []float64
	Y      []float64

	linear    *qp.Problem
	functions []Function
	cuts      cuts
	newton    newton
	polished  bool // Y is Newton's answer and not that of the cuts
	point     []float64
	floor     float64 // the least size that a point is taken to have
	gradient  []float64
}

// NewSolver returns a solver that reads linear's bounds, and Limits, anew on every solve.
func NewSolver(linear *qp.Problem, functions []Function) *Solver {
	n := len(linear.Min)
	return &Solver{
		Limits: make([]float64, len(functions)), Y: make([]float64, n),
		linear: linear, functions: functions,
		cuts: newCuts(linear, len(functions)), newton: newNewton(linear, len(functions)),
		point: make([]float64, n), gradient: make([]float64, n),
	}
}

// Solve projects point, leaving the result in Y.
func (s *Solver) Solve(point []float64) qp.Status {
	copy(s.point, point)
	s.floor = max(1e-3*min(1, largest(point)), 1e-100)
	s.polished = false
	k := slices.Index(s.Limits, math.Inf(-1))
	if k >= 0 {
		s.cuts.alone = k
		return qp.Infeasible
	}
	status := s.cuts.start(s.linear, point)
	n := len(point)
	// when Newton gets its next try
	near := 0.1
	pause := 50 + 10*n
	for count := 1; status == qp.Solved; count++ {
		y := s.cuts.Y
		worst, distance := s.mostViolated(y)
		if worst < 0 && count == 1 {
			copy(s.Y, y)
			return qp.Solved
		}
		if count > 1 && (distance < near || count%pause == 0) {
			s.polished = s.polish(distance)
			if s.polished {
				return qp.Solved
			}
			near = min(near, distance/30)
		}
		switch {
		case worst < 0:
			copy(s.Y, y)
			return qp.Solved
		case count > 2000+20*pause:
			return s.finishNearby()
		}
		status = s.cut(worst)
	}
	return status
}

// finishNearby ends a search that reached its limit of cuts. The cuts give a lower bound on the
// distance, so a feasible point next to their solution is optimal to seven digits.
func (s *Solver) finishNearby() qp.Status {
	copy(s.Y, s.cuts.Y)
	if s.repair() && floats.Distance(s.Y, s.cuts.Y, 2) <= 1e-7*floats.Distance(s.point, s.Y, 2) {
		return qp.Solved
	}
	return qp.Unsolved
}

func largest(v []float64) float64 { return floats.Norm(v, math.Inf(1)) }

func (s *Solver) size(y []float64) float64 { return largest(y) + s.floor }

// evaluate returns g(y), or NaN where it or its gradient is unusable.
func evaluate(g Function, gradient, y []float64) float64 {
	clear(gradient)
	value := g.Evaluate(gradient, y)
	if math.IsInf(value, 0) || !(floats.Dot(gradient, gradient) <= math.MaxFloat64) {
		return math.NaN()
	}
	return value
}

// mostViolated returns the constraint that y is farthest outside, or −1, and
// that distance relative to the size of y.
func (s *Solver) mostViolated(y []float64) (worst int, distance float64) {
	worst = -1
	size := s.size(y)
	for k, g := range s.functions {
		if math.IsInf(s.Limits[k], 1) {
			continue
		}
		excess := evaluate(g, s.gradient, y) - s.Limits[k]
		if math.IsNaN(excess) {
			return k, math.Inf(1)
		}
		if excess <= 1e-14*math.Abs(s.Limits[k]) {
			continue
		}
		d := excess / (floats.Norm(s.gradient, 2) * size)
		if d > max(distance, feasibility) {
			worst = k
			distance = d
		}
	}
	return worst, distance
}

// Derivative multiplies direction, in place, by the last projection's Jacobian.
func (s *Solver) Derivative(direction []float64) {
	if !s.polished || !s.newtonDerivative(direction) {
		s.cuts.Derivative(direction)
	}
}

// LinearMultiplier returns the multiplier of a constraint of the polyhedron.
func (s *Solver) LinearMultiplier(id int) float64 {
	if s.polished {
		return s.newton.linearMultipliers[id]
	}
	if id >= len(s.linear.Rows) {
		id += len(s.cuts.owner)
	}
	return s.cuts.Multiplier(id)
}

// CurvedMultipliers writes the multiplier of each function.
func (s *Solver) CurvedMultipliers(dst []float64) {
	if s.polished {
		copy(dst, s.newton.multipliers)
		return
	}
	s.cuts.multipliers(dst)
}

// Conflict visits constraints that made the last solve infeasible. A function
// may be visited more than once, and the conflict need not be irreducible.
func (s *Solver) Conflict(linear func(id int, side float64), curved func(k int)) {
	if s.cuts.alone >= 0 {
		curved(s.cuts.alone)
		return
	}
	s.cuts.Conflict(func(id int, side float64) {
		slot := id - s.cuts.first
		switch {
		case slot < 0:
			linear(id, side)
		case slot < len(s.cuts.owner):
			curved(s.cuts.owner[slot])
		default:
			linear(id-len(s.cuts.owner), side)
		}
	})
}
