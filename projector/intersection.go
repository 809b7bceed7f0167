package projector

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/projector/internal/curved"
	"github.com/edgerule/edgerule/projector/internal/qp"
)

// An intersection's Newton steps are dense, and cubic in the variables.
const (
	maxCurvedVariables = 1024
	maxCurvedRows      = 16384
)

// Intersection is a polyhedron cut down by convex constraints gₖ(y) ≤ limits[k].
//
// Projections are accurate to about 1e-8 of their size. They lie within 1e-12
// of that size from each constraint, and exactly inside the variables' bounds.
type Intersection struct {
	bounds    *bounds
	functions []curved.Function
	solver    *curved.Solver
	work      []float64
	projected bool
}

// NewIntersection returns the part of base where each constraint is at most its
// limit; +Inf is no limit. It copies base's rows and bounds, and leaves base
// alone. Like [NewPolyhedron] it fails only on misuse.
func NewIntersection(base *Polyhedron, constraints []Constraint, limits []float64) (*Intersection, error) {
	if base == nil {
		return nil, errors.New("projector: the polyhedron is nil")
	}
	rows, variables := base.Dims()
	if variables > maxCurvedVariables || rows+len(constraints) > maxCurvedRows {
		return nil, fmt.Errorf("projector: too large: an intersection has at most %d variables and %d rows and constraints", maxCurvedVariables, maxCurvedRows)
	}
	functions := make([]curved.Function, len(constraints))
	for k, g := range constraints {
		if isNil(g) {
			return nil, fmt.Errorf("projector: constraint %d is nil", k)
		}
		exact, ok := g.(curved.Exact)
		if ok && exact.Variables() != variables {
			return nil, fmt.Errorf("projector: constraint %d has %d variables, but the polyhedron has %d", k, exact.Variables(), variables)
		}
		functions[k] = g
	}
	oneBlock, err := newLayout(base.bounds.given, make([]int, variables))
	if err != nil {
		return nil, err
	}
	s := newIntersection(oneBlock, functions, base.bounds)
	if err := s.SetLimits(limits); err != nil {
		return nil, err
	}
	return s, nil
}

func newIntersection(l *layout, functions []curved.Function, from *bounds) *Intersection {
	b := newBounds(l)
	b.set(from.lower, from.upper)
	return &Intersection{
		bounds: b, functions: functions,
		solver: curved.NewSolver(b.problems[0], functions), work: make([]float64, l.variables),
	}
}

// Clone returns an equal set for another goroutine. It shares the constraints;
// those from [NewQuadratic] and [NewCone] are safe to share.
func (s *Intersection) Clone() *Intersection {
	clone := newIntersection(s.bounds.layout, s.functions, s.bounds)
	copy(clone.solver.Limits, s.solver.Limits)
	return clone
}

// SetBounds is [Polyhedron.SetBounds] for the intersection's own polyhedron.
func (s *Intersection) SetBounds(lower, upper []float64) error {
	if err := checkBoundPairs(lower, upper, s.bounds.rows); err != nil {
		return err
	}
	s.bounds.set(lower, upper)
	s.projected = false
	return nil
}

// SetLimits replaces the constraints' limits, as SetBounds does the rows' bounds.
func (s *Intersection) SetLimits(limits []float64) error {
	if len(limits) != len(s.functions) {
		return fmt.Errorf("projector: got %d limits for %d constraints", len(limits), len(s.functions))
	}
	k := slices.IndexFunc(limits, math.IsNaN)
	if k >= 0 {
		return fmt.Errorf("projector: limit %d is NaN; use +Inf for no limit", k)
	}
	copy(s.solver.Limits, limits)
	s.projected = false
	return nil
}

// Project implements [Set]. An empty set gives a [ConflictError].
func (s *Intersection) Project(dst, point []float64) error {
	s.projected = false
	if err := checkProjection(dst, point, s.bounds.variables); err != nil {
		return err
	}
	if s.bounds.crossed != nil {
		return conflictOfRows(s.bounds.crossed)
	}
	for j, v := range point {
		s.work[j] = clampHuge(v)
	}
	switch s.solver.Solve(s.work) {
	case qp.Infeasible:
		return s.conflict()
	case qp.Unsolved:
		return errUnsolved
	case qp.Undefined:
		return errors.New("projector: a constraint's value or gradient is not finite on the polyhedron")
	}
	copy(dst, s.solver.Y)
	s.projected = true
	return nil
}

// Derivative implements [Set]. It includes the constraints' curvature, which for
// a caller's own [Constraint] comes from differences of its gradient.
func (s *Intersection) Derivative(dst, direction []float64) {
	if validOrFillNaN(s.projected && len(dst) == len(s.work) && len(direction) == len(s.work), dst) {
		copy(dst, direction)
		s.solver.Derivative(dst)
	}
}

// Multipliers is [Polyhedron.Multipliers], followed by one multiplier for each
// constraint, which is positive where it binds and weighs its gradient.
func (s *Intersection) Multipliers(dst []float64) {
	b := s.bounds
	if !validOrFillNaN(s.projected && len(dst) == b.rows+len(s.functions), dst) {
		return
	}
	clear(dst)
	for id := range len(b.blocks[0].rows) + b.variables {
		multiplier := s.solver.LinearMultiplier(id)
		if multiplier != 0 {
			row, factor := b.origin(&b.blocks[0], id, multiplier)
			dst[row] += multiplier * factor
		}
	}
	s.solver.CurvedMultipliers(dst[b.rows:])
}

// conflict names the constraints that made a solve infeasible. The cuts may involve more than are
// needed, so it tries leaving out each one.
func (s *Intersection) conflict() error {
	rows := s.bounds.rows
	var members []int // rows, then constraints numbered after them
	s.solver.Conflict(func(id int, side float64) {
		row, _ := s.bounds.origin(&s.bounds.blocks[0], id, side)
		members = append(members, row)
	}, func(k int) { members = append(members, rows+k) })
	members = slices.Compact(slices.Sorted(slices.Values(members)))
	if members[len(members)-1] >= rows {
		trial := s.Clone()
		for i := len(members) - 1; i >= 0; i-- {
			fewer := slices.Delete(slices.Clone(members), i, i+1)
			if s.conflicts(trial, fewer) {
				members = fewer
			}
		}
	}
	conflict := &ConflictError{}
	for _, member := range members {
		if member < rows {
			conflict.Rows = append(conflict.Rows, member)
		} else {
			conflict.Constraints = append(conflict.Constraints, member-rows)
		}
	}
	return conflict
}

// conflicts reports whether some of the set's rows and constraints are
// infeasible on their own. It works in trial, a clone.
func (s *Intersection) conflicts(trial *Intersection, members []int) bool {
	rows := s.bounds.rows
	given := slices.Concat(s.bounds.upper, s.solver.Limits)
	lower := slices.Repeat([]float64{math.Inf(-1)}, rows)
	upper := slices.Repeat([]float64{math.Inf(1)}, len(given))
	for _, member := range members {
		upper[member] = given[member]
		if member < rows {
			lower[member] = s.bounds.lower[member]
		}
	}
	trial.bounds.set(lower, upper[:rows])
	copy(trial.solver.Limits, upper[rows:])
	return trial.solver.Solve(make([]float64, len(s.work))) == qp.Infeasible
}
