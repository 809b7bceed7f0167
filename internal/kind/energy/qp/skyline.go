package qp

import (
	"math"
	"slices"
)

// skyline is a symmetric matrix that keeps each row from its first nonzero up to the
// diagonal. Its Cholesky factor has the same shape.
type skyline struct {
	// Entry (i, j) is values[origin[i]+j], for first[i] ≤ j ≤ i.
	first, origin []int
	values        []float64
}

func resized[T any](values []T, n int) []T { return slices.Grow(values[:0], n)[:n] }

// shape makes room for the products of each row's terms.
func (m *skyline) shape(size int, terms []term, groups ...[]row) {
	m.first = resized(m.first, size)
	m.origin = resized(m.origin, size)
	for i := range m.first {
		m.first[i] = i
	}
	for _, rows := range groups {
		for _, r := range rows {
			lowest := size
			for _, t := range terms[r.from:r.to] {
				lowest = min(lowest, t.variable)
			}
			for _, t := range terms[r.from:r.to] {
				m.first[t.variable] = min(m.first[t.variable], lowest)
			}
		}
	}
	count := 0
	for i, first := range m.first {
		m.origin[i] = count - first
		count += i + 1 - first
	}
	m.values = resized(m.values, count)
}

// addOuter adds weight·a·aᵀ.
func (m *skyline) addOuter(a []term, weight float64) {
	for k, s := range a {
		for _, t := range a[:k+1] {
			m.values[m.origin[max(s.variable, t.variable)]+min(s.variable, t.variable)] += weight * s.factor * t.factor
		}
	}
}

// part returns row i's entries from column from up to to.
func (m *skyline) part(i, from, to int) []float64 { return m.values[m.origin[i]+from : m.origin[i]+to] }

// factor overwrites the matrix with its Cholesky factor, whose diagonal it stores inverted.
func (m *skyline) factor() {
	const lostToRounding = 1e-15
	for i, first := range m.first {
		own := m.part(i, first, i+1)
		for j := first; j < i; j++ {
			from := max(first, m.first[j])
			sum := own[j-first]
			for k, value := range m.part(j, from, j) {
				sum -= value * own[from-first+k]
			}
			own[j-first] = sum * m.values[m.origin[j]+j]
		}
		diagonal := own[i-first]
		pivot := diagonal
		for _, value := range own[:i-first] {
			pivot -= value * value
		}
		// Near the solution a pivot can vanish. Its variable then stays where it is.
		own[i-first] = 0
		if pivot > lostToRounding*diagonal {
			own[i-first] = 1 / math.Sqrt(pivot)
		}
	}
}

// solve overwrites b with the x for which the factored matrix times x is b.
func (m *skyline) solve(b []float64) {
	for i, first := range m.first {
		sum := b[i]
		for k, value := range m.part(i, first, i) {
			sum -= value * b[first+k]
		}
		b[i] = sum * m.values[m.origin[i]+i]
	}
	for i, first := range slices.Backward(m.first) {
		b[i] *= m.values[m.origin[i]+i]
		for k, value := range m.part(i, first, i) {
			b[first+k] -= value * b[i]
		}
	}
}
