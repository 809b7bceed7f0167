// Package skyline solves the symmetric, positive definite equations of an interior-point step.
// It keeps each row from its first entry up to the diagonal, so a banded matrix takes linear time.
package skyline

import "github.com/edgerule/edgerule/internal/support/buffer"

// Matrix is shaped by Reset, Couple and Allocate, and then filled, factored and solved any
// number of times. Its L·D·Lᵀ factors take the place of its entries. It reuses its memory.
type Matrix struct {
	// The entry in row i and column j is values[origin[i]+j], for j from first[i] up to i.
	first, origin []int
	values        []float64
	// overPivot is the inverse of D.
	overPivot []float64
}

// Reset gives the matrix the shape of a diagonal one.
func (m *Matrix) Reset(size int) {
	m.first = buffer.Resized(m.first, size)
	m.origin = buffer.Resized(m.origin, size)
	m.overPivot = buffer.Resized(m.overPivot, size)
	for i := range m.first {
		m.first[i] = i
	}
}

// Couple makes room for an entry in row i and column j, where j ≤ i.
func (m *Matrix) Couple(i, j int) { m.first[i] = min(m.first[i], j) }

// Allocate ends the shaping. Clear must follow.
func (m *Matrix) Allocate() {
	size := 0
	for i, first := range m.first {
		m.origin[i] = size - first
		size += i - first + 1
	}
	m.values = buffer.Resized(m.values, size)
}

// Clear sets every entry to 0.
func (m *Matrix) Clear() { clear(m.values) }

// Add adds to the entry in row i and column j, where j ≤ i.
func (m *Matrix) Add(i, j int, value float64) { m.values[m.origin[i]+j] += value }

// Factor replaces the matrix by its factors. Near a solution a pivot can vanish, so the
// caller says how to invert one, given the diagonal entry that it came from.
func (m *Matrix) Factor(invert func(pivot, diagonal float64) float64) {
	values := m.values
	for i, first := range m.first {
		origin := m.origin[i]
		// The row first holds L·D.
		for j := first + 1; j < i; j++ {
			other := m.origin[j]
			sum := values[origin+j]
			for k := max(first, m.first[j]); k < j; k++ {
				sum -= values[origin+k] * values[other+k]
			}
			values[origin+j] = sum
		}
		diagonal := values[origin+i]
		pivot := diagonal
		for j := first; j < i; j++ {
			scaled := values[origin+j] * m.overPivot[j]
			pivot -= scaled * values[origin+j]
			values[origin+j] = scaled
		}
		m.overPivot[i] = invert(pivot, diagonal)
	}
}

// Solve replaces x by the factored matrix's inverse times x.
func (m *Matrix) Solve(x []float64) {
	values := m.values
	for i, first := range m.first {
		origin := m.origin[i]
		sum := x[i]
		for j := first; j < i; j++ {
			sum -= values[origin+j] * x[j]
		}
		x[i] = sum
	}
	for i, overPivot := range m.overPivot {
		x[i] *= overPivot
	}
	for i := len(x) - 1; i > 0; i-- {
		origin := m.origin[i]
		solved := x[i]
		for j := m.first[i]; j < i; j++ {
			x[j] -= values[origin+j] * solved
		}
	}
}
