package projector

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/edgerule/edgerule/projector/internal/qp"
)

// maxBlockCells bounds variables × min(variables, rows) in one block, which is
// the size of the active set's factorisation: 2²⁷, or 2²³ on 32-bit machines.
const maxBlockCells = 1 << (19 + strconv.IntSize/8)

// layout is the structure found in a polyhedron's rows. It never changes, so
// clones share it.
type layout struct {
	rows, variables int
	given           [][]coefficient
	emptyRows       []int
	boundRows       []boundRow
	blocks          []blockLayout
	order           []int // the variables, block after block
}

// boundRow is a row with one variable, which is a bound on it.
type boundRow struct {
	row, position int // position in layout.order
	coefficient   float64
}

// blockLayout is a group of variables that shares no row with the others.
type blockLayout struct {
	from, to int // in layout.order
	rows     []qp.Row
	source   []int     // the caller's number for each row
	scale    []float64 // what each row was multiplied by
}

// newLayout sorts rows into bounds and blocks. group names each variable's block.
func newLayout(rows [][]coefficient, group []int) (*layout, error) {
	l := &layout{given: rows, rows: len(rows), variables: len(group), order: make([]int, len(group))}
	for j := range l.order {
		l.order[j] = j
	}
	slices.SortStableFunc(l.order, func(a, b int) int { return cmp.Compare(group[a], group[b]) })
	position := make([]int, len(group))
	blockOf := make([]int, len(group))
	for at, j := range l.order {
		if at == 0 || group[j] != group[l.order[at-1]] {
			l.blocks = append(l.blocks, blockLayout{from: at})
		}
		position[j] = at
		blockOf[j] = len(l.blocks) - 1
		l.blocks[blockOf[j]].to = at + 1
	}
	for _, i := range narrowestFirst(rows) {
		row := rows[i]
		switch len(row) {
		case 0:
			l.emptyRows = append(l.emptyRows, i)
		case 1:
			l.boundRows = append(l.boundRows, boundRow{i, position[row[0].variable], row[0].value})
		default:
			l.blocks[blockOf[row[0].variable]].add(i, row, position)
		}
	}
	var cells int64
	for _, b := range l.blocks {
		n := b.to - b.from
		cells += int64(n) * int64(min(n, len(b.rows)))
		if cells > maxBlockCells {
			return nil, fmt.Errorf("projector: too large: %d rows couple %d variables, and such products may sum to %d", len(b.rows), n, maxBlockCells)
		}
	}
	return l, nil
}

// narrowestFirst orders rows so that disjoint groups come before the wide rows that span them, which
// keeps Newton's factorisation sparse. Rows of ordinary width keep their order, so a banded matrix
// stays banded.
func narrowestFirst(rows [][]coefficient) []int {
	order := make([]int, len(rows))
	width := 0
	count := 0
	for i, row := range rows {
		order[i] = i
		if len(row) > 1 {
			width += len(row)
			count++
		}
	}
	usual := 3 * width / max(2*count, 1)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(max(len(rows[a]), usual), max(len(rows[b]), usual)) })
	return order
}

// add appends a row, scaled to a norm near one by a power of two, which rounds nothing.
func (b *blockLayout) add(source int, row []coefficient, position []int) {
	largest := 0.0
	squares := 0.0
	for _, c := range row {
		largest = max(largest, math.Abs(c.value))
	}
	for _, c := range row {
		squares += (c.value / largest) * (c.value / largest)
	}
	fraction, exponent := math.Frexp(largest)
	_, extra := math.Frexp(fraction * math.Sqrt(squares))
	scale := math.Ldexp(1, min(-exponent-extra, 1023))

	var scaled qp.Row
	n := b.to - b.from
	if 3*len(row) >= n {
		scaled.Value = make([]float64, n)
		for _, c := range row {
			scaled.Value[position[c.variable]-b.from] = c.value * scale
		}
	} else {
		for _, c := range row {
			scaled.Index = append(scaled.Index, int32(position[c.variable]-b.from))
			scaled.Value = append(scaled.Value, c.value*scale)
		}
	}
	b.rows = append(b.rows, scaled)
	b.source = append(b.source, source)
	b.scale = append(b.scale, scale)
}

// coupledGroups gives variables that rows link the same number, and −1 to
// those that have only bounds.
func coupledGroups(rows [][]coefficient, variables int) []int {
	parent := make([]int, variables)
	coupled := make([]bool, variables)
	for j := range parent {
		parent[j] = j
	}
	root := func(j int) int {
		for parent[j] != j {
			parent[j] = parent[parent[j]]
			j = parent[j]
		}
		return j
	}
	for _, row := range rows {
		if len(row) < 2 {
			continue
		}
		for _, c := range row {
			parent[root(c.variable)] = root(row[0].variable)
			coupled[c.variable] = true
		}
	}
	group := make([]int, variables)
	for j := range group {
		group[j] = -1
		if coupled[j] {
			group[j] = root(j)
		}
	}
	return group
}
