package qp

// gram is the matrix A·Aᵀ over the free variables, and a factorisation of some
// of its rows. Each row is stored only from the first row that it overlaps, so
// with narrow rows ordered first, disjoint groups cost one number each.
type gram struct {
	first  []int // by row: its first stored column
	offset []int // by row: where column 0 would lie in the storage
	full   []float64
	value  []float64
	factor []float64 // L of L·D·Lᵀ, with 1/D on the diagonal; 0 there leaves a row out

	// The rows' coefficients by variable.
	start       []int32
	row         []int32
	coefficient []float64
}

// newGram returns nil if one factorisation would cost more than budget products.
func newGram(rows []Row, variables int, budget float64) *gram {
	g := &gram{first: make([]int, len(rows)), offset: make([]int, len(rows))}
	g.transpose(rows, variables)
	for i := range g.first {
		g.first[i] = i
	}
	for j := range variables {
		column := g.row[g.start[j]:g.start[j+1]]
		for _, i := range column {
			g.first[i] = min(g.first[i], int(column[0]))
		}
	}
	size := 0
	for i, first := range g.first {
		g.offset[i] = size - first
		size += i - first + 1
		for k := first; k <= i; k++ {
			budget -= float64(1 + k - max(first, g.first[k]))
		}
		if budget < 0 {
			return nil
		}
	}
	g.value = make([]float64, size)
	g.factor = make([]float64, size)
	for j := range variables {
		g.update(j, 1)
	}
	g.full = append(g.full, g.value...)
	return g
}

func (g *gram) transpose(rows []Row, variables int) {
	byVariable := make([][]int32, variables)
	for i, row := range rows {
		for k, v := range row.Value {
			j := row.Variable(k)
			if v != 0 {
				byVariable[j] = append(byVariable[j], int32(i))
			}
		}
	}
	g.start = make([]int32, 1, variables+1)
	for j, column := range byVariable {
		for _, i := range column {
			g.row = append(g.row, i)
			g.coefficient = append(g.coefficient, rows[i].at(j))
		}
		g.start = append(g.start, int32(len(g.row)))
	}
}

// update adds (+1) or removes (−1) one variable's part.
func (g *gram) update(variable int, sign float64) {
	from := g.start[variable]
	to := g.start[variable+1]
	rows := g.row[from:to]
	coefficients := g.coefficient[from:to]
	value := g.value
	for k, i := range rows {
		a := sign * coefficients[k]
		offset := g.offset[i]
		for l, other := range rows[:k+1] {
			value[offset+int(other)] += a * coefficients[l]
		}
	}
}

func (g *gram) diagonal(i int) float64 { return g.value[g.offset[i]+i] }

// stored returns row i of the factor from column from up to column to.
func (g *gram) stored(i, from, to int) []float64 { return g.factor[g.offset[i]+from : g.offset[i]+to] }

// factorise factorises the rows in use. A row that depends on earlier ones gets
// the pivot floor, which for a floor of zero leaves it out.
func (g *gram) factorise(use []bool, floor float64) {
	for i, first := range g.first {
		row := g.stored(i, first, i+1)
		if !use[i] {
			clear(row)
			continue
		}
		copy(row, g.value[g.offset[i]+first:])
		for k := first + 1; k < i; k++ {
			from := max(first, g.first[k])
			row[k-first] -= dot(g.stored(i, from, k), g.stored(k, from, k))
		}
		pivot := g.diagonal(i)
		for k := first; k < i; k++ {
			scaled := row[k-first] * g.factor[g.offset[k]+k]
			pivot -= scaled * row[k-first]
			row[k-first] = scaled
		}
		switch {
		case pivot > floor && pivot > 1e-12*g.diagonal(i):
			row[i-first] = 1 / pivot
		case floor > 0:
			row[i-first] = 1 / floor
		default:
			clear(row)
		}
	}
}

// solve overwrites x with the solution, which is zero in the rows left out.
func (g *gram) solve(x []float64) {
	for i, first := range g.first {
		x[i] -= dot(g.stored(i, first, i), x[first:i])
	}
	for i := range x {
		x[i] *= g.factor[g.offset[i]+i]
	}
	for i := len(x) - 1; i > 0; i-- {
		addScaled(x[g.first[i]:i], -x[i], g.stored(i, g.first[i], i))
	}
}
