package projector

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector/internal/curved"
)

// Constraint is a convex function g, which an [Intersection] keeps at or below a limit.
type Constraint interface {
	// Evaluate returns g(y) and writes ∇g(y) into gradient, or at a kink any
	// subgradient. It must be finite on the intersection's polyhedron, and must
	// neither change nor keep y.
	Evaluate(gradient, y []float64) float64
}

// NewQuadratic returns g(y) = yᵀ·q·y + linear·y. A nil linear is zero. It refuses
// a q that is not positive semidefinite, since g is then not convex.
func NewQuadratic(q mat.Symmetric, linear []float64) (Constraint, error) {
	entries, n, err := readDense("q", q)
	if err != nil {
		return nil, err
	}
	linear, err = vectorOrZeros("linear", linear, n)
	if err != nil {
		return nil, err
	}
	if !isSemidefinite(entries, n) {
		return nil, errors.New("projector: the quadratic is not convex: its matrix has a negative eigenvalue")
	}
	return &curved.Quadratic{Q: entries, Linear: linear}, nil
}

// isSemidefinite tests the matrix scaled to a unit diagonal, so that the result does not depend on the
// variables' units.
func isSemidefinite(entries []float64, n int) bool {
	scaled := mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			v := entries[i*n+j]
			if v != 0 {
				if entries[i*n+i] <= 0 || entries[j*n+j] <= 0 {
					return false
				}
				scaled.SetSym(i, j, v/math.Sqrt(entries[i*n+i])/math.Sqrt(entries[j*n+j]))
			}
		}
		scaled.SetSym(i, i, 1+1e-10*float64(n))
	}
	return new(mat.Cholesky).Factorize(scaled)
}

// NewCone returns g(y) = ‖a·y + offset‖ + linear·y, which under a limit is a
// second-order cone. A nil offset or linear is zero.
func NewCone(a mat.Matrix, offset, linear []float64) (Constraint, error) {
	entries, n, err := readDense("a", a)
	if err != nil {
		return nil, err
	}
	rows := len(entries) / n
	offset, offsetErr := vectorOrZeros("offset", offset, rows)
	linear, linearErr := vectorOrZeros("linear", linear, n)
	if err := cmp.Or(offsetErr, linearErr); err != nil {
		return nil, err
	}
	dense := mat.NewDense(rows, n, entries)
	gram := make([]float64, n*n)
	mat.NewDense(n, n, gram).Mul(dense.T(), dense)
	return &curved.Cone{A: entries, Gram: gram, Offset: offset, Linear: linear}, nil
}

// readDense returns a checked copy of a matrix, by rows.
func readDense(name string, matrix mat.Matrix) (entries []float64, columns int, err error) {
	if isNil(matrix) {
		return nil, 0, fmt.Errorf("projector: %s is nil", name)
	}
	rows, columns := matrix.Dims()
	if min(rows, columns) < 1 || columns > maxCurvedVariables || rows > maxCurvedRows {
		return nil, 0, fmt.Errorf("projector: %s is %d by %d, want from 1 by 1 to %d by %d", name, rows, columns, maxCurvedRows, maxCurvedVariables)
	}
	sparse, _, err := readRows(matrix)
	if err != nil {
		return nil, 0, err
	}
	entries = make([]float64, rows*columns)
	for i, row := range sparse {
		for _, c := range row {
			entries[i*columns+c.variable] = c.value
		}
	}
	return entries, columns, nil
}

func vectorOrZeros(name string, values []float64, length int) ([]float64, error) {
	if values == nil {
		return make([]float64, length), nil
	}
	if len(values) != length {
		return nil, fmt.Errorf("projector: %s has %d values, want %d", name, len(values), length)
	}
	return slices.Clone(values), checkAllFinite(name, values)
}
