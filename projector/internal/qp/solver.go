package qp

// Solver projects by the fastest method that a problem's rows allow.
type Solver struct {
	activeSet *ActiveSet
}

// NewSolver returns a solver for the problem's rows. Bounds are read anew on every call.
func NewSolver(p *Problem) *Solver {
	return &Solver{activeSet: NewActiveSet(p)}
}

// Project replaces point by its projection.
func (s *Solver) Project(point []float64) Status {
	status := s.activeSet.Solve(point)
	copy(point, s.activeSet.Y)
	return status
}

// Derivative multiplies direction, in place, by the last projection's Jacobian.
func (s *Solver) Derivative(direction []float64) { s.activeSet.Derivative(direction) }

// Constraints returns the number of rows and variables together.
func (s *Solver) Constraints() int { return len(s.activeSet.Multipliers) }

// Multiplier returns a constraint's multiplier in the last projection.
func (s *Solver) Multiplier(id int) float64 { return s.activeSet.Multiplier(id) }

// Conflict is [ActiveSet.Conflict].
func (s *Solver) Conflict(visit func(id int, side float64)) { s.activeSet.Conflict(visit) }
