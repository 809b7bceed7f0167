// Package banded solves a separable quadratic program whose variables each touch a few nearby rows:
//
//	minimise Σ cost·x + ½·curvature·x²   subject to   A·x = b,   0 ≤ x ≤ width
//
// It takes time in proportion to the rows, and gives the same result whatever it solved before.
package banded

import "github.com/edgerule/edgerule/internal/kind/energy/skyline"

// maxEntries is how many rows a variable may touch.
const maxEntries = 4

// None is a row or a variable that has been left out.
const None = -1

// Entry is a variable's coefficient in a row. An entry in the row None is ignored.
type Entry struct {
	Row   int
	Value float64
}

// Problem is built row by row and then solved. It reuses its memory, and serves one goroutine at a time.
type Problem struct {
	variables []variable
	// target is b, and multipliers are the rows' prices.
	target, multipliers []float64
	// residual is b − A·x, and move the step of the multipliers.
	residual, move []float64
	normal         skyline.Matrix
}

// variable is a column of the problem, with its part of the iterate.
type variable struct {
	entries int
	// rows rise.
	rows   [maxEntries]int32
	values [maxEntries]float64

	cost, curvature, width float64
	// x and room add up to the width. lower and upper are the multipliers of the bounds.
	x, room, lower, upper float64

	overX, overRoom float64
	// weight is the inverse of the barrier's curvature, and force the right side of the variable's Newton equation.
	weight, force float64
	// lowerTarget and upperTarget are what the step aims to make x·lower and room·upper, over x and room.
	lowerTarget, upperTarget float64
	dx, dLower, dUpper       float64
}

// Reset leaves no rows and no variables.
func (p *Problem) Reset() {
	p.variables = p.variables[:0]
	p.target = p.target[:0]
}

// AddRow adds an equation with this right side, and returns its index.
func (p *Problem) AddRow(target float64) int {
	p.target = append(p.target, target)
	return len(p.target) - 1
}

// Variable is a value between two bounds. One whose bounds meet takes no part in the solve.
type Variable struct {
	index int
	low   float64
}

// Add adds a variable from low up to high. Cost is the slope at low. Its entries come in the order of their rows.
func (p *Problem) Add(low, high, cost, curvature float64, entries ...Entry) Variable {
	v := variable{cost: cost, curvature: curvature, width: high - low}
	for _, entry := range entries {
		if entry.Row == None {
			continue
		}
		p.target[entry.Row] -= entry.Value * low
		v.rows[v.entries] = int32(entry.Row)
		v.values[v.entries] = entry.Value
		v.entries++
	}
	if v.width <= narrowest {
		return Variable{None, low}
	}
	p.variables = append(p.variables, v)
	return Variable{len(p.variables) - 1, low}
}

// Value returns a variable's value after Solve.
func (p *Problem) Value(v Variable) float64 {
	if v.index == None {
		return v.low
	}
	return v.low + p.variables[v.index].x
}

// dot returns the variable's column times a vector over the rows.
func (v *variable) dot(vector []float64) (sum float64) {
	for i, value := range v.values[:v.entries] {
		sum += value * vector[v.rows[i]]
	}
	return sum
}

// addTo adds the variable's column, times factor, to a vector over the rows.
func (v *variable) addTo(vector []float64, factor float64) {
	for i, value := range v.values[:v.entries] {
		vector[v.rows[i]] += value * factor
	}
}

// zeros returns n zeros, in the memory of values if that is large enough.
func zeros[T any](values []T, n int) []T {
	if cap(values) < n {
		return make([]T, n, n+n/4)
	}
	values = values[:n]
	clear(values)
	return values
}
