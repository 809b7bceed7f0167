package convex

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// toSquares returns f with its products of variables turned into squares. It
// refuses an f that is not convex, as far as its constants tell.
func (c *compiler) toSquares(f form) form {
	isNegative := func(a atom) bool { return c.tape.steps[a.weight].number < 0 }
	if slices.ContainsFunc(f.atoms, func(a atom) bool { return a.shape == product || a.shape == square && isNegative(a) }) {
		f = c.gatherProducts(f)
	}
	if slices.ContainsFunc(f.atoms, isNegative) {
		refuse("is not convex: a max, abs or norm of the decision counts against it, or a min for it")
	}
	return f
}

// gatherProducts multiplies out the products and squares with constant factors, and factors their matrix.
func (c *compiler) gatherProducts(f form) form {
	n := len(c.program.Variables)
	c.countWork(n * n)
	matrix := mat.NewDense(n, n, nil)
	parts := []form{{affine: f.affine}}
	for _, a := range f.atoms {
		u := a.rows[0]
		v := a.rows[len(a.rows)-1]
		varies := slices.ContainsFunc(slices.Concat(u.factors, v.factors, []slot{a.weight}), c.varies)
		if a.shape == product && varies {
			refuse("multiplies variables by each other and by the data, so it may not be convex: write it as a square, such as (x * price)^2")
		}
		if varies || a.shape != product && a.shape != square {
			parts = append(parts, form{atoms: []atom{a}})
			continue
		}
		c.countWork(len(u.variables) * len(v.variables) / 16)
		number := func(s slot) float64 { return c.tape.steps[s].number }
		for k, i := range u.variables {
			for l, j := range v.variables {
				matrix.Set(i, j, matrix.At(i, j)+number(a.weight)*number(u.factors[k])*number(v.factors[l]))
			}
		}
		vLinear := form{affine: affine{variables: v.variables, factors: v.factors}}
		parts = append(parts, c.scale(c.add(c.scale(form{affine: u}, v.offset), c.scale(vLinear, u.offset)), a.weight))
	}
	variables := make([]form, n)
	for j := range variables {
		variables[j].variables = []int{j}
		variables[j].factors = []slot{one}
	}
	return c.add(append(parts, c.quadratic(variables, matrix))...)
}

// quadratic returns vᵀ·matrix·v as a sum of squares, and refuses a matrix for which it can be negative.
func (c *compiler) quadratic(v []form, matrix *mat.Dense) form {
	n := len(v)
	c.countWork(n * n * n / 64)
	// With a unit diagonal, a variable's unit cannot hide its concavity.
	sizes := make([]float64, n)
	scaled := mat.NewSymDense(n, nil)
	for i := range n {
		sizes[i] = math.Sqrt(matrix.At(i, i))
		for j := range i + 1 {
			entry := (matrix.At(i, j) + matrix.At(j, i)) / 2
			if entry == 0 {
				continue
			}
			entry /= sizes[i] * sizes[j]
			if !isFinite(entry) {
				refuse("is not convex: its quadratic part curves downwards in some direction")
			}
			scaled.SetSym(i, j, entry)
		}
	}
	var eigen mat.EigenSym
	rounding := 1e-12 * float64(n)
	if !eigen.Factorize(scaled, true) || eigen.Values(nil)[0] < -rounding {
		refuse("is not convex: its quadratic part curves downwards in some direction")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	var rows []affine
	for k, eigenvalue := range eigen.Values(nil) {
		if eigenvalue <= rounding {
			continue
		}
		terms := make([]form, n)
		for i := range terms {
			terms[i] = c.scale(v[i], c.tape.constant(math.Sqrt(eigenvalue)*vectors.At(i, k)*sizes[i]))
		}
		rows = append(rows, c.linear("quad takes", c.add(terms...)))
	}
	return c.sumOfSquares(one, rows)
}
