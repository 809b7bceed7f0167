package conic

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// updateSlopes sets each row's slope: the derivative of its block's part in the
// augmented Lagrangian, at the rows' values plus length times their change.
// For a block that is not smooth it is the point nearest to q = multiplier +
// penalty·u among the block's subgradients, which is also the next multiplier.
func (s *Solver) updateSlopes(length float64) {
	for _, b := range s.blocks {
		if b.kind == Square || b.kind == SquaredHinge {
			s.slopes[b.from] = 2 * (s.values[b.from] + length*s.changes[b.from])
			if b.kind == SquaredHinge {
				s.slopes[b.from] = max(0, s.slopes[b.from])
			}
			continue
		}
		q := s.slopes[b.from:b.to]
		for i := b.from; i < b.to; i++ {
			s.slopes[i] = s.multipliers[i] + s.penalty*(s.values[i]+length*s.changes[i])
		}
		switch b.kind {
		case Hinge:
			q[0] = max(0, min(1, q[0]))
		case NotPositive:
			q[0] = max(0, q[0])
		case Norm:
			floats.Scale(1/max(1, lengthOf(q)), q)
		case Cone:
			projectOnPolarCone(q)
		}
	}
}

func lengthOf(v []float64) float64 { return math.Sqrt(floats.Dot(v, v)) }

func projectOnPolarCone(q []float64) {
	radius := lengthOf(q[1:])
	switch {
	case radius <= -q[0]:
	case radius <= q[0]:
		clear(q)
	default:
		q[0] = (q[0] - radius) / 2
		floats.Scale(-q[0]/radius, q[1:])
	}
}

// addCurvature adds a block's generalised Hessian to the lower triangle.
func (s *Solver) addCurvature(b block) {
	stiffness := b.weight * s.penalty
	slope := s.slopes[b.from]
	switch {
	case b.kind == Square, b.kind == SquaredHinge && slope > 0:
		s.addRows(b.from, b.to, 2*b.weight)
	case b.kind == Zero, b.kind == NotPositive && slope > 0, b.kind == Hinge && slope > 0 && slope < 1:
		s.addRows(b.from, b.to, stiffness)
	case b.kind == Norm:
		radius := s.gatherDirection(b.from, b.to)
		if radius <= 1 {
			s.addRows(b.from, b.to, stiffness)
		} else if b.to > b.from+1 {
			s.addRows(b.from, b.to, stiffness/radius)
			s.addDirection(-stiffness / radius)
		}
	case b.kind == Cone:
		height := s.multipliers[b.from] + s.penalty*s.values[b.from]
		radius := s.gatherDirection(b.from+1, b.to)
		if radius <= -height {
			s.addRows(b.from, b.to, stiffness)
		} else if radius > height {
			across := stiffness * (radius - height) / (2 * radius)
			s.addRows(b.from+1, b.to, across)
			s.addDirection(-across)
			for _, e := range s.row(b.from) {
				s.direction[e.variable] -= e.factor
			}
			s.addDirection(stiffness / 2)
		}
	}
}

// gatherDirection returns ‖q‖ over some rows, and sets direction to the gradient of their values along q/‖q‖.
func (s *Solver) gatherDirection(from, to int) (radius float64) {
	clear(s.direction)
	for i := from; i < to; i++ {
		q := s.multipliers[i] + s.penalty*s.values[i]
		radius += q * q
		for _, e := range s.row(i) {
			s.direction[e.variable] += q * e.factor
		}
	}
	radius = math.Sqrt(radius)
	if radius > 0 {
		floats.Scale(1/radius, s.direction)
	}
	return radius
}

func (s *Solver) addRows(from, to int, weight float64) {
	n := len(s.Linear)
	for i := from; i < to; i++ {
		row := s.row(i)
		for k, e := range row {
			line := s.hessian[e.variable*n:]
			for _, earlier := range row[:k+1] {
				line[earlier.variable] += weight * e.factor * earlier.factor
			}
		}
	}
}

func (s *Solver) addDirection(weight float64) {
	n := len(s.Linear)
	for j, d := range s.direction {
		floats.AddScaled(s.hessian[j*n:][:j+1], weight*d, s.direction[:j+1])
	}
}
