package projector

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// ErrInfeasible says that no point satisfies every constraint. Test for it
// with [errors.Is]; a [ConflictError] says which constraints are to blame.
var ErrInfeasible = errors.New("projector: the constraints cannot all be met")

// errUnsolved is returned in place of a point that could not be verified.
var errUnsolved = errors.New("projector: no accurate projection found: the constraints are too badly conditioned")

// ConflictError is an [ErrInfeasible] that names constraints which cannot hold
// together. Without any one of them, the others that it names can.
type ConflictError struct {
	// Rows are rows of a polyhedron, or variables of a box, counted from 0 and ascending.
	Rows []int
	// Constraints are the convex constraints of an intersection, likewise.
	Constraints []int
}

func (e *ConflictError) Error() string {
	text := ErrInfeasible.Error()
	if len(e.Rows) > 0 {
		text += fmt.Sprintf(": rows %v", e.Rows)
	}
	if len(e.Constraints) > 0 {
		text += fmt.Sprintf(": convex constraints %v", e.Constraints)
	}
	return text
}

// Unwrap returns [ErrInfeasible].
func (e *ConflictError) Unwrap() error { return ErrInfeasible }

func checkProjection(dst, point []float64, variables int) error {
	if len(dst) != variables || len(point) != variables {
		return fmt.Errorf("projector: the set has %d variables, but dst has %d and point %d", variables, len(dst), len(point))
	}
	return checkAllFinite("point", point)
}

func checkAllFinite(name string, values []float64) error {
	if floats.Dot(values, values) <= math.MaxFloat64 { // the usual case, several times faster
		return nil
	}
	for i, v := range values {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return fmt.Errorf("projector: %s[%d] is %v", name, i, v)
		}
	}
	return nil
}

func checkBoundPairs(lower, upper []float64, want int) error {
	if len(lower) != want || len(upper) != want {
		return fmt.Errorf("projector: got %d lower and %d upper bounds, want %d of each", len(lower), len(upper), want)
	}
	for i := range lower {
		if math.IsNaN(lower[i]) || math.IsNaN(upper[i]) {
			return fmt.Errorf("projector: bound %d is NaN; use an infinity for no bound", i)
		}
	}
	return nil
}
