package qp

// newtonFrom is the number of variables from which Newton's method is tried
// first. Below it the active set's few short steps are cheaper.
const newtonFrom = 8

// method is what can be asked of whichever method found the last projection.
type method interface {
	// Derivative multiplies direction, in place, by the projection's Jacobian.
	Derivative(direction []float64)
	// Multiplier returns a constraint's multiplier.
	Multiplier(id int) float64
}

// Solver projects by the fastest method that a problem's rows allow.
type Solver struct {
	method
	newton    *Newton // nil where it would not pay
	activeSet *ActiveSet
}

// NewSolver returns a solver for the problem's rows. Bounds are read anew on every call.
func NewSolver(p *Problem) *Solver {
	s := &Solver{activeSet: NewActiveSet(p)}
	if len(p.Min) >= newtonFrom {
		s.newton = NewNewton(p)
	}
	return s
}

// Project replaces point by its projection.
func (s *Solver) Project(point []float64) Status {
	if s.newton != nil && s.newton.Solve(point) {
		s.method = s.newton
		copy(point, s.newton.Y)
		return Solved
	}
	s.method = s.activeSet
	status := s.activeSet.Solve(point)
	if status == Unsolved {
		status = s.activeSet.solveWidened(point)
	}
	copy(point, s.activeSet.Y)
	return status
}

// Constraints returns the number of rows and variables together.
func (s *Solver) Constraints() int { return len(s.activeSet.Multipliers) }

// Conflict is [ActiveSet.Conflict].
func (s *Solver) Conflict(visit func(id int, side float64)) { s.activeSet.Conflict(visit) }
