package equilibrium

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// MaxGap is the largest D-gap that certifies an equilibrium.
const MaxGap = 1e-8

// Certificate says how far a point is from an equilibrium.
type Certificate struct {
	// Gap is the D-gap φ₁ − φ₂, where φ_c(y) = max over the set of F(y)·(y − z) − c/2·|y − z|²,
	// with F scaled to a mean own curvature of 1. It is zero at an equilibrium, and positive elsewhere.
	Gap float64
	// Monotone says that ∇F + ∇Fᵀ is positive definite there, so that no other equilibrium is near.
	Monotone bool
}

// Certify returns y's certificate, and an ErrNoConvergence unless its gap is under MaxGap.
func (s *Solver) Certify(y []float64) (Certificate, error) {
	n := s.size
	s.field.Evaluate(s.force, y)
	s.field.Jacobian(s.jacobian)
	curvature := 0.0
	for i := range n {
		curvature += s.jacobian[i*n+i] / float64(n)
	}
	if !(curvature > 0) {
		return Certificate{}, fmt.Errorf("%w: the costs do not curve upwards there", ErrNoConvergence)
	}
	wide, err := s.regularisedGap(y, curvature, 1)
	if err != nil {
		return Certificate{}, err
	}
	narrow, err := s.regularisedGap(y, curvature, 2)
	if err != nil {
		return Certificate{}, err
	}
	// The gap is at least |y − z₂|²/2, which cancellation in the difference cannot hide.
	moved := distance(y, s.image)
	certificate := Certificate{Gap: max(wide-narrow, moved*moved/2), Monotone: Monotone(s.system, s.jacobian, n, 0)}
	if !(certificate.Gap < MaxGap) {
		return certificate, fmt.Errorf("%w: its D-gap is %.3g, and must be under %g", ErrNoConvergence, certificate.Gap, MaxGap)
	}
	return certificate, nil
}

func (s *Solver) regularisedGap(y []float64, curvature, weight float64) (float64, error) {
	if err := s.project(s.image, y, 1/(weight*curvature)); err != nil {
		return 0, err
	}
	gap := 0.0
	for i := range y {
		step := y[i] - s.image[i]
		gap += step * (s.force[i]/curvature - weight/2*step)
	}
	return gap, nil
}

// Monotone reports whether the symmetric part of the first n columns of an
// n-row matrix has every eigenvalue above margin. It overwrites n² values of scratch.
func Monotone(scratch, matrix []float64, n int, margin float64) bool {
	stride := len(matrix) / n
	for i := range n {
		for j := i; j < n; j++ {
			scratch[i*n+j] = (matrix[i*stride+j] + matrix[j*stride+i]) / 2
		}
		scratch[i*n+i] -= margin
	}
	_, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: scratch})
	return ok
}
