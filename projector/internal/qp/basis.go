package qp

import "math"

// basis is a thin QR factorisation of the working rows, restricted to the free
// variables. Each change of the working set updates it in O(variables × rows).
// Bounds take no column, which keeps a large box cheap.
type basis struct {
	variables, stride int
	size              int       // columns in use
	q                 []float64 // orthonormal columns, zero at fixed variables, and one spare
	r                 []float64 // upper triangle by rows, and one spare row
}

func newBasis(variables, rows int) basis {
	stride := min(variables, rows) + 1
	return basis{
		variables: variables, stride: stride,
		q: make([]float64, stride*variables), r: make([]float64, stride*stride),
	}
}

func (b *basis) column(i int) []float64 { return b.q[i*b.variables : (i+1)*b.variables] }
func (b *basis) row(i int) []float64    { return b.r[i*b.stride : i*b.stride+b.size] }

// orthogonalise removes from z its part in the span of the basis, adds that
// part's coordinates to along, and returns the norms of z before and after.
func (b *basis) orthogonalise(z, along []float64) (before, after float64) {
	before = math.Sqrt(dot(z, z))
	after = before
	// Cancellation leaves z short of orthogonal, which another pass repairs.
	for pass := 0; pass < 3 && b.size > 0; pass++ {
		for i := range b.size {
			q := b.column(i)
			c := dot(q, z)
			if c != 0 {
				along[i] += c
				addScaled(z, -c, q)
			}
		}
		previous := after
		after = math.Sqrt(dot(z, z))
		if after >= previous/2 {
			break
		}
	}
	return before, after
}

// solve overwrites x with R⁻¹x.
func (b *basis) solve(x []float64) {
	for i := b.size - 1; i >= 0; i-- {
		r := b.row(i)
		x[i] = (x[i] - dot(r[i+1:], x[i+1:b.size])) / r[i]
	}
}

// correct makes the shortest move of y that lowers each working row by its
// residual. It overwrites residual.
func (b *basis) correct(y, residual []float64) {
	for i := range b.size {
		r := b.row(i)
		c := residual[i] / r[i]
		if c != 0 {
			addScaled(residual[i+1:b.size], -c, r[i+1:])
			addScaled(y, -c, b.column(i))
		}
	}
}

func (b *basis) setSpare(z []float64, norm float64) []float64 {
	spare := b.column(b.size)
	scale := 1 / norm
	for j, v := range z {
		spare[j] = v * scale
	}
	return spare
}

// add appends the row that orthogonalise split into z and along.
func (b *basis) add(z, along []float64, norm float64) {
	b.setSpare(z, norm)
	last := b.size
	b.size++
	for i := range last {
		b.row(i)[last] = along[i]
	}
	b.row(last)[last] = norm
}

// remove takes out the working row at a position.
func (b *basis) remove(position int) {
	for i := range b.size {
		r := b.row(i)
		from := max(position, i-1)
		copy(r[from:], r[from+1:])
	}
	b.size--
	for i := position; i < b.size; i++ {
		top := b.row(i)[i:]
		bottom := b.row(i + 1)[i:]
		c, s := givens(top[0], bottom[0])
		rotate(top, bottom, c, s)
		rotate(b.column(i), b.column(i+1), c, s)
	}
}

// fix takes a variable out, given what orthogonalise left of its unit vector.
func (b *basis) fix(variable int, z []float64, norm float64) {
	if b.size == 0 {
		return
	}
	spare := b.setSpare(z, norm)
	spareRow := b.row(b.size)
	clear(spareRow)
	for i := b.size - 1; i >= 0; i-- {
		q := b.column(i)
		if q[variable] != 0 {
			c, s := givens(spare[variable], q[variable])
			rotate(spare, q, c, s)
			rotate(spareRow[i:], b.row(i)[i:], c, s)
			q[variable] = 0
		}
	}
}

// release brings a variable back, given its coefficient in each working row.
// It overwrites coefficients.
func (b *basis) release(variable int, coefficients []float64) {
	if b.size == 0 {
		return
	}
	spare := b.column(b.size)
	clear(spare)
	spare[variable] = 1
	for i := range b.size {
		if coefficients[i] != 0 {
			r := b.row(i)[i:]
			c, s := givens(r[0], coefficients[i])
			rotate(r, coefficients[i:b.size], c, s)
			rotate(b.column(i), spare, c, s)
		}
	}
}

// givens returns the rotation that turns (a, b) onto the first axis.
func givens(a, b float64) (c, s float64) {
	length := math.Sqrt(a*a + b*b)
	if length < 1e-140 { // the squares underflowed
		length = math.Hypot(a, b)
		if length == 0 {
			return 1, 0
		}
	}
	return a / length, b / length
}

func rotate(x, y []float64, c, s float64) {
	y = y[:len(x)]
	for i, a := range x {
		b := y[i]
		x[i] = c*a + s*b
		y[i] = c*b - s*a
	}
}
