// Package qp projects a point onto a box intersected with linear rows. It has
// two methods: [ActiveSet], which solves every such problem, and [Newton],
// which is much faster when the rows are few or barely overlap but may give up.
// Neither allocates after set-up, nor carries anything from one solve to the next.
package qp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Problem is Lower ≤ Rows·y ≤ Upper with Min ≤ y ≤ Max. Rows have a norm near
// one, and no lower bound exceeds its upper bound.
//
// Constraints are numbered with the rows first, then the variables' bounds.
// Their multipliers are positive at an upper bound and negative at a lower
// one, so that point − y is the sum of multiplier times normal.
type Problem struct {
	Rows         []Row
	Lower, Upper []float64
	Min, Max     []float64
}

// NewProblem returns a problem over the rows, with bounds yet to be filled in.
func NewProblem(rows []Row, variables int) *Problem {
	return &Problem{
		Rows:  rows,
		Lower: make([]float64, len(rows)), Upper: make([]float64, len(rows)),
		Min: make([]float64, variables), Max: make([]float64, variables),
	}
}

// bounds returns the bounds of a constraint.
func (p *Problem) bounds(id int) (lower, upper float64) {
	if id < len(p.Rows) {
		return p.Lower[id], p.Upper[id]
	}
	return p.Min[id-len(p.Rows)], p.Max[id-len(p.Rows)]
}

func (p *Problem) bound(id int, side float64) float64 {
	lower, upper := p.bounds(id)
	if side > 0 {
		return upper
	}
	return lower
}

func (p *Problem) isEquality(id int) bool {
	lower, upper := p.bounds(id)
	return lower == upper
}

// Row is a row of coefficients. Index ascends, or is nil where Value has an
// entry for every variable.
type Row struct {
	Index []int32
	Value []float64
}

// Dot returns row·y.
func (r *Row) Dot(y []float64) float64 {
	if r.Index == nil {
		return dot(r.Value, y)
	}
	sum := 0.0
	values := r.Value[:len(r.Index)]
	for k, j := range r.Index {
		sum += values[k] * y[j]
	}
	return sum
}

// AddTo adds factor·row to y.
func (r *Row) AddTo(y []float64, factor float64) {
	if r.Index == nil {
		addScaled(y, factor, r.Value)
		return
	}
	values := r.Value[:len(r.Index)]
	for k, j := range r.Index {
		y[j] += factor * values[k]
	}
}

// Magnitude returns Σ|rowⱼ·yⱼ|, to which the rounding error of Dot is proportional.
func (r *Row) Magnitude(y []float64) float64 {
	sum := 0.0
	for k, v := range r.Value {
		sum += math.Abs(v * y[r.Variable(k)])
	}
	return sum
}

// Variable returns the variable that Value[k] belongs to.
func (r *Row) Variable(k int) int {
	if r.Index == nil {
		return k
	}
	return int(r.Index[k])
}

func (r *Row) at(variable int) float64 {
	if r.Index == nil {
		return r.Value[variable]
	}
	k, found := slices.BinarySearch(r.Index, int32(variable))
	if found {
		return r.Value[k]
	}
	return 0
}

// shortVector is the length below which a plain loop beats a call into assembly.
const shortVector = 12

func dot(a, b []float64) float64 {
	if len(a) >= shortVector {
		return floats.Dot(a, b)
	}
	sum := 0.0
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

func addScaled(dst []float64, factor float64, a []float64) {
	if len(a) >= shortVector {
		floats.AddScaled(dst, factor, a)
		return
	}
	for i, v := range a {
		dst[i] += factor * v
	}
}

func clamp(v, lower, upper float64) float64 {
	if v < lower {
		return lower
	}
	if v > upper {
		return upper
	}
	return v
}
