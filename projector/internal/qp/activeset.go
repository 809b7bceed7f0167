package qp

import (
	"math"
	"slices"
)

// Status is how a solve ended.
type Status int

// The ways a solve can end.
const (
	Solved Status = iota
	Infeasible
	Unsolved
	Undefined // a constraint could not be evaluated
)

// Tolerances, each relative to the size of the terms in the sum that it is applied to.
const (
	rounding      = 1e-15 // what arithmetic alone can leave
	feasibility   = 1e-13 // a smaller violation is left alone
	dependence    = 1e-13 // a normal this close to the working span lies in it
	inconsistency = 1e-9  // bounds that conflict by less are taken as rounded data
	maxViolation  = 1e-7  // a point that misses a row by more is never returned
)

// role is a constraint's role in a solve.
type role uint8

const (
	waiting   role = iota
	working        // held at a bound
	implied        // follows from the working set, until that loses a member
	redundant      // follows from equalities
)

// ActiveSet is the dual method of Goldfarb and Idnani. It starts from the
// nearest point of the box, and takes in one violated constraint at a time,
// dropping those whose multiplier falls to zero on the way.
type ActiveSet struct {
	*Problem
	Y           []float64
	Multipliers []float64 // by constraint

	basis     basis
	rows      []int // the working rows, in the order of the basis
	role      []role
	side      []float64 // +1 at the upper bound, −1 at the lower
	tolerance float64
	floor     float64 // a violation too small to matter even where every term is zero
	moved     bool    // the working set has grown since the last [ActiveSet.reopen]
	// widened is the problem that [ActiveSet.solveWidened] puts in the place of Problem.
	widened Problem

	// The entering normal is z plus a combination of the working normals.
	entering     int
	z            []float64
	zNorm        float64
	along        []float64 // coordinates in the basis
	rowShare     []float64 // the combination, by position in rows
	boundShare   []float64 // the combination, by fixed variable
	largestShare float64
	scratch      []float64
}

// NewActiveSet returns a solver that reads the problem anew on every solve.
func NewActiveSet(p *Problem) *ActiveSet {
	n := len(p.Min)
	m := len(p.Rows)
	k := min(n, m) + 1
	return &ActiveSet{
		Problem: p, Y: make([]float64, n), Multipliers: make([]float64, m+n),
		widened: Problem{Lower: make([]float64, m), Upper: make([]float64, m)},
		basis:   newBasis(n, m), rows: make([]int, 0, k),
		role: make([]role, m+n), side: make([]float64, m+n),
		z: make([]float64, n), boundShare: make([]float64, n),
		along: make([]float64, k), rowShare: make([]float64, k), scratch: make([]float64, k),
	}
}

// Solve projects point, leaving the result in Y and Multipliers.
func (s *ActiveSet) Solve(point []float64) Status {
	m := len(s.Rows)
	s.rows = s.rows[:0]
	s.basis.size = 0
	for i := range m {
		s.role[i] = waiting
		s.Multipliers[i] = 0
	}
	size := 0.0
	for j, v := range point {
		y := clamp(v, s.Min[j], s.Max[j])
		s.Y[j] = y
		s.Multipliers[m+j] = v - y
		s.role[m+j] = waiting
		if y != v || s.Min[j] == s.Max[j] {
			s.role[m+j] = working
			s.side[m+j] = math.Copysign(1, v-y)
		}
		a := math.Abs(v)
		if a > size {
			size = a
		}
	}
	if m == 0 {
		return Solved
	}
	s.floor = rounding * clamp(size, 0, 1)
	return s.Resume()
}

// Resume goes on from a solution after rows that are not [ActiveSet.Working] have been replaced.
func (s *ActiveSet) Resume() Status {
	s.tolerance = feasibility
	patience := 100 + 10*len(s.role)
	settled := len(s.rows) == 0
	for step := 1; step < 4*patience; step++ {
		if step%patience == 0 {
			s.tolerance *= 30 // only rounding can make the method cycle
		}
		id, side := s.mostViolated()
		switch {
		case id >= 0:
			status := s.enter(id, side)
			if status != Solved {
				return status
			}
			settled = false
		case !settled && s.refine():
			settled = true
		case !s.reopen():
			return s.finish()
		}
	}
	return Unsolved
}

// Working reports whether a constraint is held at a bound.
func (s *ActiveSet) Working(id int) bool { return s.role[id] == working }

// Forget prepares a row that is not [ActiveSet.Working] for new coefficients.
func (s *ActiveSet) Forget(row int) {
	s.role[row] = waiting
	s.Multipliers[row] = 0
}

func (s *ActiveSet) finish() Status {
	for j, y := range s.Y {
		if !(math.Abs(y) <= math.MaxFloat64) {
			return Unsolved
		}
		s.Y[j] = clamp(y, s.Min[j], s.Max[j])
	}
	if !s.rowsHold() {
		return Unsolved
	}
	return Solved
}

// mostViolated picks the constraint to enter, or −1. Equalities go first,
// violated or not, because the derivative needs them.
func (s *ActiveSet) mostViolated() (id int, side float64) {
	id = -1
	worst := s.floor
	for i := range s.Rows {
		lower := s.Lower[i]
		upper := s.Upper[i]
		if s.role[i] != waiting || lower < -math.MaxFloat64 && upper > math.MaxFloat64 {
			continue
		}
		value := s.Rows[i].Dot(s.Y)
		excess, direction := beyond(value, lower, upper)
		if lower == upper {
			return i, direction
		}
		if excess > worst && excess > s.tolerance*s.Rows[i].Magnitude(s.Y) {
			id = i
			side = direction
			worst = excess
		}
	}
	if len(s.rows) == 0 && id >= 0 {
		return id, side
	}
	m := len(s.Rows)
	for j, y := range s.Y {
		excess, direction := beyond(y, s.Min[j], s.Max[j])
		if excess > worst && s.role[m+j] == waiting && excess > s.tolerance*math.Abs(y) {
			id = m + j
			side = direction
			worst = excess
		}
	}
	return id, side
}

// beyond returns how far value lies outside its bounds (zero or less inside), and on which side.
func beyond(value, lower, upper float64) (excess, side float64) {
	if value > upper {
		return value - upper, 1
	}
	return lower - value, -1
}

// enter raises a constraint's multiplier until the constraint holds.
func (s *ActiveSet) enter(id int, side float64) Status {
	s.entering = id
	s.side[id] = side
	for first := true; ; first = false {
		independent, nearlyDependent := s.split()
		if nearlyDependent && first && s.Problem != &s.widened && s.followsFromWorkingSet(independent) {
			return Solved
		}
		step := math.Inf(1)
		if independent {
			step = max(s.violation(), 0) / (s.zNorm * s.zNorm)
		}
		blocker, limit := s.firstToLeave(independent)
		switch {
		case blocker >= 0 && limit < step:
			s.advance(limit, independent)
			s.drop(blocker)
		case independent:
			s.advance(step, true)
			s.hold()
			return Solved
		case s.conflictIsReal():
			return Infeasible
		default:
			s.setAside()
			return Solved
		}
	}
}

func (s *ActiveSet) violation() float64 {
	id := s.entering
	side := s.side[s.entering]
	return side * (s.value(id) - s.bound(id, side))
}

func (s *ActiveSet) value(id int) float64 {
	if id < len(s.Rows) {
		return s.Rows[id].Dot(s.Y)
	}
	return s.Y[id-len(s.Rows)]
}

// split decomposes the entering normal over the working set. nearlyDependent is set if the remainder
// is so small that rounding errors in Y could look like a violation.
func (s *ActiveSet) split() (independent, nearlyDependent bool) {
	m := len(s.Rows)
	k := len(s.rows)
	clear(s.boundShare)
	if s.entering < m {
		s.Rows[s.entering].AddTo(s.boundShare, 1)
	} else {
		s.boundShare[s.entering-m] = 1
	}
	s.keepFree(s.z, s.boundShare)
	clear(s.along[:k])
	var weight float64
	weight, s.zNorm = s.basis.orthogonalise(s.z, s.along)
	copy(s.rowShare, s.along[:k])
	s.basis.solve(s.rowShare)
	s.largestShare = 0
	for position, i := range s.rows {
		share := s.rowShare[position]
		if share != 0 {
			s.Rows[i].AddTo(s.boundShare, -share)
			weight += math.Abs(share)
			s.largestShare = max(s.largestShare, math.Abs(share))
		}
	}
	independent = s.zNorm > dependence*weight && s.zNorm > 1e-50 && (k < s.basis.stride-1 || s.entering >= m)
	return independent, !independent || s.zNorm < 1e-3*weight
}

// keepFree copies src with zeros at the fixed variables.
func (s *ActiveSet) keepFree(dst, src []float64) {
	for j, role := range s.role[len(s.Rows):] {
		if role == working {
			dst[j] = 0
		} else {
			dst[j] = src[j]
		}
	}
}

// firstToLeave returns the working inequality whose multiplier reaches zero
// first as the entering one grows, and the step at which it does; or −1.
func (s *ActiveSet) firstToLeave(independent bool) (blocker int, step float64) {
	blocker = -1
	step = math.Inf(1)
	side := s.side[s.entering]
	negligible := 0.0
	if !independent {
		negligible = dependence * s.largestShare
	}
	for id, share := range s.shares {
		rate := side * s.side[id] * share
		if rate > negligible {
			t := s.side[id] * s.Multipliers[id] / rate
			if t < step && !s.isEquality(id) {
				blocker = id
				step = t
			}
		}
	}
	return blocker, max(step, 0)
}

// shares yields each working constraint with its share in the entering normal.
func (s *ActiveSet) shares(yield func(id int, share float64) bool) {
	for position, i := range s.rows {
		if !yield(i, s.rowShare[position]) {
			return
		}
	}
	m := len(s.Rows)
	for j, role := range s.role[m:] {
		if role == working && !yield(m+j, s.boundShare[j]) {
			return
		}
	}
}

func (s *ActiveSet) advance(step float64, moveY bool) {
	step *= s.side[s.entering]
	if moveY {
		addScaled(s.Y, -step, s.z)
	}
	for id, share := range s.shares {
		s.Multipliers[id] -= step * share
	}
	s.Multipliers[s.entering] += step
}

// hold adds the entering constraint to the working set.
func (s *ActiveSet) hold() {
	id := s.entering
	s.role[id] = working
	s.moved = true
	j := id - len(s.Rows)
	if j >= 0 {
		s.Y[j] = s.bound(id, s.side[id])
		s.basis.fix(j, s.z, s.zNorm)
		return
	}
	s.rows = append(s.rows, id)
	s.basis.add(s.z, s.along, s.zNorm)
}

func (s *ActiveSet) drop(id int) {
	s.role[id] = waiting
	s.Multipliers[id] = 0
	for other, role := range s.role {
		if role == implied {
			s.role[other] = waiting
		}
	}
	j := id - len(s.Rows)
	if j >= 0 {
		for position, i := range s.rows {
			s.scratch[position] = s.Rows[i].at(j)
		}
		s.basis.release(j, s.scratch)
		return
	}
	position := slices.Index(s.rows, id)
	s.rows = slices.Delete(s.rows, position, position+1)
	s.basis.remove(position)
}

// Derivative projects direction, in place, onto the face that the solution lies on.
func (s *ActiveSet) Derivative(direction []float64) {
	s.keepFree(direction, direction)
	for i := range s.basis.size {
		q := s.basis.column(i)
		addScaled(direction, -dot(q, direction), q)
	}
}
