// Package equilibrium solves the variational inequality of a game: it finds y in
// a convex set with F(y)·(z − y) ≥ 0 for every z in it, where F stacks the gradient
// of each player's cost in their own actions. Such a y is a fixed point of
// y ↦ P(y − F(y)/b), with P the projection and any b > 0.
package equilibrium

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/projector"
)

// ErrNoConvergence says that the search ended without an equilibrium.
var ErrNoConvergence = errors.New("the equilibrium did not converge")

// Field is F. Its slopes should be of order one.
type Field interface {
	// Evaluate writes F(y).
	Evaluate(dst, y []float64)
	// Jacobian writes ∇F at the last y, row-major.
	Jacobian(dst []float64)
}

// Solver finds equilibria without allocating. It serves one goroutine at a time.
type Solver struct {
	// Tolerance is the residual at which a search ends, for actions of order one.
	Tolerance float64

	field Field
	set   projector.Set
	size  int

	// force is F at the last point, and image is that point's projected step.
	force, image                  []float64
	trial, direction, unit, probe []float64
	// jacobian is ∇F, tangent is ∇P, and system is the residual's Jacobian.
	jacobian, tangent, system []float64
	pivots                    []int
}

// NewSolver returns a solver for so many actions. The field and the set may change between solves.
func NewSolver(field Field, set projector.Set, size int) *Solver {
	vector := func() []float64 { return make([]float64, size) }
	matrix := func() []float64 { return make([]float64, size*size) }
	return &Solver{
		Tolerance: 1e-10, field: field, set: set, size: size,
		force: vector(), image: vector(), trial: vector(), direction: vector(), unit: vector(), probe: vector(),
		jacobian: matrix(), tangent: matrix(), system: matrix(), pivots: make([]int, size),
	}
}

// project writes P(y − step·force).
func (s *Solver) project(dst, y []float64, step float64) error {
	for i := range dst {
		dst[i] = y[i] - step*s.force[i]
		if !(math.Abs(dst[i]) <= math.MaxFloat64) {
			return ErrNoConvergence
		}
	}
	return s.set.Project(dst, dst)
}

// residual sets force and image at y, and returns the distance from y to its image.
func (s *Solver) residual(y []float64, step float64) (float64, error) {
	s.field.Evaluate(s.force, y)
	if err := s.project(s.image, y, step); err != nil {
		return 0, err
	}
	return distance(y, s.image), nil
}

// settled reports whether a residual is down to the tolerance, or to the rounding of y and its force.
func (s *Solver) settled(residual float64, y []float64) bool {
	const rounding = 1e-14
	return residual <= s.Tolerance+rounding*(floats.Norm(y, 1)+floats.Norm(s.force, 1))
}

func distance(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(sum)
}

// Solve moves y to a feasible equilibrium by semismooth Newton steps. Where those
// stall it takes extragradient steps, which converge for any monotone field, and tries again.
func (s *Solver) Solve(y []float64) error {
	const firstSteps, mostSteps = 8, 4096
	done, err := s.newton(y)
	if done || err != nil {
		return err
	}
	for steps := firstSteps; steps <= mostSteps; steps *= 2 {
		if err := s.extragradient(y, steps); err != nil {
			return err
		}
		// On a copy, so that a failed attempt cannot undo the extragradient's progress.
		copy(s.probe, y)
		done, err := s.newton(s.probe)
		if done || err != nil {
			copy(y, s.probe)
			return err
		}
	}
	return ErrNoConvergence
}

// extragradient is Korpelevich's method, with a step that adapts to the field's local slope.
func (s *Solver) extragradient(y []float64, steps int) error {
	const safety = 0.7
	step := 1.0
	for range steps {
		moved, err := s.residual(y, step)
		if err != nil {
			return err
		}
		copy(s.direction, s.force)
		s.field.Evaluate(s.force, s.image)
		if step*distance(s.force, s.direction) > safety*moved {
			step /= 2
			continue
		}
		if err := s.project(y, y, step); err != nil {
			return err
		}
		step *= 1.05
	}
	return nil
}

// Iterate moves y to a feasible equilibrium by the projected fixed-point iteration
// y ← P(y − F(y)/b). That contracts only for a strongly monotone field and a large
// enough b, so b doubles whenever a move is no shorter than the one before.
func (s *Solver) Iterate(y []float64) error {
	const mostSteps, largestDamping = 20_000, 1e4
	damping := 1.0
	last := math.Inf(1)
	for i := 0; i < mostSteps && damping < largestDamping; i++ {
		moved, err := s.residual(y, 1/damping)
		if err != nil {
			return err
		}
		if s.settled(moved*damping, y) {
			copy(y, s.image)
			return nil
		}
		if moved > (1-1e-6)*last {
			damping = 2 * damping
			last = math.Inf(1)
			continue
		}
		last = moved
		copy(y, s.image)
	}
	return ErrNoConvergence
}
