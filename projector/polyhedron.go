package projector

import (
	"gonum.org/v1/gonum/mat"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// farthest is where a point's coordinates are cut off, so that no product overflows.
const farthest = 1e100

// Polyhedron is the set lower ≤ rows·y ≤ upper.
//
// A row with one variable is a bound on it, and holds exactly. Other rows hold
// to rounding, which nearly dependent rows can magnify to 1e-7 of the answer's size.
// Groups of variables that share no row are projected separately,
// each by the fastest method that its rows allow.
type Polyhedron struct {
	bounds    *bounds
	solvers   []*qp.Solver // by block
	work      []float64    // a vector in the layout's order
	projected bool
}

// NewPolyhedron returns the set lower ≤ rows·y ≤ upper. An infinite bound is no
// bound, and equal bounds make an equality. It copies its arguments, and reads
// only the non-zero entries of a [mat.NonZeroDoer] such as [Rows].
//
// It fails only on misuse. Whether the set is empty depends on bounds that may
// yet change, so Project reports that: project any point to find out.
func NewPolyhedron(rows mat.Matrix, lower, upper []float64) (*Polyhedron, error) {
	sparse, variables, err := readRows(rows)
	if err != nil {
		return nil, err
	}
	if err := checkBoundPairs(lower, upper, len(sparse)); err != nil {
		return nil, err
	}
	l, err := newLayout(sparse, coupledGroups(sparse, variables))
	if err != nil {
		return nil, err
	}
	return newPolyhedron(l, lower, upper), nil
}

func newPolyhedron(l *layout, lower, upper []float64) *Polyhedron {
	p := &Polyhedron{bounds: newBounds(l), work: make([]float64, l.variables)}
	p.bounds.set(lower, upper)
	for _, problem := range p.bounds.problems {
		p.solvers = append(p.solvers, qp.NewSolver(problem))
	}
	return p
}

// Clone returns a set with the same rows and bounds, for another goroutine.
func (p *Polyhedron) Clone() *Polyhedron {
	return newPolyhedron(p.bounds.layout, p.bounds.lower, p.bounds.upper)
}

// Dims returns the number of rows and of variables.
func (p *Polyhedron) Dims() (rows, variables int) { return p.bounds.rows, p.bounds.variables }

// SetBounds replaces every row's bounds, without allocating. It fails only on
// misuse, and then keeps the old ones. Ask for the derivative and multipliers
// of a projection before changing its bounds.
func (p *Polyhedron) SetBounds(lower, upper []float64) error {
	if err := checkBoundPairs(lower, upper, p.bounds.rows); err != nil {
		return err
	}
	p.bounds.set(lower, upper)
	p.projected = false
	return nil
}

// Project implements [Set]. An empty set gives a [ConflictError].
func (p *Polyhedron) Project(dst, point []float64) error {
	p.projected = false
	b := p.bounds
	if err := checkProjection(dst, point, b.variables); err != nil {
		return err
	}
	if b.crossed != nil {
		return conflictOfRows(b.crossed)
	}
	for at, j := range b.order {
		p.work[at] = clampHuge(point[j])
	}
	for k, solver := range p.solvers {
		block := &b.blocks[k]
		switch solver.Project(p.work[block.from:block.to]) {
		case qp.Infeasible:
			return p.conflict(block, solver)
		case qp.Unsolved:
			return errUnsolved
		}
	}
	for at, j := range b.order {
		dst[j] = p.work[at]
	}
	p.projected = true
	return nil
}

func clampHuge(v float64) float64 {
	if v > farthest {
		return farthest
	}
	if v < -farthest {
		return -farthest
	}
	return v
}

func (p *Polyhedron) conflict(block *blockLayout, solver *qp.Solver) error {
	var rows []int
	solver.Conflict(func(id int, side float64) {
		row, _ := p.bounds.origin(block, id, side)
		rows = append(rows, row)
	})
	return conflictOfRows(rows)
}

// Derivative implements [Set].
func (p *Polyhedron) Derivative(dst, direction []float64) {
	b := p.bounds
	if !validOrFillNaN(p.projected && len(dst) == b.variables && len(direction) == b.variables, dst) {
		return
	}
	for at, j := range b.order {
		p.work[at] = direction[j]
	}
	for k, solver := range p.solvers {
		solver.Derivative(p.work[b.blocks[k].from:b.blocks[k].to])
	}
	for at, j := range b.order {
		dst[j] = p.work[at]
	}
}

// Multipliers writes each row's multiplier in the last projection into dst, so
// that point − projection = rowsᵀ·dst. It is positive where the upper bound
// binds, negative where the lower does, and exactly zero where the row played no
// part. Among rows that repeat each other, the choice is arbitrary. dst is
// filled with NaN if the last projection failed or its length is wrong.
func (p *Polyhedron) Multipliers(dst []float64) {
	if !validOrFillNaN(p.projected && len(dst) == p.bounds.rows, dst) {
		return
	}
	clear(dst)
	for k, solver := range p.solvers {
		for id := range solver.Constraints() {
			multiplier := solver.Multiplier(id)
			if multiplier != 0 {
				row, factor := p.bounds.origin(&p.bounds.blocks[k], id, multiplier)
				dst[row] += multiplier * factor
			}
		}
	}
}
