package qp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// This file holds the active set's tests that separate rounding errors from real violations and
// conflicts.

// refine puts Y back on the working rows, and reports whether it had drifted.
// A far point leaves an error in proportion to its distance, of which each
// round removes about fifteen digits.
func (s *ActiveSet) refine() (moved bool) {
	previous := math.Inf(1)
	for {
		worst := 0.0
		for position, i := range s.rows {
			residual := s.Rows[i].Dot(s.Y) - s.bound(i, s.side[i])
			// Chasing one row's rounding would spill into rows with smaller terms.
			size := math.Abs(residual)
			if size <= s.floor/16 || size <= rounding*s.Rows[i].Magnitude(s.Y) {
				residual = 0
			}
			s.scratch[position] = residual
			worst = max(worst, math.Abs(residual))
		}
		if worst == 0 || !(worst < previous/2) {
			return moved
		}
		s.basis.correct(s.Y, s.scratch)
		moved = true
		previous = worst
	}
}

// followsFromWorkingSet sets the entering constraint aside if it is violated
// by no more than the rounding in the working constraints explains.
func (s *ActiveSet) followsFromWorkingSet(independent bool) bool {
	s.refine()
	id := s.entering
	if s.isEquality(id) {
		if s.violation() < 0 {
			s.side[id] = -s.side[id]
		}
		if independent {
			return false
		}
	}
	noise := s.floor + s.tolerance*math.Abs(s.bound(id, s.side[id]))
	if id < len(s.Rows) {
		noise += s.tolerance * s.Rows[id].Magnitude(s.Y)
	}
	for position, i := range s.rows {
		noise += math.Abs(s.rowShare[position]) * (s.floor/16 + 4*rounding*s.Rows[i].Magnitude(s.Y))
	}
	if s.violation() > noise {
		return false
	}
	if independent {
		s.role[id] = implied
	} else {
		s.setAside()
	}
	return true
}

// setAside marks a dependent entering constraint as needing no multiplier of its own.
func (s *ActiveSet) setAside() {
	s.role[s.entering] = redundant
	for id, share := range s.shares {
		if s.matters(share) && !s.isEquality(id) {
			s.role[s.entering] = implied
			return
		}
	}
}

// reopen reactivates the constraints that were set aside and are now violated, and reports whether
// there are any. A violation that was only rounding at an earlier Y may be real now.
func (s *ActiveSet) reopen() (found bool) {
	if !s.moved {
		return false
	}
	s.moved = false
	for id, role := range s.role {
		if role != implied && role != redundant {
			continue
		}
		value := s.value(id)
		lower, upper := s.bounds(id)
		excess, _ := beyond(value, lower, upper)
		if excess > s.floor+s.tolerance*math.Abs(value) {
			s.role[id] = waiting
			found = true
		}
	}
	return found
}

// solveWidened retries a solve that ended Unsolved, with every row's bounds slightly widened. Nearly
// dependent rows with no slack between them can magnify rounding errors in their bounds into a
// violation that cannot be removed.
func (s *ActiveSet) solveWidened(point []float64) Status {
	exact := s.Problem
	size := floats.Norm(s.Y, math.Inf(1))
	defer func() { s.Problem = exact }()
	s.Problem = &s.widened
	s.Rows = exact.Rows
	s.Min = exact.Min
	s.Max = exact.Max
	for _, share := range [...]float64{1e-12, inconsistency} {
		room := share * size
		for i := range s.Rows {
			s.Lower[i] = exact.Lower[i] - room
			s.Upper[i] = exact.Upper[i] + room
		}
		if s.Solve(point) == Solved && room <= 2*inconsistency*floats.Norm(s.Y, math.Inf(1)) {
			return Solved
		}
	}
	return Unsolved
}

// rowsHold is the last check of an answer. Waiting rows have just passed a stricter one.
func (s *ActiveSet) rowsHold() bool {
	slack := maxViolation*floats.Norm(s.Y, math.Inf(1)) + s.floor*(maxViolation/rounding)
	for i := range s.Rows {
		if s.role[i] == waiting {
			continue
		}
		excess, _ := beyond(s.value(i), s.Lower[i], s.Upper[i])
		if excess > slack {
			return false
		}
	}
	return true
}

func (s *ActiveSet) matters(share float64) bool {
	return math.Abs(share) > dependence*s.largestShare
}

// conflictIsReal reports whether a dependent entering constraint contradicts the working set by more
// than rounding. It uses only the bounds, so the answer does not depend on the point.
func (s *ActiveSet) conflictIsReal() bool {
	side := s.side[s.entering]
	own := s.bound(s.entering, side)
	gap := -own
	uncertainty := inconsistency * math.Abs(own)
	for id, share := range s.shares {
		if share != 0 {
			bound := s.bound(id, s.side[id])
			gap += share * bound
			uncertainty += math.Abs(bound) * (inconsistency*math.Abs(share) + rounding*s.largestShare)
		}
	}
	return !(side*gap <= uncertainty)
}

// Conflict visits the constraints that made the last solve infeasible, with the
// side of each. Their normals are dependent, and independent without any one of
// them, so the conflict is irreducible.
func (s *ActiveSet) Conflict(visit func(id int, side float64)) {
	side := s.side[s.entering]
	visit(s.entering, side)
	for id, share := range s.shares {
		if s.matters(share) {
			visit(id, -side*math.Copysign(1, share))
		}
	}
}

// Multiplier returns a constraint's multiplier, cleared of a wrong sign that rounding left.
func (s *ActiveSet) Multiplier(id int) float64 {
	multiplier := s.Multipliers[id]
	if multiplier*s.side[id] > 0 || s.isEquality(id) {
		return multiplier
	}
	return 0
}
