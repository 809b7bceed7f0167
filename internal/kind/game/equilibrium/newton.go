package equilibrium

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

var errSingular = fmt.Errorf("%w to an isolated point, so it has no derivative", ErrNoConvergence)

// newton drives R(y) = y − P(y − F(y)) to zero, and reports whether it got there.
// It never leaves y with a larger residual.
func (s *Solver) newton(y []float64) (done bool, err error) {
	const mostSteps = 30
	residual, err := s.residual(y, 1)
	for step := 0; err == nil; step++ {
		if s.settled(residual, y) {
			copy(y, s.image)
			return true, nil
		}
		if step == mostSteps || !s.factorize() {
			break
		}
		floats.SubTo(s.direction, s.image, y)
		lapack64.Getrs(blas.NoTrans, s.square(s.system), blas64.General{Rows: s.size, Cols: 1, Stride: 1, Data: s.direction}, s.pivots)
		var improved bool
		residual, improved = s.searchLine(y, residual)
		if !improved {
			break
		}
	}
	return false, err
}

// searchLine moves y as far along the direction as lowers the residual.
func (s *Solver) searchLine(y []float64, residual float64) (float64, bool) {
	const shortest, decrease = 1.0 / 64, 1e-3
	for length := 1.0; length >= shortest; length /= 2 {
		floats.AddScaledTo(s.trial, y, length, s.direction)
		next, err := s.residual(s.trial, 1)
		if err == nil && next <= (1-decrease*length)*residual {
			copy(y, s.trial)
			return next, true
		}
	}
	return residual, false
}

func (s *Solver) square(data []float64) blas64.General {
	return blas64.General{Rows: s.size, Cols: s.size, Stride: s.size, Data: data}
}

// differentiateProjection sets tangent to ∇P at the last projection, which is symmetric.
func (s *Solver) differentiateProjection() {
	for i := range s.size {
		s.unit[i] = 1
		s.set.Derivative(s.tangent[i*s.size:][:s.size], s.unit)
		s.unit[i] = 0
	}
}

// factorize sets system to the LU factors of ∇R = I − ∇P + ∇P·∇F at the last residual.
func (s *Solver) factorize() bool {
	n := s.size
	s.field.Jacobian(s.jacobian)
	s.differentiateProjection()
	clear(s.system)
	for i := range n {
		row := s.system[i*n:][:n]
		row[i] = 1
		for j, slope := range s.tangent[i*n:][:n] {
			if slope != 0 {
				row[j] -= slope
				floats.AddScaled(row, slope, s.jacobian[j*n:][:n])
			}
		}
	}
	return lapack64.Getrf(s.square(s.system), s.pivots)
}

// Sensitivity writes the matrix S, row-major, by which the equilibrium y moves when
// the field changes by dF there: dy = S·dF. Differentiating the fixed point gives
// dy = ∇P·(dy − ∇F·dy − dF), which is the paper's equation (8), so S = −∇R⁻¹·∇P.
func (s *Solver) Sensitivity(dst, y []float64) error {
	if _, err := s.residual(y, 1); err != nil {
		return err
	}
	if !s.factorize() {
		return errSingular
	}
	floats.ScaleTo(dst, -1, s.tangent)
	lapack64.Getrs(blas.NoTrans, s.square(s.system), s.square(dst), s.pivots)
	return nil
}

// Residual writes b·(y − P(y − F(y)/b)), which is zero only at an equilibrium, and
// unless slope is nil the matrix by which that changes with F(y).
func (s *Solver) Residual(dst, slope, y []float64, damping float64) error {
	if _, err := s.residual(y, 1/damping); err != nil {
		return err
	}
	floats.Scale(damping, floats.SubTo(dst, y, s.image))
	if slope != nil {
		s.differentiateProjection()
		copy(slope, s.tangent)
	}
	return nil
}
