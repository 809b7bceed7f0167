package projector

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Ball is the set ‖y − center‖ ≤ radius.
type Ball struct {
	center    []float64
	radius    float64
	outward   []float64 // the unit normal at the last projection, if that was outside
	shrink    float64   // radius over distance, or 1 inside
	projected bool
}

// NewBall returns the set ‖y − center‖ ≤ radius. A negative radius makes it
// empty, which Project reports.
func NewBall(center []float64, radius float64) (*Ball, error) {
	if len(center) == 0 {
		return nil, errNoVariables
	}
	b := &Ball{center: slices.Clone(center), outward: make([]float64, len(center))}
	if err := errors.Join(checkAllFinite("center", center), b.SetRadius(radius)); err != nil {
		return nil, err
	}
	return b, nil
}

// SetRadius replaces the radius.
func (b *Ball) SetRadius(radius float64) error {
	if math.IsNaN(radius) {
		return errors.New("projector: the radius is NaN")
	}
	b.radius = radius
	b.projected = false
	return nil
}

// Project implements [Set].
func (b *Ball) Project(dst, point []float64) error {
	b.projected = false
	if err := checkProjection(dst, point, len(b.center)); err != nil {
		return err
	}
	if b.radius < 0 {
		return fmt.Errorf("%w: the radius is %v", ErrInfeasible, b.radius)
	}
	for j, v := range point {
		b.outward[j] = clampHuge(v - b.center[j])
	}
	b.projected = true
	distance := floats.Norm(b.outward, 2)
	if distance <= b.radius {
		copy(dst, point)
		b.shrink = min(math.Ceil(b.radius), 1) // a ball of radius 0 never moves
		clear(b.outward)
		return nil
	}
	b.shrink = b.radius / distance
	for j := range b.outward {
		b.outward[j] /= distance
	}
	floats.AddScaledTo(dst, b.center, b.radius, b.outward)
	return nil
}

// Derivative implements [Set]. Outside the ball J = (radius/distance)·(I − uuᵀ),
// with u the outward normal.
func (b *Ball) Derivative(dst, direction []float64) {
	if validOrFillNaN(b.projected && len(dst) == len(b.center) && len(direction) == len(b.center), dst) {
		floats.AddScaledTo(dst, direction, -floats.Dot(b.outward, direction), b.outward)
		floats.Scale(b.shrink, dst)
	}
}
