package convex

import "slices"

// affine is offset + Σ factors[k]·y[variables[k]], with the variables ascending.
type affine struct {
	variables []int
	factors   []slot
	offset    slot
}

type shape uint8

const (
	square       shape = iota // u²
	hinge                     // max(0, u)
	squaredHinge              // max(0, u)²
	norm                      // ‖u‖, which for one row is |u|
	product                   // u₀·u₁, until toSquares has turned it into squares
)

// atom is weight·shape(rows).
type atom struct {
	shape  shape
	weight slot
	rows   []affine
}

// form is a function of the decision y: an affine part and a sum of atoms. It is never changed once made.
type form struct {
	affine
	atoms []atom
}

func fixed(s slot) form { return form{affine: affine{offset: s}} }

func (f form) isAffine() bool { return len(f.atoms) == 0 }

// isFixed reports whether the decision has no part in f.
func (f form) isFixed() bool { return f.isAffine() && len(f.variables) == 0 }

// isOnly reports whether f has atoms of one shape, and no affine part but its offset.
func (f form) isOnly(s shape) bool {
	return len(f.variables) == 0 && !slices.ContainsFunc(f.atoms, func(a atom) bool { return a.shape != s })
}

func (a affine) hasSlot(test func(slot) bool) bool {
	return test(a.offset) || slices.ContainsFunc(a.factors, test)
}

func (a atom) hasSlot(test func(slot) bool) bool {
	return test(a.weight) || slices.ContainsFunc(a.rows, func(row affine) bool { return row.hasSlot(test) })
}

func (f form) atomsHaveSlot(test func(slot) bool) bool {
	return slices.ContainsFunc(f.atoms, func(a atom) bool { return a.hasSlot(test) })
}

func (f form) hasSlot(test func(slot) bool) bool {
	return f.affine.hasSlot(test) || f.atomsHaveSlot(test)
}

func (c *compiler) number(x float64) form { return fixed(c.tape.constant(x)) }

func (c *compiler) atomOf(s shape, weight slot, rows ...affine) form {
	for _, row := range rows {
		c.countWork(1 + len(row.variables))
	}
	return form{atoms: []atom{{s, weight, rows}}}
}

func (c *compiler) add(forms ...form) form {
	var sum form
	factors := map[int]slot{}
	for _, f := range forms {
		c.countWork(1 + len(f.variables) + len(f.atoms))
		sum.offset = c.tape.apply(plus, sum.offset, f.offset)
		sum.atoms = append(sum.atoms, f.atoms...)
		for k, j := range f.variables {
			factors[j] = c.tape.apply(plus, factors[j], f.factors[k])
		}
	}
	for j, factor := range factors {
		if factor != zero {
			sum.variables = append(sum.variables, j)
		}
	}
	slices.Sort(sum.variables)
	for _, j := range sum.variables {
		sum.factors = append(sum.factors, factors[j])
	}
	return sum
}

func (c *compiler) subtract(a, b form) form { return c.add(a, c.scale(b, minusOne)) }

func (c *compiler) scale(f form, by slot) form {
	if by == zero {
		return form{}
	}
	c.countWork(1 + len(f.variables) + len(f.atoms))
	f.offset = c.tape.apply(times, by, f.offset)
	f.factors = slices.Clone(f.factors)
	f.atoms = slices.Clone(f.atoms)
	for k, factor := range f.factors {
		f.factors[k] = c.tape.apply(times, by, factor)
	}
	for k := range f.atoms {
		f.atoms[k].weight = c.tape.apply(times, by, f.atoms[k].weight)
	}
	return f
}

func (c *compiler) multiply(a, b form) form {
	switch {
	case a.isFixed():
		return c.scale(b, a.offset)
	case b.isFixed():
		return c.scale(a, b.offset)
	case !a.isAffine() || !b.isAffine():
		refuse("is not convex: it multiplies the decision by more than a linear formula of the decision")
	case slices.Equal(a.variables, b.variables) && len(a.variables) == 1 && a.offset == zero && b.offset == zero:
		y := affine{variables: a.variables, factors: []slot{one}}
		return c.atomOf(square, c.tape.apply(times, a.factors[0], b.factors[0]), y)
	case slices.Equal(a.variables, b.variables) && slices.Equal(a.factors, b.factors) && a.offset == b.offset:
		return c.atomOf(square, one, a.affine)
	}
	return c.atomOf(product, one, a.affine, b.affine)
}

func (c *compiler) divide(a, b form) form {
	if !b.isFixed() {
		refuse("divides by the decision, which is not one of the convex terms: linear, square, max, abs and norm")
	}
	return c.scale(a, c.tape.apply(over, one, b.offset))
}

func (c *compiler) raise(base, exponent form) form {
	switch {
	case base.isFixed() && exponent.isFixed():
		return fixed(c.tape.apply(power, base.offset, exponent.offset))
	case exponent.isFixed() && exponent.offset == one:
		return base
	case !exponent.isFixed() || exponent.offset != c.tape.constant(2):
		refuse("raises the decision to a power other than 2, which is not one of the convex terms: linear, square, max, abs and norm")
	case base.isAffine():
		return c.atomOf(square, one, base.affine)
	}
	a := base.atoms[0]
	if len(base.atoms) > 1 || base.offset != zero || !base.isOnly(hinge) && !base.isOnly(norm) {
		refuse("squares something that may not stay convex: square a linear formula, a max(0, ...), an abs or a norm")
	}
	weight := c.tape.apply(times, a.weight, a.weight)
	if a.shape == hinge {
		return c.atomOf(squaredHinge, weight, a.rows...)
	}
	return c.sumOfSquares(weight, a.rows)
}

func (c *compiler) sumOfSquares(weight slot, rows []affine) (sum form) {
	for _, row := range rows {
		sum.atoms = append(sum.atoms, c.atomOf(square, weight, row).atoms...)
	}
	return sum
}

// maximum uses max(a, b) = a + max(0, b − a), with a fixed if either is.
func (c *compiler) maximum(a, b form) form {
	if b.isFixed() {
		a, b = b, a
	}
	if b.isFixed() {
		return fixed(c.tape.apply(larger, a.offset, b.offset))
	}
	return c.add(a, c.atomOf(hinge, one, c.linear("max and min take", c.subtract(b, a))))
}

func (c *compiler) minimum(a, b form) form {
	return c.scale(c.maximum(c.scale(a, minusOne), c.scale(b, minusOne)), minusOne)
}

// length returns the Euclidean norm of the items.
func (c *compiler) length(items ...form) form {
	rows := make([]affine, len(items))
	squares := zero
	for i, item := range items {
		rows[i] = c.linear("abs and norm take", item)
	}
	if slices.ContainsFunc(items, func(f form) bool { return !f.isFixed() }) {
		return c.atomOf(norm, one, rows...)
	}
	for _, row := range rows {
		squares = c.tape.apply(plus, squares, c.tape.apply(times, row.offset, row.offset))
	}
	return fixed(c.root(squares))
}

func (c *compiler) root(s slot) slot { return c.tape.apply(power, s, c.tape.constant(0.5)) }

// squareRoot of a sum of squares is a norm.
func (c *compiler) squareRoot(f form) form {
	if f.isFixed() {
		return fixed(c.root(f.offset))
	}
	f = c.toSquares(f)
	if !f.isOnly(square) {
		refuse("is not convex: sqrt of the decision takes a sum of squares, or quad(...)")
	}
	items := []form{fixed(c.root(f.offset))}
	for _, a := range f.atoms {
		items = append(items, c.scale(form{affine: a.rows[0]}, c.root(a.weight)))
	}
	if f.offset == zero {
		items = items[1:]
	}
	return c.length(items...)
}

func (c *compiler) linear(who string, f form) affine {
	if !f.isAffine() {
		refuse("nests too much: %s linear formulas of the decision", who)
	}
	return f.affine
}
