package projector

import (
	"math"
	"slices"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// bounds holds a polyhedron's bounds in the form that the solvers use, and maps their results back to
// the caller's rows.
type bounds struct {
	*layout
	lower, upper   []float64     // as given
	problems       []*qp.Problem // by block
	least, most    []float64     // each variable's tightest bounds, in the layout's order
	leastBy        []int         // the entry of boundRows that gives each
	mostBy         []int
	crossed        []int // rows whose bounds contradict each other directly
	crossedStorage [2]int
}

func newBounds(l *layout) *bounds {
	b := &bounds{
		layout: l, lower: make([]float64, l.rows), upper: make([]float64, l.rows),
		least: make([]float64, l.variables), most: make([]float64, l.variables),
		leastBy: make([]int, l.variables), mostBy: make([]int, l.variables),
	}
	for _, block := range l.blocks {
		problem := qp.NewProblem(block.rows, 0)
		problem.Min = b.least[block.from:block.to]
		problem.Max = b.most[block.from:block.to]
		b.problems = append(b.problems, problem)
	}
	return b
}

// set takes bounds that have been checked.
func (b *bounds) set(lower, upper []float64) {
	copy(b.lower, lower)
	copy(b.upper, upper)
	b.crossed = nil
	b.setVariables()
	for k, problem := range b.problems {
		block := &b.blocks[k]
		for i, row := range block.source {
			problem.Lower[i] = lower[row] * block.scale[i]
			problem.Upper[i] = upper[row] * block.scale[i]
			if !reconcile(&problem.Lower[i], problem.Upper[i]) {
				b.crossed = append(b.crossedStorage[:0], row)
			}
		}
	}
	for _, row := range b.emptyRows {
		if lower[row] > 0 || upper[row] < 0 {
			b.crossed = append(b.crossedStorage[:0], row)
		}
	}
}

func (b *bounds) setVariables() {
	for at := range b.least {
		b.least[at] = math.Inf(-1)
		b.most[at] = math.Inf(1)
	}
	for k, r := range b.boundRows {
		least := b.lower[r.row]
		most := b.upper[r.row]
		if r.coefficient != 1 {
			least /= r.coefficient
			most /= r.coefficient
			if r.coefficient < 0 {
				least, most = most, least
			}
		}
		if !reconcile(&least, most) {
			b.crossed = append(b.crossedStorage[:0], r.row)
			return
		}
		at := r.position
		if least > b.least[at] {
			b.least[at] = least
			b.leastBy[at] = k
		}
		if most < b.most[at] {
			b.most[at] = most
			b.mostBy[at] = k
		}
		if !reconcile(&b.least[at], b.most[at]) {
			b.crossed = append(b.crossedStorage[:0], b.boundRows[b.leastBy[at]].row, b.boundRows[b.mostBy[at]].row)
			return
		}
	}
}

// reconcile reports whether lower ≤ upper. If they cross only through rounding, as 0.1+0.2 and 0.3 do,
// it sets lower to upper.
func reconcile(lower *float64, upper float64) bool {
	if *lower < upper {
		return true
	}
	if !(*lower-upper <= 1e-12*math.Abs(upper)) || math.IsInf(upper, 0) {
		return false
	}
	*lower = upper
	return true
}

// origin returns the caller's row behind one side of a block's constraint, and
// the factor that turns the constraint's multiplier into the row's.
func (b *bounds) origin(block *blockLayout, id int, side float64) (row int, factor float64) {
	if id < len(block.rows) {
		return block.source[id], block.scale[id]
	}
	by := b.leastBy
	if side > 0 {
		by = b.mostBy
	}
	r := b.boundRows[by[block.from+id-len(block.rows)]]
	return r.row, 1 / r.coefficient
}

func conflictOfRows(rows []int) *ConflictError {
	return &ConflictError{Rows: slices.Compact(slices.Sorted(slices.Values(rows)))}
}
